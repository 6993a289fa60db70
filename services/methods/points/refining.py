"""Further candidates near the chosen rules: a threshold moved, a condition added or exchanged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.services.methods.points.conditions import Candidate, Conditions
from rulegrove.services.methods.points.selection import Selection
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.row_bits import RowBits

COLUMNS_PROPOSED = 3
NEIGHBOURS = 4
REVIEW_STEP = 1.5  # A rule is looked at again once the set has grown by this factor.


class Histograms:
    """Sums of per-row values over the rows that pass each condition, all columns at once."""

    def __init__(self, conditions: Conditions, rows: RowBits) -> None:
        starts = np.cumsum([0, *(column.n_codes for column in conditions.columns)])
        cells = np.column_stack([rows.column(c) + start for c, start in enumerate(starts[:-1])])
        ones, ends = np.ones(cells.size, np.float32), np.arange(0, cells.size + 1, cells.shape[1])
        self._codes = csr_array((ones, cells.ravel(), ends), shape=(len(cells), starts[-1]))
        self._passes = conditions.passes

    def of(self, values: NDArray[np.float32], rows: Integers | None = None) -> Numbers:
        """From anything x rows, or x these rows alone, to conditions x anything."""
        codes = self._codes if rows is None else self._codes[rows]
        sums = self._passes @ (codes.T @ values.reshape(-1, values.shape[-1]).T)
        return np.asarray(sums.reshape(len(sums), *values.shape[:-1]))


@dataclass(frozen=True)
class Stem:
    """Conditions that may take one more, for a rule beside all others or in place of one."""

    conditions: Candidate
    replaces: int | None = None


class Refiner:
    """A histogram of a stem's rows screens every condition. It overlooks how a new rule overlaps
    the others, so the selection judges the few proposals exactly."""

    def __init__(self, selection: Selection, paths: TreePaths) -> None:
        self._pool, self._selection, self._paths = selection.pool, selection, paths
        self._histograms = Histograms(self._pool.conditions, self._pool.layout.bits)
        self._last_look: dict[Stem, int] = {}
        self._looks = 0

    def propose(self, rules: Subset) -> None:
        pool, conditions = self._pool, self._pool.conditions
        stems, found = [Stem(())], list[Candidate]()
        for rule in rules:
            stems.append(Stem(candidate := pool.candidates[rule]))
            for condition in candidate:
                others = tuple(other for other in candidate if other != condition)
                stems += [Stem(others), Stem(others, rule)] if others else []
                if (opposite := conditions.opposite(condition)) is not None:
                    stems.append(Stem(tuple(sorted((*others, opposite)))))
                    found.append(stems[-1].conditions)
                if Stem(candidate) not in self._last_look:
                    near = np.argsort(conditions.differences(condition), stable=True)[
                        : NEIGHBOURS + 1
                    ]
                    near = near[conditions.column[near] == conditions.column[condition]]
                    found += [others, *((*others, other) for other in near.tolist())]
        self._looks += 1
        due = [
            s
            for s in dict.fromkeys(stems)
            if self._looks >= REVIEW_STEP * self._last_look.get(s, 0)
        ]
        self._last_look |= dict.fromkeys(due, self._looks)
        due = [stem for stem in due if len(stem.conditions) < pool.limits.max_length]
        pool.add(found + (self._lengthened(due, rules) if due else []))

    def _lengthened(self, stems: list[Stem], rules: Subset) -> list[Candidate]:
        pool, layout = self._pool, self._pool.layout
        weights, residual = layout.weights.astype(np.float32), layout.gradients[0].T
        if rules:
            shares = (pool.weights[0, rules, None] / layout.totals[0]).astype(np.float32)
            masks = layout.bits.masks(pool.bits[list(rules)])
            points = self._selection.weights(rules).astype(np.float32)
            residual = residual - weights * (points.T @ masks - points.T @ shares)
        per_row = np.empty((len(stems), 1 + len(residual), len(weights)), dtype=np.float32)
        for values, stem in zip(per_row, stems, strict=True):
            values[0], values[1:] = weights, residual
            if stem.replaces is not None:
                place = rules.index(stem.replaces)
                values[1:] += np.outer(points[place], weights * (masks[place] - shares[place]))
            values *= layout.bits.masks(pool.bits_of(stem.conditions))
        found, sums = [], self._histograms.of(per_row).swapaxes(0, 1)
        for stem, passing, whole in zip(stems, sums, per_row.sum(axis=2), strict=True):
            for condition in self._best(stem, passing, whole):
                found.append((*stem.conditions, condition))
                opposite = pool.conditions.opposite(condition)
                if stem.replaces is None and opposite is not None:
                    found.append((*stem.conditions, opposite))
        return found

    def _best(self, stem: Stem, passing: Numbers, whole: Numbers) -> list[int]:
        """The conditions that best split the stem's rows or, to replace a rule, single some out."""
        conditions, weight, gradient = self._pool.conditions, passing[:, 0], passing[:, 1:]
        share = weight / self._pool.layout.totals[0]
        if stem.replaces is None:
            share = weight / max(whole[0], 1e-9)
            gradient = gradient - np.outer(share, whole[1:])
        gains = np.sum(gradient**2, axis=1) / (np.abs(weight * (1 - share)) + 1)
        gains -= np.where(gradient[:, 0] > 0, *conditions.costs[0, :-1].T)
        gains[~self._paths.may_join(stem.conditions)] = 0
        found = []
        for _ in range(COLUMNS_PROPOSED):
            if gains[best := int(gains.argmax())] > 0:
                found.append(best)
                gains[conditions.of_column(conditions.column[best])] = 0
        return found
