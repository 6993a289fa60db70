"""Permutation importance: how much worse the model does when one column is shuffled."""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.table import Table
from rulegrove.models.teachers.explanations import (
    ColumnImportance,
    Importance,
    ImportanceSettings,
    Loss,
    Origin,
)
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model, TrainedModel
from rulegrove.services.data.metrics import auc
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.altering import outputs_with_column
from rulegrove.services.teachers.explaining.scope import held_out_rows, require_inputs
from rulegrove.services.teachers.explaining.walking import AlteredOutputs

MOST_ROWS = 20_000
MOST_RAW_ROWS = 5_000
HARM_NAMES = {
    Loss.AUC: "Fall in AUC",
    Loss.ERROR_RATE: "Rise in error rate",
    Loss.MSE: "Rise in mean squared error",
    Loss.RMSE: "Rise in RMSE",
    Loss.R2: "Fall in R²",
}


def permutation_importance(
    forest: Model,
    progress: Progress,
    settings: ImportanceSettings | None = None,
    table: Table | None = None,
) -> Importance:
    """On the test rows or, if there are none, the training rows; `rows_used` says which.

    Any model but the forest reads raw values, and so needs the `table`.
    """
    require_inputs(forest)
    most = MOST_ROWS if isinstance(forest, TrainedForest) else MOST_RAW_ROWS
    rows, rows_used = held_out_rows(forest.dataset, most)
    return importance_on(forest, rows, rows_used, settings or ImportanceSettings(), progress, table)


def importance_on(
    forest: Model,
    rows: Integers,
    rows_used: str,
    settings: ImportanceSettings,
    progress: Progress,
    table: Table | None = None,
) -> Importance:
    dataset = forest.dataset
    rng = np.random.default_rng(dataset.settings.seed)
    shuffles = [rng.permutation(len(rows)) for _ in range(settings.repeats)]
    loss = _fitting_loss(dataset, rows, settings)
    if isinstance(forest, TrainedForest):
        benchmark, harm = harm_of_shuffles(forest, rows, shuffles, loss, progress)
    else:
        assert table is not None
        benchmark, harm = _harm_to_model(forest, table, rows, shuffles, loss, progress)
    columns = [
        ColumnImportance(name, float(own.mean()), float(own.std()))
        for name, own in zip(forest.columns, harm, strict=True)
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
    weights = forest.dataset.weights_of(rows)
    benchmark = measure_loss(loss, actual, altered.unaltered(), weights)
    losses = np.empty((codes.shape[1], len(shuffles)))
    for column, own in enumerate(codes.T):
        progress.report("Shuffling columns", column, codes.shape[1])
        shuffled = altered.with_column(column, (own[order] for order in shuffles))
        losses[column] = [measure_loss(loss, actual, outputs, weights) for outputs in shuffled]
    # Changes that cancel out must give exactly 0, which is where "useless" begins.
    return benchmark, np.where(np.isclose(losses, benchmark, 1e-12, 0), 0.0, losses - benchmark)


def _harm_to_model(
    model: TrainedModel,
    table: Table,
    rows: Integers,
    shuffles: Sequence[Integers],
    loss: Loss,
    progress: Progress,
) -> tuple[float, Numbers]:
    """A column is shuffled whole, and with it all of its one-hot inputs."""
    frame, actual = table.frame[list(model.columns)].iloc[rows], model.dataset.outcome[rows]
    weights = model.dataset.weights_of(rows)
    benchmark, losses = measure_loss(loss, actual, model.outputs[rows], weights), []
    for done, name in enumerate(model.columns):
        progress.report("Shuffling columns", done, len(model.columns))
        shuffled = [frame[name].iloc[order] for order in shuffles]
        outputs = outputs_with_column(model, frame, name, shuffled, progress)
        losses.append([measure_loss(loss, actual, own, weights) for own in outputs])
    return benchmark, np.array(losses) - benchmark


def measure_loss(
    loss: Loss, actual: Numbers, outputs: Numbers, weights: Numbers | None = None
) -> float:
    if loss is Loss.AUC:
        return 1 - auc(actual == 1, outputs[:, 1], weights)
    if loss is Loss.ERROR_RATE:
        return float(np.average(outputs.argmax(axis=1) != actual, weights=weights))
    squared = float(np.average((outputs[:, -1] - actual) ** 2, weights=weights))
    if loss is Loss.R2:
        variance = float(np.cov(actual, aweights=weights, ddof=0))
        return squared / variance if variance else np.nan
    return squared**0.5 if loss is Loss.RMSE else squared


def _fitting_loss(dataset: Dataset, rows: Integers, settings: ImportanceSettings) -> Loss:
    if dataset.task is Task.MANY_CLASSES:
        return Loss.ERROR_RATE
    if np.ptp(dataset.outcome[rows]) == 0:
        return Loss.MSE  # Neither AUC nor R² exists where all rows have one outcome.
    return Loss.AUC if dataset.task is Task.TWO_CLASSES else Loss(settings.number_loss)
