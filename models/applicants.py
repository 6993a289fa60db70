"""What a project without customer data keeps of its applicants, for the sake of reasons."""

import math
from dataclasses import dataclass, field

from rulegrove.models.arrays import require
from rulegrove.models.rules import Condition, RuleSet

Median = tuple[float, float]  # It lies from the first to the second.
NO_MEDIAN = (math.nan, math.nan)


@dataclass(frozen=True, slots=True)
class RuleShares:
    """The shares of a group that meet subsets of a rule's conditions."""

    conditions: tuple[Condition, ...]
    shares: dict[int, float]  # Bit i of a key stands for condition i.

    def __post_init__(self) -> None:
        require(all(0 <= share <= 1 for share in self.shares.values()), "shares from 0 to 1")


@dataclass(frozen=True, slots=True)
class KeptApplicants:
    """Stands in for the rows when reasons are worked out."""

    everyone: tuple[RuleShares, ...] = ()
    near_cutoff: tuple[RuleShares, ...] = ()
    cut_by: RuleSet | None = None  # The rules and the cut-off that `near_cutoff` was near.
    approved: tuple[RuleShares, ...] = ()  # All that format 2 kept. Good only for an estimate.
    medians: dict[str, Median] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(all(math.isfinite(sum(ends)) for ends in self.medians.values()), "finite medians")
