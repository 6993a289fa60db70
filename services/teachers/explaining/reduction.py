"""Drop the useless columns and retrain. Test rows have no part in the choice."""

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role, Task
from rulegrove.models.table import Kind, Table
from rulegrove.models.teachers.explanations import (
    ComparedMetric,
    Importance,
    ImportanceSettings,
    Loss,
    Origin,
    Reduction,
)
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.metrics import classification
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.outcome import Outcome
from rulegrove.services.data.preparing.split import choose_test_rows
from rulegrove.services.runtime.phrases import first_few, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.importance import MOST_ROWS, importance_on, measure_loss
from rulegrove.services.teachers.explaining.scope import require_forest, require_rows, sampled
from rulegrove.services.teachers.forest.training import train_forest

VALIDATION_SHARE = 0.25
LEAST_ROWS = 20
TWIN_CORRELATION = 0.9


def drop_useless_columns(
    table: Table, forest: Model, settings: ImportanceSettings, progress: Progress
) -> Reduction:
    forest = require_forest(forest)
    dataset = forest.dataset
    validation = _validation_importance(table, forest, settings, progress)
    # The most important column always stays.
    useless = [c.column for c in validation.columns[1:] if c.mean <= settings.drop_threshold]
    amounts = [name for name in useless if dataset.settings.roles.get(name) is Role.AMOUNT]
    dropped = tuple(name for name in useless if name not in amounts)
    reduced = forest
    if dropped:
        roles = {**dataset.settings.roles, **dict.fromkeys(dropped, Role.IGNORED)}
        narrower = prepare(table, dataset.settings.changed(roles=roles), progress)
        reduced = train_forest(table, narrower, forest.settings, progress)

    # Leaving out rows with missing values makes the split depend on the columns.
    rows = np.intersect1d(dataset.test_rows, reduced.dataset.test_rows)
    rows_used = Message.TEST_ROWS(rows=len(rows))
    if not rows.size:
        rows = dataset.development_rows
        rows_used = Message.OUT_OF_BAG_ROWS(rows=len(rows))
    before, after = _metrics(forest, rows), _metrics(reduced, rows)
    metrics = tuple(
        ComparedMetric(name, value, after[name])
        for name, value in before.items()
        if np.isfinite(value)
    )
    notes: list[str] = [Message.AMOUNT_STAYS(column=name) for name in amounts]
    notes += _twin_warnings(table, dataset, dropped)
    origins = Origin.of(forest), Origin.of(reduced)
    return Reduction(*origins, validation, dropped, rows_used, metrics, tuple(notes))


def _validation_importance(
    table: Table, forest: TrainedForest, settings: ImportanceSettings, progress: Progress
) -> Importance:
    dataset = forest.dataset
    require_rows(dataset)
    if len(dataset.development_rows) < LEAST_ROWS:
        raise InputError(f"Finding useless columns takes at least {LEAST_ROWS} training rows.")
    usable = np.isin(np.arange(len(table)), dataset.development_rows)
    outcome = Outcome(dataset.task, dataset.classes, dataset.outcome, ())
    split = DataSettings(holdout=VALIDATION_SHARE, seed=dataset.settings.seed)
    validation = np.flatnonzero(choose_test_rows(table, outcome, usable, split))
    if not validation.size:
        raise InputError("Every class has too few training rows to set some aside for checking.")
    inner = prepare(table, dataset.settings, progress, np.union1d(validation, dataset.test_rows))
    trial = train_forest(table, inner, forest.settings, progress)
    rows, words = sampled(validation, Message.TRAINING_ROWS, MOST_ROWS, split.seed)
    return importance_on(trial, rows, Message.ROWS_SET_ASIDE(rows=words), settings, progress)


def _metrics(forest: TrainedForest, rows: Integers) -> dict[str, float]:
    dataset = forest.dataset
    actual, outputs = dataset.outcome[rows], forest.out_of_bag[rows]
    weights = dataset.weights_of(rows)
    if dataset.task is Task.REGRESSION:
        return {
            "R²": 1 - measure_loss(Loss.R2, actual, outputs, weights),
            "RMSE": measure_loss(Loss.RMSE, actual, outputs, weights),
        }
    if dataset.task is Task.MANY_CLASSES:
        return {Message.ACCURACY(): 1 - measure_loss(Loss.ERROR_RATE, actual, outputs, weights)}
    found = classification(actual == 1, outputs[:, 1], outputs[:, 1] > forest.cutoff, weights)
    return {"AUC": found.auc, "KS": found.ks, Message.ACCURACY(): found.confusion.accuracy}


def _twin_warnings(table: Table, dataset: Dataset, dropped: tuple[str, ...]) -> list[str]:
    numbers = [c.name for c in table.columns if c.name in dropped and c.kind is Kind.NUMBER]
    rows, _ = sampled(dataset.development_rows, "row", 5000, dataset.settings.seed)
    # Ranked once, as pandas' own Spearman ranks again for every pair that has missing values.
    correlation = table.frame[numbers].iloc[rows].rank().corr().abs().to_numpy()
    pairs = [
        f"{quoted(numbers[first])} with {quoted(numbers[second])}"
        for first, second in np.argwhere(np.triu(correlation > TWIN_CORRELATION, 1))
    ]
    if not pairs:
        return []
    return [Message.TWINS_DROPPED(pairs=first_few(pairs, 4))]
