"""A master scale: names for ranges of the probability of bad."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers, require
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS
from rulegrove.models.table import category_key

MAX_GRADES = 40
TEST_LEVEL = 0.05  # The chance that any grade of a sound scale fails its test.


@dataclass(frozen=True, slots=True)
class Grades:
    """The safest first. A probability equal to a bound gets the safer grade."""

    names: tuple[str, ...]
    bounds: tuple[float, ...]  # The highest probability of each grade but the last.

    def __post_init__(self) -> None:
        require(2 <= len(self.names) <= MAX_GRADES, f"2 to {MAX_GRADES} grades")
        require(len(self.bounds) == len(self.names) - 1, "a bound between any two grades")
        keys = set(map(category_key, self.names)) - {""}
        require(len(keys) == len(self.names), "a distinct name for each grade")
        require(all(low < high for low, high in self.ranges), "bounds that rise from 0% to 100%")

    @property
    def ranges(self) -> list[tuple[float, float]]:
        return list(pairwise((0.0, *self.bounds, 1.0)))

    @property
    def top_scores(self) -> list[float]:
        """The bounds in points. Engines add points alike, but round a probability differently."""
        return [round(POINTS_TO_DOUBLE_ODDS * math.log2(p / (1 - p)), 6) for p in self.bounds]

    def of(self, scores: Numbers) -> pd.Categorical:
        return pd.Categorical.from_codes(np.searchsorted(self.top_scores, scores), self.names)


@dataclass(frozen=True, slots=True)
class GradeRecord:
    """One grade on some rows."""

    name: str
    bounds: tuple[float, float]
    rows: int
    share: float
    approval_rate: float
    known: int  # The rows whose outcomes are judged. The figures below are theirs.
    predicted: float
    bad_rate: float
    bad_rate_interval: tuple[float, float]
    p_value: float
    n_tested: int = 1  # The grades that share the test's level.

    @property
    def differs(self) -> bool:
        return self.p_value < TEST_LEVEL / max(self.n_tested, 1)
