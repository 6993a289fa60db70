"""Grow the forest with scikit-learn, and keep it as our own arrays."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import ForestSettings, Task
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import Forest, TrainedForest
from rulegrove.services.data.metrics import flagging_cutoff
from rulegrove.services.data.preparing.row_order import ignores_order
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.axes import Axes, axes_of, to_forest
from rulegrove.services.teachers.forest.bootstrap import Bootstrap
from rulegrove.services.teachers.forest.linear_baseline import linear_outputs
from rulegrove.services.teachers.forest.routing import corrected

CORES = os.cpu_count() or 1
ROWS_PER_CHUNK = 16_384


def train_forest(
    table: Table, dataset: Dataset, settings: ForestSettings, progress: Progress
) -> TrainedForest:
    estimator = fit_estimator(dataset, settings, progress)
    classes = getattr(estimator, "classes_", np.zeros(1)).astype(np.int64)
    n_outputs = max(len(dataset.classes), 1)
    trees = to_forest(estimator.estimators_, estimator_axes(dataset), classes, n_outputs)
    outputs, out_of_bag = _outputs(estimator, trees, dataset, settings, progress)
    linear = linear_outputs(table, dataset, progress)
    outputs, out_of_bag, linear = (corrected(o, dataset) for o in (outputs, out_of_bag, linear))
    cutoff = 0.5
    if dataset.task is Task.TWO_CLASSES:
        rows = dataset.development_rows
        cutoff = flagging_cutoff(
            dataset.outcome[rows] == 1, out_of_bag[rows, 1], dataset.weights_of(rows)
        )
    return TrainedForest(dataset, settings, trees, outputs, out_of_bag, linear, cutoff)


def fit_estimator(dataset: Dataset, settings: ForestSettings, progress: Progress) -> Any:
    """The forest that scikit-learn grows from this seed, tree for tree.

    Its own `fit` cannot be cancelled, and takes every tree over the rows that were not drawn too.
    """
    bootstrap, axes = Bootstrap(dataset, settings), estimator_axes(dataset)
    rows, n_drawn = bootstrap.rows, bootstrap.size
    matrix, weights = axes.matrix(dataset.codes[rows]), dataset.weights_of(rows)
    is_regression = dataset.task is Task.REGRESSION
    target = dataset.outcome[rows] if is_regression else dataset.outcome[rows].astype(np.int8)
    estimator = (RandomForestRegressor if is_regression else RandomForestClassifier)(
        n_estimators=1,
        max_depth=settings.max_depth or None,
        min_samples_leaf=settings.min_leaf_rows,
        max_features=settings.column_share or (1 / 3 if is_regression else "sqrt"),
        max_samples=n_drawn if n_drawn < len(rows) else None,
        random_state=dataset.settings.seed,
    )
    if dataset.weights_are_counts:  # A leaf's minimum counts loans.
        leaf_share = min(settings.min_leaf_rows / n_drawn, 0.5)
        estimator.set_params(min_samples_leaf=1, min_weight_fraction_leaf=leaf_share)
    labels: np.ndarray = target
    always_shown = np.arange(0)
    if not is_regression:  # A row of each class, drawn or not, gives all trees the same outputs.
        _, always_shown, labels = np.unique(target, return_index=True, return_inverse=True)
        labels = labels.astype(target.dtype)

    def grown_tree(number: int) -> Any:
        progress.report("Growing trees", number, settings.n_trees)
        draws = bootstrap.draws(number)
        is_shown = draws > 0
        is_shown[always_shown] = True
        shown = np.flatnonzero(is_shown)
        tree = clone(estimator.estimators_[0]).set_params(random_state=int(bootstrap.seeds[number]))
        inputs = np.asfortranarray(matrix.take(shown, axis=0))
        return tree.fit(inputs, labels[shown], sample_weight=draws[shown])

    progress.report("Growing trees", 0, settings.n_trees)
    with warnings.catch_warnings(), ThreadPoolExecutor(CORES) as pool:
        warnings.filterwarnings("ignore", "The number of unique classes")  # Tiny tables.
        estimator.fit(matrix, target, sample_weight=weights)
        estimator.estimators_ += pool.map(grown_tree, range(1, settings.n_trees))
        if not bootstrap.draws_rows:
            estimator.estimators_[0] = grown_tree(0)
    return estimator.set_params(n_estimators=settings.n_trees, n_jobs=CORES)


def estimator_axes(dataset: Dataset) -> Axes:
    return axes_of(dataset.bins, by_name=ignores_order(dataset.parts))


def _outputs(
    estimator: Any, trees: Forest, dataset: Dataset, settings: ForestSettings, progress: Progress
) -> tuple[Numbers, Numbers]:
    """The output for every row: by all trees, and by those that did not draw the row."""
    n_rows, axes = len(dataset.codes), estimator_axes(dataset)
    bootstrap = Bootstrap(dataset, settings)
    drawn = np.zeros((trees.n_trees, (n_rows + 7) // 8), dtype=np.uint8)
    for tree in range(trees.n_trees):
        progress.raise_if_cancelled()
        seen = np.zeros(n_rows, dtype=bool)
        seen[bootstrap.seen(tree)] = True
        drawn[tree] = np.packbits(seen)

    def chunk_outputs(start: int) -> tuple[Numbers, Numbers]:
        progress.report("Scoring all rows with the forest", start, n_rows)
        matrix = axes.matrix(dataset.codes[start : start + ROWS_PER_CHUNK])
        total = np.zeros((trees.value.shape[1], len(matrix)))
        unseen_total, unseen_trees = np.zeros_like(total), np.zeros(len(matrix))
        for tree, root in enumerate(trees.roots):
            leaves = estimator.estimators_[tree].apply(matrix, check_input=False)
            values = values_by_output.take(leaves + root, axis=1)
            unseen = 1.0 - np.unpackbits(drawn[tree, start // 8 :], count=len(matrix))
            total += values
            unseen_total += values * unseen
            unseen_trees += unseen
        mean = total / trees.n_trees
        return mean.T, np.where(unseen_trees, unseen_total / np.maximum(unseen_trees, 1), mean).T

    values_by_output = np.ascontiguousarray(trees.value.T)
    with ThreadPoolExecutor(CORES) as pool:
        means, unseen_means = zip(
            *pool.map(chunk_outputs, range(0, n_rows, ROWS_PER_CHUNK)), strict=True
        )
    return np.concatenate(means), np.concatenate(unseen_means)
