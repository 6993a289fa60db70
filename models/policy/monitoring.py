"""How a policy does on the cases whose outcomes were imported."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from rulegrove.models.metrics import RuleRecord
from rulegrove.models.policy.grades import GradeRecord
from rulegrove.models.policy.live import PerformanceWindow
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
    OVERALL_BAD_RATE = "overall_bad_rate"  # With the loans that the policy would not approve.


# Among findings in one state, from the least to the most weighty.
TOPIC_ORDER = (
    Topic.COLUMN_DRIFT,
    Topic.SCORE_PSI,
    Topic.APPROVAL_RATE,
    Topic.GINI,
    Topic.OVERALL_BAD_RATE,
    Topic.BAD_RATE,
)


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
    approval_rate: float
    expected_bad_rate: float  # The mean probability.
    bad_rate: float
    mature_share: float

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
    is_clear: bool = True  # False if chance could explain it.

    @property
    def weight(self) -> tuple[int, bool, int]:
        """The weightiest finding leads the verdict."""
        rank = -1 if self.state is State.UNKNOWN else self.state
        return rank, self.is_clear or not self.state, TOPIC_ORDER.index(self.topic)


@dataclass(frozen=True, slots=True)
class DecisionRecord:
    """The live cases that the policy gives one decision. Outcomes are those of the judged ones."""

    decision: str
    cases: int
    share: float
    development_share: float
    known: int
    bad: int
    bad_rate: float
    bad_rate_interval: tuple[float, float]
    expected_bad_rate: float  # The mean probability.
    state: State
    development_bad_rate: float  # Of development rows with the same scores.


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
class Rival:
    """An existing score or a kept candidate, on the live cases that it scores."""

    name: str
    cases: int
    gini: float
    lead: tuple[float, float, float]  # Its Gini less the policy's, with the paired 95% bounds.
    development_lead: float  # The same on test rows, reweighted to these cases' scores.
    is_selected: bool  # The cases lack those whom the policy scores worst.

    @property
    def policy_gini(self) -> float:
        return self.gini - self.lead[0]

    @property
    def is_ahead(self) -> bool:
        return self.lead[1] > 0

    @property
    def is_better(self) -> bool:
        """A score looks weaker among the loans that it chose, which can explain a lead."""
        return self.is_ahead and not (self.is_selected and self.lead[1] <= self.development_lead)


@dataclass(frozen=True, slots=True)
class Monitoring:
    rules: tuple[Rule, ...]
    training: Period
    total: Period
    periods: tuple[Period, ...]  # Oldest first.
    grouping: Grouping
    verdict: Verdict
    decayed: dict[str, str]  # Why, by the rule's name. Nothing is switched off for the user.
    holding: frozenset[str]  # The rules that surely have not. Of the others the cases cannot tell.
    rivals: tuple[Rival, ...]  # The strongest first.
    window: PerformanceWindow  # As it was applied.
    notes: tuple[str, ...]
    training_grades: tuple[GradeRecord, ...]
    grades: tuple[GradeRecord, ...]  # Empty if the policy has none.

    def state_of(self, rule_id: str) -> State:
        if rule_id in self.decayed:
            return State.ACT
        return State.OK if rule_id in self.holding else State.UNKNOWN

    @property
    def by_month(self) -> bool:
        return self.grouping is not Grouping.BATCH
