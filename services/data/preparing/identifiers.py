"""Columns that only say which row is which. A rule on one could never hold for a new applicant."""

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.table import Column, Kind, Table
from rulegrove.services.data.column_names import QUANTITY_WORDS

IDENTIFIER_WORDS = {"id", "key", "uuid", "guid", "identifier", "编号"}
SERIAL_WORDS = {"number", "no", "nr", "num", "ref", "reference", "index", "row"}
ROWS_TO_SPOT_A_SERIAL = 30
SAMPLED_ROWS = 2000


def is_identifier(table: Table, column: Column, words: list[str]) -> bool:
    """`words` are those of its name."""
    present = len(table) + table.rows_removed - column.missing
    last_word = (words or [""])[-1]
    if last_word in IDENTIFIER_WORDS and column.distinct > min(0.5 * present, 100):
        return True
    if present < ROWS_TO_SPOT_A_SERIAL:
        return False
    is_quantity = bool(QUANTITY_WORDS & set(words))
    is_named = not is_quantity and last_word in {*IDENTIFIER_WORDS, "no", "nr", "ref"}
    if is_named and column.distinct >= max(ROWS_TO_SPOT_A_SERIAL, 0.2 * present):
        return True  # An applicant may have several rows.
    if column.distinct < 0.9 * present:
        return False
    values = table.frame[column.name].iloc[:SAMPLED_ROWS].dropna()
    if len(values) < 2:
        return False
    is_unique = column.distinct >= 0.98 * present
    if column.kind is not Kind.NUMBER:
        return is_unique and not values.astype("str").str.contains(" ").any()
    numbers = values.to_numpy()
    if np.any(numbers != np.round(numbers)) or np.isinf(numbers).any():
        return False
    # An amount can be all distinct too, but it does not count up in steps of one.
    if is_unique and (last_word in SERIAL_WORDS or np.mean(np.diff(numbers) == 1) > 0.5):
        return True
    if is_quantity:
        return False
    is_named = bool((IDENTIFIER_WORDS | SERIAL_WORDS) & set(words))
    return is_named or _look_issued(numbers, present, present - column.distinct)


def _look_issued(numbers: Numbers, rows: int, repeats: int) -> bool:
    """Numbers that run with the file, are long and of one length, or never meet where they must."""
    low, high = numbers.min(), numbers.max()
    if low < 0:
        return False
    steps = np.diff(numbers)
    runs_with_the_file = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9
    is_one_length = low >= 1e7 and len(f"{low:.0f}") == len(f"{high:.0f}")
    repeats_by_chance = rows**2 / (2 * (high - low + 1))
    return bool(runs_with_the_file or is_one_length or repeats_by_chance >= 10 * max(repeats, 1))
