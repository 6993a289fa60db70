"""Candidates that a project keeps side by side, and how they fare on the same held-out rows."""

from dataclasses import dataclass
from enum import StrEnum

from rulegrove.models.arrays import require
from rulegrove.models.rules import RuleSet
from rulegrove.models.saved_text import Text
from rulegrove.models.search.front import Front
from rulegrove.models.table import category_key

DEFAULT_APPROVE_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule set kept under a name. Its front holds the settings that rebuild it."""

    name: str
    front: Front
    member: int

    def __post_init__(self) -> None:
        require(0 <= self.member < len(self.front.members), "a candidate among the members")

    @property
    def rule_set(self) -> RuleSet:
        return self.front.members[self.member].rule_set


class Recipe(StrEnum):
    """The kinds of candidate that can be built in one step."""

    CLEAR = "clear"
    COMPACT = "compact"
    VOTE = "vote"
    SCORECARD = "scorecard"


class Source(StrEnum):
    POLICY = "policy"
    CHOSEN = "chosen_rules"
    CANDIDATE = "candidate"
    TEACHER = "teacher"
    EXISTING_SCORE = "existing_score"


@dataclass(frozen=True, slots=True)
class EntrantKey:
    """Names one of the things compared, whatever it is called on screen."""

    source: Source
    name: str = ""  # Of the candidate or the column.

    @classmethod
    def of_column(cls, name: str) -> "EntrantKey":
        return cls(Source.EXISTING_SCORE, name)


@dataclass(frozen=True, slots=True)
class Curves:
    """At each share of the rows approved, safest first."""

    approve_share: tuple[float, ...]
    bad_rate: tuple[float, ...]  # Among those approved.
    goods_declined: tuple[float, ...]  # As a share of all goods: the ROC curve's x.
    bads_declined: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class EntrantMetrics:
    """Intervals are (value, lower, upper) at 95%."""

    key: EntrantKey
    name: Text
    gini: tuple[float, float, float]
    gini_difference: tuple[float, float, float]  # From the reference, paired row by row.
    ks: float
    bad_rate: float  # Among those approved, at the comparison's share.
    curves: Curves
    size: tuple[int, int, int] | None = None  # Rules, conditions and columns.


@dataclass(frozen=True, slots=True)
class SwapGroup:
    name: Text
    rows: int
    share: float
    known: int
    bad_rate: float
    bad_rate_interval: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Comparison:
    rows: int
    bad_rows: int
    approve_share: float
    entrants: tuple[EntrantMetrics, ...]
    challenger: EntrantMetrics
    reference: EntrantMetrics
    swaps: tuple[SwapGroup, ...]  # From the reference's decisions to the challenger's.
    cautions: tuple[Text, ...] = ()  # What could mislead a reader of the metrics.
    notes: tuple[Text, ...] = ()


@dataclass(frozen=True, eq=False)
class ComparisonPlan:
    """What is compared. The metrics follow from it and the rows, so they never go out of date."""

    candidates: tuple[Candidate, ...] = ()
    columns: tuple[str, ...] = ()  # Compared as scores, besides those that have the role.
    challenger: EntrantKey | None = None  # None: the working rules.
    reference: EntrantKey | None = None  # None: the strongest existing score, if there is one.
    approve_share: float = DEFAULT_APPROVE_SHARE
    kept: Comparison | None = None  # Stands in for the rows in a project saved without them.

    def __post_init__(self) -> None:
        names = {category_key(candidate.name) for candidate in self.candidates}
        require(len(names) == len(self.candidates), "distinct candidate names")
        require(0 < self.approve_share < 1, "a share to approve between 0 and 1")
