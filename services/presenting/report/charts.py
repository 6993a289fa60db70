"""Charts as plain SVG, which both a browser and Qt can draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rulegrove.models.arrays import Numbers
from rulegrove.services.presenting.report.blocks import Chart
from rulegrove.services.presenting.report.templates import render

BLUE, ORANGE, TEAL, GREY = "#2f74c0", "#d9660f", "#187a6e", "#7d858f"
FULL_WIDTH, HALF_WIDTH, HEIGHT = 670, 332, 235
LEFT, RIGHT, TOP, BOTTOM = 52, 18, 42, 38
MOST_POINTS = 400
LETTER_WIDTH, BAR_HEIGHT, LONGEST_NAME, LONGEST_TICK = 5.4, 15, 56, 12


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # Empty: not in the legend.
    x: ArrayLike
    y: ArrayLike
    colour: str
    style: Literal["line", "dashed", "dots", "dotted line", "ring"] = "line"
    bounds: Sequence[tuple[float, float]] = ()  # An upright bar through each point.


@dataclass(frozen=True, slots=True)
class Axis:
    title: str
    is_share: bool = False
    is_whole: bool = False
    names: Sequence[str] = ()  # For the positions 0, 1, 2, ...


class _Scale:
    """Round ticks that span the values, and where a value lies between two pixels."""

    def __init__(self, axis: Axis, values: ArrayLike, start: float, end: float) -> None:
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
        if low == high:
            low, high = low - 0.5, high + 0.5
        if axis.names:
            widest = LETTER_WIDTH * (min(max(map(len, axis.names)), LONGEST_TICK) + 4)
            every = math.ceil(len(axis.names) * widest / (end - start))
            marks = np.arange(every // 2, len(axis.names), every, dtype=float)
            self._span = (-0.5, len(axis.names) - 0.5)
        else:
            marks = _round_marks(low, high, axis.is_whole)
            self._span = (marks[0], marks[-1])
        self._pixels, self.title = (start, end), axis.title
        self.ticks = [(self(mark), _tick(axis, round(mark, 12) + 0.0)) for mark in marks]

    def __call__(self, value: float) -> float:
        return round(float(np.interp(value, self._span, self._pixels)), 1)


def _round_marks(low: float, high: float, is_whole: bool) -> Numbers:
    rough = max((high - low) / 6, 1 if is_whole else 0)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough * 0.999)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return step * np.arange(first, last + 1, dtype=float)


def plot(title: str, x: Axis, y: Axis, series: Sequence[Series], width: int = HALF_WIDTH) -> Chart:
    heights = [np.ravel(part) for one in series for part in (one.y, one.bounds)]
    across = _Scale(x, np.concatenate([np.ravel(one.x) for one in series]), LEFT, width - RIGHT)
    up = _Scale(y, np.concatenate(heights), HEIGHT - BOTTOM, TOP)
    drawn, legend_at = [], float(LEFT)
    for one in series:
        points = np.column_stack([np.ravel(one.x), np.ravel(one.y)])
        bars = [
            (across(at), *map(up, ends)) for at, ends in zip(points[:, 0], one.bounds, strict=False)
        ]
        points = points[np.isfinite(points).all(axis=1)]
        points = points[np.linspace(0, len(points) - 1, min(len(points), MOST_POINTS)).astype(int)]
        placed = [(across(at), up(height)) for at, height in points]
        drawn.append({"series": one, "points": placed, "bars": bars, "legend_at": legend_at})
        legend_at += bool(one.name) * (28 + LETTER_WIDTH * len(one.name))
    frame = {"left": LEFT, "right": width - RIGHT, "top": TOP, "bottom": HEIGHT - BOTTOM}
    return _chart("plot.svg", title, width, HEIGHT, x=across, y=up, drawn=drawn, **frame)


def bars(title: str, axis: Axis, values: Sequence[tuple[str, float, float]]) -> Chart:
    """One bar for each name and value, with a whisker of plus and minus its spread."""
    names = [n if len(n) <= LONGEST_NAME else n[: LONGEST_NAME - 1] + "…" for n, _, _ in values]
    left = 24 + round(LETTER_WIDTH * max(sum(2 - c.isascii() for c in name) for name in names))
    ends = [end for _, value, spread in values for end in (0, value - spread, value + spread)]
    top = 26
    across, bottom = _Scale(axis, ends, left, FULL_WIDTH - RIGHT), top + BAR_HEIGHT * len(values)
    drawn = [
        {
            "name": name,
            "middle": top + BAR_HEIGHT * (row + 0.5),
            "bar": sorted([across(0), across(value)]),
            "whisker": (across(value - spread), across(value + spread)),
        }
        for row, (name, (_, value, spread)) in enumerate(zip(names, values, strict=True))
    ]
    frame = {"left": left, "right": FULL_WIDTH - RIGHT, "top": top, "bottom": bottom}
    return _chart("bars.svg", title, FULL_WIDTH, bottom + BOTTOM, x=across, drawn=drawn, **frame)


def _chart(template: str, title: str, width: int, height: int, **parts: object) -> Chart:
    svg = render(template, title=title, width=width, height=height, **parts)
    # XML has no way to write a control character, and a column's name may hold one.
    return Chart(title, "".join(c if c.isprintable() else " " for c in svg), width, height)


def _tick(axis: Axis, value: float) -> str:
    if axis.names:
        return axis.names[int(value)][:LONGEST_TICK]
    return f"{100 * value:g}%" if axis.is_share else f"{value:,.12g}"
