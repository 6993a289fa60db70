"""How good a model is, beside the plain regression."""

import math
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.metrics import classification, flagging_cutoff, roc_curve

MAX_PLOTTED_ROWS = 3000


@dataclass(frozen=True, eq=False)
class ModelMetrics:
    measures: dict[str, float]  # By id, such as "auc".
    confusion: Integers | None  # True class x predicted class.
    curves: dict[str, tuple[Numbers, Numbers]]  # ROC per class, or (actual, predicted).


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
    if data.task is Task.REGRESSION:
        models = [_regression(truth, outputs, weights) for outputs in (own, linear)]
    elif isinstance(forest, TrainedForest) and data.task is Task.MANY_CLASSES:
        both = (forest.out_of_bag, forest.linear_outputs)
        models = [_many_classes(truth, outputs[rows], data.classes, weights) for outputs in both]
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


def _many_classes(
    truth: Numbers, shares: Numbers, classes: tuple[str, ...], weights: Numbers | None
) -> ModelMetrics:
    predicted, size = shares.argmax(axis=1), len(classes)
    present = np.unique(truth).astype(int)
    each = [classification(truth == k, shares[:, k], predicted == k, weights) for k in present]
    measures = {
        "auc": float(np.mean([one.auc for one in each])),
        "accuracy": float(np.average(predicted == truth, weights=weights)),
        "precision": float(np.mean([one.confusion.precision for one in each])),
        "recall": float(np.mean([one.confusion.recall for one in each])),
        "f1": float(np.mean([one.confusion.f1 for one in each])),
    }
    matrix = np.bincount(truth.astype(int) * size + predicted, minlength=size**2)
    curves = {classes[k]: roc_curve(truth == k, shares[:, k], weights) for k in present}
    return ModelMetrics(measures, matrix.reshape(size, size), curves)


def _regression(truth: Numbers, predicted: Numbers, weights: Numbers | None) -> ModelMetrics:
    def mean(values: Numbers) -> float:
        return float(np.average(values, weights=weights))

    squared, variance = mean((predicted - truth) ** 2), mean((truth - mean(truth)) ** 2)
    measures = {
        "r2": 1 - squared / variance if variance else math.nan,
        "rmse": math.sqrt(squared),
        "mae": mean(np.abs(predicted - truth)),
    }
    step = -(-len(truth) // MAX_PLOTTED_ROWS)
    return ModelMetrics(measures, None, {"": (truth[::step], predicted[::step])})
