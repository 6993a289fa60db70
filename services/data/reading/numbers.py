"""Numbers as people write them: 1.234,56 and $1,234.56, 13.5%, (200)."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.data.reading.cells import Cells, floats, mask, matches

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_CURRENCY = (
    r"(?:[A-Z]{1,2}\$|\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|BRL|MXN|ZAR|HKD|SGD|RUB|TRY|Rs\.?|kr\.?|zł|Kč|元)"
)
_LETTER = r"[^\x00-@\[-`{-~]"
_DRESSED = (
    rf"(?P<open>\(?) *(?P<sign>[-+]?) *(?P<before>{_CURRENCY}?) *(?P<inner>[-(]?) *"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) *(?P<minus>-?)"
    rf"(?P<after> *(?:%|{_CURRENCY})| +{_LETTER}+\.?|) *(?P<close>[-)]?)"
)
_MULTIPLIER = (
    r"(?i)(k|m|b|mm|mn|bn|mio|mrd|tsd|cr|dr|(thousand|million|billion|lakh|crore)s?|万|千|亿)\.?"
)


@dataclass(frozen=True, eq=False)
class Readings:
    """What each distinct value means under either decimal mark; NaN where it means nothing."""

    by_mark: dict[str, Numbers]
    units: pa.Array  # What stands beside each number: "%", "€", "months" or "".
    worded: Mask  # The unit is a word, as in "36 months", so the value may be a label.

    @property
    def readable(self) -> Mask:
        return ~np.isnan(self.by_mark["."]) | ~np.isnan(self.by_mark[","])

    @property
    def either_way(self) -> Mask:
        return np.abs(self.by_mark["."] - self.by_mark[","]) > 0


def read_numbers(cells: Cells) -> Readings:
    text = cells.text
    plain = matches(text, _PLAIN)
    point = floats(text, plain)
    has_point = mask(pc.match_substring(text, ".")) & ~cells.stored
    comma = np.where(has_point, np.nan, point)
    worded = np.zeros(len(text), bool)
    units = pa.repeat("", len(text))

    rest = ~plain | (has_point & matches(text, _EITHER_WAY))
    rest &= cells.may_be_values
    if rest.any():
        spelled = pc.utf8_normalize(text.filter(rest), "NFKC")
        for odd, usual in (("−", "-"), ("–", "-"), ("’", "'")):
            spelled = pc.replace_substring(spelled, odd, usual)
        dressed = matches(spelled, _DRESSED)
        rest[rest] = dressed
    if rest.any():
        parts = pc.extract_regex(spelled.filter(dressed), f"^{_DRESSED}$")
        unit = pc.utf8_trim_whitespace(_joined(parts, "before", "after"))
        sign = np.where(matches(unit, _MULTIPLIER), np.nan, _signs(parts))
        point[rest] = sign * _ungrouped(parts.field("digits"), ".", ",")
        comma[rest] = sign * _ungrouped(parts.field("digits"), ",", ".")
        worded[rest] = ~matches(unit, f"|%|{_CURRENCY}")
        units = pc.replace_with_mask(units, pa.array(rest), unit)
    for values in (point, comma):
        values[np.isinf(values)] = np.nan
    return Readings({".": point, ",": comma}, units, worded)


def _joined(parts: pa.StructArray, *names: str) -> pa.Array:
    return pc.binary_join_element_wise(*(parts.field(name) for name in names), "")


def _signs(parts: pa.StructArray) -> Numbers:
    marks = _joined(parts, "open", "sign", "inner", "minus", "close")
    return np.select([matches(marks, r"\+?"), matches(marks, r"-|\(\)")], [1.0, -1.0], np.nan)


def _ungrouped(digits: pa.Array, mark: str, group: str) -> Numbers:
    # Groups are of three digits, or of two before the last three as in India.
    grouped = rf"[1-9]\d{{0,2}}([{group}' ]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
    if mark == ",":
        grouped = grouped.partition("|")[0]
    valid = matches(digits, rf"((\d+|{grouped})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?")
    for separator in (group, "'", " "):
        digits = pc.replace_substring(digits, separator, "")
    return floats(pc.replace_substring(digits, mark, "."), valid)
