"""Means, spreads and Friedman ranks of an experiment's folds."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.stats import chi2, rankdata, studentized_range

from rulegrove.models.arrays import Numbers
from rulegrove.models.research.experiments import ExperimentResult, MethodResult
from rulegrove.services.research.experiments.comparisons import compare
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.runtime.phrases import counted

RANKED_METRICS = ("accuracy", "auc")
RANKED_BY = {"accuracy": "comparable_accuracy"}  # Its own cut-off would favour a lenient method.


@dataclass(frozen=True, slots=True)
class Ranking:
    """Rank 1 is best. Folds share their rows, so a ranking over them has no test."""

    figure: str
    over: str  # "file" or "fold"
    blocks: int
    mean_ranks: dict[str, float]
    chi2: float = math.nan
    p_value: float = math.nan
    critical_difference: float = math.nan  # Nemenyi's, at 5%.

    @property
    def caption(self) -> str:
        measure = METRICS[RANKED_BY.get(self.figure, self.figure)].title
        if self.over == "fold":
            return (
                f"{measure}: mean rank over {counted(self.blocks, 'fold')} (1 is best). Folds are "
                "not independent, so there is no p-value."
            )
        return (
            f"{measure}: mean rank over {counted(self.blocks, 'file')} (1 is best). Friedman "
            f"chi-square {self.chi2:.2f}, p = {self.p_value:.3g}. Two ranks differ beyond chance "
            f"if they are more than {self.critical_difference:.2f} apart."
        )

    @property
    def alike(self) -> list[tuple[float, float]]:
        """The widest spans of mean ranks within which no two differ: the bars of a diagram."""
        ranks = sorted(self.mean_ranks.values())
        spans: dict[float, float] = {}
        for low in ranks if self.over == "file" else ():
            spans.setdefault(max(r for r in ranks if r - low <= self.critical_difference), low)
        return [(low, high) for high, low in spans.items() if low < high]


def fold_values(method: MethodResult, figure: str) -> Numbers:
    """NaN for a fold in which the method failed, or has no such figure."""
    return np.array([metrics.get(figure, math.nan) for metrics in method.metrics])


def mean_and_spread(method: MethodResult, figure: str) -> tuple[float, float]:
    """The spread is the standard deviation between folds."""
    values = [metrics[figure] for metrics in method.metrics if figure in metrics]
    mean = float(np.mean(values)) if values else math.nan
    return mean, float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


def failure_text(method: MethodResult) -> str:
    reasons = Counter(filter(None, method.failures))
    folds = counted(len(method.failures), "fold")
    return " ".join(f"Failed in {n} of {folds}: {reason}" for reason, n in reasons.items())


def rank_methods(result: ExperimentResult, figure: str) -> Ranking | None:
    """Over files if several have begun, else over folds. A method that ever failed is left out."""
    comparison = compare(result, RANKED_BY.get(figure, figure))
    if len(comparison.values) < 2:
        return None
    table = np.column_stack(list(comparison.values.values()))
    ranks, statistic, p_value = friedman(table)
    named = dict(zip(comparison.values, ranks.tolist(), strict=True))
    if comparison.over == "fold":
        return Ranking(figure, "fold", len(table), named)
    least = critical_difference(*table.shape)
    return Ranking(figure, "file", len(table), named, statistic, p_value, least)


@cache
def critical_difference(n_files: int, n_methods: int) -> float:
    """Nemenyi's test, as Demšar (2006) gives it."""
    quantile = studentized_range.ppf(0.95, n_methods, np.inf)
    return float(quantile * math.sqrt(n_methods * (n_methods + 1) / (12 * n_files)))


def rankings(result: ExperimentResult) -> list[Ranking]:
    return [ranking for figure in RANKED_METRICS if (ranking := rank_methods(result, figure))]


def friedman(table: Numbers) -> tuple[Numbers, float, float]:
    """Mean ranks, chi-square and p for blocks x methods. SciPy's test refuses two methods."""
    ranks = rankdata(-table.round(12), axis=1)
    centred = ranks - ranks.mean()
    # The same as the textbook formula divided by its correction for ties.
    spread = (centred**2).sum() / (table.shape[1] - 1)
    statistic = float((centred.sum(axis=0) ** 2).sum() / spread) if spread else 0.0
    return ranks.mean(axis=0), statistic, float(chi2.sf(statistic, table.shape[1] - 1))
