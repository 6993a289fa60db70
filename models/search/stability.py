"""How often each rule comes back on resampled rows."""

from dataclasses import dataclass

from rulegrove.models.arrays import require
from rulegrove.models.release import VERSION
from rulegrove.models.rules import RuleSet

DEFAULT_RESAMPLES = 20
MAX_RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Stability:
    rule_set: RuleSet  # The one that was measured. Show the figures beside no other.
    overlaps: tuple[tuple[float, ...], ...]  # Per rule and refit: with the most alike rule, 0 to 1.
    least_overlap: float  # From here up, a rule counts as having come back.
    row_share: float  # Of the training rows, in each resample.
    release: str = VERSION

    def __post_init__(self) -> None:
        require(len(self.overlaps) == len(self.rule_set.rules), "overlaps for every rule")
        require(len(set(map(len, self.overlaps))) == 1 and self.overlaps[0], "one overlap a refit")
        require(all(0 <= value <= 1 for rule in self.overlaps for value in rule), "shares")

    @property
    def n_resamples(self) -> int:
        return len(self.overlaps[0])

    @property
    def shares(self) -> tuple[float, ...]:
        """Per rule, the share of refits in which it came back."""
        returns = (sum(value >= self.least_overlap for value in rule) for rule in self.overlaps)
        return tuple(count / self.n_resamples for count in returns)

    @property
    def mean_overlaps(self) -> tuple[float, ...]:
        return tuple(sum(rule) / self.n_resamples for rule in self.overlaps)

    @property
    def mean_share(self) -> float:
        return sum(self.shares) / len(self.shares)
