"""How faithful a rule set is to the model that it was drawn from."""

import math
from typing import Any

import numpy as np
from scipy.special import logit

from rulegrove.models.arrays import Numbers
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet

SUREST = 1e-4  # A probability of 0 or 1 has no log-odds.


def log_odds(probability: Numbers) -> Numbers:
    at_an_end = (probability <= 0) | (probability >= 1)
    return np.asarray(logit(np.where(at_an_end, probability.clip(SUREST, 1 - SUREST), probability)))


def r_squared(target: Numbers, fitted: Numbers, weights: Numbers | None = None) -> float:
    """The share of the target's variance that the fitted values explain, as they stand.

    Several columns are pooled.
    """
    variance = np.average((target - np.average(target, 0, weights)) ** 2, 0, weights).sum()
    error = np.average((target - fitted) ** 2, 0, weights).sum()
    return float(1 - error / variance) if variance else math.nan


def fidelity(
    rule_set: RuleSet, scores: Numbers, by_model: Numbers, cutoff: float, weights: Numbers | None
) -> dict[str, Any]:
    """The fields of RuleSetMetrics that compare the rules' scores with a model's probabilities."""
    found, declined = {}, by_model > cutoff
    if declined.any():
        own = None if weights is None else weights[declined]
        recovered = np.average(scores[declined] > rule_set.cutoff, weights=own)
        found["declines_recovered"] = float(recovered)
    if rule_set.combination is Combination.POINTS:
        fitted = scores * math.log(2) / POINTS_TO_DOUBLE_ODDS
        found["log_odds_r2"] = r_squared(log_odds(by_model), fitted, weights)
    return found
