"""Permutation importance: how much worse the forest does when one column is shuffled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.explanations import (
    ColumnImportance,
    Importance,
    ImportanceSettings,
    Loss,
    Origin,
)
from rulegrove.models.forest import TrainedForest
from rulegrove.models.settings import Task
from rulegrove.services.data.metrics import auc
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.scope import held_out_rows
from rulegrove.services.teachers.explaining.walking import AlteredOutputs

MOST_ROWS = 20_000
HARM_NAMES = {
    Loss.AUC: "Fall in AUC",
    Loss.ERROR_RATE: "Rise in error rate",
    Loss.MSE: "Rise in mean squared error",
    Loss.RMSE: "Rise in RMSE",
    Loss.R2: "Fall in R²",
}


def permutation_importance(
    forest: TrainedForest, progress: Progress, settings: ImportanceSettings | None = None
) -> Importance:
    """On the test rows or, if there are none, the training rows; `rows_used` says which."""
    rows, rows_used = held_out_rows(forest.dataset, MOST_ROWS)
    return importance_on(forest, rows, rows_used, settings or ImportanceSettings(), progress)


def importance_on(
    forest: TrainedForest,
    rows: Integers,
    rows_used: str,
    settings: ImportanceSettings,
    progress: Progress,
) -> Importance:
    dataset = forest.dataset
    rng = np.random.default_rng(dataset.settings.seed)
    shuffles = [rng.permutation(len(rows)) for _ in range(settings.repeats)]
    loss = _fitting_loss(dataset, rows, settings)
    benchmark, harm = harm_of_shuffles(forest, rows, shuffles, loss, progress)
    columns = [
        ColumnImportance(name, float(own.mean()), float(own.std()))
        for name, own in zip(dataset.columns, harm, strict=True)
    ]
    ranked = tuple(sorted(columns, key=lambda column: -column.mean))
    return Importance(Origin.of(forest), settings, rows_used, loss, benchmark, ranked)


def harm_of_shuffles(
    forest: TrainedForest,
    rows: Integers,
    shuffles: Sequence[Integers],
    loss: Loss,
    progress: Progress,
) -> tuple[float, Numbers]:
    """The loss as it is, and columns x shuffles of how much each shuffle adds to it."""
    codes, actual = forest.dataset.codes[rows], forest.dataset.outcome[rows]
    progress.report("Shuffling columns")
    altered = AlteredOutputs(forest, codes, progress)
    benchmark = measure_loss(loss, actual, altered.unaltered())
    losses = np.empty((codes.shape[1], len(shuffles)))
    for column, own in enumerate(codes.T):
        progress.report("Shuffling columns", column, codes.shape[1])
        shuffled = altered.with_column(column, (own[order] for order in shuffles))
        losses[column] = [measure_loss(loss, actual, outputs) for outputs in shuffled]
    # Changes that cancel out must give exactly 0, which is where "useless" begins.
    return benchmark, np.where(np.isclose(losses, benchmark, 1e-12, 0), 0.0, losses - benchmark)


def importance_table(importance: Importance) -> pd.DataFrame:
    lines = [(column.column, column.mean, column.spread) for column in importance.columns]
    return pd.DataFrame(lines, columns=["Column", HARM_NAMES[importance.loss], "Spread"])


def measure_loss(loss: Loss, actual: Numbers, outputs: Numbers) -> float:
    if loss is Loss.AUC:
        return 1 - auc(actual == 1, outputs[:, 1])
    if loss is Loss.ERROR_RATE:
        return float(np.mean(outputs.argmax(axis=1) != actual))
    squared = float(np.mean((outputs[:, -1] - actual) ** 2))
    if loss is Loss.R2:
        return squared / float(actual.var()) if actual.var() else np.nan
    return squared**0.5 if loss is Loss.RMSE else squared


def _fitting_loss(dataset: Dataset, rows: Integers, settings: ImportanceSettings) -> Loss:
    if dataset.task is Task.MANY_CLASSES:
        return Loss.ERROR_RATE
    if np.ptp(dataset.outcome[rows]) == 0:
        return Loss.MSE  # Neither AUC nor R² exists where all rows have one outcome.
    return Loss.AUC if dataset.task is Task.TWO_CLASSES else Loss(settings.number_loss)
