"""Dates in the usual spellings: 2017-03-04, 4/3/17, 4 Mar 2017, 04MAR2017, Mar-2017."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.data.reading.values.cells import Cells, floats, mask, matches

ORDERS = ("dmy", "mdy", "ymd")
LAST_SHORT_YEAR = 2045  # A year of two digits lies in the century that ends here.
DAY_ZERO = {"excel": "1899-12-30", "sas": "1960-01-01"}
NO_DATE = np.datetime64("NaT", "us")

_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "jan january januar janv janvier ene enero",
            "feb february februar févr février febrero",
            "mar march mär mrz märz mars marzo",
            "apr april avr avril abr abril",
            "may mai mayo",
            "jun june juni juin junio",
            "jul july juli juil juillet julio",
            "aug august août ago agosto",
            "sep sept september septembre septiembre",
            "oct october okt oktober octobre octubre",
            "nov november novembre noviembre",
            "dec december dez dezember déc décembre dic diciembre",
        ),
        start=1,
    )
    for name in names.split()
}
_NAME = "|".join(_MONTHS)
_TIME = (
    r"(?:(?:t|,? +|:)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATE = (
    rf"{_DAY}(?P<a>\d{{1,4}}|{_NAME})(?:st|nd|rd|th)?(?P<gap>[-/. 年]*)"
    rf"(?P<b>\d{{1,4}}|{_NAME})(?:st|nd|rd|th)?(?P<next>[-/., 月]*)(?P<c>\d{{1,4}})?日?{_TIME}"
)


@dataclass(frozen=True, eq=False)
class DateReadings:
    by_order: dict[str, np.ndarray]  # What each distinct value means; NaT where it means nothing.
    short_year: Mask

    @property
    def readable(self) -> Mask:
        return ~np.isnat(np.stack(list(self.by_order.values()))).all(axis=0)


def read_dates(cells: Cells) -> DateReadings:
    text = cells.text
    by_order = {order: np.full(len(text), NO_DATE) for order in ORDERS}
    short_year = np.zeros(len(text), bool)
    shaped = cells.may_be_values & ~matches(text, r"-?\d*[.,]?\d*")
    if shaped.any():
        spelled = _quarters_as_months(pc.utf8_lower(text.filter(shaped)))
        shaped[shaped] = fitting = matches(spelled, _DATE)
    if shaped.any():
        parts = pc.extract_regex(spelled.filter(fitting), f"^{_DATE}$")
        a, b, c = (_Part.of(parts.field(name)) for name in "abc")
        seconds = np.where(_well_separated(parts, a, b, c), _seconds(parts), np.nan)
        for order in ORDERS:
            year, month, day = _arranged(a, b, c, order)
            by_order[order][shaped] = _dates(year, month, day, seconds)
        short_year[shaped] = np.maximum.reduce([a.digits, b.digits, c.digits]) < 4
    return DateReadings(by_order, short_year)


def in_the_past(dates: np.ndarray, has_short_year: Mask) -> np.ndarray:
    """A year of two digits that would lie ahead is taken a century earlier."""
    earlier = (pd.DatetimeIndex(dates) - pd.DateOffset(years=100)).to_numpy(dates.dtype)
    return np.where(has_short_year & (dates > np.datetime64("now")), earlier, dates)


def compact_dates(numbers: Numbers) -> np.ndarray:
    """20170304 and 201703 as dates."""
    days = np.where(numbers < 1e6, numbers * 100 + 1, numbers)
    year = np.where((days >= 19e6) & (days < 22e6) & (days % 1 == 0), days // 10000, np.nan)
    return _dates(year, days // 100 % 100, days % 100, np.zeros(len(days)))


def serial_dates(numbers: Numbers, day_count: str = "excel") -> np.ndarray:
    """The count of days that a spreadsheet, or SAS, shows when a date loses its format."""
    plausible = (numbers > (10_000 if day_count == "excel" else -25_000)) & (numbers < 80_000)
    seconds = np.round(np.where(plausible, numbers, 0) * 86400).astype("timedelta64[s]")
    return np.where(plausible, np.datetime64(DAY_ZERO[day_count], "us") + seconds, NO_DATE)


@dataclass(frozen=True, eq=False)
class _Part:
    value: Numbers
    digits: np.ndarray
    named: Mask

    @classmethod
    def of(cls, text: pa.Array) -> "_Part":
        numeric = mask(pc.ascii_is_decimal(text))
        month = pa.array(_MONTHS.values()).take(pc.index_in(text, pa.array(list(_MONTHS))))
        value = np.where(numeric, floats(text, numeric), month.to_numpy(zero_copy_only=False))
        return cls(value, numeric * pc.binary_length(text).to_numpy(), mask(month.is_valid()))

    @property
    def year(self) -> Numbers:
        short = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - self.value) % 100
        return np.select([self.digits == 4, self.digits == 2], [self.value, short], np.nan)


def _quarters_as_months(text: pa.Array) -> pa.Array:
    """Q3 2007 and 2007-Q3 begin in 2007-07."""
    if mask(pc.match_substring(text, "q")).any():
        for quarter in range(1, 5):
            either = rf"^(?:q{quarter}[-/ ]?(\d{{4}})|(\d{{4}})[-/ ]?q{quarter})$"
            text = pc.replace_substring_regex(text, either, rf"\1\2-{3 * quarter - 2}")
    return text


def _well_separated(parts: pa.StructArray, a: _Part, b: _Part, c: _Part) -> Mask:
    first, second = (pc.binary_length(parts.field(gap)).to_numpy() > 0 for gap in ("gap", "next"))
    # Without a month's name, 10-12 is a band and 1 2 2020 is anything.
    in_digits = first & ~matches(parts.field("gap"), " +") & (c.digits > 0) & second
    month_only = first & (c.digits == 0) & ((a.digits == 4) | (b.digits == 4))
    return np.where(
        a.named, ~b.named & (second | (c.digits == 0)), b.named | in_digits | month_only
    )


def _arranged(a: _Part, b: _Part, c: _Part, order: str) -> list[Numbers]:
    """Year, month and day. The order matters only where the spelling leaves it open."""
    first_day = np.ones(len(a.value))
    month_only = c.digits == 0
    layouts = {
        "dmy": (c.year, b.value, a.value),
        "mdy": (c.year, a.value, b.value),
        "ymd": (a.year, b.value, np.where(c.digits > 2, np.nan, c.value)),
    }
    # A spreadsheet turns Feb-05 into 5-Feb, so a lone number before a month's name is a year.
    lone_year = np.where(a.digits == 1, 2000 + a.value, a.year)
    cases = [
        (month_only & (b.named | (a.digits == 4)), (lone_year, b.value, first_day)),
        (month_only, (b.year, a.value, first_day)),
        (a.digits == 4, layouts["ymd"]),
        (a.named, layouts["mdy"]),
        (b.named, layouts["dmy"]),
    ]
    return [
        np.select(
            [case for case, _ in cases], [layout[i] for _, layout in cases], layouts[order][i]
        )
        for i in range(3)
    ]


def _seconds(parts: pa.StructArray) -> Numbers:
    fields = (parts.field(name) for name in ("hour", "minute", "second"))
    hour, minute, second = (np.nan_to_num(floats(f, mask(pc.not_equal(f, "")))) for f in fields)
    half = parts.field("half")
    hour = np.where(matches(half, ""), hour, hour % 12 + 12 * matches(half, "pm"))
    valid = (hour < 24) & (minute < 60) & (second < 61)
    return np.where(valid, hour * 3600 + minute * 60 + second, np.nan)


def _dates(year: Numbers, month: Numbers, day: Numbers, seconds: Numbers) -> np.ndarray:
    valid = ((year >= 1753) & (year < 2300)) | (year == 9999) | (year == 2999)
    valid &= (month >= 1) & (month <= 12) & (day >= 1) & ~np.isnan(seconds)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    days = months + np.where(valid, day - 1, 0).astype(int).astype("timedelta64[D]")
    valid &= days.astype("datetime64[M]") == months
    time = np.round(np.where(valid, seconds, 0) * 1e6).astype(np.int64).astype("timedelta64[us]")
    return np.where(valid, days + time, NO_DATE)
