"""What the training rows say for each Points rule, and about each column's direction."""

from dataclasses import dataclass
from enum import StrEnum

from rulegrove.models.arrays import require

STEADY_FREQUENCY = 0.5
FIRM_FREQUENCY = 0.8


@dataclass(frozen=True, slots=True)
class RuleEvidence:
    low: float  # The 95% interval of the rule's points.
    high: float
    frequency: float  # The share of resamples whose rule set of this size has the rule too.
    is_column_certain: bool = False  # The column's effect as a whole is beyond doubt.
    is_safeguard: bool = False  # No finding: it only keeps a blank from beating the average.

    def __post_init__(self) -> None:
        require(self.low <= self.high and 0 <= self.frequency <= 1, "an interval and a share")

    @property
    def includes_zero(self) -> bool:
        return self.low <= 0 <= self.high

    @property
    def is_weak(self) -> bool:
        """A certain effect that several steps share leaves each step's own interval wide."""
        is_firm_step = self.is_column_certain and self.frequency >= FIRM_FREQUENCY
        return (self.includes_zero and not is_firm_step) or self.frequency < STEADY_FREQUENCY


class Trend(StrEnum):
    """How the risk moves as a column's value rises."""

    RISES = "rises"
    FALLS = "falls"
    PEAK = "peak"
    VALLEY = "valley"
    NONE = "none"  # No more than chance.


@dataclass(frozen=True, slots=True)
class ColumnTrend:
    """What the rows show, whatever direction the user has set."""

    column: str
    trend: Trend
