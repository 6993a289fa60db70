"""An existing rule as the nearest box on another data set's bins."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.services.rules.boxes import Box, code_set


def snapped_box(rule: Rule, bins: Sequence[Bins]) -> Box | None:
    """None if the rule tests a column that is not among the bins, or nothing of it is left."""
    position_of = {column.column: position for position, column in enumerate(bins)}
    sides = []
    for condition in rule.conditions:
        if condition.column not in position_of:
            return None
        column = bins[position_of[condition.column]]
        if isinstance(condition, Interval) and isinstance(column, NumberBins):
            allowed = _nearest_bins(condition, column)
        elif isinstance(condition, CategorySet) and isinstance(column, CategoryBins):
            allowed = _nearest_groups(condition, column)
        else:
            return None
        if not allowed.any():
            return None
        if not allowed.all():
            sides.append((position_of[condition.column], code_set(allowed)))
    return tuple(sides) or None


def _nearest_bins(condition: Interval, bins: NumberBins) -> Mask:
    def edge(bound: float, if_open: int) -> int:
        if math.isinf(bound) or not bins.cuts:
            return if_open
        return 1 + int(np.abs(np.array(bins.cuts) - bound).argmin())

    allowed = np.zeros(bins.n_codes, dtype=bool)
    allowed[edge(condition.low, 0) : edge(condition.high, bins.missing_code)] = (
        condition.includes_numbers
    )
    allowed[bins.missing_code :] = condition.covers(pd.Series([math.nan, *bins.special_codes]))
    return allowed


def _nearest_groups(condition: CategorySet, bins: CategoryBins) -> Mask:
    """A group passes if most of its labels do. One without labels holds only the missing value."""
    return np.array(
        [
            condition.covers(pd.Series(group)).mean() > 0.5 if group else condition.includes_missing
            for group in bins.groups
        ]
    )
