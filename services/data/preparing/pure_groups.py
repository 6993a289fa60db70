"""Groups of a column's values in which nearly all loans are bad, or all are good.

The tail of any strong score is pure too. A group is evidence of a leak only if the rows next to it
are ordinary ones, so that the bad rate jumps where an honest column's would glide.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.table import Kind, kind_of
from rulegrove.services.data.preparing.binning import roundest
from rulegrove.services.data.preparing.leaking_values import Range, describe_beyond
from rulegrove.services.runtime.phrases import listing, quoted

MIN_ROWS = 30
MIN_EXPECTED = 15  # Loans of the other outcome that so many ordinary rows would hold.
IMPURITY = 0.04  # The share of those that the group may hold.
# Of the outcome's loans. Honest extremes, such as six delinquent lines, mark fewer.
LARGE_SHARE, LARGE_SHARE_IF_FAR = 0.12, 0.02
# A group of fewer rows counts only if it marks most of the outcome's loans.
LARGE_ROWS, DECISIVE_SHARE = 100, 0.75
MAX_FAR_SHARE = 0.4  # Of all rows.
MIN_ORDINARY_VALUES = 8
MIN_CATEGORY_ROWS = 10


@dataclass(frozen=True, slots=True)
class PureGroup:
    values: str  # In words.
    is_bad: bool
    purity: float
    ordinary: Range | None = None  # The other values, if the group lies far from them.


@dataclass(frozen=True, eq=False)
class _Counts:
    """Per value in order: its rows, their weight, and the weight of the other outcome."""

    rows: Numbers
    weights: Numbers
    others: Numbers
    other_share: float  # In the whole table.
    n_own: float  # The weight of the group's outcome in the whole table.

    def pure_run(self, step: int) -> int:
        """How many values from one end make the best pure group."""
        surprises = self.others[::step] / (2 * IMPURITY * self.other_share)
        return int(np.argmax(np.cumsum(np.append(0, self.weights[::step] - surprises))))

    def is_pure(self, group: slice, is_far: bool = False) -> bool:
        rows, weight = self.rows[group].sum(), self.weights[group].sum()
        marked, expected = weight / self.n_own, weight * self.other_share
        is_large = marked >= (LARGE_SHARE if rows >= LARGE_ROWS else DECISIVE_SHARE)
        if not (is_large or (is_far and marked >= LARGE_SHARE_IF_FAR)) or rows < MIN_ROWS:
            return False
        is_telling = expected >= MIN_EXPECTED * (1 if is_far else 2)
        return bool(is_telling and self.others[group].sum() <= IMPURITY * expected)

    def stands_out(self, group: slice) -> bool:
        """Whether the nearest rows hold the other outcome about as often as all outside it do."""
        outside = self.weights.sum() - self.weights[group].sum()
        if (n_others := self.others.sum() - self.others[group].sum()) < 1:
            return False
        usual = n_others / outside
        for side in (np.arange(group.start)[::-1], np.arange(group.stop, len(self.weights))):
            weights, others = np.cumsum(self.weights[side]), np.cumsum(self.others[side])
            nearest = min(np.searchsorted(weights, MIN_EXPECTED / usual), len(side) - 1)
            if side.size and others[nearest] < 0.5 * usual * weights[nearest]:
                return False
        return True

    def purity(self, group: slice) -> float:
        return float(1 - self.others[group].sum() / self.weights[group].sum())


def pure_groups(values: pd.Series, bad: Mask, weights: Numbers, rows: Numbers) -> list[PureGroup]:
    """`rows` is how many loans each row holds, and `weights` sum to as many."""
    codes, distinct = pd.factorize(values, sort=True)
    found: list[PureGroup] = []
    for is_bad in (True, False):
        is_other = bad != is_bad
        other_share = float(weights @ is_other / weights.sum())
        whole = other_share, float(weights @ ~is_other)
        summed = (rows, weights, weights * is_other)
        sums = np.array([np.bincount(codes + 1, each, len(distinct) + 1) for each in summed], float)
        missing_first = _Counts(sums[0], sums[1], sums[2], *whole)
        for words, group in (("empty", slice(0, 1)), ("filled in", slice(1, None))):
            if missing_first.is_pure(group):
                found.append(PureGroup(words, is_bad, missing_first.purity(group)))
        if kind_of(values) is Kind.NUMBER:
            counts = _Counts(sums[0, 1:], sums[1, 1:], sums[2, 1:], *whole)
            found += _among_numbers(distinct.to_numpy(), counts, is_bad)
        else:
            common = np.flatnonzero(sums[0, 1:] >= MIN_CATEGORY_ROWS)
            order = common[np.argsort(sums[2, 1:][common] / sums[1, 1:][common], kind="stable")]
            counts = _Counts(sums[0, order + 1], sums[1, order + 1], sums[2, order + 1], *whole)
            found += _among_categories([str(distinct[i]) for i in order], counts, is_bad)
    return found


def _among_categories(names: list[str], counts: _Counts, is_bad: bool) -> Iterator[PureGroup]:
    """The purest come first."""
    group = slice(0, counts.pure_run(1))
    if counts.is_pure(group) and counts.stands_out(group):
        words = listing([quoted(name) for name in names[group]], "or", most=3)
        yield PureGroup(words, is_bad, counts.purity(group))


def _among_numbers(numbers: Numbers, counts: _Counts, is_bad: bool) -> Iterator[PureGroup]:
    last = len(numbers)
    if last < 2:
        return
    lowest, highest = counts.pure_run(1), last - counts.pure_run(-1)
    large = np.flatnonzero(counts.weights >= LARGE_SHARE * counts.n_own).tolist()
    ends = [(0, lowest), (highest, last)]
    for start, stop in [*ends, *((at, at + 1) for at in large if lowest <= at < highest)]:
        if not 0 < stop - start < last:
            continue
        if far := _far_part(numbers, start, stop):
            group, ordinary = far
            is_minor = counts.weights[group].sum() <= MAX_FAR_SHARE * counts.weights.sum()
            if is_minor and counts.is_pure(group, is_far=True):
                yield PureGroup(describe_beyond(ordinary), is_bad, counts.purity(group), ordinary)
                continue
        group = slice(start, stop)
        if counts.is_pure(group) and counts.stands_out(group):
            yield PureGroup(_words(numbers, group), is_bad, counts.purity(group))


def _far_part(numbers: Numbers, start: int, stop: int) -> tuple[slice, Range] | None:
    """The part of a group at one end that a gap wider than all other values sets apart."""
    is_top, finite = stop == len(numbers), np.nan_to_num(numbers, posinf=1e300, neginf=-1e300)
    if not is_top and start > 0:
        return None
    places = np.arange(start, stop) if is_top else np.arange(1, stop + 1)
    gaps = finite[places] - finite[places - 1]
    spans = finite[places - 1] - finite[0] if is_top else finite[-1] - finite[places]
    n_ordinary = places if is_top else len(numbers) - places
    places = places[(gaps > spans) & (n_ordinary >= MIN_ORDINARY_VALUES)]
    if not places.size:
        return None
    at = int(places[0] if is_top else places[-1])
    below, above = float(finite[at - 1]), float(finite[at])
    limit = roundest(0.75 * below + 0.25 * above, 0.25 * below + 0.75 * above, (below + above) / 2)
    return (slice(at, stop), (None, limit)) if is_top else (slice(0, at), (limit, None))


def _words(numbers: Numbers, group: slice) -> str:
    """Ranges are rounded, so that they give away no customer's value."""
    if group.stop - group.start == 1:
        return f"{numbers[group.start]:,.15g}"
    at = group.start or group.stop
    below, above = np.nan_to_num(numbers[at - 1 : at + 1], posinf=1e300, neginf=-1e300)
    return f"{'above' if group.start else 'up to'} {roundest(below, above, below):,.15g}"
