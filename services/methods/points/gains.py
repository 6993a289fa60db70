"""The algebra of adding one rule to a least-squares fit."""

import numpy as np

from rulegrove.models.arrays import Numbers


def gains_of_adding(
    rules: list[int], shared: Numbers, spreads: Numbers, pulls: Numbers, signs: Numbers
) -> Numbers:
    """Per candidate, the fall in loss if it joins the rules and all are refitted.

    `shared` holds the rules' rows of the Gram matrix, and `spreads` its diagonal. The gain is
    minus infinity where any rule would get points against its own bad rate.
    """
    inverse = np.linalg.inv(shared[:, rules])
    weights, through = inverse @ pulls[rules], inverse @ shared
    pull_left = pulls - weights @ shared
    new_weight = pull_left / np.maximum(spreads - (through * shared).sum(axis=0), 1e-9)
    refitted = weights[:, None] - through * new_weight
    allowed = (new_weight * signs > 0) & (refitted * signs[rules, None] > 0).all(axis=0)
    allowed[rules] = False
    return np.where(allowed, new_weight * pull_left, -np.inf)
