"""Bin a column, automatically or as the user set it, and count the training rows in each bin."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rulegrove.models.arrays import Codes, Mask, Numbers
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.rules import CategorySet, Condition, Interval
from rulegrove.models.search.scorecard import Bin, BinnedColumn
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.models.settings.scorecard import Binning
from rulegrove.models.table import category_key
from rulegrove.services.data.metrics import are_counts
from rulegrove.services.methods.scorecard.monotone import monotone_partition
from rulegrove.services.runtime.phrases import quoted

MIN_BIN_ROWS = 20
MIN_ROWS_APART = 30  # For a missing value or special code to count as evidence.
TINY_TABLE_SHARE = 0.1  # The minimum never exceeds this share of the rows, or no cut would be left.
MIN_COLUMNS_IN_BUDGET = 4
FEW_CATEGORIES, GAIN_PER_CATEGORY, CHANCE_LEVEL = 10, 0.2, 0.01
GAIN_WITHOUT_DIRECTION = 10.0
SIGNS = {Direction.RAISES_RISK: (1,), Direction.LOWERS_RISK: (-1,)}

Value = float | None  # A special code, or None for the missing value.


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The training rows' outcomes, and their weights as the data set scales them."""

    bad: Mask
    weights: Numbers

    @property
    def loans(self) -> Numbers:
        """What each row counts as, towards a bin's minimum size."""
        return self.weights if are_counts(self.weights) else np.ones(len(self.bad))

    def counted(self, condition: Condition, values: pd.Series) -> Bin:
        inside = condition.covers(values)
        weights, bad = self.weights[inside], self.bad[inside]
        rows = int(self.loans[inside].sum())
        return Bin(condition, rows, float(weights[~bad].sum()), float(weights[bad].sum()))


def rule_budget(settings: RuleSettings) -> float:
    """Every rule has one condition, so both limits count the same thing."""
    return min(settings.max_rules or math.inf, settings.max_conditions or math.inf)


def min_rows(n_rows: int, least: int, share: float) -> int:
    return math.ceil(max(min(least, TINY_TABLE_SHARE * n_rows), share * n_rows))


def automatic_binning(
    fine: Bins, codes: Codes, outcomes: Outcomes, settings: RuleSettings, dataset: Dataset
) -> Binning:
    """Join the data set's fine bins, so that every cut is one of its round thresholds."""
    rows = np.bincount(codes, outcomes.loans, fine.n_codes).astype(float)
    bads = np.bincount(codes, outcomes.weights * outcomes.bad, fine.n_codes).astype(float)
    goods = np.bincount(codes, outcomes.weights * ~outcomes.bad, fine.n_codes).astype(float)
    options, direction = settings.scorecard, dataset.directions(settings).get(fine.column)
    signs, min_gain = SIGNS[direction] if direction else (1, -1), 0.0
    order = np.arange(fine.n_ordered)
    if isinstance(fine, CategoryBins) and not fine.n_ordered:
        if direction:
            raise InputError(
                f"{quoted(fine.column)} holds categories without an order, so it cannot have a "
                "direction. Remove it."
            )
        order = np.flatnonzero([bool(group) for group in fine.groups])
        rates = bads[order] / np.maximum(goods + bads, 1e-12)[order]
        order, signs = order[np.argsort(rates, kind="stable")], (1,)
        min_gain = _gain_by_chance(goods[order], bads[order])
    elif fine.column in settings.may_turn:
        signs, min_gain = (0,), GAIN_WITHOUT_DIRECTION
    min_share = max(options.min_bin_share, settings.min_coverage)
    fewest = min_rows(int(rows.sum()), MIN_BIN_ROWS, min_share)
    most = int(min(options.max_bins, max(rule_budget(settings) / MIN_COLUMNS_IN_BUDGET, 2)))
    starts = monotone_partition(
        goods[order], bads[order], rows[order], signs, fewest, most, min_gain
    )
    if isinstance(fine, NumberBins):
        return Binning(cuts=tuple(fine.cuts[start - 1] for start in starts))
    parts = [part.tolist() for part in np.split(order, starts)]
    riskiest = max(
        parts, key=lambda part: bads[part].sum() / max((goods + bads)[part].sum(), 1e-12)
    )
    # Such as "unknown" beside A to G: a bin of its own if it has the rows, as a missing value has.
    for code, group in enumerate(fine.groups):
        if group and code not in order:
            if rows[code] >= fewest:
                parts.append([code])
            else:
                riskiest.append(code)
    return Binning(groups=tuple(_categories(fine, part) for part in parts if part))


def _gain_by_chance(goods: Numbers, bads: Numbers) -> float:
    """What a further bin must add, as sorting many categories makes steps out of noise.

    If together they differ no more than by chance, no step is believed.
    """
    totals = goods + bads
    if len(totals) <= FEW_CATEGORIES:
        return 0.0
    rate = bads.sum() / totals.sum()
    variances = np.maximum(totals * rate * (1 - rate), 1e-12)
    chi_square = ((bads - totals * rate) ** 2 / variances).sum()
    if chdtrc(len(totals) - 1, chi_square) > CHANCE_LEVEL:
        return float(2 * totals.sum())  # More than any bins can add.
    return GAIN_PER_CATEGORY * len(totals)


def _categories(fine: CategoryBins, codes: list[int]) -> tuple[str, ...]:
    names = [name for code in codes for name in fine.groups[code]]
    return tuple(names if fine.n_ordered else sorted(names, key=category_key))


def bin_column(
    fine: Bins, binning: Binning, values: pd.Series, outcomes: Outcomes, min_coverage: float
) -> BinnedColumn:
    """A missing value or special code with too few rows to be evidence joins the riskiest bin."""
    if binning.groups if isinstance(fine, NumberBins) else binning.cuts:
        raise InputError(
            f"The bins set for {quoted(fine.column)} do not suit its type. Remove them."
        )
    specials: tuple[Value, ...] = fine.special_codes if isinstance(fine, NumberBins) else ()
    joined = dict(binning.joined)
    fewest = min_rows(int(outcomes.loans.sum()), MIN_ROWS_APART, min_coverage)
    alone = {
        value: outcomes.counted(_only(fine, value), values)
        for value in (*specials, None)
        if value not in joined
    }
    rare = [value for value, own in alone.items() if own.rows < fewest]
    bins = [outcomes.counted(own, values) for own in _ordinary(fine, binning, joined)]
    if rare:
        worst = int(np.argmax(np.nan_to_num([own.bad_rate for own in bins], nan=-1)))
        condition = _ordinary(fine, binning, joined | dict.fromkeys(rare, worst))[worst]
        bins[worst] = outcomes.counted(condition, values)
    apart = tuple(value for value in alone if value not in rare)
    return BinnedColumn(fine.column, binning, apart, (*bins, *(alone[value] for value in apart)))


def _only(fine: Bins, value: Value) -> Condition:
    if isinstance(fine, CategoryBins):
        return CategorySet(fine.column, (), includes_missing=True)
    nothing = Interval(fine.column, includes_numbers=False)
    if value is None:
        return replace(nothing, includes_missing=True)
    return replace(nothing, also=(value,))


def _ordinary(fine: Bins, binning: Binning, joined: dict[Value, int]) -> list[Condition]:
    if isinstance(fine, CategoryBins):
        groups = enumerate(binning.groups or ((),))
        return [CategorySet(fine.column, group, joined.get(None) == i) for i, group in groups]
    conditions: list[Condition] = []
    for i, (low, high) in enumerate(pairwise((-math.inf, *binning.cuts, math.inf))):
        inside = [code for code in fine.special_codes if low < code <= high]
        also = tuple(c for c in fine.special_codes if joined.get(c) == i and c not in inside)
        never = tuple(code for code in inside if joined.get(code) != i)
        has_missing = joined.get(None) == i
        conditions.append(Interval(fine.column, low, high, has_missing, also=also, never=never))
    return conditions
