"""Logistic regression on the columns' weights of evidence, and the choice of columns by it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rulegrove.models.arrays import Numbers
from rulegrove.services.methods.scorecard.binning import Outcomes
from rulegrove.services.runtime.progress import Progress

NEWTON_STEPS = 50
ROWS_PER_CHUNK = 50_000
RIDGE = 0.01  # Keeps the fit finite when columns repeat each other or separate the classes.


@dataclass(frozen=True, eq=False)
class Fit:
    columns: tuple[int, ...]
    intercept: float
    coefficients: Numbers  # Positive where the column counts as its own bad rates say.
    z: Numbers  # Each coefficient over its standard error.


class Regression:
    """`risk` is rows x columns of minus the weight of evidence."""

    def __init__(self, risk: Numbers, outcomes: Outcomes, progress: Progress) -> None:
        self._risk, self._outcomes, self._progress = risk, outcomes, progress
        self._latest = np.zeros(1 + risk.shape[1])  # Each fit starts from the one before.

    def with_right_signs(self, kept: Collection[int]) -> Fit:
        """Drop the column with the worst sign until none is wrong. Those in `kept` go last."""
        fit = self.fit(tuple(range(self._risk.shape[1])))
        while fit.columns and fit.z.min() <= 0:
            wrong = {column for column, z in zip(fit.columns, fit.z, strict=True) if z <= 0}
            fit = self._without_weakest(fit, wrong - set(kept) or wrong)
        return fit

    def ever_smaller(self, fit: Fit, kept: Collection[int]) -> Iterator[Fit]:
        """Backward elimination, by the smallest z. Those in `kept` go last."""
        while fit.columns:
            if fit.z.min() > 0:
                yield fit
            fit = self._without_weakest(fit, set(fit.columns) - set(kept) or set(fit.columns))

    def _without_weakest(self, fit: Fit, among: set[int]) -> Fit:
        weakest = min(sorted(among), key=lambda column: fit.z[fit.columns.index(column)])
        return self.fit(tuple(column for column in fit.columns if column != weakest))

    def fit(self, columns: tuple[int, ...], shrinkage: float = 0.0) -> Fit:
        """`shrinkage` is a ridge penalty on the coefficients' distance from their mean."""
        size, places = len(columns), [0, *(column + 1 for column in columns)]
        penalty = np.zeros((size + 1, size + 1))
        penalty[1:, 1:] = (RIDGE + shrinkage) * np.eye(size) - shrinkage / max(size, 1)
        beta = self._latest[places]
        for _ in range(NEWTON_STEPS):
            gradient, hessian = self._derivatives(columns, beta)
            covariance = np.linalg.inv(hessian + penalty)
            step = covariance @ (gradient - penalty @ beta)
            beta = beta + step / max(np.abs(step).max(), 1)  # A long step can overshoot.
            if np.abs(step).max() < 1e-3:
                break
        self._latest[places] = beta
        return Fit(columns, beta[0], beta[1:], (beta / np.sqrt(np.diag(covariance)))[1:])

    def _derivatives(self, columns: tuple[int, ...], beta: Numbers) -> tuple[Numbers, Numbers]:
        gradient, hessian = np.zeros(len(beta)), np.zeros((len(beta), len(beta)))
        for start in range(0, len(self._risk), ROWS_PER_CHUNK):
            self._progress.raise_if_cancelled()
            chunk = slice(start, start + ROWS_PER_CHUNK)
            weights = self._outcomes.weights[chunk]
            design = np.vstack([np.ones(len(weights)), self._risk[chunk].T[list(columns)]])
            predicted = expit(beta @ design)
            gradient += design @ (weights * (self._outcomes.bad[chunk] - predicted))
            hessian += (design * (weights * predicted * (1 - predicted))) @ design.T
        return gradient, hessian
