"""Give chosen rules their whole points, by logistic regression on all unsealed rows."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from models.arrays import Integers, Mask, Numbers
from models.front import FrontMember
from models.rules import POINTS_TO_DOUBLE_ODDS, Combination, Rule, RuleSet
from services.forest.boxes import box_conditions
from services.metrics import auc, flagging_cutoff
from services.points.pool import Pool
from services.points.row_bits import Bits, RowBits
from services.progress import Progress

POINTS_PER_LOG_ODDS = POINTS_TO_DOUBLE_ODDS / math.log(2)
NEWTON_STEPS = 25
BITS_PER_KEY = 32


def fit_member(
    pool: Pool, chosen: Sequence[int], target: Numbers, ridge: float, progress: Progress
) -> FrontMember:
    """Rules that would get no points, or points against their own bad rate, are left out."""
    limits, signs = pool.limits, pool.signs[list(chosen)]
    bits = [limits.rows.of(pool.boxes[candidate]) for candidate in chosen]
    group, patterns = _patterns(limits.rows, bits, progress)
    sizes, sums = np.bincount(group), np.bincount(group, target)
    used, points = list(range(len(chosen))), np.zeros(len(chosen))
    while True:
        fitted = POINTS_PER_LOG_ODDS * _logistic(patterns[:, used], sizes, sums, ridge, progress)
        agreement = np.round(fitted) * signs[used]
        if agreement.min() >= 1 or len(used) == 1:
            break
        used.pop(int(agreement.argmin()))
    points[used] = np.maximum(agreement, 1) * signs[used]

    totals = patterns @ points
    base = _calibrated_base(totals, sizes, int(limits.bad.sum()))
    coverage = sizes @ patterns / sizes.sum()
    strength = np.abs(points) * np.sqrt(coverage * (1 - coverage))
    rules = tuple(
        Rule(
            f"R{number}",
            box_conditions(pool.boxes[chosen[rule]], limits.bins),
            predicts_bad=bool(signs[rule] > 0),
            weight=float(points[rule]),
            source_tree=pool.trees[chosen[rule]],
        )
        for number, rule in enumerate(sorted(used, key=lambda rule: -strength[rule]), start=1)
    )
    scores = (totals + base)[group]
    rule_set = RuleSet(rules, Combination.POINTS, base, flagging_cutoff(limits.bad, scores))
    return FrontMember(rule_set, auc(limits.bad, scores))


def _patterns(rows: RowBits, bits: Sequence[Bits], progress: Progress) -> tuple[Integers, Mask]:
    """Group the rows that match the same rules: each row's group, and groups x rules."""
    group = np.zeros(len(rows), dtype=np.int64)
    for start in range(0, len(bits), BITS_PER_KEY):
        progress.raise_if_cancelled()
        for matched in bits[start : start + BITS_PER_KEY]:
            group <<= 1
            group |= rows.masks(matched)
        group = pd.factorize(group)[0]
    example = np.empty(group.max() + 1, dtype=np.int64)
    example[group] = np.arange(len(rows))
    return group, np.column_stack([rows.masks(matched)[example] for matched in bits])


def _logistic(
    patterns: Mask, sizes: Integers, sums: Numbers, ridge: float, progress: Progress
) -> Numbers:
    """Log-odds per rule, for groups of `sizes` rows whose targets add up to `sums`."""
    design = np.column_stack([np.ones(len(patterns)), patterns])
    penalty = np.diag([0.0] + [ridge] * patterns.shape[1])
    weights = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        progress.raise_if_cancelled()
        risk = expit(design @ weights)
        curvature = (design.T * (sizes * risk * (1 - risk))) @ design + penalty
        step = np.linalg.solve(curvature, design.T @ (sums - sizes * risk) - penalty @ weights)
        weights += step / max(np.abs(step).max() / 2, 1)  # A long step can overshoot.
        if np.abs(step).max() < 1e-3:
            break
    return weights[1:]


def _calibrated_base(totals: Numbers, sizes: Integers, n_bad: int) -> float:
    """The whole base at which the probabilities add up to the number of bad rows."""

    def excess(base: float) -> float:
        return float(sizes @ expit((totals + base) / POINTS_PER_LOG_ODDS) - n_bad)

    reach = np.abs(totals).max() + 1000
    return float(round(brentq(excess, -reach, reach, xtol=0.01)))
