"""Paired differences between methods, with intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.stats import t

from rulegrove.models.arrays import Numbers
from rulegrove.models.research.experiments import ExperimentResult


@dataclass(frozen=True, slots=True)
class Difference:
    """The method's mean less the other's. The bounds are NaN after a single fold."""

    metric: str
    method: str
    other: str
    difference: float
    low: float
    high: float

    @property
    def is_beyond_chance(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Comparison:
    """One metric of the methods that have it throughout: per file, or for one file per fold."""

    metric: str
    over: str  # "file" or "fold"
    values: dict[str, Numbers]
    test_ratio: float  # 0 for files, which share no rows.

    def mean(self, method: str) -> float:
        return float(self.values[method].mean())

    def best_first(self, methods: Iterable[str] | None = None) -> list[str]:
        named = self.values if methods is None else methods
        return sorted((name for name in named if name in self.values), key=self.mean, reverse=True)

    def difference(self, method: str, other: str) -> Difference:
        gaps = self.values[method] - self.values[other]
        return Difference(self.metric, method, other, *corrected_interval(gaps, self.test_ratio))


def compare(result: ExperimentResult, metric: str) -> Comparison:
    files = [file for file in result.files if file.finished_folds]
    values: dict[str, Numbers] = {}
    for own in zip(*(file.methods for file in files), strict=True):
        folds = [np.array([fold.get(metric, math.nan) for fold in m.metrics]) for m in own]
        blocks = folds[0] if len(files) == 1 else np.array([each.mean() for each in folds])
        if np.isfinite(blocks).all() and not own[0].is_trivial:
            values[own[0].method] = blocks
    if len(files) == 1:
        return Comparison(metric, "fold", values, files[0].test_ratio)
    return Comparison(metric, "file", values, 0.0)


def corrected_interval(
    values: Numbers, test_ratio: float, level: float = 0.95
) -> tuple[float, float, float]:
    """The mean and its bounds, widened for overlapping training rows (Nadeau and Bengio 2003)."""
    mean, n = float(values.mean()), len(values)
    if n < 2:
        return mean, math.nan, math.nan
    radius = float(t.ppf((1 + level) / 2, n - 1) * values.std(ddof=1) * (1 / n + test_ratio) ** 0.5)
    return mean, mean - radius, mean + radius


def leader(result: ExperimentResult, comparison: Comparison) -> str | None:
    """The best of the methods under test, or if only references ran, the best of those."""
    tested = (method.method for method in result.files[0].methods if not method.is_reference)
    return next(iter(comparison.best_first(tested) or comparison.best_first()), None)


def differences_from_leader(result: ExperimentResult, metric: str) -> list[Difference]:
    comparison = compare(result, metric)
    best = leader(result, comparison)
    others = (name for name in comparison.best_first() if name != best)
    return [comparison.difference(name, best) for name in others] if best else []
