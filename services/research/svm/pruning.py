"""Cut the rules that do not raise the AUC significantly. The paper names no test; this is ours."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rulegrove.models.arrays import Mask
from rulegrove.models.research.svm import PruningStep
from rulegrove.models.rules import Rule

CERTAIN = 99.0  # Stands for the z of a rise that has no standard error.


def rise_z(newly_covered: Mask, bad: Mask) -> float:
    """DeLong's paired statistic, which is simple for a score of 0 or 1."""
    on_bad, on_good = newly_covered[bad], newly_covered[~bad]
    rise = float(on_bad.mean() - on_good.mean())
    variance = sum(part.var(ddof=1) / len(part) for part in (on_bad, on_good))
    return rise / math.sqrt(variance) if variance else float(np.sign(rise)) * CERTAIN


def prune_by_auc(
    rules: Sequence[Rule], frame: pd.DataFrame, bad: Mask, significance: float
) -> tuple[PruningStep, ...]:
    """Try the rules from the widest down, and name them in that order. The first is always kept."""
    matched = [(rule, rule.covers(frame)) for rule in rules]
    matched.sort(key=lambda pair: -np.count_nonzero(pair[1] & bad))
    steps: list[PruningStep] = []
    covered = np.zeros(len(bad), dtype=bool)
    for number, (rule, matches) in enumerate(matched, 1):
        z, together = rise_z(matches & ~covered, bad), covered | matches
        kept = number == 1 or bool(z > ndtri(1 - significance))
        rates = float(together[~bad].mean()), float(together[bad].mean())
        steps.append(PruningStep(replace(rule, id=f"R{number}"), *rates, z, kept))
        if kept:
            covered = together
    return tuple(steps)
