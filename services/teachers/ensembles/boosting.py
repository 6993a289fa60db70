"""Train boosted trees with LightGBM, and keep them as our own arrays."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.bins import CategoryBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import BoostingSettings, InputSource
from rulegrove.models.table import Table
from rulegrove.models.teachers.tree_ensemble import ModelInput, TreeEnsemble
from rulegrove.services.data.preparing.repeats import first_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.inputs import linked, one_input
from rulegrove.services.teachers.importing.assembling import MAX_TREES
from rulegrove.services.teachers.importing.lightgbm_text import read_lightgbm

PATIENCE = 30  # Trees in a row that bring no gain before training stops.
RARE_ROWS_PER_LEAF = 30
AUTOMATIC_LEAVES = (4, 31)
CELLS_FOR_THREADS = 500_000
LARGEST_VALUE = 1e300
OBJECTIVES = {Task.TWO_CLASSES: "binary", Task.MANY_CLASSES: "multiclass", Task.REGRESSION: "l2"}


def boost(
    table: Table, dataset: Dataset, settings: BoostingSettings, progress: Progress
) -> tuple[TreeEnsemble, Numbers]:
    """The trees, whose inputs are the data set's columns, and per training row its prediction
    by the trees of the other folds. The folds also decide how many trees are grown.
    """
    import lightgbm  # Its library takes a while to load, and most projects never need it.

    rows, seed = dataset.training_rows, dataset.settings.seed
    outcome, weights = dataset.outcome[rows], dataset.weights_of(rows)
    n_classes = len(dataset.classes) * (dataset.task is Task.MANY_CLASSES)
    n_rare = dataset.n_loans(rows) // max(n_classes, 2)
    if dataset.has_two_classes:
        n_rare = min(dataset.n_loans(rows[outcome == 1]), dataset.n_loans(rows[outcome == 0]))
        if min(outcome.sum(), len(rows) - outcome.sum()) < settings.folds:
            raise InputError(
                f"Boosting needs at least {settings.folds} bad and good training rows."
            )
    inputs = tuple(
        ModelInput(b.column, True, b.labels)
        if isinstance(b, CategoryBins)
        else ModelInput(b.column)
        for b in dataset.bins
    )
    matrix = np.empty((len(rows), len(inputs)))
    for position, one in enumerate(inputs):
        column = table.frame[one.name].iloc[rows]
        values = one_input(one, InputSource(column=one.name), column)[0]
        matrix[:, position] = values.clip(-LARGEST_VALUE, LARGEST_VALUE)
    leaves = settings.max_leaves or int(np.clip(n_rare // RARE_ROWS_PER_LEAF, *AUTOMATIC_LEAVES))
    parameters = {
        "objective": OBJECTIVES[dataset.task],
        "num_class": max(n_classes, 1),
        "learning_rate": settings.learning_rate,
        "num_leaves": max(leaves, 2),
        "feature_fraction_bynode": 0.3,
        "min_data_in_leaf": int(np.clip(len(rows) // 500, 10, 200)),
        "min_data_per_group": 30,
        "lambda_l2": 1.0,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,  # Each column is summed by one thread, so threads change nothing.
        # Threads wait for each other by spinning, which on a busy computer outlasts a small job.
        "num_threads": 1 if matrix.size < CELLS_FOR_THREADS else 0,
        "verbosity": -1,
    }
    if dataset.weights_are_counts:  # LightGBM's limits count rows, and one row is many loans.
        parameters |= dict.fromkeys(
            ("min_data_in_leaf", "min_data_per_group", "min_data_in_bin"), 1
        )
        parameters |= {"min_sum_hessian_in_leaf": 5.0, "cat_smooth": 0.0}
    categories = [position for position, one in enumerate(inputs) if one.is_category]
    data = lightgbm.Dataset(matrix, outcome, weight=weights, categorical_feature=categories)
    folds = _folds(table, dataset, settings.folds)

    def reporting(activity: str, total: int) -> Any:
        return lambda state: progress.report(activity, state.iteration, total)

    stopping = lightgbm.early_stopping(PATIENCE, verbose=False)
    crossed: Any = lightgbm.cv(
        parameters,
        data,
        min(settings.max_trees, MAX_TREES // max(n_classes, 1)),
        folds,
        callbacks=[stopping, reporting("Finding how many trees help", 0)],
        return_cvbooster=True,
    )["cvbooster"]
    n_trees = max(crossed.best_iteration, 1)
    sums = np.empty((len(rows), n_classes) if n_classes else len(rows))
    for booster, (_, unseen) in zip(crossed.boosters, folds, strict=True):
        progress.raise_if_cancelled()
        sums[unseen] = booster.predict(matrix[unseen], num_iteration=n_trees, raw_score=True)
    final = lightgbm.train(parameters, data, n_trees, callbacks=[reporting("Boosting", n_trees)])
    shift = math.log(dataset.odds_correction)
    trees = replace(
        read_lightgbm(final.model_to_string(), is_own=True),
        inputs=inputs,
        base=shift,
        n_classes=n_classes,
        is_number=not dataset.classes,
    )
    if not trees.used_inputs:
        raise InputError("Boosting found no split. Give it more rows, or use the forest.")
    return trees, linked(trees, sums + shift)


def _folds(table: Table, dataset: Dataset, n_folds: int) -> list[tuple[Integers, Integers]]:
    """Positions among the training rows, stratified. The rows of one applicant share a fold."""
    rows = dataset.training_rows
    applicants = first_rows(table, dataset.settings)[rows]
    _, firsts, applicant = np.unique(applicants, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(dataset.settings.seed).permutation(len(firsts))
    dealt = shuffled[np.argsort(dataset.outcome[rows[firsts[shuffled]]], kind="stable")]
    if len(dealt) < n_folds:
        raise InputError(f"Boosting needs at least {n_folds} different applicants to train on.")
    fold = (np.argsort(dealt) % n_folds)[applicant]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]
