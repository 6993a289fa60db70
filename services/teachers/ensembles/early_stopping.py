"""Which of a file's trees count, where its training stopped early."""

from dataclasses import replace

import numpy as np

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.teacher import TeacherSettings
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import TreeEnsemble
from rulegrove.services.runtime.phrases import quoted

CURE = "Say which trees count, under Inputs on the Model page."


def parse_tree_choice(text: str) -> str | int:
    word = text.strip().lower()
    if word not in ("auto", "best", "all") and not (word.isdecimal() and int(word)):
        raise InputError(f"The trees that count are best, all or a number; not {quoted(text)}.")
    return int(word) if word.isdecimal() else word


def chosen_trees(trees: TreeEnsemble, settings: TeacherSettings) -> TreeEnsemble:
    choice, stop, total = settings.model_trees, trees.early_stop, trees.n_trees
    if isinstance(choice, int):
        if choice > total:
            raise InputError(f"The model has {total:,} trees, not {choice:,}.")
        return _first_trees(trees, choice, Message.FIRST_TREES(count=choice, total=total))
    if choice == "all" or stop is None:
        return trees
    if stop.n_trees is None:
        raise InputError(
            f"The model was best after {stop.n_rounds:,} rounds, but its file does not say how "
            f"many of its {total:,} trees a round has (num_parallel_tree). {CURE}",
            f"Give --model-trees N, where N is {stop.n_rounds} times that, or --model-trees all.",
        )
    if choice == "auto" and not stop.is_applied:
        raise InputError(
            f"The file calls its first {stop.n_trees:,} of {total:,} trees the best. XGBoost's "
            "predict_proba uses only those, and Booster.predict uses all, as is right if "
            f"training went on later. {CURE}",
            "Give --model-trees best or --model-trees all.",
        )
    return _first_trees(trees, stop.n_trees, Message.STOPPED_EARLY(count=stop.n_trees, total=total))


def _first_trees(trees: TreeEnsemble, count: int, note: str) -> TreeEnsemble:
    if count == trees.n_trees:
        return trees
    end = trees.roots[count]
    test = trees.test[:end].copy()
    kept, test[test != LEAF] = np.unique(test[test != LEAF], return_inverse=True)
    return replace(
        trees,
        roots=trees.roots[:count],
        left=trees.left[:end],
        test=test,
        value=trees.value[:end],
        test_input=trees.test_input[kept],
        threshold=trees.threshold[kept],
        is_strict=trees.is_strict[kept],
        missing_goes_left=trees.missing_goes_left[kept],
        category_set=trees.category_set[kept],
        notes=(note, *trees.notes),
        early_stop=None,
    )
