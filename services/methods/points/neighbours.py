"""Boxes that differ from a given one in a single condition."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import Bins, NumberBins
from rulegrove.services.methods.points.limits import ordered_codes
from rulegrove.services.methods.points.target import LeastSquares
from rulegrove.services.rules.boxes import Box, allowed_codes, merged

COLUMNS_PROPOSED = 3
LONGEST_SHIFT = 2  # Cuts.


def shifted(box: Box, bins: Sequence[Bins]) -> list[Box]:
    """With one bound moved a little or opened, missing let in or out, or a condition dropped."""
    found = []
    for position, (column, codes) in enumerate(box):
        before, after = box[:position], box[position + 1 :]
        found.append(before + after)
        found += [(*before, (column, other), *after) for other in _nearby(codes, bins[column])]
    return found


def _nearby(codes: int, bins: Bins) -> list[int]:
    n_ordered = ordered_codes(bins)
    options = [codes ^ (1 << code) for code in range(n_ordered, bins.n_codes)]
    run = codes & ((1 << n_ordered) - 1)
    start, stop = (run & -run).bit_length() - 1, run.bit_length()
    shifts = range(-LONGEST_SHIFT, LONGEST_SHIFT + 1)
    runs = []
    if start > 0:
        runs += [(0, stop), *((start + shift, stop) for shift in shifts)]
    if 0 < stop < n_ordered:
        runs += [(start, n_ordered), *((start, stop + shift) for shift in shifts)]
    apart = codes ^ run
    return options + [apart | (1 << b) - (1 << a) for a, b in runs if 0 <= a < b <= n_ordered]


class Narrower:
    """Finds the tests that best single out what a rule set has left unexplained in a box.

    One histogram of the box's rows screens every test of every column. It overlooks how a new
    rule overlaps the others, so the pool judges the few proposals exactly.
    """

    def __init__(
        self, problem: LeastSquares, bins: Sequence[Bins], columns: Sequence[int], ridge: float
    ) -> None:
        self._problem, self._ridge = problem, ridge
        starts = np.cumsum([0, *(bins[column].n_codes for column in columns)])
        codes = np.column_stack([problem.rows.column(column) for column in columns])
        self._cells = (codes + starts[:-1]).astype(np.uint16)
        tests = [_tests(bins[column]) for column in columns]
        self._sides = [(c, test) for c, own in zip(columns, tests, strict=True) for test in own]
        self._columns = np.array(columns)
        self._first_test = np.cumsum([0, *map(len, tests)])
        start_of = dict(zip(columns, starts, strict=False))
        cells = [start_of[c] + np.flatnonzero(allowed_codes(test)) for c, test in self._sides]
        ends = np.cumsum([0, *map(len, cells)])
        self._passes = csr_array(
            (np.ones(ends[-1]), np.concatenate(cells), ends), shape=(len(cells), starts[-1])
        )
        self._weight_sums: dict[Box, tuple[Numbers, float]] = {}

    def narrowed(
        self, box: Box, gradient_sums: Numbers, *, may_lengthen: bool, stays: bool
    ) -> list[Box]:
        """The gradients are weighted residuals. If the box `stays`, either part will do."""
        problem = self._problem
        rows = np.flatnonzero(problem.rows.masks(problem.rows.of(box)))
        cells = self._cells.take(rows, axis=0)
        if box not in self._weight_sums:
            weights = problem.weights.take(rows)
            self._weight_sums[box] = self._sums(cells, weights), weights.sum()
        mass, whole = self._weight_sums[box]
        spread = mass * (1 - mass / (whole if stays else problem.total_weight)) + self._ridge
        gains = self._sums(cells, gradient_sums.take(rows)) ** 2 / spread
        by_column = np.maximum.reduceat(gains, self._first_test[:-1])
        if not may_lengthen:
            by_column[[column not in dict(box) for column in self._columns.tolist()]] = 0
        found = []
        for column in np.argsort(-by_column, kind="stable")[:COLUMNS_PROPOSED]:
            if by_column[column] > 0:
                first, last = self._first_test[column : column + 2]
                best = first + gains[first:last].argmax()
                tests = (best, best ^ 1) if stays else (best,)
                found += [merged((*box, self._sides[test])) for test in tests]
        return found

    def _sums(self, cells: NDArray[np.uint16], values: Numbers) -> Numbers:
        """Per test, the sum of the values of the rows that pass it."""
        repeated = np.repeat(values, cells.shape[1])
        return np.asarray(
            self._passes @ np.bincount(cells.ravel(), repeated, self._passes.shape[1])
        )


def _tests(bins: Bins) -> list[int]:
    """The sets of codes that one split can make, each followed by its opposite."""
    if isinstance(bins, NumberBins):
        apart = [
            1 << code for code in range(bins.missing_code + (not bins.has_missing), bins.n_codes)
        ]
        lows = [(1 << n) - 1 for n in range(1, bins.missing_code + 1)]
        sets = [*lows, *apart, *(low | sum(apart) for low in lows if apart)]
    else:
        sets = [(1 << n) - 1 for n in range(1, bins.n_codes)]
    every = (1 << bins.n_codes) - 1
    return [codes for own in sets for codes in (own, every ^ own)]
