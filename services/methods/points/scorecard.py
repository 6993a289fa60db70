"""Whole points for given rules, by logistic regression on all their rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS
from rulegrove.services.runtime.progress import Progress

POINTS_PER_LOG_ODDS = POINTS_TO_DOUBLE_ODDS / math.log(2)
NEWTON_STEPS = 25
RULES_PER_KEY = 32
GROUPS_PER_CHUNK = 20_000


@dataclass(frozen=True, eq=False)
class Scorecard:
    points: Numbers  # Per rule; 0 if the rows speak against its sign, or it is worth no point.
    base: float
    scores: Numbers  # Per row.


def fit_scorecard(
    matches: Sequence[Mask],
    signs: Numbers,
    target: Numbers,
    n_bad: float,
    ridge: float,
    progress: Progress,
    weights: Numbers | None = None,
) -> Scorecard:
    """`matches` holds each rule's rows, and `target` a probability or outcome per row.

    With `weights`, `n_bad` is the weight of the bad rows.
    """
    group, patterns = _patterns(matches, len(target), progress)
    weighted = target if weights is None else target * weights
    sizes, sums = np.bincount(group, weights), np.bincount(group, weighted).astype(float)
    used, points = np.flatnonzero(signs), np.zeros(len(signs))
    while used.size:
        log_odds = _logistic(patterns[:, used], sizes, sums, ridge, progress)
        fitted = POINTS_PER_LOG_ODDS * log_odds
        if (np.round(fitted) * signs[used]).min() >= 1:
            points[used] = np.round(fitted)
            break
        used = np.delete(used, (fitted * signs[used]).argmin())
    totals = sum((points[rule] * patterns[:, rule] for rule in used), np.zeros(len(sizes)))
    base = calibrated_base(totals, sizes, n_bad)
    return Scorecard(points, base, (totals + base)[group])


def _patterns(matches: Sequence[Mask], n_rows: int, progress: Progress) -> tuple[Integers, Mask]:
    """Group the rows that match the same rules: each row's group, and groups x rules."""
    group = np.zeros(n_rows, dtype=np.int64)
    for start in range(0, len(matches), RULES_PER_KEY):
        progress.raise_if_cancelled()
        key = np.zeros(n_rows, dtype=np.uint32)
        for matched in matches[start : start + RULES_PER_KEY]:
            key += key
            key += matched
        group = pd.factorize(group << RULES_PER_KEY | key)[0]
    example = np.empty(group.max() + 1, dtype=np.int64)
    example[group] = np.arange(n_rows)
    return group, np.array([matched[example] for matched in matches]).T


def _logistic(
    patterns: Mask, sizes: Integers, sums: Numbers, ridge: float, progress: Progress
) -> Numbers:
    """Log-odds per rule, for groups of `sizes` rows whose targets add up to `sums`."""
    penalty = np.diag([0.0] + [ridge] * patterns.shape[1])
    weights = np.zeros(len(penalty))
    for _ in range(NEWTON_STEPS):
        slope, curvature = -penalty @ weights, penalty.copy()
        for start in range(0, len(patterns), GROUPS_PER_CHUNK):
            progress.raise_if_cancelled()
            chunk = slice(start, start + GROUPS_PER_CHUNK)
            design = np.column_stack([np.ones(len(sizes[chunk])), patterns[chunk]])
            risk = expit(design @ weights)
            slope += design.T @ (sums[chunk] - sizes[chunk] * risk)
            curvature += (design.T * (sizes[chunk] * risk * (1 - risk))) @ design
        step = np.linalg.solve(curvature, slope)
        weights += step / max(np.abs(step).max() / 2, 1)  # A long step can overshoot.
        if np.abs(step).max() < 1e-3:
            break
    return weights[1:]


def calibrated_base(totals: Numbers, sizes: Integers | Numbers, n_bad: float) -> float:
    """The whole base at which the probabilities add up to the number of bad rows."""

    def excess(base: float) -> float:
        return float(sizes @ expit((totals + base) / POINTS_PER_LOG_ODDS) - n_bad)

    reach = np.abs(totals).max() + 1000
    return float(round(brentq(excess, -reach, reach, xtol=0.01)))
