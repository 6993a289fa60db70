"""Means, spreads and Friedman ranks of an experiment's folds."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2, rankdata

from rulegrove.models.arrays import Numbers
from rulegrove.models.experiments import ExperimentResult, MethodResult
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.runtime.phrases import counted

RANKED_METRICS = ("accuracy", "auc")


@dataclass(frozen=True, slots=True)
class Ranking:
    """Rank 1 is best. Folds share their rows, so a ranking over them has no test."""

    figure: str
    over: str  # "file" or "fold"
    blocks: int
    mean_ranks: dict[str, float]
    chi2: float = math.nan
    p_value: float = math.nan

    @property
    def caption(self) -> str:
        said = f"Mean rank by {METRICS[self.figure].title} over {counted(self.blocks, self.over)}"
        if self.over == "fold":
            return f"{said} (1 is best). Folds are not independent, so there is no p-value."
        return f"{said} (1 is best). Friedman chi-square {self.chi2:.2f}, p = {self.p_value:.3g}."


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
    """Over files if several have begun, else over folds. A method with a gap is left out."""
    files = [file for file in result.files if file.finished_folds]
    if not files:
        return None
    if len(files) > 1:
        table = np.array([[mean_and_spread(m, figure)[0] for m in file.methods] for file in files])
    else:
        table = np.array([fold_values(method, figure) for method in files[0].methods]).T
    whole = np.flatnonzero(np.isfinite(table).all(axis=0))
    if len(whole) < 2:
        return None
    ranks, statistic, p_value = friedman(table[:, whole])
    named = {files[0].methods[i].method: float(r) for i, r in zip(whole, ranks, strict=True)}
    if len(files) == 1:
        return Ranking(figure, "fold", len(table), named)
    return Ranking(figure, "file", len(table), named, statistic, p_value)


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
