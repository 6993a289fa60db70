"""A forest's outputs on screen: probabilities as percentages, and numbers written out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gui.widgets.plot import Plot
from models.arrays import Numbers
from services.explaining.wording import rounded
from services.phrases import percent

UNITS = ((1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))  # From 10,000 on, which spares years.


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


def write_out_numbers(plot: Plot) -> None:
    """Ticks such as 150k and 2M, where pyqtgraph would crowd the axis or write 2e+06."""
    for side in ("left", "bottom"):
        plot.item.getAxis(side).tickStrings = _tick_texts


def _tick_texts(values: list[float], scale: float, spacing: float) -> list[str]:
    largest = max(map(abs, values), default=0)
    unit, suffix = next(((u, s) for least, u, s in UNITS if largest >= least), (1, ""))
    return [f"{round(value / unit, 12):.12g}{suffix}" if value else "0" for value in values]
