"""Whom reasons are measured against."""

from dataclasses import dataclass
from enum import StrEnum

from rulegrove.models.rules import Condition


class Reference(StrEnum):
    """The two groups of US Regulation B, comment 9(b)(2)-5."""

    ALL = "all"
    CUTOFF = "cutoff"  # Those whose score is at or just past the one needed.

    @property
    def phrase(self) -> str:
        return "all applicants" if self is Reference.ALL else "applicants who only just pass"


@dataclass(frozen=True, slots=True)
class ApprovedShare:
    """The share of the approved that meet a condition, as format 2 kept it."""

    condition: Condition
    of_all: float
