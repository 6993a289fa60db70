"""One column: which kind it is, and its values as that kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.column_names import english_words
from rulegrove.services.data.reading.values.categories import (
    missing_categories,
    to_categories,
    to_text,
)
from rulegrove.services.data.reading.values.cells import MISSING_AMONG_VALUES, Cells, matches
from rulegrove.services.data.reading.values.codes import are_codes
from rulegrove.services.data.reading.values.dates import (
    DateReadings,
    compact_dates,
    in_the_past,
    read_dates,
    serial_dates,
)
from rulegrove.services.data.reading.values.numbers import Readings, read_numbers

FEW_VALUES = 12  # So few distinct numbers may be the steps of a scale such as 0, 1, 2, 3+.
NO_DATE_CODES = (999_999, 999_912, 99_999_999, 99_991_231)
_CODE_WORDS = {"id", "no", "nr", "number", "key", "ref", "reference", "code", "zip", "zipcode"}
_CODE_WORDS |= {"postcode", "postal", "plz", "account", "acct", "customer", "client", "branch"}
_CODE_WORDS |= {"phone", "ssn", "sic", "nace", "naics", "contract", "konto", "kundennummer"}
_AMOUNT_WORDS = {"amount", "amnt", "amt", "balance", "income", "limit", "salary", "age", "of"}
_FAILED_SUMS = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#wert!"}
_DATE_WORDS = {"date", "day", "dt", "datum", "fecha", "dob", "yyyymmdd"}


@dataclass(frozen=True, eq=False)
class Typed:
    values: pd.Series
    unreadable: Mask  # Of the distinct values.


class ColumnReader:
    """Each way of reading the cells is tried only when asked for, and once."""

    def __init__(self, name: str, cells: Cells, reference: Table | None = None) -> None:
        """`reference` is the table as which a later file is read."""
        self._known_unit = "" if reference is None else reference.units.get(name, "")
        self._reads_infinity = reference is None or reference.reads_infinity
        # Only a table of an earlier release has births in the future, and its rules know them so.
        known = reference.frame.get(name) if reference is not None and is_birth(name) else None
        is_future = (
            known is not None and known.dtype.kind == "M" and known.max() > pd.Timestamp.now()
        )
        self._is_past = is_birth(name) and not is_future
        self.name = name
        self.cells = cells

    @cached_property
    def numbers(self) -> Readings:
        return read_numbers(self.cells, self._known_unit)

    @cached_property
    def dates(self) -> DateReadings:
        return read_dates(self.cells)

    @cached_property
    def filled(self) -> Mask:
        return ~self.cells.among(MISSING_AMONG_VALUES)

    @cached_property
    def zero_padded(self) -> Mask:
        return matches(self.cells.text, r"0\d+")

    @cached_property
    def unit(self) -> str:
        """What most often stands beside the numbers, such as % or months."""
        units = self.numbers.units
        found = pc.value_counts(units.filter(pc.not_equal(units, ""))).to_pylist()
        return str(max(found, key=lambda unit: unit["counts"])["values"]) if found else ""

    @cached_property
    def has_unit_word(self) -> bool:
        """Whether most values are like 36 months, all with the one word."""
        if not self.numbers.worded.any():
            return False
        worded = self.cells.rows(self.numbers.worded & self._has_usual_unit)
        return worded > 0.5 * self.cells.rows(self.filled)

    @cached_property
    def _has_usual_unit(self) -> Mask:
        stems = pc.utf8_rtrim(pc.utf8_lower(self.numbers.units), "s.")
        return np.asarray(pc.equal(stems, self.unit.lower().rstrip("s.")))

    def kind(self) -> Kind:
        if self.filled.any():
            readable = self.numbers.readable & ~self.numbers.worded
            if self.has_unit_word and self.numbers.readable.sum() > FEW_VALUES:
                readable |= self.numbers.readable & self._has_usual_unit
            has_digits = (readable & self.cells.may_be_values).any()  # INF alone is a word.
            if has_digits and self._mostly(readable):
                return self._kind_of_digits(readable)
            if self._mostly(self.dates.readable):
                return Kind.DATE
        return self._kind_of_words()

    def as_kind(
        self,
        kind: Kind,
        choice: str = "",
        known: Sequence[str] | None = None,
        day_count: str = "excel",
    ) -> Typed:
        """`choice` is the decimal mark or the date order, and `known` the labels seen before."""
        if kind in (Kind.CATEGORY, Kind.TEXT):
            words = (
                to_categories(self.cells, known) if kind is Kind.CATEGORY else to_text(self.cells)
            )
            return Typed(words, np.zeros(len(self.cells.text), bool))
        if kind is Kind.NUMBER:
            foreign = self.numbers.worded
            if self.has_unit_word:
                foreign = foreign & ~self._has_usual_unit
            values = np.where(foreign, np.nan, self.numbers.by_mark[choice or "."])
            if not self._reads_infinity:
                values[np.isinf(values)] = np.nan
        else:
            values = self.dates.by_order[choice or "dmy"]
            if self._is_past:
                values = in_the_past(values, self.dates.short_year)
            values = np.where(np.isnat(values), self._digits_as_dates(day_count), values)
        by_row = pd.Series(values.take(self.cells.codes), copy=False)
        return Typed(by_row, pd.isna(values) & self.filled)

    @cached_property
    def dates_in_digits(self) -> np.ndarray:
        return self._digits_as_dates("excel")

    def _digits_as_dates(self, day_count: str) -> np.ndarray:
        numbers = np.where(np.isinf(self.numbers.by_mark["."]), np.nan, self.numbers.by_mark["."])
        compact = compact_dates(numbers)
        return np.where(np.isnat(compact), serial_dates(numbers, day_count), compact)

    def _mostly(self, readable: Mask) -> bool:
        """Whether the cells that cannot be read are slips, and not labels in their own right."""
        if not readable.any():
            return False
        others = self.filled & ~readable & ~self.cells.among(_FAILED_SUMS)
        good, bad = self.cells.rows(readable), self.cells.rows(others)
        if not bad:
            return True
        if readable.sum() > FEW_VALUES:
            few_words = others.sum() <= 3 and good >= bad / 4
            return bool(few_words or bad <= max(5, 0.1 * (good + bad)))
        commonest = int(self.cells.counts[others].max())
        if (
            commonest > max(2, 0.01 * good)
            or matches(self.cells.text, r"[<>]=? ?\d+|\d+ ?\+").any()
        ):
            return False
        return good > bad and bad <= max(2, 0.05 * (good + bad))

    def _kind_of_digits(self, readable: Mask) -> Kind:
        cells = self.cells
        words, numbers = set(english_words(self.name)), self.numbers.by_mark["."]
        if np.abs(numbers[np.isfinite(numbers)]).max(initial=0) >= 1e15 and (
            cells.rows(matches(cells.text, r"\d{16,}")) > 0.5 * cells.rows(readable)
            or words & _CODE_WORDS
        ):
            return Kind.TEXT
        if words & _DATE_WORDS and not np.isnat(self.dates_in_digits[readable]).any():
            return Kind.DATE
        if not self.unit and _spell_dates(numbers[readable], bool(words & _CODE_WORDS)):
            return Kind.DATE
        if self.zero_padded.any() and not words & _AMOUNT_WORDS:
            if not matches(cells.text.filter(readable), r"\d+").all():
                return Kind.NUMBER
            if readable.sum() > 0.9 * cells.rows(readable) and self._mean_length() > 2:
                return Kind.TEXT
            if words & _CODE_WORDS:
                return Kind.TEXT if readable.sum() > 50 or "id" in words else Kind.CATEGORY
        if not self.unit and are_codes(self.name, numbers[readable], cells.counts[readable]):
            return Kind.CATEGORY
        return Kind.NUMBER

    def _kind_of_words(self) -> Kind:
        present = ~missing_categories(self.cells)
        rows = self.cells.rows(present)
        distinct = len(pc.unique(pc.utf8_lower(self.cells.text.filter(present))))
        # The more labels there are, the more often each must recur for them to be categories.
        shares = ((20, 0.9), (60, 0.5), (1000, 0.2), (10_000, 0.0))
        free = any(distinct >= least and distinct > share * rows for least, share in shares)
        prose = distinct >= 20 and self._mean_length() > 100
        return Kind.TEXT if free or prose or not rows else Kind.CATEGORY

    def _mean_length(self) -> float:
        return float(pc.mean(pc.utf8_length(self.cells.text)).as_py())


def is_birth(name: str) -> bool:
    return bool({"birth", "dob", "birthdate", "birthday"} & set(english_words(name)))


def _spell_dates(numbers: Numbers, may_be_codes: bool) -> bool:
    """202108 or 20210831, whatever the name: other numbers would not all have a valid month."""
    numbers = numbers[(numbers > 0) & ~np.isin(numbers, NO_DATE_CODES)]
    if len(numbers) < 2 or numbers.min() < 1e5:
        return False
    years = compact_dates(numbers).astype("datetime64[Y]")
    if not np.all((years >= np.datetime64("1920")) & (years < np.datetime64("2070"))):
        return False
    # Serial numbers such as 200001 to 200009 pass too, but never reach a second year.
    return not may_be_codes or bool(years.min() < years.max())
