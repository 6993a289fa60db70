"""The points of given rules, by regression on all their rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.methods.points.goal import POINTS_PER_LOG_ODDS
from rulegrove.services.methods.points.losses import Loss
from rulegrove.services.runtime.progress import Progress

NEWTON_STEPS = 25
RULES_PER_KEY = 32


class Regression:
    """Rows that match the same rules are summed, which leaves far fewer."""

    def __init__(
        self,
        loss: Loss,
        matches: Sequence[Mask],
        weights: Numbers,
        ridge: float,
        progress: Progress,
    ) -> None:
        self._loss, self._weights, self._ridge, self._progress = loss, weights, ridge, progress
        self._group, example = groups_of(matches, len(weights))
        self._design = np.array([np.ones(len(example)), *(own[example] for own in matches)])
        self._sizes = np.bincount(self._group, weights).astype(float)

    def fit(
        self,
        outcome: Numbers,
        rules: Integers,
        start: Numbers | None = None,
        is_zero: Mask | None = None,
    ) -> tuple[Numbers, Numbers]:
        """Rules x outputs: their weights in the scores, and the standard errors of those."""
        loss, design = self._loss, self._design[[0, *(rules + 1)]]
        sums = np.column_stack([np.bincount(self._group, self._weights * own) for own in outcome.T])
        shape = (len(design), outcome.shape[1])
        ridge = np.repeat([1e-6, *[self._ridge] * len(rules)], shape[1])
        free, (step, errors) = np.ones(shape, dtype=bool), np.zeros((2, *shape))
        if is_zero is not None:
            free[1:] = ~is_zero
        weights = np.vstack(
            [np.zeros(shape[1]), np.zeros((len(rules), shape[1])) if start is None else start]
        )
        weights[0] = (
            loss.link(sums.sum(axis=0) / self._sizes.sum())
            - design @ self._sizes @ weights / self._sizes.sum()
        )
        for _ in range(NEWTON_STEPS):
            self._progress.raise_if_cancelled()
            mean = loss.mean(design.T @ weights)
            slope = (
                design @ (sums - self._sizes[:, None] * mean)
            ).ravel() - ridge * weights.ravel()
            curvature = loss.information(design, self._sizes, mean, free) + np.diag(
                ridge[free.ravel()]
            )
            step[free] = np.linalg.solve(curvature, slope[free.ravel()])
            weights += step / max(np.abs(step).max() / 2, 1)  # A long step can overshoot.
            if np.abs(step).max() < 0.02:  # The next would be about its square.
                break
        errors[free] = np.sqrt(np.linalg.inv(curvature).diagonal())
        return weights[1:], errors[1:]

    def signed_fit(
        self, outcome: Numbers, signs: Numbers, smallest: float, start: Numbers | None = None
    ) -> Numbers:
        """A rule gets 0 if it would have the wrong sign, or less than the smallest weight."""
        used, weights = np.flatnonzero(signs), np.zeros((len(signs), outcome.shape[1]))
        while used.size:
            fitted = self.fit(outcome, used, None if start is None else start[used])[0]
            agreement = fitted[:, 0] * signs[used]
            if agreement.min() >= smallest:
                weights[used] = fitted
                break
            used = np.delete(used, agreement.argmin())
        return weights


def groups_of(matches: Sequence[Mask], n_rows: int) -> tuple[Integers, Integers]:
    """Each row's group of those that match the same rules, and a row of each group."""
    group = np.zeros(n_rows, dtype=np.int64)
    for start in range(0, len(matches), RULES_PER_KEY):
        key = np.zeros(n_rows, dtype=np.uint32)
        for matched in matches[start : start + RULES_PER_KEY]:
            key += key
            key += matched
        group = pd.factorize(group << RULES_PER_KEY | key)[0]
    example = np.empty(group.max() + 1, dtype=np.int64)
    example[group] = np.arange(n_rows)
    return group, example


def calibrated_base(totals: Numbers, sizes: Integers | Numbers, n_bad: float) -> float:
    """The whole base at which the probabilities add up to the number of bad rows."""

    def excess(base: float) -> float:
        return float(sizes @ expit((totals + base) / POINTS_PER_LOG_ODDS) - n_bad)

    reach = np.abs(totals).max() + 1000
    return float(round(brentq(excess, -reach, reach, xtol=0.01)))
