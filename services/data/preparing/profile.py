"""Each column at a glance: its distribution, and how the outcome varies with it."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.table import Kind, kind_of, number_label
from rulegrove.services.data.preparing.binning import bin_numbers

NUMBER_CUTS = 9
MOST_PERIODS = 12


@dataclass(frozen=True, eq=False)
class Profile:
    """Per bin that holds any row."""

    names: tuple[str, ...]
    rows: Numbers
    outcome_sums: Numbers | None  # Bad rows, or the sum of a number target.
    unpooled: "Profile | None" = None  # With the categories that a plot has no room for.
    weights: Numbers | None = None  # Of the rows. `outcome_sums` is weighted alike.

    @property
    def sizes(self) -> Numbers:
        return self.rows if self.weights is None else self.weights

    @property
    def means(self) -> Numbers | None:
        return None if self.outcome_sums is None else self.outcome_sums / self.sizes

    @property
    def information_value(self) -> float:
        """For a bad-or-good outcome. Half a row is added, so that a pure bin stays finite."""
        if self.outcome_sums is None:
            return math.nan
        if self.unpooled is not None:
            return self.unpooled.information_value
        bads, goods = self.outcome_sums + 0.5, self.sizes - self.outcome_sums + 0.5
        bads, goods = bads / bads.sum(), goods / goods.sum()
        return float(np.sum((bads - goods) * np.log(bads / goods)))


def profile_column(
    values: pd.Series,
    outcome: Numbers | None,
    special_codes: tuple[float, ...] = (),
    n_cuts: int = NUMBER_CUTS,
    weights: Numbers | None = None,
) -> Profile:
    kind = kind_of(values)
    if kind is Kind.NUMBER:
        return _profile(*_number_bins(values, special_codes, n_cuts), outcome, weights)
    if kind is Kind.DATE:
        return _profile(*_category_bins(_periods(values), kind, n_cuts), outcome, weights)
    shown = _profile(*_category_bins(values, kind, n_cuts), outcome, weights)
    n_common = int((values.value_counts() >= np.clip(len(values) // 200, 5, 30)).sum())
    if outcome is None or n_common <= n_cuts + 1:
        return shown
    return replace(
        shown, unpooled=_profile(*_category_bins(values, kind, n_common - 1), outcome, weights)
    )


def _profile(
    names: list[str], codes: Integers, outcome: Numbers | None, weights: Numbers | None
) -> Profile:
    rows = np.bincount(codes, minlength=len(names)).astype(float)
    held = np.flatnonzero(rows)
    weights = np.ones(len(codes)) if weights is None else weights / weights.mean()

    def summed(values: Numbers) -> Numbers:
        return np.bincount(codes, values, len(names))[held].astype(float)

    sums = None if outcome is None else summed(outcome * weights)
    return Profile(tuple(names[code] for code in held), rows[held], sums, weights=summed(weights))


def _number_bins(
    values: pd.Series, special_codes: tuple[float, ...], n_cuts: int
) -> tuple[list[str], Integers]:
    bins = bin_numbers(values, n_cuts, special_codes)
    codes = bins.encode(values).astype(np.int64)
    spans = values.groupby(codes).agg(["min", "max"])
    # Separators for all of a column's values or for none, so that a year stays 2017.
    is_large = max(map(abs, bins.cuts), default=0) >= 3000
    word = "{:,.15g}".format if is_large else number_label
    edges = [word(cut) for cut in bins.cuts]
    names = ["any value"]
    if edges:
        between = [f"> {low} to {high}" for low, high in pairwise(edges)]
        names = [f"≤ {edges[0]}", *between, f"> {edges[-1]}"]
    names += ["missing", *(f"code {number_label(code)}" for code in bins.special_codes)]
    for code, low, high in spans.itertuples():
        if low == high and code < bins.missing_code:
            names[code] = word(low)
    return names, codes


def _periods(dates: pd.Series) -> pd.Series:
    """Months, years or decades: the finest that still fit in the plot."""
    years = dates.dt.year
    months = years * 100 + dates.dt.month
    if months.nunique() <= MOST_PERIODS:
        return months.map({m: f"{m // 100:.0f}-{m % 100:02.0f}" for m in months.dropna().unique()})
    span, ending = (1, "") if years.nunique() <= MOST_PERIODS else (10, "s")
    return years.map({y: f"{y // span * span:.0f}{ending}" for y in years.dropna().unique()})


def _category_bins(values: pd.Series, kind: Kind, n_cuts: int) -> tuple[list[str], Integers]:
    codes, labels = pd.factorize(values)
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    shown = np.argsort(-counts, kind="stable")[
        : MOST_PERIODS if kind is Kind.DATE else n_cuts + 1
    ].tolist()
    if kind is Kind.DATE:
        shown.sort(key=lambda code: labels[code])
    place = np.full(len(labels) + 1, len(shown))
    place[shown], place[-1] = np.arange(len(shown)), len(shown) + 1
    others = f"{len(labels) - len(shown):,} others"
    return [*(str(labels[code]) for code in shown), others, "missing"], place[codes]
