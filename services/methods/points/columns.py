"""The inputs as the search sees them: few and round cuts, whatever the order of the file."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Mask, Numbers
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.rules import Condition
from rulegrove.models.table import Table, category_key
from rulegrove.services.runtime.progress import Progress

ROWS_FOR_EVIDENCE = 30  # A missing value or special code on fewer rows scores as the worst value.
ROWS_TO_NAME = 10
SMALL_TABLE = 3000
# The least distance between cuts, on the scale 2 * arcsin(sqrt(share of rows below)), where
# sampling error is the same everywhere. That is 9% or 6% of the rows in the middle, then less.
SPACINGS = (0.18, 0.12)
FINE_SPACINGS = (0.12, 0.08)  # A number, or one of many classes, tells more per row.
COMMON_VALUE = 0.08  # A value on this share of the rows, such as 24 months, is a natural cut.
ROOM_FOR_DIGITS = 1.5  # A cut of three digits or more only fills a gap so much wider.
# A cliff is a jump in the bad rate between two cuts, of this size and chi-square at least.
CLIFF, CLIFF_CHI_SQUARE = 0.3, 20.0
CLIFF_DOUBT = 4.0  # Of the places within this chi-square of the best, the roundest is taken.
FINER = 10
PROBES = 200
DIGITS = 9


@dataclass(frozen=True, eq=False)
class Column:
    bins: Bins
    codes: Codes  # Of the goal's rows.
    n_ordered: int  # So many codes lie in an order. The others stand apart.
    rows: Integers  # Per code.

    @property
    def name(self) -> str:
        return self.bins.column

    @property
    def n_codes(self) -> int:
        return self.bins.n_codes

    @cached_property
    def scarce(self) -> Mask:
        """The codes outside the order, or of a missing value, that too few rows have."""
        apart = np.arange(self.n_codes) >= self.n_ordered
        if not self.n_ordered:
            apart = np.arange(self.n_codes) == self.bins.missing_code
        return apart & (self.rows < ROWS_FOR_EVIDENCE)

    @cached_property
    def label_counts(self) -> Integers:
        assert isinstance(self.bins, CategoryBins)
        return np.array([len(group) for group in self.bins.groups])

    @cached_property
    def nameable(self) -> Mask:
        """The categories with rows enough to be judged alone. A pool of rare ones is none."""
        enough = min(ROWS_TO_NAME, self.rows.sum() / 10)
        return (self.label_counts <= 1) & (self.rows >= enough) & ~self.scarce

    def condition(self, allowed: Mask, unnamed: Mask | None = None) -> Condition:
        """Of categories, the shorter list that has none of the `unnamed` ones."""
        bins = self.bins
        if isinstance(bins, NumberBins):
            # Each special code that passes is named, or 365243 would read as one more high value.
            passing = compress(bins.special_codes, allowed[bins.missing_code + 1 :])
            return replace(bins.condition(allowed), also=tuple(passing))
        found = bins.condition(allowed)
        if unnamed is None or not np.any(unnamed & (allowed != found.negated)):
            return found
        names = bins.labels if bins.n_ordered else sorted(bins.labels, key=category_key)
        others = tuple(name for name in names if name not in found.labels)
        return replace(found, labels=others, negated=not found.negated)


def search_columns(
    table: Table, dataset: Dataset, rows: Integers, min_rows: int, progress: Progress
) -> list[Column]:
    """By name. Each has a code of its own for a missing value, even if no row has one."""
    columns, spacings = [], SPACINGS if dataset.has_two_classes else FINE_SPACINGS
    for bins in sorted(dataset.bins, key=lambda bins: bins.column):
        progress.raise_if_cancelled()
        values = table.frame[bins.column].iloc[rows]
        if isinstance(bins, NumberBins):
            if bins.column not in dataset.settings.cuts | dataset.settings.rounding:
                numbers = values.to_numpy()
                is_ordinary = ~np.isnan(numbers) & ~np.isin(numbers, bins.special_codes)
                ordinary, spacing = (
                    np.sort(numbers[is_ordinary]),
                    spacings[len(rows) >= SMALL_TABLE],
                )
                cuts = roundest_cuts(ordinary, spacing, min_rows)
                if dataset.has_two_classes:
                    bad = np.sort(numbers[is_ordinary & (dataset.outcome[rows] == 1)])
                    finer = roundest_cuts(ordinary, spacing / FINER, min_rows)
                    cuts = _at_cliffs(cuts, finer, ordinary, bad)
                bins = replace(bins, cuts=cuts)
            bins = replace(bins, has_missing=True)
        else:
            bins = _in_fixed_order(bins)
        codes = bins.encode(values)
        counts = np.bincount(codes, minlength=bins.n_codes).astype(np.int64)
        columns.append(Column(bins, codes, bins.n_ordered, counts))
    return columns


def _at_cliffs(
    cuts: tuple[float, ...], finer: tuple[float, ...], numbers: Numbers, bad: Numbers
) -> tuple[float, ...]:
    """With a further cut at each cliff. `numbers`, and those of the bad rows, are sorted."""
    found = list(cuts)
    for low, high in pairwise((-np.inf, *cuts, np.inf)):
        edges = np.array([low, *(cut for cut in finer if low < cut < high), high])
        rows, bads = (np.searchsorted(own, edges, "right") for own in (numbers, bad))
        if len(edges) == 2 or bads[-1] - bads[0] in (0, rows[-1] - rows[0]):
            continue
        below, above = rows[1:-1] - rows[0] + 1e-9, rows[-1] - rows[1:-1] + 1e-9
        jumps = np.abs((bads[1:-1] - bads[0]) / below - (bads[-1] - bads[1:-1]) / above)
        rate = (bads[-1] - bads[0]) / (rows[-1] - rows[0])
        chi_squares = jumps**2 / (rate * (1 - rate) * (1 / below + 1 / above)) * (jumps >= CLIFF)
        if chi_squares.max() >= CLIFF_CHI_SQUARE:
            likely = edges[1:-1][chi_squares >= chi_squares.max() - CLIFF_DOUBT].tolist()
            found.append(min(likely, key=lambda cut: len(f"{cut:.12g}".strip("-0."))))
    return tuple(sorted(found))


def _in_fixed_order(bins: CategoryBins) -> CategoryBins:
    """The data set orders categories by their outcome, which a resample has to find afresh."""
    apart = sorted(filter(None, bins.groups[bins.n_ordered :]), key=lambda g: category_key(g[0]))
    groups = (*bins.groups[: bins.n_ordered], *apart, ())
    return replace(bins, groups=groups, missing_code=len(groups) - 1, has_missing=True)


def roundest_cuts(numbers: Numbers, spacing: float, min_rows: int) -> tuple[float, ...]:
    """Round numbers take their places first, so that other rows give nearly the same cuts."""
    numbers, n_rows = np.sort(numbers, stable=True), len(numbers)
    if not n_rows:
        return ()
    probes = numbers[(np.sin(np.linspace(0, np.pi / 2, PROBES)) ** 2 * (n_rows - 1)).astype(int)]
    probes = np.unique(probes[np.abs(probes) < 1e300])
    repeats = np.searchsorted(numbers, probes, "right") - np.searchsorted(numbers, probes)
    common = probes[np.argsort(-repeats, kind="stable")][: (repeats >= COMMON_VALUE * n_rows).sum()]
    offers = [0.0, *(value for value in common.tolist() if float(f"{value:.2g}") == value)]
    sizes = np.abs(probes[np.abs(probes) > 1e-290])
    if sizes.size:
        top, usual = (math.floor(math.log10(size)) for size in (sizes.max(), np.median(sizes)))
        for exponent in range(min(top, usual + DIGITS), usual - DIGITS, -1):
            for step in (5, 1):
                multiples = np.unique(np.round(probes / (step * 10.0**exponent)).clip(-1e15, 1e15))
                offers += [float(f"{int(multiple) * step}e{exponent}") for multiple in multiples]
    cuts = np.array(offers)
    below = np.searchsorted(numbers, cuts, "right")
    usable = np.minimum(below, n_rows - below) >= min_rows
    cuts, places, taken = cuts[usable], 2 * np.arcsin(np.sqrt(below[usable] / n_rows)), []
    is_long = np.array([float(f"{cut:.2g}") != cut for cut in cuts.tolist()], dtype=bool)
    room = spacing * np.where(is_long, ROOM_FOR_DIGITS, 1)
    while cuts.size:
        taken.append(float(cuts[0]))
        apart = np.abs(places - places[0]) >= room
        cuts, places, room = cuts[apart], places[apart], room[apart]
    return tuple(sorted(taken))
