"""A column as the learners on raw values read it."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.rules import CategorySet, Interval
from rulegrove.models.table import category_key

UNSEEN = -1.0  # The value of a label that training never saw.


@dataclass(frozen=True, slots=True)
class RawColumn:
    """A number column, or with `labels` a category whose values are positions among them.

    A special code is no amount, so it counts as a missing value.
    """

    name: str
    labels: tuple[str, ...] | None = None
    fill: float = 0.0  # The training median, or the position of the commonest label.
    has_missing: bool = False
    special_codes: tuple[float, ...] = ()
    ends: tuple[float, float] = (
        0.0,
        0.0,
    )  # What infinity counts as: training's lowest and highest.

    def values(self, frame: pd.DataFrame) -> Numbers:
        """NaN for a missing value."""
        if self.labels is None:
            numbers = frame[self.name].to_numpy()
            if np.isinf(numbers).any():
                numbers = np.nan_to_num(
                    numbers, nan=np.nan, neginf=self.ends[0], posinf=self.ends[1]
                )
            return np.where(np.isin(numbers, self.special_codes), np.nan, numbers)
        position_of = {category_key(label): i for i, label in enumerate(self.labels)}
        found = pd.Categorical(frame[self.name])
        positions = [position_of.get(category_key(label), UNSEEN) for label in found.categories]
        return np.array([*positions, np.nan])[found.codes]

    def between(self, low: float = -math.inf, high: float = math.inf) -> Interval:
        """low < value <= high, passing missing values and special codes if their filling does."""
        filling_passes = bool(low < self.fill <= high)
        astray = tuple(c for c in self.special_codes if (low < c <= high) != filling_passes)
        also, never = (astray, ()) if filling_passes else ((), astray)
        missing_passes = self.has_missing and filling_passes
        return Interval(self.name, float(low), float(high), missing_passes, True, also, never)

    def among(self, positions: Collection[int]) -> CategorySet:
        listed = tuple(label for i, label in enumerate(self.labels or ()) if i in positions)
        return CategorySet(self.name, listed, self.has_missing and int(self.fill) in positions)
