"""Rules that decline or refer an applicant whatever the cut-offs."""

from dataclasses import dataclass
from typing import Literal

from rulegrove.models.derived import LANGUAGE, Language
from rulegrove.models.table import Kind

KnockOutDecision = Literal["decline", "refer"]


@dataclass(frozen=True, slots=True)
class FormulaColumn:
    """What it takes to read a formula again without the table that it was written for."""

    name: str
    kind: Kind
    unit: str = ""
    special_codes: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class KnockOut:
    """It fires where its formula is true, which a comparison with a missing value never is."""

    id: str
    formula: str
    decision: KnockOutDecision
    enabled: bool = True
    reason: str = ""  # What the applicant is told; empty means the wording of its columns.
    code: str = ""  # Empty means the reason codes of its columns.
    columns: tuple[FormulaColumn, ...] = ()  # The data's. Filled in when it joins a policy.
    language: Language = LANGUAGE
    segment_columns: tuple[str, ...] = ()  # They only say to whom it applies, and are no reasons.
