"""How well rules or a model predict a number, or one of many classes."""

import math
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.metrics import MatchedRows, PredictionMetrics, Rows
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Rule
from rulegrove.models.teachers.forest import per_row
from rulegrove.services.data.metrics import classification, roc_curve, share
from rulegrove.services.rules.fidelity import r_squared
from rulegrove.services.rules.scoring import Scores, covered_rows, rule_outputs, score_rows

MAX_PLOTTED_ROWS = 3000

Predictions = dict[Rows, PredictionMetrics]  # The training rows, then any test rows.


@dataclass(frozen=True, eq=False)
class ModelMetrics:
    measures: dict[str, float]  # By id, such as "auc".
    confusion: Integers | None  # True class x predicted class.
    curves: dict[str, tuple[Numbers, Numbers]]  # ROC per class, or (actual, predicted).


def assess_predictions(
    project: Project, rules: RulesInContext, scores: Scores | None = None
) -> Predictions:
    """On the project's rows or, if it was saved without them, as kept then."""
    rule_set, dataset, model = rules.rule_set, rules.dataset, rules.model
    if rule_set.decides or model is None:
        return {}
    if not len(project.table):
        return next((k.predictions for k in project.kept_metrics if k.rule_set == rule_set), {})
    scores = scores or score_rows(rule_set, project.table.frame)
    predicted, found = per_row(rule_outputs(rule_set, scores), dataset), {}
    for part, rows in ((Rows.TRAINING, dataset.development_rows), (Rows.TEST, dataset.test_rows)):
        if not rows.size:
            continue
        ours, theirs, weights = predicted[rows], model.held_out[rows], dataset.weights_of(rows)
        metrics, matches = prediction_metrics(dataset, rows, ours), scores.matches.take(rows, 1)
        found[part] = PredictionMetrics(
            len(rows),
            metrics.measures,
            prediction_metrics(dataset, rows, theirs).measures,
            () if metrics.confusion is None else tuple(map(tuple, metrics.confusion.tolist())),
            tuple(
                _matched_rows(rule, matched, dataset.outcome[rows], weights)
                for rule, matched in zip(rule_set.rules, matches, strict=True)
            ),
            share(covered_rows(rule_set, matches), weights),
            r_squared(theirs, ours, weights),
            share(ours.argmax(1) == theirs.argmax(1), weights) if dataset.classes else math.nan,
        )
    return found


def predicted_against_actual(dataset: Dataset, scores: Scores) -> tuple[Numbers, Numbers]:
    """The actual and the predicted numbers of some test rows or, without any, training rows."""
    rows = dataset.test_rows if dataset.test_rows.size else dataset.development_rows
    return prediction_metrics(dataset, rows, scores.score[rows]).curves[""]


def _matched_rows(
    rule: Rule, matched: Mask, outcome: Numbers, weights: Numbers | None
) -> MatchedRows:
    values = outcome
    if rule.class_points:
        values = 1.0 * ((outcome == rule.main_class) == (rule.weight > 0))
    weights = np.ones(len(values)) if weights is None else weights
    mean = np.average(values, weights=weights * matched) if matched.any() else math.nan
    overall = np.average(values, weights=weights)
    return MatchedRows(int(matched.sum()), share(matched, weights), float(mean), float(overall))


def prediction_metrics(dataset: Dataset, rows: Integers, predicted: Numbers) -> ModelMetrics:
    """`predicted` holds those rows' numbers, or is those rows x classes."""
    truth, weights = dataset.outcome[rows], dataset.weights_of(rows)
    if dataset.classes:
        return _many_classes(truth, predicted, dataset.classes, weights)
    return _regression(truth, predicted, weights)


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
