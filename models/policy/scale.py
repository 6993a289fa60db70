"""The bank's own score scale, and what a loan earns or loses."""

import math
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Numbers, require
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS

MAX_POINTS = 10_000
ODDS_RANGE = (0.001, 100_000)
PDO_RANGE = (2, 1000)


@dataclass(frozen=True, slots=True)
class Scale:
    """`points` stand for `odds` good to 1 bad, and `pdo` more points double those odds."""

    points: float = 600.0
    odds: float = 50.0
    pdo: float = 20.0

    def __post_init__(self) -> None:
        require(abs(self.points) <= MAX_POINTS, f"at most {MAX_POINTS:,} points")
        require(ODDS_RANGE[0] <= self.odds <= ODDS_RANGE[1], "odds from 0.001 to 100,000")
        require(PDO_RANGE[0] <= self.pdo <= PDO_RANGE[1], "a PDO from 2 to 1,000")

    @property
    def offset(self) -> float:
        """The scaled score at even odds, short enough to be written into an export."""
        return round(self.points - self.pdo * math.log2(self.odds), 6)

    @property
    def factor(self) -> float:
        return self.pdo / POINTS_TO_DOUBLE_ODDS

    @property
    def decimals(self) -> int:
        """Enough to keep any two whole scores apart, so that a cut-off can be stated exactly."""
        return 0 if self.factor >= 1 else 1

    def scaled(self, scores: Numbers) -> Numbers:
        """Higher is safer. Halves round up, as they can be made to in every engine."""
        steps = 10**self.decimals
        return np.asarray(np.floor((self.offset - self.factor * scores) * steps + 0.5) / steps)


@dataclass(frozen=True, slots=True)
class Economics:
    """Both are shares of the amount lent, over the whole life of a loan."""

    loss_given_default: float
    margin: float  # What a good loan earns.

    def __post_init__(self) -> None:
        require(0 <= self.loss_given_default <= 1, "a loss given default from 0% to 100%")
        require(0 <= self.margin <= 1, "a margin from 0% to 100%")
