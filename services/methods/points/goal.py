"""What the rules are to predict, and the teacher's opinion of it."""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import NoRulesError
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.losses import Brier, Logistic, Loss, Squared
from rulegrove.services.rules.fidelity import log_odds

POINTS_PER_LOG_ODDS = POINTS_TO_DOUBLE_ODDS / math.log(2)
# Of a teacher's probabilities towards the average, since a forest says 0 where it means "rare".
SHRINKAGE = 0.03
MAX_PIECES = 100_000
NOTHING_TO_IMITATE = "The model gives every row the same score, so no rule can follow it."
IMITATION_NOISE = 0.2  # The share of a model's variance that short rules are expected to miss.
MIN_POINTS_PER_SPREAD = 20  # In a number's standard deviation, so amounts have about two digits.
MIN_CLASS_ROWS = 10


@dataclass(frozen=True, eq=False)
class Goal:
    """Every array has an entry per row of `rows`."""

    rows: Integers  # The table's development rows. One that counts many loans comes many times.
    loss: Loss
    outcome: Numbers  # Rows x outputs.
    opinion: Numbers | None  # The teacher's held-out scores. None if they are the outcome.
    strata: Integers  # A sample takes equally many rows of each, as far as it can.
    weights: Numbers
    noise: float = 1.0  # The variance of an outcome, beyond what the loss implies.
    knows_other_rows: bool = False  # The teacher was trained elsewhere.
    unit: float = POINTS_PER_LOG_ODDS  # A score of 1, in points.
    exponent: int = 0  # Where a number is predicted, a point is this power of ten.
    rare_classes: tuple[str, ...] = ()  # Too rare to learn. Their outcome is 0 throughout.


def goal_of(teacher: Teacher, imitates: bool, among: Mask | None = None) -> Goal:
    dataset = teacher.dataset
    rows, weights = weighted_rows(dataset, among)
    outcome, held_out = dataset.outcomes_of(rows), teacher.held_out[rows].reshape(len(rows), -1)
    if not dataset.has_two_classes:
        return _standardised(dataset, rows, weights, held_out, imitates)
    if imitates:
        scores, alike = log_odds(held_out), np.zeros(len(rows), dtype=np.int64)
        if not np.ptp(scores):
            raise NoRulesError(NOTHING_TO_IMITATE)
        return Goal(rows, Squared(), scores, None, alike, weights, IMITATION_NOISE * scores.var())
    loss, average = Logistic(), np.average(outcome, axis=0, weights=weights)
    opinion = loss.link(held_out + SHRINKAGE * (average - held_out))
    strata, is_outside = outcome[:, 0].astype(np.int64), teacher.kind.is_from_elsewhere
    return Goal(rows, loss, outcome, opinion, strata, weights, knows_other_rows=is_outside)


def _standardised(
    dataset: Dataset, rows: Integers, weights: Numbers, held_out: Numbers, imitates: bool
) -> Goal:
    """A number or many classes, on a scale like that of log-odds, for which the priors are made.

    A class's indicator is scaled as in a chi-square test, so that a small class counts too.
    """
    actual = dataset.outcomes_of(rows)
    wanted = held_out if imitates else actual
    if not np.ptp(wanted, axis=0).any():
        raise NoRulesError(NOTHING_TO_IMITATE)
    mean = np.average(wanted, axis=0, weights=weights)
    if dataset.classes:
        sizes = actual.sum(axis=0)
        # Two classes are needed in any case.
        is_rare = sizes < min(MIN_CLASS_ROWS, max(len(rows) / 20, 1), max(np.sort(sizes)[-2], 1))
        scale = ~is_rare / np.sqrt(np.maximum(mean, 1e-9))
        rare = tuple(compress(dataset.classes, is_rare))
        outcome, opinion, strata = scale * wanted, scale * held_out, actual.argmax(axis=1)
        loss, unit, exponent = Squared() if imitates else Brier(), POINTS_PER_LOG_ODDS, 0
    else:
        spread = math.sqrt(np.average((wanted[:, 0] - mean) ** 2, weights=weights))
        outcome, opinion = (wanted - mean) / spread, (held_out - mean) / spread
        exponent = math.floor(math.log10(spread / MIN_POINTS_PER_SPREAD))
        loss, unit, rare = Squared(), spread / 10.0**exponent, ()
        strata = np.zeros(len(rows), dtype=np.int64)
    variance = np.mean(outcome.var(axis=0), where=outcome.any(axis=0))
    missed = np.mean(np.average((outcome - opinion) ** 2, 0, weights), where=outcome.any(axis=0))
    noise = float(np.clip(missed, IMITATION_NOISE * variance, variance))
    given = None if imitates else opinion
    return Goal(rows, loss, outcome, given, strata, weights, noise, False, unit, exponent, rare)


def weighted_rows(dataset: Dataset, among: Mask | None = None) -> tuple[Integers, Numbers]:
    """The development rows, or those `among` the table's, with weights whose mean is 1."""
    rows = dataset.development_rows
    rows = rows if among is None else rows[among[rows]]
    counts, given = dataset.counts_of(rows), dataset.weights_of(rows)
    pieces = np.ceil(counts * min(MAX_PIECES / counts.sum(), 1)).astype(np.int64)
    weights = np.repeat((1 if given is None else given) / pieces, pieces)
    return np.repeat(rows, pieces), weights / weights.mean()
