"""Counts of rows, and the shares that follow from them or, with weights, from their weight."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from rulegrove.models.applicants import KeptApplicants
from rulegrove.models.rules import RuleSet


class Rows(StrEnum):
    """The rows that a figure was measured on."""

    TRAINING = "training"
    TEST = "test"
    ALL = "all"  # With those that have no outcome.
    LIVE = "live"
    HELD_BACK = "held_back"  # Live cases that an update did not learn from.

    @property
    def phrase(self) -> str:
        phrases = {Rows.LIVE: "live cases", Rows.HELD_BACK: "live cases held back"}
        return phrases.get(self, f"{self} rows")

    @property
    def noun(self) -> str:
        """What they are called after a number or "the"."""
        return "rows" if self is Rows.ALL else self.phrase


def _share(part: float, whole: float, if_empty: float = 0.0) -> float:
    return part / whole if whole else if_empty


@dataclass(frozen=True, slots=True)
class Confusion:
    true_positives: int  # Bad and flagged.
    false_negatives: int
    false_positives: int
    true_negatives: int  # Good and not flagged.
    weighted: tuple[float, ...] = ()  # The weight of the same four; empty without weights.

    @property
    def rows(self) -> int:
        return (
            self.true_positives + self.false_negatives + self.false_positives + self.true_negatives
        )

    @property
    def accuracy(self) -> float:
        true_positives, _, _, true_negatives = self._sums
        return _share(true_positives + true_negatives, sum(self._sums))

    @property
    def precision(self) -> float:
        true_positives, _, false_positives, _ = self._sums
        return _share(true_positives, true_positives + false_positives)

    @property
    def recall(self) -> float:
        true_positives, false_negatives, _, _ = self._sums
        return _share(true_positives, true_positives + false_negatives)

    @property
    def f1(self) -> float:
        true_positives, false_negatives, false_positives, _ = self._sums
        return _share(2 * true_positives, 2 * true_positives + false_negatives + false_positives)

    @property
    def _sums(self) -> tuple[float, ...]:
        positives = (self.true_positives, self.false_negatives)
        return self.weighted or (*positives, self.false_positives, self.true_negatives)


@dataclass(frozen=True, slots=True)
class Classification:
    auc: float
    ks: float
    confusion: Confusion

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1


@dataclass(frozen=True, slots=True)
class RuleRecord:
    """One rule on one set of rows. "Its class" is the class that the rule predicts."""

    matched: int
    correct: int  # Matched rows of its class.
    rows: int
    class_rows: int  # All rows of its class.
    weighted: tuple[float, ...] = ()  # The weight of the same four; empty without weights.
    effective_rows: float = 0.0  # With weights: what the matched rows are worth as evidence.

    @property
    def coverage(self) -> float:
        matched, _, rows, _ = self.sums
        return _share(matched, rows, math.nan)

    @property
    def precision(self) -> float:
        matched, correct, _, _ = self.sums
        return _share(correct, matched, math.nan)

    @property
    def class_lift(self) -> float:
        """Its precision over its class's share of all rows."""
        matched, correct, rows, class_rows = self.sums
        return _share(correct * rows, matched * class_rows, math.nan)

    def bad_rate(self, predicts_bad: bool) -> float:
        return self.precision if predicts_bad else 1 - self.precision

    def lift(self, predicts_bad: bool) -> float:
        """Its bad rate over that of all rows, whichever class it predicts."""
        _, _, rows, class_rows = self.sums
        bad_rows = class_rows if predicts_bad else rows - class_rows
        return _share(self.bad_rate(predicts_bad) * rows, bad_rows, math.nan)

    @property
    def sums(self) -> tuple[float, ...]:
        return self.weighted or (self.matched, self.correct, self.rows, self.class_rows)

    @property
    def trials(self) -> tuple[float, float]:
        """The hits and rows that give the precision its interval."""
        if self.weighted and self.matched:
            return self.precision * self.effective_rows, self.effective_rows
        return self.correct, self.matched


@dataclass(frozen=True, slots=True)
class RuleSetMetrics:
    """A rule set on one set of rows. Intervals are (value, lower, upper) at 95%."""

    classification: Classification
    records: tuple[RuleRecord, ...]  # One per rule, switched-off rules too.
    covered: float  # The share of rows that an active rule matches.
    auc_interval: tuple[float, float, float]
    forest_auc: float = math.nan
    auc_over_forest: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    agreement: float = math.nan  # The share of rows that rules and forest flag alike.
    log_odds_r2: float = math.nan  # How much of the model's log-odds Points rules explain.
    declines_recovered: float = math.nan  # Of the rows that it declines, the share they do too.


@dataclass(frozen=True, slots=True)
class Assessment:
    training: RuleSetMetrics
    test: RuleSetMetrics | None

    @property
    def parts(self) -> dict[Rows, RuleSetMetrics]:
        return {Rows.TRAINING: self.training} | ({Rows.TEST: self.test} if self.test else {})


@dataclass(frozen=True, slots=True)
class MatchedRows:
    """One rule for a number or many classes, on one set of rows."""

    rows: int
    coverage: float
    mean: float  # Of the outcome. Or the precision: the share that the rule is right about.
    overall: float  # The same of all rows.


@dataclass(frozen=True, slots=True)
class PredictionMetrics:
    """Rules for a number or many classes, on one set of rows."""

    rows: int
    measures: dict[str, float]  # By id, such as "r2".
    model_measures: dict[str, float]
    confusion: tuple[tuple[int, ...], ...]  # True class x predicted class.
    records: tuple[MatchedRows, ...]
    covered: float
    fidelity: float  # R² against the model's numbers, or its probabilities of all classes.
    agreement: float  # The share of rows in which both predict the same class.


@dataclass(frozen=True, slots=True)
class KeptMetrics:
    """Stands in for the rows in a project that was saved without them."""

    rule_set: RuleSet
    assessment: Assessment | None  # For two classes; other outcomes have `predictions`.
    applicants: KeptApplicants | None = None  # Only for the working rules.
    predictions: dict[Rows, PredictionMetrics] = field(default_factory=dict)
