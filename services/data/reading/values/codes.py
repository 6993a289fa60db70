"""Whole numbers that name something, such as a province, and have no order."""

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.services.data.column_names import QUANTITY_WORDS, english_words

MAX_CODES = 1000
COMMON_ROWS = 10
_CODE_WORDS = {"code", "cd", "type", "category", "sic", "nace", "naics", "mcc"}
_NAMED_THINGS = {"id", "province", "region", "state", "district", "county", "city", "country"}
_NAMED_THINGS |= {"branch", "occupation", "industry", "sector", "purpose", "channel", "product"}


def are_codes(name: str, numbers: Numbers, counts: Integers) -> bool:
    """`counts` gives the rows that have each of the distinct `numbers`."""
    if not 3 <= len(numbers) <= min(MAX_CODES, counts.sum() / 5):
        return False
    words = english_words(name) or [""]
    if (numbers != numbers.round()).any() or numbers.min() < 0 or QUANTITY_WORDS & set(words):
        return False
    is_counted = words[0] in ("n", "num", "number", "nb")
    if not is_counted and (_CODE_WORDS & set(words) or words[-1] in _NAMED_THINGS):
        return True
    return _come_in_blocks(numbers, counts)


def _come_in_blocks(numbers: Numbers, counts: Integers) -> bool:
    """11 to 15, 21 to 23, 31 to 37: a quantity does not skip values between two common ones."""
    order = np.argsort(numbers)
    steps, common = np.diff(numbers[order]), counts[order] >= COMMON_ROWS
    steps = np.where(common[1:] & common[:-1], steps, 0)
    skips = (steps[1:-1] > 2) & (steps[:-2] == 1) & (steps[2:] == 1)
    return bool(skips.sum() >= 2 and common.mean() > 0.8)
