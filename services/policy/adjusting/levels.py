"""The level of the probabilities, which moves without touching the ranking."""

import numpy as np
from scipy.optimize import brentq

from rulegrove.models.arrays import Numbers
from rulegrove.services.rules.scoring import probability

MAX_SHIFT = 2_000.0


def points_to_meet(bad_rate: float, scores: Numbers, weights: Numbers | None) -> float:
    """The points for everyone with which the mean probability is this bad rate."""
    distinct, places = np.unique(scores, return_inverse=True)
    sizes = np.bincount(places, weights)

    def excess(points: float) -> float:
        return float(np.average(probability(distinct + points), weights=sizes)) - bad_rate

    return float(brentq(excess, -MAX_SHIFT, MAX_SHIFT))
