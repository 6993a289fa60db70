"""How a policy does on the cases whose outcomes were imported."""

import math
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from rulegrove.models.metrics import RuleRecord
from rulegrove.models.rules import Rule


class State(IntEnum):
    """From best to worst."""

    OK = 0
    UNKNOWN = 1  # The cases cannot tell.
    WATCH = 2
    ACT = 3


class Grouping(StrEnum):
    AUTOMATIC = "auto"  # The shortest of the next four that has enough cases.
    MONTH = "month"
    QUARTER = "quarter"
    HALF_YEAR = "half-year"
    YEAR = "year"
    BATCH = "batch"


class Topic(StrEnum):
    GINI = "gini"
    BAD_RATE = "bad_rate"
    APPROVAL_RATE = "approval_rate"
    SCORE_PSI = "score_psi"
    COLUMN_DRIFT = "column_drift"


@dataclass(frozen=True, slots=True)
class Period:
    """Some months, a batch, or all live cases. Tuples have one entry per rule, on or off."""

    name: str
    cases: int
    known: int  # Cases whose outcome is known. Only they enter `auc` and `records`.
    bad: int
    auc: float
    psi: float  # Of the score, against the training rows.
    coverage: tuple[float, ...]
    records: tuple[RuleRecord, ...]
    approval_rate: float = math.nan
    expected_bad_rate: float = math.nan
    weighted_bad_rate: float | None = None

    @property
    def bad_rate(self) -> float:
        if self.weighted_bad_rate is not None:
            return self.weighted_bad_rate
        return self.bad / self.known if self.known else math.nan

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1


@dataclass(frozen=True, slots=True)
class Finding:
    topic: Topic
    state: State
    expected: float  # From development; for a PSI, the level from which to watch it.
    live: float
    text: str


@dataclass(frozen=True, slots=True)
class DecisionRecord:
    """The live cases that the policy gives one decision."""

    decision: str
    cases: int
    share: float
    development_share: float
    known: int
    bad: int
    bad_rate: float
    bad_rate_interval: tuple[float, float]
    expected_bad_rate: float
    state: State


@dataclass(frozen=True, slots=True)
class ColumnDrift:
    column: str
    is_in_policy: bool
    psi: float
    state: State
    largest_move: str  # The values whose share has moved most, in words.
    development_share: float  # Of those values.
    live_share: float


@dataclass(frozen=True, slots=True)
class Verdict:
    state: State
    headline: str
    findings: tuple[Finding, ...]
    decisions: tuple[DecisionRecord, ...]
    columns: tuple[ColumnDrift, ...]  # The policy's own first, then by falling PSI.
    warnings: tuple[str, ...]  # Why the figures may mislead, such as immature loans.

    def finding(self, topic: Topic) -> Finding:
        return next(finding for finding in self.findings if finding.topic is topic)


@dataclass(frozen=True, slots=True)
class Monitoring:
    rules: tuple[Rule, ...]
    training: Period
    total: Period
    periods: tuple[Period, ...]  # Oldest first.
    by_month: bool  # By the calendar, in periods of `grouping`; otherwise by batch.
    decayed: dict[str, str]  # Why, by the rule's name. Nothing is switched off for the user.
    notes: tuple[str, ...]
    grouping: Grouping = Grouping.MONTH
    verdict: Verdict | None = None  # `monitor` always gives one.
