"""The candidate rules of one condition, each on the risky side of its column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.search.evidence import Trend
from rulegrove.services.methods.points.clear.columns import Column
from rulegrove.services.methods.points.clear.limits import ClearLimits
from rulegrove.services.methods.points.clear.trends import find_trend
from rulegrove.services.rules.boxes import Box, code_set

NARROWEST_BAND = 0.15  # A share of the rows.
MISSING_ADVANTAGE = 2.0  # The chi-square that it takes to put a missing value on the safe side.
FREE_CATEGORIES = 3  # A longer list fits chance more easily, and is harder to defend.
CATEGORY_CHI_SQUARE = 0.3
SIGNAL_SHARE = 0.002  # What each such category must add, or a risky code on the safe side.
MANY_CATEGORIES = 15  # From more, such as states, even a short list is one pick out of very many.
# A step has to show this much in its own bad rates. One that only corrects other columns, such as
# "ten years in the job add risk" beside income, is nothing that a committee could defend.
OWN_SIGNAL_SHARE = 0.004
LEAST_PRIOR_ROWS = 20


@dataclass(frozen=True, eq=False)
class Test:
    """Some codes of one column, whose rows are riskier than the others."""

    __test__ = False  # Not one of pytest's.

    column: int
    risky: Mask
    edges: tuple[float, ...]  # Where it cuts the column, as shares of the rows.
    penalty: float = 0.0
    reads_as_safe: bool = False  # The other side is the one that can be put in words.
    may_combine: bool = True


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule: all of its tests on their risky side or, with negative points, all on the safe one.

    No rule mixes the two, so each keeps the direction of every column, and so does their sum.
    """

    tests: tuple[Test, ...]
    is_risky: bool

    @cached_property
    def box(self) -> Box:
        return tuple((test.column, code_set(test.risky == self.is_risky)) for test in self.tests)


def column_tests(
    position: int,
    column: Column,
    totals: Numbers,
    bads: Numbers,
    variance: float,
    signal: float,
    limits: ClearLimits,
) -> list[Test]:
    """`totals` and `bads` are per code. `signal` is the chi-square of all columns together."""
    rate = bads.sum() / totals.sum()
    prior_rows = max(LEAST_PRIOR_ROWS, 1 / max(variance * rate * (1 - rate), 1e-9))
    excess = (bads - rate * totals) / (totals + prior_rows)
    apart = np.flatnonzero((np.arange(len(totals)) >= column.n_ordered) & ~column.scarce)
    apart = apart[np.argsort(-excess[apart].round(7), kind="stable")].tolist()
    if column.n_ordered:
        tests = [
            *_steps(position, column, totals, bads, apart, signal, limits),
            *_codes_alone(position, column, excess, apart),
        ]
    else:
        tests = list(_category_lists(position, column, apart, signal))
    if not tests:
        return []
    risky = np.array([test.risky for test in tests])
    rows, shares = risky @ column.rows, risky @ totals / totals.sum()
    coverage = np.where([test.reads_as_safe for test in tests], 1 - shares, shares)
    usable = (
        (np.minimum(rows, column.rows.sum() - rows) >= limits.least_rows)
        & (coverage >= limits.min_coverage)
        & (risky @ (bads - rate * totals) > 1e-6)
    )
    return [test for test, is_usable in zip(tests, usable, strict=True) if is_usable]


def _steps(
    position: int,
    column: Column,
    totals: Numbers,
    bads: Numbers,
    apart: list[int],
    signal: float,
    limits: ClearLimits,
) -> Iterator[Test]:
    n_ordered = column.n_ordered
    if np.count_nonzero(totals[:n_ordered]) < 2:
        return
    trend, turn = limits.trends.get(column.name), 0
    if trend is None:
        may_turn = column.name in limits.may_turn
        trend, turn = find_trend(totals[:n_ordered], bads[:n_ordered], may_turn)
    turns = trend in (Trend.PEAK, Trend.VALLEY)
    below = np.cumsum(column.rows[:n_ordered]) / column.rows[:n_ordered].sum()
    above_average = bads * totals.sum() > totals * bads.sum()
    above_average[:n_ordered] = False
    least = OWN_SIGNAL_SHARE * signal * (column.name not in limits.trends)
    runs = list(_risky_runs(trend, turn, below))
    inside = np.array([run for run, _ in runs])
    strengths = _chi_squares(inside, totals[:n_ordered], bads[:n_ordered])
    rates = inside @ bads[:n_ordered] / np.maximum(inside @ totals[:n_ordered], 1e-9)
    apart_rates = [bads[code] / max(totals[code], 1e-9) for code in apart]
    sides = []  # With the 0, 1, 2, ... riskiest of the codes that stand apart.
    for n_apart in range(len(apart) + 1):
        risky = column.scarce.copy()
        risky[apart[:n_apart]] = True
        penalty = MISSING_ADVANTAGE * (not risky[column.bins.missing_code])
        penalty += SIGNAL_SHARE * signal * np.count_nonzero(above_average & ~risky)
        sides.append((risky[n_ordered:], penalty))
    for own in np.flatnonzero(strengths > least).tolist():
        run, cuts = runs[own]
        edges, is_valley = tuple(below[cuts]), len(cuts) == 2 and trend is Trend.VALLEY
        # A code that is riskier than the risky bins themselves is never put on the safe side.
        fewest = max((n for n, rate in enumerate(apart_rates, 1) if rate > rates[own]), default=0)
        for others, penalty in reversed(sides[fewest:]):
            yield Test(position, np.append(run, others), edges, penalty, is_valley, not turns)


def _chi_squares(risky: Mask, totals: Numbers, bads: Numbers) -> Numbers:
    """Of each row's risky bins against the others. Negative if they are in fact safer."""
    rate, share = bads.sum() / totals.sum(), risky @ totals / totals.sum()
    excess, variance = risky @ bads - share * bads.sum(), rate * (1 - rate) * share * (1 - share)
    return np.asarray(excess * np.abs(excess) / np.maximum(variance * totals.sum(), 1e-9))


def _risky_runs(trend: Trend, turn: int, below: Numbers) -> Iterator[tuple[Mask, list[int]]]:
    """Risky bins, with the bins after which they are cut: each step, and each band round a turn."""
    bins = np.arange(len(below))
    rises_at_first = trend in (Trend.FALLS, Trend.PEAK)  # Without a turn, "at first" is empty.
    for cut in range(len(below) - 1):
        yield (bins > cut) == (rises_at_first == (cut < turn)), [cut]
    for low in range(turn):
        for high in range(turn, len(below) - 1):
            is_inside = min(below[low], 1 - below[high]) >= NARROWEST_BAND / 3
            if is_inside and below[high] - below[low] >= NARROWEST_BAND:
                yield ((bins > low) & (bins <= high)) == rises_at_first, [low, high]


def _codes_alone(
    position: int, column: Column, excess: Numbers, apart: list[int]
) -> Iterator[Test]:
    for code in apart:
        alone, is_safe = np.arange(column.n_codes) == code, bool(excess[code] < 0)
        is_missing = code == column.bins.missing_code
        reads_as_safe = is_safe and (is_missing or column.bins.kind == "number")
        risky = (alone != is_safe) | column.scarce
        penalty = MISSING_ADVANTAGE * (is_safe and is_missing)
        yield Test(position, risky, (), penalty, reads_as_safe, may_combine=not is_safe)


def _category_lists(
    position: int, column: Column, by_risk: Sequence[int], signal: float
) -> Iterator[Test]:
    assert column.bins.kind == "labels"
    lengths = np.array([len(group) for group in column.bins.groups])
    per_category = CATEGORY_CHI_SQUARE + SIGNAL_SHARE * signal
    for n_risky in range(1, len(by_risk)):
        risky = column.scarce.copy()
        risky[list(by_risk[:n_risky])] = True
        listed = min(lengths @ risky, lengths @ ~risky)
        penalty = per_category * max(listed - FREE_CATEGORIES, 0)
        penalty += max(len(by_risk) - MANY_CATEGORIES, 0) / 2
        yield Test(position, risky, (column.rows @ risky / column.rows.sum(),), penalty)
