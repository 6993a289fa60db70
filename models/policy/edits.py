"""What a user can do to a policy. The log keeps these values, and replay applies them again."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Discriminator

from rulegrove.models.dictionary import Entry
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.live import PerformanceWindow
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.models.release import VERSION
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.pipeline import DataSettings, Settings


@dataclass(frozen=True, slots=True)
class Search:
    """All that is needed, besides the rows, to run a search again and pick the same rule set."""

    settings: Settings
    generations: int
    stopped_early: bool
    member: int
    releases: tuple[str, str, str] = (VERSION,) * 3  # That trained, pruned and searched.


@dataclass(frozen=True, slots=True)
class Adopt:
    """Take over a member of a front. Every log begins with this."""

    search: Search
    rule_set: RuleSet
    kind: Literal["adopt"] = "adopt"
    # Filled in when the edit is logged. With None, cut-offs that were set stay if they can.
    cutoffs: Cutoffs | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Update:
    """Take over the result of a search that started from the policy and saw the live cases."""

    search: Search
    rule_set: RuleSet
    kind: Literal["update"] = "update"
    kept: tuple[str, ...] = ()  # The user's own rules, which stay as they are.
    cutoffs: Cutoffs | None = None  # As in Adopt.
    half_life: float = 0.0  # In months; 0 if all loans counted alike.
    declined: tuple[str, ...] = ()  # The rules whose proposed change was not taken.


@dataclass(frozen=True, slots=True)
class Import:
    file_name: str
    rule_set: RuleSet
    cutoffs: Cutoffs
    kind: Literal["import"] = "import"
    knock_outs: tuple[KnockOut, ...] | None = None  # None keeps the present ones.
    scale: Scale | None = None  # Likewise.
    entries: tuple[Entry, ...] = ()  # For the data dictionary.
    grades: Grades | None = None  # None keeps the present ones.
    outputs: tuple[Output, ...] | None = None  # Likewise.


@dataclass(frozen=True, slots=True)
class SwitchRule:
    rule_id: str
    enabled: bool
    kind: Literal["switch"] = "switch"


@dataclass(frozen=True, slots=True)
class AddRule:
    rule: Rule
    kind: Literal["add"] = "add"


@dataclass(frozen=True, slots=True)
class ChangeRule:
    """Replace the rule that has the same name."""

    rule: Rule
    kind: Literal["change"] = "change"
    sets_points: bool = False  # Filled in when the edit is logged.


@dataclass(frozen=True, slots=True)
class RemoveRule:
    rule_id: str
    kind: Literal["remove"] = "remove"


@dataclass(frozen=True, slots=True)
class RefitPoints:
    kind: Literal["refit"] = "refit"
    # The rules whose points stay. None becomes those set by hand when the edit is logged.
    kept: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class SetCutoffs:
    cutoffs: Cutoffs
    kind: Literal["cutoffs"] = "cutoffs"


@dataclass(frozen=True, slots=True)
class SaveVersion:
    name: str
    kind: Literal["save_version"] = "save_version"


@dataclass(frozen=True, slots=True)
class RestoreVersion:
    name: str
    kind: Literal["restore_version"] = "restore_version"


@dataclass(frozen=True, slots=True)
class CountBatch:
    """Let a file of outcomes count in the live record, or withdraw it."""

    batch: int  # A position among the policy's batches.
    counts: bool = True
    kind: Literal["batch"] = "batch"


@dataclass(frozen=True, slots=True)
class SetWindow:
    window: PerformanceWindow | None  # None leaves it to RuleGrove which loans are mature.
    kind: Literal["window"] = "window"


@dataclass(frozen=True, slots=True)
class SetKnockOut:
    """Add a knock-out, or replace the one that has the same name."""

    knock_out: KnockOut
    kind: Literal["knock_out"] = "knock_out"


@dataclass(frozen=True, slots=True)
class Mine:
    """A record of the search that found the knock-outs which follow it. It changes nothing."""

    request: MiningRequest
    data: DataSettings  # For the amounts, and the columns that were barred.
    formulas: tuple[str, ...]
    retained: float  # How much of the rules' lead over the average held on other rows.
    n_candidates: int
    generations: int
    kind: Literal["mine"] = "mine"


@dataclass(frozen=True, slots=True)
class RemoveKnockOut:
    knock_out_id: str
    kind: Literal["remove_knock_out"] = "remove_knock_out"


@dataclass(frozen=True, slots=True)
class SetScale:
    scale: Scale | None
    kind: Literal["scale"] = "scale"


@dataclass(frozen=True, slots=True)
class SetGrades:
    grades: Grades | None
    kind: Literal["grades"] = "grades"


@dataclass(frozen=True, slots=True)
class SetOutput:
    """Add an output, or replace the one that has the same name."""

    output: Output
    kind: Literal["output"] = "output"


@dataclass(frozen=True, slots=True)
class RemoveOutput:
    name: str
    kind: Literal["remove_output"] = "remove_output"


@dataclass(frozen=True, slots=True)
class Recalibrate:
    """Move every score alike, so that the probabilities meet the outcomes."""

    points: int  # Added to the starting points.
    drift: float  # The policy's from now on.
    cases: int  # The outcomes that it rests on.
    part: Rows = Rows.LIVE
    kind: Literal["recalibrate"] = "recalibrate"


@dataclass(frozen=True, slots=True)
class SetEconomics:
    economics: Economics | None
    kind: Literal["economics"] = "economics"


@dataclass(frozen=True, slots=True)
class SetOwner:
    name: str  # Empty: nobody.
    kind: Literal["owner"] = "owner"


@dataclass(frozen=True, slots=True)
class SetReference:
    reference: Reference
    kind: Literal["reference"] = "reference"


@dataclass(frozen=True, slots=True)
class DescribeColumns:
    """Replace these entries of the data dictionary."""

    entries: tuple[Entry, ...]
    file_name: str = ""  # Empty if they were typed.
    kind: Literal["dictionary"] = "dictionary"


@dataclass(frozen=True, slots=True)
class Export:
    """A record that the policy was written to a file. It changes nothing."""

    file_name: str
    format: Text
    version: str
    fingerprint: str
    kind: Literal["export"] = "export"


Edit = Annotated[
    Adopt
    | Update
    | Import
    | SwitchRule
    | AddRule
    | ChangeRule
    | RemoveRule
    | RefitPoints
    | SetCutoffs
    | SaveVersion
    | RestoreVersion
    | SetKnockOut
    | Mine
    | RemoveKnockOut
    | SetScale
    | SetGrades
    | SetOutput
    | RemoveOutput
    | Recalibrate
    | SetEconomics
    | SetOwner
    | SetReference
    | DescribeColumns
    | Export
    | CountBatch
    | SetWindow,
    Discriminator("kind"),
]
