"""What imitating rules are fitted to: the log-odds of the teacher, and not the outcome."""

from dataclasses import replace

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import Bins, CategoryBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.preparing.binning import bin_labels
from rulegrove.services.methods.points.limits import Limits
from rulegrove.services.methods.points.target import LeastSquares
from rulegrove.services.rules.boxes import Box
from rulegrove.services.rules.row_bits import ROWS_PER_WORD, RowBits, count, pack

CONDITION_SHARE = 0.002  # Of the variance of the log-odds, which a further condition must explain.
LEVELS = 16


def teacher_dataset(table: Table, teacher: Teacher, log_odds: Numbers) -> Dataset:
    """Only the columns that the teacher reads, with categories in the order of its opinion."""
    dataset, read = teacher.dataset, teacher.model.columns
    is_any = teacher.kind is TeacherKind.SCORES  # What lies behind a score is not known.
    kept = [k for k, name in enumerate(dataset.columns) if is_any or name in read]
    if not kept:
        raise InputError("Rules may use none of the model's columns. Change their roles.")
    rows, codes = dataset.development_rows, dataset.codes[:, kept]
    bins: list[Bins] = [dataset.bins[position] for position in kept]
    for position, own in enumerate(bins):
        if isinstance(own, CategoryBins) and not own.n_ordered:
            values = table.frame[own.column]
            bins[position] = bin_labels(values.iloc[rows], log_odds[rows, None])
            codes[:, position] = bins[position].encode(values)
    return replace(dataset, bins=tuple(bins), codes=codes)


def least_squares(dataset: Dataset, log_odds: Numbers, settings: PointsSettings) -> LeastSquares:
    rows = np.random.default_rng(dataset.settings.seed).permutation(dataset.development_rows)
    rows = np.sort(rows[: settings.search_rows // 2])  # Log-odds tell more than outcomes do.
    weights = np.ones(len(rows))
    if (given := dataset.weights_of(rows)) is not None:  # The rows of one word of bits share one.
        order, word = np.argsort(given, kind="stable"), np.arange(len(rows)) // ROWS_PER_WORD
        rows, weights = rows[order], (np.bincount(word, given[order]) / np.bincount(word))[word]
    response = log_odds[rows] - np.average(log_odds[rows], weights=weights)
    penalty = settings.condition_cost * CONDITION_SHARE * float(weights @ response**2)
    no_penalties = np.zeros(len(dataset.bins))
    sample = RowBits(dataset.codes, rows)
    return LeastSquares(sample, weights, response, float(weights.sum()), penalty, no_penalties)


class TeacherLimits(Limits):
    """A rule counts as risky if the teacher sees more risk in its rows than in all rows."""

    def __init__(self, dataset: Dataset, settings: RuleSettings, log_odds: Numbers) -> None:
        super().__init__(dataset, settings)
        own = log_odds[dataset.development_rows]
        # In a few levels, held as the bits of their numbers, so that a sum is some counts.
        levels = np.round((own - own.min()) / np.ptp(own) * (LEVELS - 1)).astype(np.int64)
        digits = range((LEVELS - 1).bit_length())
        self._digits = [pack(levels >> digit & 1 == 1) for digit in digits]
        self._total = int(levels.sum())

    def _sign_and_rows(self, box: Box) -> tuple[int, int]:
        if not 0 < len(box) <= self.max_length:
            return 0, 0
        bits = self.rows.of(box)
        matched = count(bits)
        if not self.least_matched <= matched <= len(self.rows) - self.least_missed:
            return 0, matched
        own = sum(count(bits & digit) << place for place, digit in enumerate(self._digits))
        sign = int(np.sign(own * len(self.rows) - self._total * matched))
        return sign * all(self._keeps_direction(*side, sign) for side in box), matched
