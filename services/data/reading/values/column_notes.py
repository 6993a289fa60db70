"""What the user should know about how the columns were read."""

from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from rulegrove.models.arrays import Integers
from rulegrove.models.messages import Message
from rulegrove.models.table import Kind
from rulegrove.services.data.reading.values.categories import has_na_among_codes, missing_categories
from rulegrove.services.data.reading.values.cells import matches
from rulegrove.services.data.reading.values.columns import ColumnReader, Typed
from rulegrove.services.data.reading.values.dates import LAST_SHORT_YEAR
from rulegrove.services.data.reading.values.numbers import MONTHS
from rulegrove.services.data.reading.wording import SHOWN, cure, excerpt, listed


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
            (Message.OF_COLUMNS if names[1:] else Message.OF_COLUMN)(
                columns=listed(names), remark=remark
            )
            for remark, names in self._columns.items()
        ]


def _unreadable(column: ColumnReader, kind: Kind, typed: Typed, rows: Integers) -> str:
    cells = column.cells
    places = np.flatnonzero(typed.unreadable[cells.codes])
    shown = [
        Message.ROW_WITH_TEXT(
            row=rows[place], text=excerpt(cells.text[cells.codes[place]].as_py(), 30)
        )
        for place in places[:SHOWN]
    ]
    note = Message.NOT_DATES if kind is Kind.DATE else Message.NOT_NUMBERS
    return note(column=excerpt(column.name), cells=len(places), rows=listed(shown, len(places)))


def _remarks(column: ColumnReader, kind: Kind) -> list[str]:
    remarks: list[str] = []
    if kind is Kind.NUMBER:
        if column.zero_padded.any():
            remarks.append(Message.LEADING_ZEROS(cure=cure("kind")))
        units = pc.unique(
            column.numbers.units.filter(column.numbers.readable & ~column.numbers.worded)
        )
        signs = sorted(unit for unit in units.to_pylist() if unit)
        if len(signs) > 1 or ("%" in signs and len(units) > 1):
            remarks.append(Message.SIGNS_DROPPED(signs=listed([excerpt(sign) for sign in signs])))
        elif column.unit == "%":
            remarks.append(Message.PERCENTAGES())
        elif column.unit == MONTHS and matches(column.cells.text, r"(?i)\d+ ?[yj年].*").any():
            remarks.append(Message.READ_AS_MONTHS())
        elif column.has_unit_word:
            remarks.append(Message.UNIT_DROPPED(unit=excerpt(column.unit)))
        if np.isinf(column.numbers.by_mark["."]).any():
            remarks.append(Message.INFINITIES())
    elif kind is Kind.DATE:
        if (column.dates.short_year & column.dates.readable).any():
            first, last = str(LAST_SHORT_YEAR - 99), str(LAST_SHORT_YEAR)
            remarks.append(Message.SHORT_YEARS(first=first, last=last))
        if matches(column.cells.text, r"\d\d?[- ]\D+").any():
            remarks.append(Message.YEAR_AND_MONTH())
        if (column.numbers.readable & ~np.isnat(column.dates_in_digits)).any():
            remarks.append(Message.NUMBERS_AS_DATES())
    elif column.has_unit_word and column.numbers.readable[column.filled].all():
        remarks.append(Message.UNITS_AS_LABELS(cure=cure("kind")))
    elif kind is Kind.CATEGORY and has_na_among_codes(column.cells):
        is_missing = missing_categories(column.cells)[column.cells.among(["na"])].any()
        remarks.append(Message.NA_IS_MISSING() if is_missing else Message.NA_IS_CODE())
    elif (
        kind is Kind.CATEGORY
        and column.filled.any()
        and column.numbers.readable[column.filled].all()
    ):
        remarks.append(Message.NUMBERS_AS_CODES(cure=cure("kind")))
    return remarks
