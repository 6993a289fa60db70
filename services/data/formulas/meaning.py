"""Where a formula means something other than its bare arithmetic. The nodes are only marked.

Evaluation and the exports act on the marks, and wording ignores them.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.data.formulas import nodes as exp

SpecialCodes = Mapping[str, tuple[float, ...]]
# A result within (its size + MIN_SIZE) / PRECISION of a whole number of millionths is that number.
GRID, PRECISION, MIN_SIZE, MAX_SNAPPED = 1e6, 1e14, 1e4, 1e11
MIN_USUAL_CODE = -999  # Down to here, codes stand in columns that have no other negative value.


def is_arithmetic(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div)


def mark_special_codes(tree: exp.Expr, codes: SpecialCodes) -> None:
    """A special code is no number, except to a test that asks for it. Nor is it an empty cell."""
    for column in tree.find_all(exp.Column):
        if (listed := codes.get(column.name)) and not _sees_codes(column, listed):
            column.meta["missing_codes"] = listed


def _sees_codes(column: exp.Column, codes: tuple[float, ...]) -> bool:
    test = column.parent
    if not isinstance(test, exp.Predicate):
        return False
    if isinstance(test, exp.Is):
        return True
    numbers = [float(side.name) for side in test.iter_expressions() if side.is_number]
    if MIN_USUAL_CODE <= min(codes) < 0:
        tests_sign = numbers == [0] and isinstance(test, exp.LT) and test.this is column
        if tests_sign or any(number < 0 for number in numbers):
            return True
    return not set(numbers).isdisjoint(codes)


def missing_codes(column: exp.Expr) -> tuple[float, ...]:
    return tuple(column.meta.get("missing_codes", ()))


def mark_results(tree: exp.Expr) -> None:
    """The last step of each piece of typed arithmetic. Dates are counted in whole numbers."""
    for node in filter(is_arithmetic, tree.walk()):
        outer = node.parent
        is_divisor = isinstance(outer, exp.Nullif) and isinstance(outer.parent, exp.Div)
        if node.meta.get("is_typed") and not is_divisor and not is_arithmetic(outer):
            node.meta["is_snapped"] = True


def snapped(values: Numbers) -> Numbers:
    """In binary, 55,000 / 100,000 * 100 is a little more than 55. Here it is 55."""
    near, size = np.floor(values * GRID + 0.5) / GRID, np.abs(values)
    is_noise = (size < MAX_SNAPPED) & (np.abs(values - near) <= (size + MIN_SIZE) / PRECISION)
    return np.where(is_noise, near, values)
