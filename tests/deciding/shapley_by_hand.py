"""Shapley values by their definition: score every mixture of the applicant with everyone else."""

import math
from itertools import combinations

import numpy as np


def shapley_values(score, applicant, others, columns, weights=None):
    """`score` takes a frame, and `applicant` is a frame of one row."""
    worth = {}
    for size in range(len(columns) + 1):
        for taken in combinations(columns, size):
            copies = {name: applicant[name].repeat(len(others)).array for name in taken}
            worth[frozenset(taken)] = np.average(score(others.assign(**copies)), weights=weights)
    return {
        name: sum(
            (worth[taken | {name}] - value) / len(columns) / math.comb(len(columns) - 1, len(taken))
            for taken, value in worth.items()
            if name not in taken
        )
        for name in columns
    }
