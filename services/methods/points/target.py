"""What the rules are fitted to: the outcome smoothed by the teacher, as least squares."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.bins import CategoryBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.teachers.teacher import Model, Teacher
from rulegrove.services.rules.row_bits import ROWS_PER_WORD, RowBits

SHRINKAGE = 0.2  # Of the teacher's probabilities towards the bad rate, so none is 0 or 1.
ROWS_TO_TRUST_OUTCOME = 6000
OUTCOME_SHARES = (0.3, 0.55)
NOISE_PENALTY = 4.0  # In units of what a useless rule gains by chance.
SIGNAL_PENALTY = 0.001  # A share of what the teacher explains.
# Labels are ordered by their training outcome, so a long list of them fits noise, and the teacher
# with it. Each label beyond these costs about what it gains by chance: 1.
FREE_CATEGORIES = 10


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """One Newton step of the logistic loss: minimise the sum of weight * (response - score)^2.

    Rows are sorted by weight, and those of one word of bits share theirs, so that a weighted
    count needs no unpacking. The response has a weighted mean of 0.
    """

    rows: RowBits
    weights: Numbers
    response: Numbers
    total_weight: float
    penalty: float  # The fall in loss that an extra condition has to bring.
    category_penalties: Numbers  # Per column, what a condition on it has to bring beyond that.

    @property
    def word_weights(self) -> Numbers:
        return self.weights[::ROWS_PER_WORD]


def smoothed_outcome(teacher: Teacher | Model, settings: PointsSettings) -> Numbers:
    """Per development row, a blend of its outcome and the teacher's probability."""
    outcome = teacher.dataset.outcome[teacher.dataset.development_rows]
    automatic = float(np.clip(len(outcome) / ROWS_TO_TRUST_OUTCOME, *OUTCOME_SHARES))
    share = settings.outcome_share or automatic
    return share * outcome + (1 - share) * _opinion(teacher, settings)


def _opinion(teacher: Teacher | Model, settings: PointsSettings) -> Numbers:
    """Held-out probabilities, moved towards the logistic regression as far as that fits better."""
    rows = teacher.dataset.development_rows
    own = teacher.held_out[rows]
    towards, error = teacher.baseline[rows] - own, teacher.dataset.outcome[rows] - own
    weights = _row_weights(teacher.dataset)
    best_share = np.sum(weights * towards * error) / max(np.sum(weights * towards**2), 1e-12)
    return own + float(np.clip(best_share, 0, settings.regression_share)) * towards


def least_squares(teacher: Teacher | Model, settings: PointsSettings) -> LeastSquares:
    dataset = teacher.dataset
    rows = dataset.development_rows
    row_weights = _row_weights(dataset)
    bad_rate = np.average(dataset.outcome[rows], weights=row_weights)
    around = (1 - SHRINKAGE) * _opinion(teacher, settings) + SHRINKAGE * bad_rate
    curvature = row_weights * (around * (1 - around))
    slope = row_weights * (smoothed_outcome(teacher, settings) - around)
    noise = np.sum(slope**2) / curvature.sum()
    signal = curvature.sum() * np.cov(logit(around), aweights=curvature)
    penalty = settings.condition_cost * float(NOISE_PENALTY * noise + SIGNAL_PENALTY * signal)
    n_categories = np.array(
        [bins.n_codes * isinstance(bins, CategoryBins) for bins in dataset.bins]
    )
    category_penalties = settings.condition_cost * np.maximum(n_categories - FREE_CATEGORIES, 0)

    importance = np.abs(slope) + curvature
    drawn, stands_for = _draw(importance, settings.search_rows, dataset.settings.seed)
    order = np.argsort(curvature[drawn] * stands_for, kind="stable")
    drawn, stands_for = drawn[order], stands_for[order]
    word = np.arange(len(drawn)) // ROWS_PER_WORD
    weights = (np.bincount(word, curvature[drawn] * stands_for) / np.bincount(word))[word]
    response = logit(around[drawn]) + slope[drawn] * stands_for / weights
    response -= np.average(response, weights=weights)
    sample = RowBits(dataset.codes, rows[drawn])
    return LeastSquares(
        sample, weights, response, float(weights.sum()), penalty, category_penalties
    )


def _row_weights(dataset: Dataset) -> Numbers:
    weights = dataset.weights_of(dataset.development_rows)
    return np.ones(len(dataset.development_rows)) if weights is None else weights


def _draw(importance: Numbers, n_rows: int, seed: int) -> tuple[Integers, Numbers]:
    """About so many rows, the telling ones surely, and how many rows each stands for."""
    if len(importance) <= n_rows:
        return np.arange(len(importance)), np.ones(len(importance))
    chance = importance
    for _ in range(5):
        chance = np.minimum(chance * n_rows / chance.sum(), 1)
    drawn = np.flatnonzero(np.random.default_rng(seed).random(len(chance)) < chance)
    return drawn, 1 / chance[drawn]
