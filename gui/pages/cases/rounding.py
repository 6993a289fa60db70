"""A case's numbers, without the long tail that a computed ratio has."""

import math
from collections.abc import Callable

from rulegrove.services.rules.wording import describe_value

DIGITS = 4
MOST_DIGITS = 17


def rounded(value: float, is_faithful: Callable[[float], bool] = lambda _: True) -> float:
    """Four decimals, and four digits of a small number. More, until `is_faithful` accepts it."""
    if not value or not math.isfinite(value):
        return value
    leading_zeros = max(-math.floor(math.log10(abs(value))) - 1, 0)
    tries = (round(value, leading_zeros + digits) for digits in range(DIGITS, MOST_DIGITS))
    return next(filter(is_faithful, tries), value)


def describe_rounded(value: object) -> str:
    return describe_value(rounded(value) if isinstance(value, float) else value)
