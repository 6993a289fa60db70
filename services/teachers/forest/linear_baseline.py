"""The plain regression that a forest has to beat."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.bins import NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.table import Table
from rulegrove.services.runtime.progress import Progress

MAX_CELLS = 2_000_000  # Of the design matrix that is fitted, or scored at once.
MAX_ROWS = 30_000
PENALTY = 10.0  # Many rare labels would otherwise overfit, and make the baseline too easy.


class _Design:
    """Numbers clipped at 1% and 99% and standardised, with a missing flag; categories one-hot."""

    def __init__(self, frame: pd.DataFrame, dataset: Dataset, rows: Integers) -> None:
        self._frame, self._dataset = frame, dataset
        self._scales: dict[str, tuple[float, float, float, float]] = {}
        for position, bins in enumerate(dataset.bins):
            if isinstance(bins, NumberBins):
                ordinary = rows[dataset.codes[rows, position] < bins.missing_code]
                values = frame[bins.column].to_numpy()[ordinary]
                values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
                low, median, high = np.quantile(values, [0.01, 0.5, 0.99])
                if low == high:
                    low, high = values.min(), values.max()
                self._scales[bins.column] = low, median, high, values.clip(low, high).std() or 1.0

    def matrix(self, rows: Integers | slice) -> Numbers:
        blocks = []
        for codes, bins in zip(self._dataset.codes[rows].T, self._dataset.bins, strict=True):
            flagged = np.arange(bins.n_codes)
            if isinstance(bins, NumberBins):
                low, median, high, spread = self._scales[bins.column]
                scaled = (
                    self._frame[bins.column].to_numpy()[rows].clip(low, high) - median
                ) / spread
                blocks.append(np.where(codes < bins.missing_code, scaled, 0.0)[:, None])
                flagged = flagged[bins.missing_code + (not bins.has_missing) :]
            blocks.append(codes[:, None] == flagged)
        return np.hstack(blocks, dtype=float)


def linear_outputs(table: Table, dataset: Dataset, progress: Progress) -> Numbers:
    progress.report("Fitting the regression for comparison")
    shuffled = np.random.default_rng(dataset.settings.seed).permutation(dataset.training_rows)
    design = _Design(table.frame, dataset, shuffled[:MAX_ROWS])
    n_rows = int(np.clip(MAX_CELLS // design.matrix(slice(1)).shape[1], 1000, MAX_ROWS))
    rows = shuffled[:n_rows]
    if dataset.task is Task.REGRESSION:
        model = Ridge(alpha=PENALTY)
    else:
        model = LogisticRegression(C=1 / PENALTY, tol=1e-3)
        one_of_each_class = np.unique(dataset.outcome[shuffled], return_index=True)[1]
        rows = np.union1d(rows, shuffled[one_of_each_class])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(design.matrix(rows), dataset.outcome[rows], dataset.weights_of(rows))

    outputs = np.zeros((len(table), max(len(dataset.classes), 1)))
    for start in range(0, len(table), n_rows):
        progress.raise_if_cancelled()
        chunk = slice(start, start + n_rows)
        if dataset.task is Task.REGRESSION:
            outputs[chunk, 0] = model.predict(design.matrix(chunk))
        else:
            outputs[chunk, model.classes_.astype(int)] = model.predict_proba(design.matrix(chunk))
    return outputs
