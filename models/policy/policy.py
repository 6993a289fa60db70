"""A rule set as the bank has adjusted it, with its history and its live record."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from rulegrove.models.arrays import require
from rulegrove.models.dictionary import Entry
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import (
    AddRule,
    Adopt,
    ChangeRule,
    Edit,
    Import,
    RemoveKnockOut,
    RemoveRule,
    RestoreVersion,
    SetKnockOut,
    SwitchRule,
)
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import FormulaColumn, KnockOut
from rulegrove.models.policy.live import LiveRecord
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.models.release import VERSION
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.settings.pipeline import DataSettings

BY_HAND = (
    SwitchRule,
    AddRule,
    ChangeRule,
    RemoveRule,
    Import,
    RestoreVersion,
    SetKnockOut,
    RemoveKnockOut,
)


class Decider(Protocol):
    """All that it takes to decide an application: a policy, or a version of one."""

    @property
    def rule_set(self) -> RuleSet: ...
    @property
    def cutoffs(self) -> Cutoffs: ...
    @property
    def knock_outs(self) -> tuple[KnockOut, ...]: ...
    @property
    def scale(self) -> Scale | None: ...
    @property
    def grades(self) -> Grades | None: ...
    @property
    def outputs(self) -> tuple[Output, ...]: ...


def state_of(policy: Decider) -> tuple[object, ...]:
    """Equal for policies that give the same results."""
    terms = (policy.knock_outs, policy.scale, policy.grades, policy.outputs)
    return policy.rule_set, policy.cutoffs, *terms


def formula_columns(policy: Decider) -> list[FormulaColumn]:
    """The data's columns in its outputs and its knock-outs, on or off."""
    terms: tuple[KnockOut | Output, ...] = (*policy.knock_outs, *policy.outputs)
    return [column for term in terms for column in term.columns]


@dataclass(frozen=True, slots=True)
class EditContext:
    """What an edit met and left, as far as its wording needs it."""

    before: RuleSet  # Only the rules that the edit changed or removed.
    after: RuleSet  # What became of those.
    scale: Scale | None = None  # As in force.
    knock_out: KnockOut | None = None  # The one that was replaced or removed.
    entries: tuple[Entry, ...] | None = None  # The dictionary then, for the columns involved.
    file_name: str = ""  # Of a file of outcomes.
    count: int = 0  # That file's cases, or the files that an update learnt from.


@dataclass(frozen=True, slots=True)
class Change:
    """One line of the change log."""

    edit: Edit
    text: str  # The wording at the time, for the record. Show `describe_change` instead.
    time: datetime  # With its offset from UTC.
    user: str
    reason: str = ""
    test_visible: bool = False  # Whether test figures were on screen.
    context: EditContext | None = None  # Format 1 has none.
    release: str = VERSION

    @property
    def is_by_hand(self) -> bool:
        """Whether a person, not a search or a fit, decided what the rules became."""
        return isinstance(self.edit, BY_HAND)


@dataclass(frozen=True, slots=True)
class Version:
    name: str
    rule_set: RuleSet
    cutoffs: Cutoffs
    change: int  # The position in the log of the change that saved it.
    learnt_with: DataSettings | None = None  # As in Policy.
    knock_outs: tuple[KnockOut, ...] = ()
    scale: Scale | None = None
    grades: Grades | None = None
    outputs: tuple[Output, ...] = ()
    drift: float = 0.0


@dataclass(frozen=True, eq=False)
class Policy:
    front: Front  # Where its rules came from, and so its training and test rows.
    rule_set: RuleSet
    cutoffs: Cutoffs
    log: tuple[Change, ...] = ()  # Oldest first.
    versions: tuple[Version, ...] = ()
    live: LiveRecord = field(default_factory=LiveRecord)
    # The data settings behind the rules; None if unknown, as after an import. If they are not
    # the front's, its test rows may have helped to make the rules.
    learnt_with: DataSettings | None = None
    knock_outs: tuple[KnockOut, ...] = ()
    scale: Scale | None = None
    economics: Economics | None = None
    owner: str = ""  # The person or team that answers for it.
    reference: Reference = Reference.ALL  # Whom reasons are measured against.
    grades: Grades | None = None
    outputs: tuple[Output, ...] = ()
    # The points by which live loans proved riskier than development rows with the same score,
    # when the policy was last recalibrated. Monitoring expects as much, and a refit keeps it.
    drift: float = 0.0

    def __post_init__(self) -> None:
        require(len({k.id for k in self.knock_outs}) == len(self.knock_outs), "distinct knock-outs")
        require(len({v.name for v in self.versions}) == len(self.versions), "distinct versions")
        require(all(0 <= v.change < len(self.log) for v in self.versions), "logged versions")
        require(
            len({o.name.lower() for o in self.outputs}) == len(self.outputs), "distinct outputs"
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of all rules, and of the knock-outs that are switched on."""
        used = (column.name for k in self.knock_outs if k.enabled for column in k.columns)
        return tuple(dict.fromkeys([*self.rule_set.columns, *used]))

    @property
    def adopted(self) -> Adopt | None:
        """The latest time that a member of a front was taken over."""
        return next((c.edit for c in reversed(self.log) if isinstance(c.edit, Adopt)), None)

    @property
    def edits_with_test_visible(self) -> tuple[Change, ...]:
        """Hand edits that test figures may have guided, which makes those figures optimistic."""
        return tuple(change for change in self.log if change.is_by_hand and change.test_visible)

    def without_rows(self) -> "Policy":
        """Without the live cases. The rows of `front` go with those of the project's table."""
        return replace(self, live=self.live.without_rows())
