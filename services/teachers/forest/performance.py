"""How good a model is, beside the plain regression."""

from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.metrics import classification, flagging_cutoff, roc_curve
from rulegrove.services.rules.predictions import ModelMetrics, prediction_metrics


@dataclass(frozen=True, eq=False)
class ForestMetrics:
    rows: int
    forest: ModelMetrics
    linear: ModelMetrics


def forest_metrics(forest: Model, on_test: bool) -> ForestMetrics:
    """On training rows the model is judged by its held-out outputs."""
    data = forest.dataset
    rows, known = data.test_rows if on_test else data.development_rows, data.development_rows
    truth, own, linear = data.outcome[rows], forest.held_out[rows], forest.baseline[rows]
    weights = data.weights_of(rows)
    if not data.has_two_classes:
        models = [prediction_metrics(data, rows, predicted) for predicted in (own, linear)]
    else:
        risk = forest.baseline[known]
        cutoff = flagging_cutoff(data.outcome[known] == 1, risk, data.weights_of(known))
        models = [
            _two_classes(truth, own, forest.cutoff, weights),
            _two_classes(truth, linear, cutoff, weights),
        ]
    return ForestMetrics(len(rows), *models)


def _two_classes(
    truth: Numbers, risk: Numbers, cutoff: float, weights: Numbers | None
) -> ModelMetrics:
    metrics = classification(truth == 1, risk, risk > cutoff, weights)
    c = metrics.confusion
    measures = {"auc": metrics.auc, "gini": metrics.gini, "ks": metrics.ks, "accuracy": c.accuracy}
    measures |= {"precision": c.precision, "recall": c.recall, "f1": c.f1}
    matrix = np.array(
        [[c.true_negatives, c.false_positives], [c.false_negatives, c.true_positives]]
    )
    return ModelMetrics(measures, matrix, {"bad": roc_curve(truth == 1, risk, weights)})
