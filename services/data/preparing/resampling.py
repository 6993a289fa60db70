"""Turn weights into repeats, for searches that can only count rows."""

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.dataset import Dataset


def resampled(rows: Integers, dataset: Dataset) -> Integers:
    """As many rows of each class, repeated or dropped in proportion to their weight.

    That serves an AUC, which does not depend on the classes' shares. Rows stay as they are where
    all of a class weigh the same, as when only good loans were sampled.
    """
    if dataset.weights is None or not len(rows):
        return rows
    drawn = []
    for value in np.unique(dataset.outcome[rows]):
        own = rows[dataset.outcome[rows] == value]
        reached = np.cumsum(dataset.weights[own])
        marks = (np.arange(len(own)) + 0.5) * reached[-1] / len(own)
        drawn.append(own[np.searchsorted(reached, marks)])
    repeats = np.bincount(np.concatenate(drawn), minlength=rows.max() + 1)
    return np.repeat(rows, repeats[rows])
