"""The one description of a table: a list of fields, each a column with its values and wording.

The window, the terminal, the report and the workbook all render such a list.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import pandas as pd

from rulegrove.services.rules.wording import describe_value
from rulegrove.services.runtime.phrases import NO_FIGURE, figure, percent


class Tone(StrEnum):
    """What a cell's background means. Each renderer has its own colour for it."""

    GOOD = "good"
    BAD = "bad"
    NEUTRAL = "neutral"
    WARNING = "warning"
    ALERT = "alert"
    HIGHLIGHT = "highlight"
    APPROVE = "approve"
    REFER = "refer"
    DECLINE = "decline"


def plain(value: Any) -> str:
    return "" if pd.isna(value) else describe_value(value)


def yes_no(holds: bool) -> str:
    return "yes" if holds else "no"


def whole_percent(share: float) -> str:
    return percent(share, 0)


def small_percent(share: float) -> str:
    """A few rows are not none."""
    return "<0.1%" if 0 < share < 0.0005 else percent(share)


def ratio(value: float) -> str:
    return figure(value, 2)


def signed(difference: float) -> str:
    return NO_FIGURE if math.isnan(difference) else f"{difference:+z.3f}"


def interval(shares: tuple[float, float], digits: int = 1) -> str:
    low, high = shares
    return f"{100 * low:.{digits}f}–{high:.{digits}%}" if low <= high else ""


@dataclass(frozen=True, eq=False)
class Field:
    """One column. It sorts and exports by `values`, and shows each as `format` words it."""

    title: str  # May have several lines.
    values: Any  # A list, array, Series or Categorical, one entry per row.
    format: Callable[[Any], str] = plain
    tip: str = ""
    _: KW_ONLY
    id: str = ""  # What code calls it: to pick it for a view, or as a key in JSON.
    part: str = ""  # The rows that it was measured on, where fields differ in that.
    wraps: bool = False  # Takes the spare width, and wraps rather than being cut off.
    below: "Field | None" = None  # A second line in each cell; in a sheet, a column of its own.
    tones: Sequence[Tone | None] | pd.Categorical | None = None
    cell_tips: Sequence[str] | None = None
    bars: Sequence[tuple[float, Tone]] | None = None  # Beside each value: a length from 0 to 1.
    groups: bool = False  # Equal neighbours form a block of rows, and only the first is written.
    # The window alone edits. It gives (row, new value), and shows booleans as tick boxes.
    on_edit: Callable[[int, Any], None] | None = None
    # With `on_edit`: pick from these instead of typing. A function gives them row by row.
    choices: Sequence[str] | Callable[[int], Sequence[str] | None] | None = None

    @cached_property
    def array(self) -> Any:
        return pd.Series(self.values, copy=False).array

    @cached_property
    def is_number(self) -> bool:
        return self.array.dtype.kind in "iuf"

    @property
    def heading(self) -> str:
        """Above the cells: the titles of both their lines, and the part."""
        second = f",\n{self.below.title.lower()}" if self.below and self.below.title else ""
        return self.title + second + f"\n({self.part})" * bool(self.part)

    @property
    def name(self) -> str:
        """In one line, for a sheet."""
        return self.title.replace("\n", " ") + f" ({self.part})" * bool(self.part)

    def text(self, row: int) -> str:
        is_repeat = self.groups and not self.starts_group(row)
        return "" if is_repeat else self.format(self.array[row])

    def starts_group(self, row: int) -> bool:
        return self.groups and (row == 0 or self.values[row] != self.values[row - 1])

    def cell(self, row: int) -> str:
        second = self.below.text(row) if self.below else ""
        return self.text(row) + f"\n{second}" * bool(second)


Fields = list[Field]


def remarks(texts: Sequence[str]) -> Field | None:
    """For `Field.below`: words that need no title, and no room if there are none."""
    return Field("", texts) if any(texts) else None


def scaled_bars(values: Sequence[float], tones: Sequence[Tone]) -> list[tuple[float, Tone]]:
    """For `Field.bars`: the largest size gets a full bar, and NaN none."""
    sizes = [0.0 if math.isnan(value) else abs(value) for value in values]
    largest = max(sizes, default=0.0) or 1.0
    return [(size / largest, tone) for size, tone in zip(sizes, tones, strict=True)]


def frame_fields(frame: pd.DataFrame) -> Fields:
    return [Field(str(name), values) for name, values in frame.items()]


def row_fields(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> Fields:
    """A table that needs no formats, from its rows."""
    return [Field(title, [row[i] for row in rows], wraps=True) for i, title in enumerate(titles)]


def count_rows(fields: Sequence[Field]) -> int:
    return len(fields[0].array) if fields else 0


def unstacked(fields: Sequence[Field]) -> Fields:
    """One value to a cell."""
    found = []
    for field in fields:
        found.append(replace(field, below=None))
        if below := field.below:
            title = below.title or f"{field.title} (detail)"
            found.append(replace(below, title=title, part=field.part))
    return found


def only(fields: Sequence[Field], *ids: str) -> Fields:
    """In the order of `ids`. One that the table lacks is passed over."""
    return [field for wanted in ids for field in fields if field.id == wanted]


def without(fields: Sequence[Field], *ids: str) -> Fields:
    return [field for field in fields if field.id not in ids]


def changed(fields: Sequence[Field], id: str, **changes: Any) -> Fields:
    return [replace(field, **changes) if field.id == id else field for field in fields]
