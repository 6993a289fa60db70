"""Counts, and the shares that follow from them."""

import math
from dataclasses import dataclass

from rulegrove.models.rules import RuleSet


def _share(part: float, whole: float, if_empty: float = 0.0) -> float:
    return part / whole if whole else if_empty


@dataclass(frozen=True, slots=True)
class Confusion:
    true_positives: int  # Bad and flagged.
    false_negatives: int
    false_positives: int
    true_negatives: int  # Good and not flagged.

    @property
    def rows(self) -> int:
        return (
            self.true_positives + self.false_negatives + self.false_positives + self.true_negatives
        )

    @property
    def accuracy(self) -> float:
        return _share(self.true_positives + self.true_negatives, self.rows)

    @property
    def precision(self) -> float:
        return _share(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> float:
        return _share(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def f1(self) -> float:
        return _share(
            2 * self.true_positives,
            2 * self.true_positives + self.false_negatives + self.false_positives,
        )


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

    @property
    def coverage(self) -> float:
        return _share(self.matched, self.rows, math.nan)

    @property
    def precision(self) -> float:
        return _share(self.correct, self.matched, math.nan)

    @property
    def lift(self) -> float:
        return _share(self.correct * self.rows, self.matched * self.class_rows, math.nan)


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


@dataclass(frozen=True, slots=True)
class Assessment:
    training: RuleSetMetrics
    test: RuleSetMetrics | None


@dataclass(frozen=True, slots=True)
class KeptMetrics:
    """Stands in for the rows in a project that was saved without them."""

    rule_set: RuleSet
    assessment: Assessment
