"""What a project without customer data keeps of the average approved applicant."""

from dataclasses import dataclass

from rulegrove.models.rules import Condition


@dataclass(frozen=True, slots=True)
class ApprovedShare:
    """The share of the approved development rows that meet a condition."""

    condition: Condition
    of_all: float
    of_filled: float | None  # Among those with a value in its column; None if nobody has one.
