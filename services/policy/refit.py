"""Give edited rules their points again, as the search would, from the training rows alone."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from models.arrays import Integers, Mask
from models.errors import InputError
from models.front import Front
from models.rules import Combination, RuleSet
from models.table import Table
from services.points.scorecard import POINTS_PER_LOG_ODDS, _calibrated_base, _logistic
from services.points.target import smoothed_outcome
from services.policy.samples import training_sample
from services.progress import Progress


def refit_points(rule_set: RuleSet, table: Table, front: Front) -> RuleSet:
    """A rule gets 0 points if the rows speak against its direction. Rules that are off stay."""
    if rule_set.combination is not Combination.POINTS:
        raise InputError("Only Points rules can be refitted. In a vote every rule has one voice.")
    active, sample = rule_set.active, training_sample(table, front.dataset)
    if not active:
        raise InputError("Switch at least one rule on before refitting.")
    group, patterns = _patterns(np.array([sample.matched(rule) for rule in active]))
    sizes, bads = np.bincount(group), np.bincount(group, sample.bad)
    sums = np.bincount(group, smoothed_outcome(front.forest, front.settings.points)).astype(float)
    signs = np.array([1.0 if rule.predicts_bad else -1.0 for rule in active])
    excess_bads = bads @ patterns - sizes @ patterns * sample.bad.mean()
    used, points = np.flatnonzero(excess_bads * signs > 0), np.zeros(len(active))
    ridge = max(front.settings.points.ridge, 1e-6)  # Two hand-made rules may match alike.
    with threadpool_limits(1, "blas"):  # Sums split over threads round differently.
        while used.size:
            log_odds = _logistic(patterns[:, used], sizes, sums, ridge, Progress())
            fitted = np.round(POINTS_PER_LOG_ODDS * log_odds)
            if (fitted * signs[used]).min() >= 1:
                points[used] = fitted
                break
            used = np.delete(used, (fitted * signs[used]).argmin())
    new = {rule.id: float(value) for rule, value in zip(active, points, strict=True)}
    rules = tuple(replace(rule, weight=new.get(rule.id, rule.weight)) for rule in rule_set.rules)
    base = _calibrated_base(patterns @ points, sizes, int(bads.sum()))
    return replace(rule_set, rules=rules, base=base)


def _patterns(matches: Mask) -> tuple[Integers, Mask]:
    """Group the rows that match the same rules: each row's group, and groups x rules."""
    packed = np.ascontiguousarray(np.packbits(matches, axis=0).T)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, example, group = np.unique(keys, return_index=True, return_inverse=True)
    return group, matches[:, example].T
