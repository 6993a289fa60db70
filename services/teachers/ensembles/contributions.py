"""A boosted or imported model's output for one row, as a bias plus one term per column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.teachers.ensembles.inputs import input_values
from rulegrove.services.teachers.ensembles.routing import descend

NO_PROBABILITY = "The model gives no probability for this row: a value is missing or not accepted."


@dataclass(frozen=True, slots=True)
class EnsembleTerms:
    """In log-odds of bad or, for trees that are averaged, in its probability."""

    bias: float
    terms: dict[str, float]


def ensemble_terms(model: MappedEnsemble, case: pd.DataFrame) -> EnsembleTerms:
    """Each step's change goes to the column behind its input, which joins one-hot inputs again."""
    trees, means = model.ensemble, model.node_means
    by_input, parents = np.zeros(len(trees.inputs)), trees.roots
    for nodes in descend(trees, case_values(model, case)):
        moved = nodes[:, 0] != parents
        changes = means[nodes[moved, 0]] - means[parents[moved]]
        np.add.at(by_input, trees.test_input[trees.test[parents[moved]]], changes)
        parents = nodes[:, 0]
    sign, terms = -1 if model.scores_good else 1, dict.fromkeys(model.columns, 0.0)
    for source, amount in zip(model.sources, by_input.tolist(), strict=True):
        if source and source.column in terms:
            terms[source.column] += sign * amount
    bias = sign * (trees.base + float(means[trees.roots].sum()))
    return EnsembleTerms(bias + (model.scores_good and not trees.is_log_odds), terms)


def case_values(model: MappedEnsemble, case: pd.DataFrame) -> Numbers:
    values, is_scored = input_values(model, case.iloc[:1])
    if not is_scored[0]:
        raise InputError(NO_PROBABILITY)
    return values
