"""What the user should know about how the columns were read."""

from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from rulegrove.models.arrays import Integers
from rulegrove.models.table import Kind
from rulegrove.services.data.reading.categories import has_na_among_codes, missing_categories
from rulegrove.services.data.reading.cells import matches
from rulegrove.services.data.reading.columns import ColumnReader, Typed
from rulegrove.services.data.reading.dates import LAST_SHORT_YEAR
from rulegrove.services.data.reading.numbers import MONTHS
from rulegrove.services.data.reading.wording import SHOWN, cure, excerpt, listed
from rulegrove.services.runtime.phrases import counted


class ColumnNotes:
    """Says each thing once, with all the columns that it holds for."""

    def __init__(self) -> None:
        self._unreadable: list[str] = []
        self._columns: dict[str, list[str]] = defaultdict(list)

    def add(self, column: ColumnReader, kind: Kind, typed: Typed, rows: Integers) -> None:
        if typed.unreadable.any():
            self._unreadable.append(_unreadable(column, kind, typed, rows))
        for remark in _remarks(column, kind):
            self._columns[remark].append(excerpt(column.name))

    def all(self) -> list[str]:
        return self._unreadable + [
            f"Columns {listed(names)}: {remark}." if names[1:] else f"Column {names[0]}: {remark}."
            for remark, names in self._columns.items()
        ]


def _unreadable(column: ColumnReader, kind: Kind, typed: Typed, rows: Integers) -> str:
    cells = column.cells
    places = np.flatnonzero(typed.unreadable[cells.codes])
    shown = [
        f"row {rows[place]:,} ({excerpt(cells.text[cells.codes[place]].as_py(), 30)})"
        for place in places[:SHOWN]
    ]
    return (
        f"Column {excerpt(column.name)}: {counted(len(places), 'cell')} could not be read as a "
        f"{kind} and will count as missing: {listed(shown, len(places))}."
    )


def _remarks(column: ColumnReader, kind: Kind) -> list[str]:
    remarks = []
    if kind is Kind.NUMBER:
        if column.zero_padded.any():
            remarks.append(f"read as numbers despite leading zeros; for codes, {cure('kind')}")
        units = pc.unique(
            column.numbers.units.filter(column.numbers.readable & ~column.numbers.worded)
        )
        signs = sorted(unit for unit in units.to_pylist() if unit)
        if len(signs) > 1 or ("%" in signs and len(units) > 1):
            found = listed([excerpt(sign) for sign in signs])
            remarks.append(f"only some values have {found}; the signs were dropped, not converted")
        elif column.unit == "%":
            remarks.append("percentages keep their face value, so 13.5% is 13.5")
        elif column.unit == MONTHS and matches(column.cells.text, r"(?i)\d+ ?[yj年].*").any():
            remarks.append("years and months were read as a number of months")
        elif column.has_unit_word:
            remarks.append(f"the unit {excerpt(column.unit)} was dropped")
        if np.isinf(column.numbers.by_mark["."]).any():
            remarks.append("infinite values lie beyond every threshold, and are not missing")
    elif kind is Kind.DATE:
        if (column.dates.short_year & column.dates.readable).any():
            first = LAST_SHORT_YEAR - 99
            remarks.append(f"years of two digits are taken to be {first} to {LAST_SHORT_YEAR}")
        if matches(column.cells.text, r"\d\d?[- ]\D+").any():
            remarks.append("a date like 16-Jun is taken to be a year and a month, June 2016")
        if (column.numbers.readable & ~np.isnat(column.dates_in_digits)).any():
            remarks.append(
                "numbers like 20170304, or counts of days like 42798, were read as dates"
            )
    elif column.has_unit_word and column.numbers.readable[column.filled].all():
        remarks.append(f"numbers with a unit were kept as labels; for numbers, {cure('kind')}")
    elif kind is Kind.CATEGORY and has_na_among_codes(column.cells):
        is_missing = missing_categories(column.cells)[column.cells.among(["na"])].any()
        remarks.append(
            "NA was read as missing" if is_missing else "NA was read as a code like the others"
        )
    elif (
        kind is Kind.CATEGORY
        and column.filled.any()
        and column.numbers.readable[column.filled].all()
    ):
        remarks.append(f"the numbers were read as codes, with no order; if not, {cure('kind')}")
    return remarks
