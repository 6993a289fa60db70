"""Numbers as people write them: 1.234,56 and $1,234.56, 13.5%, (200), 1.2万, 1yrs 11mon."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.data.reading.values.cells import Cells, floats, mask, matches, matches_among

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_INFINITY = ("inf", "+inf", "infinity", "+infinity", "∞", "1.#inf")
_CURRENCY = (
    r"(?:[A-Z]{1,3}\p{Sc}|\$[Ub]|\p{Sc}|[SB]/\.?|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK"
    r"|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|HKD|SGD|RUB|TRY|AED|ARS|CLP|COP|EGP|IDR|KES|KRW|MYR|NGN|PEN"
    r"|PHP|RON|SAR|THB|TWD|VND|(?:Rs|Rp|Bs|Gs|S?Fr|kr|руб|грн|лв)\.?|RM|[KTU][Ss]h|Ft|lei|TL"
    r"|zł|Kč|đ|/-|元|円|원|บาท)"
)
# Other letters before a number, such as R or Q, are a currency only if it is written like money.
_LETTERS = r"[A-Z][A-Za-z]{0,2}\.?"
_LIKE_MONEY = r"(?: ?[1-9]\d{0,2}(?:[.,' ]\d{3})+(?:[.,]\d\d)?| \d+[.,]\d\d)"
_LETTER = r"[^\x00-@\[-`{-~]"
_CHINESE_UNIT = "[个個]月|[岁歲天次期笔]"
_SCALES = {
    word: power
    for power, words in {
        3: "k tsd thousands thousand 千",
        4: "万 萬",
        5: "lakhs lakh",
        6: "mn mio millions million 百万",
        7: "crores crore 千万",
        8: "亿 億",
        9: "bn mrd billions billion",
    }.items()
    for word in words.split()
}
_DRESSED = (
    rf"(?P<open>\(?) *(?P<sign>[-+]?) *(?P<before>(?:{_CURRENCY}|{_LETTERS})?) *(?P<inner>[-(]?) *"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) *(?P<minus>-?)"
    rf"(?: ?(?P<scale>(?i:{'|'.join(_SCALES)}))\.?)?"
    rf"(?P<after> *(?:%|{_CURRENCY})| +{_LETTER}+\.?|{_CHINESE_UNIT}|) *(?P<close>[-)]?)"
)
# 5 m may be millions or months, and 200 CR a credit or crores.
_UNCLEAR_SCALE = r"(?i)(m|b|mm|cr|dr)\.?"
_DURATION = (
    r"(?i)(?:(?P<years>\d{1,2}) ?(?:y|yrs?|years?|jahre?|年)\.?,? ?(?:and |零)?)?"
    r"(?:(?P<months>\d{1,3}) ?(?:m|mos?|mons?|mths?|months?|monate?|[个個]月)\.?)?"
)
MONTHS = "months"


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
        point, comma = self.by_mark["."], self.by_mark[","]
        return (point < comma) | (point > comma)


def read_numbers(cells: Cells, known_unit: str = "") -> Readings:
    """`known_unit` is the one that the column had in the project's own file."""
    text = cells.text
    plain = cells.are_digits | matches_among(text, _PLAIN, ~cells.are_digits)
    point = floats(text, plain)
    point_at, length = pc.find_substring(text, ".").to_numpy(), pc.binary_length(text).to_numpy()
    has_point = (point_at >= 0) & ~cells.stored
    comma = np.where(has_point, np.nan, point)
    worded = np.zeros(len(text), bool)
    units = pa.repeat("", len(text))

    rest = ~plain | matches_among(text, _EITHER_WAY, has_point & (length - point_at == 4))
    rest &= cells.may_be_values
    if rest.any():
        spelled = pc.utf8_normalize(text.filter(rest), "NFKC")
        for odd, usual in (("−", "-"), ("–", "-"), ("’", "'")):
            spelled = pc.replace_substring(spelled, odd, usual)
        currency = _CURRENCY + _lettered_currency(spelled, known_unit)
        dressed = matches(spelled, _DRESSED)
        dressed &= ~matches(spelled, r"[-+( ]*[A-Z].*") | matches(
            spelled, rf"[-+( ]*(?:{currency})[^A-Za-z].*"
        )
        rest[rest] = dressed
    if rest.any():
        parts = pc.extract_regex(spelled.filter(dressed), f"^{_DRESSED}$")
        unit = pc.utf8_trim_whitespace(_joined(parts, "before", "after"))
        sign = np.where(matches(unit, _UNCLEAR_SCALE), np.nan, _signs(parts))
        point[rest] = sign * _scaled(_ungrouped(parts.field("digits"), ".", ","), parts)
        comma[rest] = sign * _scaled(_ungrouped(parts.field("digits"), ",", "."), parts)
        worded[rest] = ~matches(unit, f"|%|{currency}")
        units = pc.replace_with_mask(units, pa.array(rest), unit)
    if (words := ~plain & cells.may_be_values).any():
        months = np.full(len(text), np.nan)
        months[words] = _months(text.filter(words), known_unit == MONTHS)
        lasting = ~np.isnan(months)
        point[lasting] = comma[lasting] = months[lasting]
        worded, units = worded | lasting, pc.if_else(lasting, MONTHS, units)
    for values in (point, comma):
        values[np.isinf(values)] = np.nan
    if (~plain & (length > 0)).any():
        for minus, infinity in (("", np.inf), ("-", -np.inf)):
            is_infinite = cells.among([minus + word for word in _INFINITY])
            point[is_infinite] = comma[is_infinite] = infinity
    return Readings({".": point, ",": comma}, units, worded)


def _lettered_currency(text: pa.Array, known_unit: str) -> str:
    """One more alternative for a pattern of currencies, or "" if the column has none."""
    money = text.filter(matches(text, _LETTERS + _LIKE_MONEY))
    letters = re.split(r"[ \d]", money[0].as_py())[0] if len(money) else known_unit
    return f"|{re.escape(letters)}" if is_lettered(letters) else ""


def is_lettered(unit: str) -> bool:
    return bool(re.fullmatch(_LETTERS, unit))


def _months(text: pa.Array, in_months: bool) -> Numbers:
    """NaN throughout unless the column mixes years and months, which then need one unit."""
    parts = pc.extract_regex(pc.utf8_normalize(text, "NFKC"), f"^{_DURATION}$").flatten()
    years, months = (floats(part, mask(pc.not_equal(part, ""))) for part in parts)
    neither = np.isnan(years) & np.isnan(months)
    is_mixed = in_months or not (np.isnan(years).all() or np.isnan(months).all())
    return np.where(neither | (not is_mixed), np.nan, np.nansum([12 * years, months], axis=0))


def _scaled(numbers: Numbers, parts: pa.StructArray) -> Numbers:
    places = pc.index_in(pc.utf8_lower(parts.field("scale")), pa.array(list(_SCALES)))
    powers = pa.array(_SCALES.values()).take(places).fill_null(0).to_numpy()
    # 9.23 times 10,000 is not quite 92,300 in binary.
    return np.where(powers, np.round(numbers * 10.0**powers, 4), numbers)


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
