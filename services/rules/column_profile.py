"""One column of a Points rule set: the points at each of its values, and the rows behind them."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.bins import MAX_CODES, Bins, CategoryBins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.rules import Interval, RuleSet
from rulegrove.models.table import Table, number_label
from rulegrove.services.data.preparing.binning import round_cuts
from rulegrove.services.runtime.phrases import listing

FURTHER_CUTS = 5  # Beside the rules' own, so that a bad rate can be seen to move within a step.
LEAST_BIN_SHARE = 0.04
MOST_CATEGORIES = 16
MISSING = "missing"


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """Per bin of the training rows."""

    column: str
    is_number: bool
    names: tuple[str, ...]
    rows: Integers
    shares: Numbers
    bad_rates: Numbers
    points: Numbers  # From the rules on this column alone.
    shared_points: Numbers  # On average, from those that test other columns too.


def profiled_columns(rule_set: RuleSet, dataset: Dataset) -> list[str]:
    tested = (condition.column for rule in rule_set.active for condition in rule.conditions)
    return [name for name in dict.fromkeys(tested) if name in dataset.columns]


def column_profile(rule_set: RuleSet, table: Table, dataset: Dataset, column: str) -> ColumnProfile:
    rows = dataset.development_rows
    rules = [r for r in rule_set.active if any(c.column == column for c in r.conditions)]
    frame = table.frame[list(replace(rule_set, rules=tuple(rules)).columns)].iloc[rows]
    points = np.zeros((2, len(rows)))
    for rule in rules:
        points[int(len(rule.conditions) > 1)] += rule.weight * rule.covers(frame)
    bins = dataset.bins[dataset.columns.index(column)]
    if isinstance(bins, NumberBins):
        bins = replace(bins, cuts=_cuts(rule_set, frame[column], bins))
    codes, names = bins.encode(frame[column]).astype(np.int64), _names(bins)
    if isinstance(bins, CategoryBins) and len(names) > MOST_CATEGORIES:
        codes, names = _joined_by_points(codes, names, points[0])
    counts = np.bincount(codes, minlength=len(names)).astype(np.int64)
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    used = np.flatnonzero(counts)
    totals = np.bincount(codes, weights)[used]
    bad_rates, own, shared = (
        np.bincount(codes, weights * values)[used] / totals
        for values in (dataset.outcome[rows], *points)
    )
    shown, shares = tuple(names[code] for code in used), totals / totals.sum()
    is_number = isinstance(bins, NumberBins)
    return ColumnProfile(column, is_number, shown, counts[used], shares, bad_rates, own, shared)


def _cuts(rule_set: RuleSet, values: pd.Series, bins: NumberBins) -> tuple[float, ...]:
    conditions = (c for rule in rule_set.active for c in rule.conditions if c.column == bins.column)
    bounds = {bound for c in conditions if isinstance(c, Interval) for bound in (c.low, c.high)}
    cuts = sorted(filter(math.isfinite, bounds))[: MAX_CODES // 2]
    numbers = values.to_numpy()
    numbers = np.sort(numbers[np.isfinite(numbers) & ~np.isin(numbers, bins.special_codes)])
    for cut in round_cuts(numbers, FURTHER_CUTS) if numbers.size else ():
        between = np.searchsorted(numbers, cuts, "right") - np.searchsorted(numbers, cut, "right")
        if np.all(np.abs(between) >= LEAST_BIN_SHARE * len(numbers)):
            cuts.append(cut)
    return tuple(sorted(cuts))


def _names(bins: Bins) -> list[str]:
    if isinstance(bins, CategoryBins):
        return [listing(group, most=3) or MISSING for group in bins.groups]
    cuts = [number_label(cut) for cut in bins.cuts]
    last = f"> {cuts[-1]}" if cuts else "has a value"
    return [*(f"≤ {cut}" for cut in cuts), last, MISSING, *map(number_label, bins.special_codes)]


def _joined_by_points(
    codes: Integers, names: list[str], points: Numbers
) -> tuple[Integers, list[str]]:
    """Too many categories to show one by one, so those that score alike share a bar."""
    group = np.unique(points, return_inverse=True)[1]
    members = (np.unique(codes[group == own]) for own in range(group.max() + 1))
    return group.astype(np.int64), [
        listing([names[code] for code in own], most=3) for own in members
    ]
