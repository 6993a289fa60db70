"""A model's outputs on screen: probabilities as percentages, numbers with fitting decimals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rulegrove.models.arrays import Numbers
from rulegrove.services.presenting.explanations import rounded
from rulegrove.services.runtime.phrases import percent


@dataclass(frozen=True, slots=True)
class Scale:
    is_probability: bool
    typical: float = 1.0  # A number is shown with as many decimals as suit this one.

    def place(self, values: ArrayLike) -> Numbers:
        return np.asarray(values, dtype=float) * (100 if self.is_probability else 1)

    def text(self, value: float) -> str:
        return percent(value) if self.is_probability else rounded(value, scale=self.typical)

    def change(self, value: float) -> str:
        if self.is_probability:
            return f"{100 * value:+z.1f} pp"  # Not "points", which are the rules'.
        return rounded(value, signed=True, scale=self.typical)

    def axis(self, name: str) -> str:
        return f"{name} (%)" if self.is_probability else name
