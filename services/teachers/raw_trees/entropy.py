"""Entropies in bits. Counts are classes x groups, and a result is entropy times group size."""

import numpy as np

from rulegrove.models.arrays import Numbers

CREDAL_MASS = 1.0  # The imprecise Dirichlet model's s.


def total_entropy(counts: Numbers) -> Numbers:
    return _x_log_x(counts.sum(axis=0)) - _x_log_x(counts).sum(axis=0)


def total_upper_entropy(counts: Numbers, mass: float = CREDAL_MASS) -> Numbers:
    """By the largest entropy that `mass` unseen rows could bring about.

    Counts are whole, so a mass of at most 1 goes to the smallest classes alone.
    """
    smallest = counts == counts.min(axis=0)
    raised = counts + smallest * (mass / smallest.sum(axis=0))
    sizes = counts.sum(axis=0)
    return np.asarray(total_entropy(raised) * sizes / np.maximum(sizes + mass, 1))


def _x_log_x(numbers: Numbers) -> Numbers:
    return np.asarray(numbers * np.log2(np.maximum(numbers, 1e-300)))
