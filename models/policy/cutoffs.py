"""The two scores that part approval from referral, and referral from decline."""

import math
from dataclasses import dataclass
from typing import Self

from rulegrove.models.arrays import require
from rulegrove.models.errors import InputError
from rulegrove.models.rules import RuleSet

NEEDS_BAD_AND_GOOD = (
    "Decisions, reasons, comparisons and monitoring need an outcome of bad and good. This "
    "project predicts a number, or one of many classes."
)


@dataclass(frozen=True, slots=True)
class Cutoffs:
    """On the score's scale. A score equal to a cut-off gets the milder decision."""

    refer_above: float
    decline_above: float

    def __post_init__(self) -> None:
        require(math.isfinite(self.refer_above + self.decline_above), "finite cut-offs")
        require(self.refer_above <= self.decline_above, "referral to begin no later than decline")

    @classmethod
    def of(cls, rule_set: RuleSet) -> Self:
        """Decline what the rule set flags, and refer nobody."""
        if not rule_set.decides:
            raise InputError(NEEDS_BAD_AND_GOOD)
        return cls(rule_set.cutoff, rule_set.cutoff)
