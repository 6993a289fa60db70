"""A table made ready for learning: outcome, split and bin codes, row for row."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self, cast

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Numbers, require
from rulegrove.models.bins import Bins
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.pipeline import DataSettings, Task
from rulegrove.models.settings.rules import Direction, RuleSettings


class Part(IntEnum):
    LEFT_OUT = 0  # No usable outcome, or dropped for a missing value or an empty date.
    TRAINING = 1
    TEST = 2
    UNDERSAMPLED = 3  # A training row that balancing left unused.


@dataclass(frozen=True, slots=True)
class RowExclusion:
    rows: int
    reason: Text


@dataclass(frozen=True, slots=True)
class ColumnExclusion:
    column: str
    reason: Text


def scaled_weights(weights: Numbers | None, rows: Integers, are_counts: bool) -> Numbers | None:
    """Sampling weights get a mean of 1. Counts come as integers, by which the metrics know them."""
    if weights is None or not len(rows):
        return None
    if are_counts:
        return cast(Numbers, weights[rows].astype(np.int64))
    return weights[rows] / weights[rows].mean()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every array has one entry per row of the table, left-out rows included."""

    settings: DataSettings
    task: Task
    classes: tuple[str, ...]  # ("good", "bad") for two classes; empty for regression.
    outcome: Numbers  # The class's position, so 1 is bad, or the number; NaN if unknown.
    parts: Codes
    bins: tuple[Bins, ...]
    codes: Codes  # rows x bins
    odds_correction: float = 1.0  # Times the odds learnt on undersampled rows: the true odds.
    rows_left_out: tuple[RowExclusion, ...] = ()
    columns_left_out: tuple[ColumnExclusion, ...] = ()
    weights: Numbers | None = None  # How many loans each row stands for; None if unweighted.
    weights_are_counts: bool = False  # Each of those loans was observed, and is evidence.
    ages: tuple[str, ...] = ()  # Inputs that hold a person's age, in which higher is older.
    births: tuple[str, ...] = ()  # Those in which higher is younger, such as a year of birth.
    blank_means_never: tuple[str, ...] = ()  # Inputs in which a blank may lower the risk.
    applicants: Integers | None = None  # Each row's first of its applicant, if many have several.
    outside: str = ""  # A formula for the applicants that the row filter kept out.

    def __post_init__(self) -> None:
        require(self.outcome.ndim == 1 and self.outcome.shape == self.parts.shape, "one part a row")
        require(self.bins and self.codes.shape == (len(self.outcome), len(self.bins)), "all codes")
        sizes = [column.n_codes for column in self.bins]
        require(np.all(self.codes.max(axis=0, initial=0) < sizes), "codes within their bins")
        require(self.parts.max(initial=0) <= max(Part), "known parts")
        require(0 < self.odds_correction < np.inf, "a positive odds correction")
        used = self.outcome[self.parts != Part.LEFT_OUT]
        known = np.isin(used, range(len(self.classes))) if self.classes else np.isfinite(used)
        require(known.all(), "an outcome for every row in use")
        require(self.applicants is None or self.applicants.shape == self.parts.shape, "applicants")
        if (weights := self.weights) is not None:
            require(weights.shape == self.parts.shape and np.isfinite(weights).all(), "all weights")
            require(np.all(weights[self.parts != Part.LEFT_OUT] > 0), "positive weights")

    @cached_property
    def training_rows(self) -> Integers:
        """The rows to learn from."""
        return np.flatnonzero(self.parts == Part.TRAINING)

    @cached_property
    def development_rows(self) -> Integers:
        """The training rows before any undersampling, which have the true bad rate."""
        return np.flatnonzero((self.parts == Part.TRAINING) | (self.parts == Part.UNDERSAMPLED))

    @cached_property
    def test_rows(self) -> Integers:
        return np.flatnonzero(self.parts == Part.TEST)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column.column for column in self.bins)

    @property
    def has_two_classes(self) -> bool:
        """Bad and good. Only then is there a risk, which the safeguards speak of."""
        return self.task is Task.TWO_CLASSES

    def outcomes_of(self, rows: Integers) -> Numbers:
        """Rows x outputs: one column or, of many classes, an indicator for each."""
        values = self.outcome[rows, None]
        if self.task is Task.MANY_CLASSES:
            return (values == np.arange(len(self.classes))).astype(float)
        return values

    def weights_of(self, rows: Integers) -> Numbers | None:
        """Scaled so that their sum is `n_loans`, which says how much evidence there is."""
        return scaled_weights(self.weights, rows, self.weights_are_counts)

    def counts_of(self, rows: Integers) -> Integers:
        """The observed loans in each row, for limits on rows: 1, unless the weights are counts."""
        if self.weights is None or not self.weights_are_counts:
            return np.ones(len(rows), dtype=np.int64)
        return self.weights[rows].astype(np.int64)

    def n_loans(self, rows: Integers) -> int:
        return int(self.counts_of(rows).sum())

    def guards_blank(self, column: str) -> bool:
        """Whether a blank in this input must score no better than the column's average."""
        is_guarded = self.has_two_classes and self.settings.safeguards
        return is_guarded and column not in self.blank_means_never

    def directions(self, settings: RuleSettings) -> dict[str, Direction]:
        """The user's own, and for any other age that being older only lowers the risk."""
        if not self.has_two_classes:
            return settings.directions
        safe = dict.fromkeys(self.ages, Direction.LOWERS_RISK)
        safe |= dict.fromkeys(self.births, Direction.RAISES_RISK)
        unasked = {name: way for name, way in safe.items() if name not in settings.may_turn}
        return unasked | settings.directions

    def without_rows(self) -> Self:
        weights = None if self.weights is None else self.weights[:0]
        outcome, parts, codes = self.outcome[:0], self.parts[:0], self.codes[:0]
        return replace(
            self, outcome=outcome, parts=parts, codes=codes, weights=weights, applicants=None
        )
