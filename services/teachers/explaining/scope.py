"""Which rows, which class and which rules an explanation is about."""

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import category_key
from rulegrove.models.teachers.explanations import Origin
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model, TrainedModel
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.runtime.phrases import counted, listing, quoted

NOT_CAUSES = "This describes the model, not cause and effect."
NEEDS_BAGGING = (
    "This needs a random forest trained here, whose trees each give a whole answer from their own "
    "sample of the rows (bagging). It does not apply to this model."
)
ONLY_SCORES = (
    "A score column cannot say what the model would do with other values. Compare it with the "
    "rules, or import the model's file."
)
NEEDS_ROWS = "This project was saved without customer data, so there are no rows to explain."


def require_inputs(model: Model) -> None:
    if model.kind is TeacherKind.SCORES:
        raise InputError(ONLY_SCORES)


def require_forest(model: Model) -> TrainedForest:
    if not isinstance(model, TrainedForest):
        raise InputError(NEEDS_BAGGING)
    return model


def require_trees(model: TrainedModel) -> MappedEnsemble:
    require_inputs(model)
    if not isinstance(model.predictor, MappedEnsemble):
        raise InputError("This model's output cannot be split into contributions along its paths.")
    return model.predictor


def require_rows(dataset: Dataset) -> None:
    if not len(dataset.outcome):
        raise InputError(NEEDS_ROWS)


def held_out_rows(dataset: Dataset, most: int | None = None) -> tuple[Integers, str]:
    """The test rows or, failing those, the training rows; and the words that say which."""
    require_rows(dataset)
    seed = dataset.settings.seed
    if dataset.test_rows.size:
        return sampled(dataset.test_rows, Message.TEST_ROWS, most, seed)
    rows, words = sampled(dataset.development_rows, Message.TRAINING_ROWS, most, seed)
    return rows, Message.NO_TEST_ROWS(rows=words)


def sampled(
    rows: Integers, noun: Message | str, most: int | None, seed: int
) -> tuple[Integers, str]:
    """With the words that say which. To be saved, they need a message for a noun."""
    words = counted(len(rows), noun) if isinstance(noun, str) else noun(rows=len(rows))
    if most is None or len(rows) <= most:
        return rows, words
    drawn = np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
    return drawn, Message.SOME_ROWS(count=most, rows=words)


def shortened(quantiles: Numbers) -> Numbers:
    """Distinct numbers with few decimals, as long as those still tell them apart."""
    for decimals in range(12):
        short = quantiles.round(decimals)
        is_near = np.allclose(short, quantiles, rtol=0, atol=np.ptp(quantiles) / 500)
        if is_near and len(np.unique(short)) == len(quantiles):
            return short
    return quantiles


def default_output(dataset: Dataset) -> int:
    """The number, bad, or the commonest of many classes."""
    if dataset.task is not Task.MANY_CLASSES:
        return int(dataset.task is Task.TWO_CLASSES)
    return int(np.bincount(dataset.outcome[dataset.development_rows].astype(int), None, 1).argmax())


def find_class(dataset: Dataset, label: str) -> int:
    if not dataset.classes:
        raise InputError("This forest predicts a number, so it has no classes to choose from.")
    keys = [category_key(name) for name in dataset.classes]
    if category_key(label) not in keys:
        known = listing([quoted(name) for name in dataset.classes])
        raise InputError(f"There is no class {quoted(label)}. The classes are {known}.")
    return keys.index(category_key(label))


def output_name(dataset: Dataset, output: int) -> str:
    if dataset.task is Task.REGRESSION:
        return Message.PREDICTED(column=str(dataset.settings.target))
    if dataset.task is Task.TWO_CLASSES:
        return Message.PROBABILITY_OF_BAD() if output else Message.PROBABILITY_OF_GOOD()
    return Message.PROBABILITY_OF_CLASS(label=dataset.classes[output])


def leading_column(project: Project, forest: Model) -> str:
    """The most important column if that is known, else the model's first."""
    importance = project.explanations.importance
    ranked = [found.column for found in importance.columns] if importance else []
    return next(name for name in (*ranked, *forest.columns) if name in forest.columns)


def rules_of(project: Project, forest: Model | None) -> RulesInContext | None:
    """The policy or else the chosen rule set, provided that it was drawn from this model."""
    for rules in (project.in_use.working_rules, project.chosen_rules):
        if forest and rules and rules.model and Origin.of(rules.model) == Origin.of(forest):
            return rules
    return None
