"""Does pruning the forest first give Vote better, fewer or quicker rules?"""

import math
from functools import partial

from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.models.settings.rules import Method
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.services.research.experiments.baselines import searched_trial
from rulegrove.services.research.experiments.comparisons import compare
from rulegrove.services.research.experiments.conclusions import describe_gap
from rulegrove.services.research.experiments.entry import Contender, Experiment, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.references import references
from rulegrove.services.teachers.pruning.prune import trees_kept

PRUNED, UNPRUNED, ARBITRARY = "Vote, pruned forest", "Vote, full forest", "Vote, arbitrary trees"


def _vote(fold: Fold, trees: PrunedForest | None = None) -> Trial:
    return searched_trial(fold, fold.settings.rules.changed(method=Method.VOTE), trees)


def _unpruned(is_whole: bool, fold: Fold) -> Trial:
    n_trees, pruning = fold.forest.trees.n_trees, fold.settings.pruning
    n = n_trees if is_whole else trees_kept(n_trees, pruning)
    return _vote(fold, PrunedForest(fold.forest, pruning, tuple(range(n)), n, (math.nan,) * n, ()))


def _conclude(result: ExperimentResult) -> str:
    area, size, time = (compare(result, name) for name in ("auc", "conditions", "seconds"))
    if not {PRUNED, UNPRUNED} <= set(area.values):
        return ""
    return (
        f"With pruning Vote has AUC {area.mean(PRUNED):.3f} and {size.mean(PRUNED):,.0f} "
        f"conditions, and takes {time.mean(PRUNED):,.1f} s a fold; without it, "
        f"{area.mean(UNPRUNED):.3f}, {size.mean(UNPRUNED):,.0f} and {time.mean(UNPRUNED):,.1f} s. "
        + describe_gap(area.difference(*area.best_first([PRUNED, UNPRUNED])))
    )


VOTE_PRUNING = Experiment(
    "vote-pruning",
    "Vote with and without pruning",
    "The paper's central idea: rules from a pruned forest, against rules from all its trees.",
    lambda _: [
        Contender(PRUNED, _vote),
        Contender(UNPRUNED, partial(_unpruned, True)),
        Contender(ARBITRARY, partial(_unpruned, False)),
        *references(),
    ],
    (
        "auc",
        "accuracy",
        "comparable_accuracy",
        "covered",
        "fidelity",
        "rules",
        "conditions",
        "candidates",
        "seconds",
    ),
    depends_on=("forest", "pruning", "rules"),
    conclude=_conclude,
)
