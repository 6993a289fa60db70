"""The algebra of adding one rule to a least-squares fit."""

import numpy as np

from rulegrove.models.arrays import Numbers


def gains_of_adding(
    rules: list[int],
    shared: Numbers,
    gram_diagonal: Numbers,
    gradient_sums: Numbers,
    signs: Numbers,
) -> Numbers:
    """Per candidate, the fall in loss if it joins the rules and all are refitted.

    `shared` holds the rules' rows of the Gram matrix, and `gram_diagonal` its diagonal. The gain is
    minus infinity where any rule would get points against its own bad rate.
    """
    inverse = np.linalg.inv(shared[:, rules])
    weights, through = inverse @ gradient_sums[rules], inverse @ shared
    gradient_left = gradient_sums - weights @ shared
    new_weight = gradient_left / np.maximum(gram_diagonal - (through * shared).sum(axis=0), 1e-9)
    refitted = weights[:, None] - through * new_weight
    allowed = (new_weight * signs > 0) & (refitted * signs[rules, None] > 0).all(axis=0)
    allowed[rules] = False
    return np.where(allowed, new_weight * gradient_left, -np.inf)
