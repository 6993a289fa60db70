"""Where the table stands among a file's first rows: titles, the header, and the first data row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import category_key
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.files.source import Source
from rulegrove.services.data.reading.values.cells import MISSING_AMONG_VALUES, distinct_cells, tidy
from rulegrove.services.data.reading.values.dates import read_dates
from rulegrove.services.data.reading.values.numbers import read_numbers
from rulegrove.services.data.reading.wording import cure, excerpt, listed

BLANK, WORD, NUMBER, DATE = range(4)
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|in .*|\W+|eur|usd|gbp|chf|years?|months?|days?|kg|cm|km|[mgs]|pct|percent"
    r"|text|string|char|int|integer|float|double|number|numeric|date|count|units?"
)


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]  # As written; "" for a column without a name.
    header_row: int | None  # From 1; 0 if there is none, None if the format declares the names.
    skip: int  # The rows above the data.
    lengths: tuple[int, ...]  # The number of cells in a sound row, the usual one first.
    holds_values: tuple[bool, ...]  # Which columns begin with numbers or dates.
    spare: frozenset[int] = frozenset()  # Unnamed columns that begin empty.
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """Unique, in any letter case."""
        written = {category_key(name) for name in self.header}
        names: dict[str, str] = {}
        for place, given in enumerate(self.header, start=1):
            name = base = given or f"column {place}"
            copy = 1
            while category_key(name) in names or (name != given and category_key(name) in written):
                copy += 1
                name = f"{base} ({copy})"
            names[category_key(name)] = name
        return list(names.values())


def find_layout(source: Source, header_row: int | None, expected: Collection[str] = ()) -> Layout:
    """`expected` are the names of a project's columns, which give the header away."""
    if source.names is not None:
        width = len(source.names)
        if not width:
            raise no_rows(source.name)
        limits.check_columns(source.name, width)
        return Layout(tuple(map(_name, source.names)), None, 0, (width,), (False,) * width)
    limits.check_columns(source.name, max(map(len, source.head), default=1) - 1)
    head = _Head(source.head)
    if not head.table_rows:
        raise no_rows(source.name)
    if header_row is None:
        header, first = head.find_header(expected)
    elif header_row > len(head.rows) or (header_row and not any(head.rows[header_row - 1])):
        raise InputError(f"Row {header_row} of {source.name} has no names. {cure('header_row')}")
    elif header_row:
        header, first = header_row - 1, head.after_units(header_row - 1)
    else:
        header, first = None, head.sparse_start(head.table_rows[0])[1]
    layout = head.layout(header, first, guessed=header_row is None)
    limits.check_columns(source.name, len(layout.header) - len(layout.spare))
    return layout


def no_rows(name: str) -> InputError:
    return InputError(
        f"{name} has no rows of data. Export it again. If its first row is data, choose no "
        "header row in the import preview.",
        "The flag is --header-row 0.",
    )


class _Head:
    def __init__(self, written: list[list[str]]) -> None:
        self.rows = [[tidy(cell) for cell in row] for row in written]
        self.width = max(map(len, written), default=0)
        self.types = _cell_types([row + [""] * (self.width - len(row)) for row in written])
        filled = [sum(map(bool, row)) for row in self.rows]
        usual = float(np.median([count for count in filled if count > 1] or [1]))
        fullest = max(filled, default=0)
        length = len(self.rows[filled.index(fullest)]) if filled else 0
        # A title or a line of export details has few cells, or stops short of the table's width.
        start = next(
            (
                place
                for place, (row, count) in enumerate(zip(self.rows, filled, strict=True))
                if count >= min(2, fullest)
                and (count > 0.5 * max(usual, min(fullest, 6)) or count == fullest)
                and len(row) >= min(length - 1, max(3, usual))
            ),
            0,
        )
        self.table_rows = [place for place in range(start, len(filled)) if filled[place]]

    def find_header(self, expected: Collection[str]) -> tuple[int | None, int]:
        """The header's place, if there is one, and that of the first row of data."""
        keys = {category_key(name) for name in expected}
        known = [
            len(keys.intersection(category_key(_name(cell)) for cell in row)) if keys else 0
            for row in self.rows
        ]
        if max(known) > max(1, len(keys) / 2) or max(known) == len(keys) > 0:
            header = known.index(max(known))
            return header, self.after_units(header)
        first = self.table_rows[0]
        if not known[first] and not self._is_header(first):
            return self.sparse_start(first)
        header = first
        for place in self.table_rows[1:8]:
            if self._is_units(place) or not self._is_further_header(place):
                break
            if len(set(self.rows[place]) - {""}) >= len(set(self.rows[header]) - {""}):
                header = place
            first = place
        return header, max(first + 1, self.after_units(header))

    def sparse_start(self, first: int) -> tuple[int | None, int]:
        """What looked like a title right above the data may be data or names, with blanks."""
        while first and len(self.rows[first - 1]) == len(self.rows[first]):
            types = self.types[first - 1]
            if (types > WORD).any() and not self._votes(first - 1)[0]:
                first -= 1
            else:
                return (first - 1 if np.count_nonzero(types) > 1 else None), first
        return None, first

    def after_units(self, header: int) -> int:
        below = "".join(cell for row in self.rows[header + 1 : header + 2] for cell in row)
        is_ruled = re.fullmatch(r"[-=+]{4,}", below) and "-" not in self.rows[header + 1]
        return header + 2 if is_ruled or self._is_units(header + 1) else header + 1

    def layout(self, header: int | None, first: int, guessed: bool) -> Layout:
        body = [row for row in self.rows[first:] if any(row)]
        lengths = Counter(len(row) for row in body if len(row) > 1 or self.width == 1)
        names = self.rows[header] if header is not None else []
        usual = max(lengths, key=lambda n: (lengths[n], n == len(names)), default=len(names))
        if header is None:
            names = [""] * usual
        named = max((place + 1 for place, name in enumerate(names) if name), default=usual)
        # Only a separator at the end of every row, or of the header, explains another length.
        trailing = not any(any(row[len(names) :]) for row in body if len(row) == usual)
        if usual < named or not trailing or (usual > len(names) and lengths[len(names)]):
            usual = len(names)
        width = min(len(names), usual)
        spare = [i for i in range(width) if not names[i] and not self.types[first:, i].any()]
        return Layout(
            header=tuple(map(_name, names[:width])),
            header_row=0 if header is None else header + 1,
            skip=first,
            lengths=(usual, len(names)),
            holds_values=tuple((self._column_types(first - 1)[:width] > WORD).tolist()),
            spare=frozenset(i for i in spare if not any(any(row[i : i + 1]) for row in body)),
            notes=self._notes(header, first, guessed),
        )

    def _notes(self, header: int | None, first: int, guessed: bool) -> tuple[str, ...]:
        notes: list[str] = []
        if skipped := [
            Message.ROW_WITH_TEXT(row=place + 1, text=excerpt(" ".join(row), 40))
            for place, row in enumerate(self.rows[:first])
            if any(row) and place != header
        ]:
            notes.append(Message.SKIPPED_ABOVE(rows=listed(skipped), cure=cure("header_row")))
        if header is None and guessed:
            notes.append(Message.NO_HEADER(cure=cure("header_row")))
        return tuple(notes)

    def _below(self, place: int) -> list[int]:
        own = self.rows[place] if place >= 0 else None
        return [other for other in self.table_rows if other > place and self.rows[other] != own]

    def _column_types(self, place: int) -> np.ndarray:
        """What most cells below the row are."""
        types = self.types[self._below(place)]
        counts = np.stack([(types == kind).sum(axis=0) for kind in (WORD, NUMBER, DATE)])
        ties_to_values = counts + np.array([[0.0], [0.5], [0.5]])
        return np.where(counts.any(axis=0), ties_to_values.argmax(axis=0) + 1, BLANK)

    def _votes(self, place: int) -> tuple[int, int, int]:
        """The row's cells that are unlike the values below, like them, and labels that recur."""
        own, below = self.types[place], self._column_types(place)
        values = (below > WORD) & (own != BLANK)
        rows = [self.rows[other] for other in self._below(place)]
        recurring = sum(
            any(row[column : column + 1] == [self.rows[place][column]] for row in rows)
            for column in np.flatnonzero((below == WORD) & (own == WORD))
        )
        return int((values & (own != below)).sum()), int((values & (own == below)).sum()), recurring

    def _is_header(self, place: int) -> bool:
        unlike, alike, recurring = self._votes(place)
        if not self._below(place):
            return not (self.types[place] > WORD).any()
        numbers = [cell for cell in self.rows[place] if cell.isdecimal() and len(cell) < 5]
        steps = {int(b) - int(a) for a, b in pairwise(numbers)}
        # Years, or 0, 1, 2, 3, can be names too.
        if steps == {1} and len(numbers) >= alike and (unlike or len(numbers) > 3):
            return True
        return unlike > alike + recurring or (not alike and recurring <= max(unlike, 0))

    def _is_further_header(self, place: int) -> bool:
        unlike, alike, recurring = self._votes(place)
        # One odd cell may be a slip in the data, unless the names above are those of groups.
        above = self.rows[place - 1]
        in_groups = len(set(above) - {""}) < len(set(self.rows[place]) - {""})
        return unlike >= (1 if in_groups else 2) and not alike and not recurring

    def _is_units(self, place: int) -> bool:
        if place >= len(self.rows) or (self.types[place] > WORD).any():
            return False
        cells = [cell for cell in self.rows[place] if cell]
        units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
        unlike, _, recurring = self._votes(place)
        return unlike > 0 and not recurring and units > len(cells) / 2


def _cell_types(rows: list[list[str]]) -> np.ndarray:
    flat = [cell for row in rows for cell in row]
    if not flat:
        return np.zeros((len(rows), 0), int)
    cells = distinct_cells(pa.array(flat, pa.string()))
    numbers = read_numbers(cells)
    tests = [
        cells.among(MISSING_AMONG_VALUES),
        numbers.readable & ~numbers.worded,
        read_dates(cells).readable,
    ]
    return np.select(tests, [BLANK, NUMBER, DATE], WORD)[cells.codes].reshape(len(rows), -1)


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"\s*[\r\n\t]\s*", " ", tidy(cell)))
