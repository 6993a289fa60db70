"""Turn weights into repeats, for searches that can only count rows."""

import math

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.dataset import Dataset

MAX_LOANS = 50_000


def resampled(rows: Integers, dataset: Dataset) -> Integers:
    """As many rows of each class, repeated or dropped in proportion to their weight.

    That serves an AUC, which does not depend on the classes' shares. Rows stay as they are where
    all of a class weigh the same, as when only good loans were sampled. Counts give a row for
    each loan, or for an even share of very many.
    """
    if dataset.weights is None or not len(rows):
        return rows
    drawn, kept_share = [], min(max(MAX_LOANS, len(rows)) / dataset.n_loans(rows), 1)
    for value in np.unique(dataset.outcome[rows]):
        members = rows[dataset.outcome[rows] == value]
        reached = np.cumsum(dataset.weights[members])
        size = math.ceil(kept_share * dataset.n_loans(members))
        drawn.append(
            members[np.searchsorted(reached, (np.arange(size) + 0.5) * reached[-1] / size)]
        )
    repeats = np.bincount(np.concatenate(drawn), minlength=rows.max() + 1)
    return np.repeat(rows, repeats[rows])
