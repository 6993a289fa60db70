"""The trees whose nodes a rule search starts from."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.teachers.forest import LEAF, Forest
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.rules.fidelity import log_odds
from rulegrove.services.teachers.forest.axes import axes_of, to_forest

SURROGATE_TREES = 20
SURROGATE_DEPTH = 5
SURROGATE_ROWS = 10_000


def candidate_trees(teacher: Teacher) -> tuple[Forest, tuple[int, ...]]:
    """The teacher's trees and those to use; for a teacher without any, small ones that mimic it."""
    if teacher.trees is not None:
        return teacher.trees, teacher.kept
    dataset, held_out = teacher.dataset, teacher.held_out
    trees = surrogate_trees(dataset, log_odds(held_out) if dataset.has_two_classes else held_out)
    return trees, tuple(range(trees.n_trees))


def column_gains(forest: Forest, kept: Sequence[int], n_columns: int) -> Numbers:
    """Per column, how much the kept trees' splits on it explain."""
    nodes, gains = forest.roots[list(kept)], np.zeros(n_columns)
    while (nodes := nodes[forest.test[nodes] != LEAF]).size:
        left, right = forest.left[nodes], forest.right[nodes]
        sizes = forest.n_rows[left] * forest.n_rows[right] / np.maximum(forest.n_rows[nodes], 1e-9)
        squares = np.sum((forest.value[left] - forest.value[right]) ** 2, axis=1)
        gains += np.bincount(forest.test_column[forest.test[nodes]], sizes * squares, n_columns)
        nodes = np.concatenate([left, right])
    return gains


def surrogate_trees(dataset: Dataset, response: Numbers) -> Forest:
    """Regression trees on the training rows. `response` has a value for every row of the table."""
    seed, axes = dataset.settings.seed, axes_of(dataset.bins)
    rows = np.random.default_rng(seed).permutation(dataset.development_rows)[:SURROGATE_ROWS]
    estimator = RandomForestRegressor(
        SURROGATE_TREES,
        max_depth=SURROGATE_DEPTH,
        min_samples_leaf=5,
        max_features=0.5,
        random_state=seed,
    ).fit(axes.matrix(dataset.codes[rows]), response[rows])
    return to_forest(estimator.estimators_, axes, np.zeros(1, dtype=np.int64), 1)
