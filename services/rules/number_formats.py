"""A column's numbers as people read them: with thousands separators and the column's unit."""

import re
from decimal import Decimal

from rulegrove.models.dictionary import Entry
from rulegrove.models.table import number_label

# The digits of a spreadsheet's number format, such as #,##0.00, and not those of "1000 EUR".
DIGITS = re.compile(r"(?<![\w.,'])[#0][#0,]*(?:\.[#0]+)?(?![\w.,'])")
NAMES_A_YEAR = re.compile(r"year|yr|年", re.IGNORECASE)
LEADING_UNITS = frozenset("$€£¥₹")


def format_number(value: float, entry: Entry) -> str:
    """Never rounded: a printed threshold is the one that runs."""
    number, unit = Decimal(number_label(value)), entry.unit
    if not number.is_finite():
        return number_label(value)
    if digits := DIGITS.search(unit):
        before, after = unit[: digits.start()], unit[digits.end() :]
        number = number.scaleb(2) if after.startswith("%") else number
        is_grouped = "," in digits[0] or "#" in digits[0]
    else:
        space = "" if unit in ("", "%") else " "
        before, after = (unit, "") if unit[-1:] in LEADING_UNITS else ("", space + unit)
        is_grouped = bool(unit) or not (1900 <= value <= 2100 and NAMES_A_YEAR.search(entry.column))
    return f"{'-' * (number < 0)}{before}{abs(number):{',f' if is_grouped else 'f'}}{after}"
