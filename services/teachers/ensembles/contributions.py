"""A boosted or imported model's output, as a bias plus one term per column.

Both are in log-odds of bad or, for trees that are averaged, in its probability.
"""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.inputs import input_values
from rulegrove.services.teachers.ensembles.routing import descend

NO_PROBABILITY = "The model gives no probability for this row: a value is missing or not accepted."
NODES_PER_STEP = 100_000  # Trees x rows.


def ensemble_bias(model: MappedEnsemble) -> float:
    trees = model.ensemble
    bias = trees.base + float(model.node_means[trees.roots].sum())
    return (not trees.is_log_odds) - bias if model.scores_good else bias


def column_terms(model: MappedEnsemble, frame: pd.DataFrame, progress: Progress) -> Numbers:
    """Columns x rows. A step's change goes to the column behind its input, one-hot or not."""
    trees, means = model.ensemble, model.node_means
    places = {name: place for place, name in enumerate(model.columns)}
    of_input = np.array([places.get(s.column, 0) if s else 0 for s in model.sources], np.int64)
    of_test = np.append(of_input[trees.test_input], 0)  # A leaf has no test, and changes nothing.
    terms, size = np.zeros((len(places), len(frame))), NODES_PER_STEP // trees.n_trees + 1
    all_values = input_values(model, frame)[0]
    for start in range(0, len(frame), size):
        progress.raise_if_cancelled()
        values, parents = all_values[:, start : start + size], trees.roots[:, None]
        n_rows = values.shape[1]
        for nodes in descend(trees, values):
            cells = of_test[trees.test[parents]] * n_rows + np.arange(n_rows)
            changes = (means[nodes] - means[parents]).ravel()
            sums = np.bincount(cells.ravel(), changes, len(places) * n_rows)
            terms[:, start : start + size] += sums.reshape(len(places), n_rows)
            parents = nodes
    return -terms if model.scores_good else terms


def case_values(model: MappedEnsemble, case: pd.DataFrame) -> Numbers:
    values, is_scored = input_values(model, case.iloc[:1])
    if not is_scored[0]:
        raise InputError(NO_PROBABILITY)
    return values
