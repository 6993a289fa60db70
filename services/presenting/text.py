"""A table as plain text."""

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from rulegrove.services.presenting.fields import Field, count_rows

GAP = "  "
MIN_WRAPPED_WIDTH = 24
BAR_WIDTH = 5
FULL, HALF = "█", "▌"  # The consoles of Windows have no finer steps.
WHOLE_WORDS: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}

Cell = list[str]  # Its lines.


def text_table(fields: Sequence[Field], max_width: int) -> str:
    """Fields that wrap give way until the table fits `max_width`."""
    rows = range(count_rows(fields))
    columns = [
        [text.split("\n") for text in (field.heading, *(_with_bar(field, row) for row in rows))]
        for field in fields
    ]
    wrapping = [place for place, field in enumerate(fields) if field.wraps]
    if wrapping:
        fixed = sum(_widest(cells) for place, cells in enumerate(columns) if place not in wrapping)
        spare = max_width - fixed - len(GAP) * len(fields)
        # The narrowest first, so that the others get what it leaves.
        for done, place in enumerate(sorted(wrapping, key=lambda p: _widest(columns[p]))):
            width = max(spare // (len(wrapping) - done), MIN_WRAPPED_WIDTH)
            columns[place] = [_wrapped(cell, width) for cell in columns[place]]
            spare -= _widest(columns[place])
    widths = [_widest(cells) for cells in columns]
    lines = [
        [GAP.join(map(_padded, line, widths, fields)) for line in zip_longest(*row, fillvalue="")]
        for row in zip(*columns, strict=True)
    ]
    lines.insert(1, [GAP.join("-" * width for width in widths)])
    return "\n".join(line.rstrip() for row in lines for line in row)


def markdown_table(fields: Sequence[Field]) -> str:
    cells = ([field.cell(row) for field in fields] for row in range(count_rows(fields)))
    rows = ([field.heading for field in fields], ["---"] * len(fields), *cells)
    return "\n".join(f"| {' | '.join(row)} |".replace("\n", " ") for row in rows)


def display_width(text: str) -> int:
    """In a terminal, a Chinese character takes two places and a combining accent none."""
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in visible)


def _with_bar(field: Field, row: int) -> str:
    if field.bars is None:
        return field.cell(row)
    full, half = divmod(round(2 * BAR_WIDTH * field.bars[row][0]), 2)
    bar = (FULL * full + HALF * half).ljust(BAR_WIDTH)
    return f"{field.cell(row)} {bar}" if field.is_number else f"{bar} {field.cell(row)}"


def _widest(cells: Sequence[Cell]) -> int:
    return max(display_width(line) for cell in cells for line in cell)


def _padded(text: str, width: int, field: Field) -> str:
    spaces = " " * (width - display_width(text))
    return spaces + text if field.is_number else text + spaces


def _wrapped(cell: Cell, width: int) -> Cell:
    lines: Cell = []
    for line in cell:
        letters = max(width * len(line) // (display_width(line) or 1), 1)
        lines += textwrap.wrap(line, letters, subsequent_indent=GAP, **WHOLE_WORDS) or [""]
    return lines
