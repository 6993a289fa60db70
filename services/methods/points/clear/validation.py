"""Cross-validation of the whole choice of rules, from sums that are already there.

Each resample leaves out a fifth of the training rows. Those give an honest AUC for every size of
rule set, and the rules that the other rows chose give each rule's selection frequency.
"""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.data.metrics import auc, auc_of_counts
from rulegrove.services.methods.points.clear.problem import ALL_PARTS, Problem
from rulegrove.services.methods.points.clear.sample import N_PARTS
from rulegrove.services.methods.points.clear.selection import Selection
from rulegrove.services.methods.points.scorecard import POINTS_PER_LOG_ODDS
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.overlap import LEAST_OVERLAP, overlaps
from rulegrove.services.rules.row_bits import Bits
from rulegrove.services.runtime.progress import Progress

RESAMPLES = ((50_000, 5), (5000, 10), (0, 20))  # From so many rows, so many resamples.
BANDWIDTH = 0.07  # Of the smoothing, as a share of the largest rule set's spread of scores.


class Validation:
    def __init__(
        self, problem: Problem, selection: Selection, path: Sequence[Subset], progress: Progress
    ) -> None:
        self._problem, self._selection = problem, selection
        self._resamples: list[tuple[Bits, list[list[int]]]] = []
        self._returns: dict[int, list[Numbers]] = {}
        n_rows = len(problem.sample.rows)
        self.n_resamples = next(number for rows, number in RESAMPLES if n_rows >= rows)
        areas, baselines = [], []
        for done in range(self.n_resamples):
            progress.report("Cross-validating the rules", done, self.n_resamples)
            areas.append(self._resample(_left_out(done), len(path), progress))
            baselines.append(self._baseline(_left_out(done)))
        self.baseline_auc = float(np.mean([own for own in baselines if not np.isnan(own)] or 0.5))
        known = [own for own in areas if not np.isnan(own).any()] or [np.full(len(path), 0.5)]
        found = [size for size, rules in enumerate(path) if rules and rules != path[size - 1]]
        self._spreads = np.sqrt([selection.explained(path[size]) for size in found])
        self._curve = _smoothed(self._spreads, np.mean(known, axis=0)[found])

    def estimated_auc(self, rules: Subset) -> float:
        """That of the cross-validated sets which explain as much."""
        spread = np.sqrt(self._selection.explained(rules))
        order = np.argsort(self._spreads)
        return float(np.interp(spread, [0, *self._spreads[order]], [0.5, *self._curve[order]]))

    def frequency(self, rule: int, size: int) -> float:
        """The share of resamples whose set of this size has a rule with nearly the same rows."""
        if rule not in self._returns:
            own = self._problem.risky_bits(self._selection.candidates[rule])
            n_rows = len(self._problem.rows)
            self._returns[rule] = [overlaps(own, bits, n_rows) for bits, _ in self._resamples]
        returns = sum(
            found[path[min(size, len(path) - 1)]].max(initial=0) >= LEAST_OVERLAP
            for found, (_, path) in zip(self._returns[rule], self._resamples, strict=True)
        )
        return float(returns / self.n_resamples)

    def _baseline(self, left_out: tuple[int, int]) -> float:
        sample = self._problem.sample
        held = np.r_[sample.parts[left_out[0]], sample.parts[left_out[1]]]
        scores = self._problem.baseline_scores([p for p in ALL_PARTS if p not in left_out], held)
        return auc(sample.bad[held], scores, sample.weights[held])

    def _resample(self, left_out: tuple[int, int], n_sizes: int, progress: Progress) -> Numbers:
        """The AUC on the rows left out, for 0, 1, 2, ... conditions."""
        problem, sample = self._problem, self._problem.sample
        selection = problem.selection([part for part in ALL_PARTS if part not in left_out])
        path = selection.path(progress) if selection else []
        used = sorted(set().union(*path))
        if selection is None or not used:
            return np.full(n_sizes, 0.5)
        bits = np.array([problem.risky_bits(selection.candidates[rule]) for rule in used])
        places = [[used.index(rule) for rule in rules] for rules in path]
        self._resamples.append((bits, places))
        held = np.r_[sample.parts[left_out[0]], sample.parts[left_out[1]]]
        risky = problem.rows.masks(bits).take(held, axis=1).astype(np.float32)
        bads, goods = (
            sample.weights[held] * side for side in (sample.bad[held], ~sample.bad[held])
        )
        areas = []
        for rules, own in zip(path, places, strict=True):
            points = np.zeros(len(used), dtype=np.float32)
            points[own] = np.round(POINTS_PER_LOG_ODDS * selection.weights(rules)) if own else 0
            totals = (points @ risky).astype(np.int64)
            areas.append(
                auc_of_counts(*(np.bincount(totals, side).astype(float) for side in (goods, bads)))
            )
        return np.array(areas).take(np.arange(n_sizes), mode="clip")


def _left_out(resample: int) -> tuple[int, int]:
    """Two parts. Every five resamples leave each part out once, in other pairs."""
    turn, pair = divmod(resample, N_PARTS // 2)
    return 2 * pair, (2 * (pair + turn) + 1) % N_PARTS


def _smoothed(spreads: Numbers, areas: Numbers) -> Numbers:
    """By local straight lines, as the AUC of each single size is too noisy to choose by."""
    smoothed = []
    for spread in spreads:
        distance = (spreads - spread) / (BANDWIDTH * spreads.max())
        near = np.exp(-(distance**2) / 2)
        design = np.array([np.ones(len(near)), distance])
        gram = (design * near) @ design.T + np.diag([0, 1e-3])
        smoothed.append(np.linalg.solve(gram, (design * near) @ areas)[0])
    return np.clip(smoothed, 0, 1)
