"""What the rules are fitted to: the outcome smoothed by the forest, as least squares."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from models.arrays import Integers, Numbers
from models.forest import TrainedForest
from models.points_settings import PointsSettings
from services.points.row_bits import ROWS_PER_WORD, RowBits

SHRINKAGE = 0.2  # Of the forest's probabilities towards the bad rate, so none is 0 or 1.


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """One Newton step of the logistic loss: minimise the sum of weight * (response - score)^2.

    Rows are sorted by weight, and those of one word of bits share theirs, so that a weighted
    count needs no unpacking. The response has a weighted mean of 0.
    """

    rows: RowBits
    weights: Numbers
    response: Numbers

    @property
    def word_weights(self) -> Numbers:
        return self.weights[::ROWS_PER_WORD]


def smoothed_outcome(forest: TrainedForest, settings: PointsSettings) -> Numbers:
    """Per unsealed row, a blend of its outcome and the forest's out-of-bag probability."""
    rows = forest.dataset.unsealed_rows
    outcome = forest.dataset.outcome[rows]
    share = settings.outcome_share or float(np.clip(len(rows) / 6000, 0.3, 0.8))
    return share * outcome + (1 - share) * forest.out_of_bag[rows, 1]


def least_squares(forest: TrainedForest, target: Numbers, max_rows: int) -> LeastSquares:
    dataset = forest.dataset
    rows = dataset.unsealed_rows
    around = (1 - SHRINKAGE) * forest.out_of_bag[rows, 1] + SHRINKAGE * dataset.outcome[rows].mean()
    curvature, slope = around * (1 - around), target - around
    drawn, stands_for = _draw(np.abs(slope) + curvature, max_rows, dataset.settings.seed)
    order = np.argsort(curvature[drawn] * stands_for, kind="stable")
    drawn, stands_for = drawn[order], stands_for[order]
    word = np.arange(len(drawn)) // ROWS_PER_WORD
    weights = (np.bincount(word, curvature[drawn] * stands_for) / np.bincount(word))[word]
    response = logit(around[drawn]) + slope[drawn] * stands_for / weights
    response -= np.average(response, weights=weights)
    return LeastSquares(RowBits(dataset.codes, rows[drawn]), weights, response)


def _draw(importance: Numbers, n_rows: int, seed: int) -> tuple[Integers, Numbers]:
    """About so many rows, the telling ones surely, and how many rows each stands for."""
    if len(importance) <= n_rows:
        return np.arange(len(importance)), np.ones(len(importance))
    chance = importance
    for _ in range(5):
        chance = np.minimum(chance * n_rows / chance.sum(), 1)
    drawn = np.flatnonzero(np.random.default_rng(seed).random(len(chance)) < chance)
    return drawn, 1 / chance[drawn]
