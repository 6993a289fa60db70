"""Cross-validation of the choice of rules, from sums that are already there.

Each resample leaves out a fifth of the training rows. Those give an estimate for every size of
rule set, and the rules that the other rows chose say how steady each candidate is.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.settings.points import PointsSettings
from rulegrove.services.methods.points.losses import Loss
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.selection import Selection
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.overlap import LEAST_OVERLAP, signed_overlaps
from rulegrove.services.runtime.progress import Progress

BANDWIDTH = 0.07  # Of the smoothing, as a share of the largest rule set's spread of scores.
REFERENCE_SHARE = 0.75  # Of the largest size: the resamples' sets that a candidate is sought in.
LIKENESS = (0.65, 0.75)  # The overlaps between which a rule goes from another one to the same.


class Validation:
    def __init__(
        self, pool: Pool, loss: Loss, settings: PointsSettings, progress: Progress
    ) -> None:
        self._pool, self._loss, self.n_resamples = pool, loss, len(pool.views) - 1
        # Per resample and size, its rules, each with whether it raises the score.
        self._paths: list[list[list[tuple[int, bool]]]] = []
        self._overlaps: dict[int, Numbers] = {}
        measures = []
        for view in range(1, len(pool.views)):
            progress.report("Cross-validating the rules", view - 1, self.n_resamples)
            found = self._resample(Selection(pool, view, settings), view, progress)
            measures.append(found.take(np.arange(pool.limits.max_size + 1), mode="clip"))
        known = [found for found in measures if not np.isnan(found).any()]
        self._measures = np.mean(known or [np.full(len(measures[0]), loss.by_chance)], axis=0)

    def estimator(self, selection: Selection, path: Sequence[Subset]) -> Callable[[Subset], float]:
        """A set's measure on new rows: that of the cross-validated sets which explain as much."""
        sizes = [size for size, rules in enumerate(path) if rules and rules != path[size - 1]]
        spreads = np.sqrt([selection.explained(path[size]) for size in sizes])
        order, curve = np.argsort(spreads), _smoothed(spreads, self._measures[sizes])
        known = [0, *spreads[order]], [self._loss.by_chance, *curve[order]]
        return lambda rules: round(float(np.interp(selection.explained(rules) ** 0.5, *known)), 6)

    def frequencies(self, rules: Subset, raise_score: Mask, size: int) -> Numbers:
        """Per rule, the share of resamples whose set of this size has one with nearly its rows.

        A resample's rule speaks only for the one that it is most like.
        """
        found = np.zeros(len(rules))
        for others in filter(None, self._sets(size)):
            overlaps = self._overlaps_with(others)[:, rules, 1 - raise_score]
            found[overlaps.argmax(axis=1)[overlaps.max(axis=1) >= LEAST_OVERLAP]] += 1
        return found / self.n_resamples

    def support(self) -> Numbers:
        """Candidates x SIGNS: how nearly, from 0 to 1, the resamples chose each too."""
        support = np.zeros((len(self._pool), 2))
        for rules in filter(None, self._sets(round(REFERENCE_SHARE * self._pool.limits.max_size))):
            support += np.interp(self._overlaps_with(rules).max(axis=0), LIKENESS, (0, 1))
        return support / self.n_resamples

    def _sets(self, size: int) -> list[list[tuple[int, bool]]]:
        return [path[min(size, len(path) - 1)] for path in self._paths]

    def _overlaps_with(self, rules: Sequence[tuple[int, bool]]) -> Numbers:
        """These rules x candidates x SIGNS."""
        bits, n_rows = self._pool.bits, len(self._pool.layout.sample.rows)
        for rule, _ in rules:
            if rule not in self._overlaps:
                found = self._overlaps[rule] = signed_overlaps(bits[rule], bits, n_rows)
                if self._pool.gradients.shape[2] > 1:  # Points for many classes have no one sign.
                    found[:] = found.max(axis=1, keepdims=True)
        return np.array([self._overlaps[rule][:, :: 1 if raises else -1] for rule, raises in rules])

    def _resample(self, selection: Selection, view: int, progress: Progress) -> Numbers:
        """The measure on the rows left out, for size 0, 1, 2, ..."""
        pool, layout, sample = self._pool, self._pool.layout, self._pool.layout.sample
        held = np.flatnonzero(layout.is_used & ~sample.views[view][sample.part_of[layout.rows]])
        path = selection.path(progress)
        if not (used := sorted(set().union(*path))) or not held.size:
            return np.array([np.nan if used else self._loss.by_chance])
        shares = pool.weights[view, used] / layout.totals[view]
        centred = layout.bits.masks(pool.bits[used]).take(held, axis=1) - shares[:, None]
        outcome, weights = sample.outcome[layout.rows[held]], sample.weights[layout.rows[held]]
        measures, signed = [], []
        for rules in path:
            points, places = np.zeros((len(used), outcome.shape[1])), np.searchsorted(used, rules)
            points[places] = selection.weights(rules) if rules else 0
            scores = (layout.averages[view] + centred.T @ points).round(6)
            measures.append(self._loss.measure(outcome, scores, weights))
            signed.append(list(zip(rules, (points[places, 0] > 0).tolist(), strict=True)))
        self._paths.append(signed)
        return np.array(measures)


def _smoothed(spreads: Numbers, measures: Numbers) -> Numbers:
    """By local straight lines, as the measure of each single size is too noisy to choose by."""
    smoothed = []
    for spread in spreads:
        distance = (spreads - spread) / (BANDWIDTH * spreads.max())
        near = np.exp(-(distance**2) / 2)
        design = np.array([np.ones(len(near)), distance])
        gram = (design * near) @ design.T + np.diag([0, 1e-3])
        smoothed.append(np.linalg.solve(gram, (design * near) @ measures)[0])
    return np.minimum(smoothed, 1)
