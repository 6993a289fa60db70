"""The figures that experiments report, and how a trial yields them."""

import math
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.services.data.metrics import auc, confusion
from rulegrove.services.research.experiments.entry import Trial


@dataclass(frozen=True, slots=True)
class Metric:
    title: str
    meaning: str
    decimals: int = 3


METRICS = {
    "accuracy": Metric("Accuracy", "The share of test rows that get the right class."),
    "precision": Metric("Precision", "The share of flagged test rows that are bad."),
    "recall": Metric("Recall", "The share of bad test rows that are flagged."),
    "f1": Metric("F1", "The harmonic mean of precision and recall."),
    "auc": Metric("AUC", "How often a bad test row scores above a good one; 0.5 is chance."),
    "fidelity": Metric("Fidelity", "The share of test rows on which rules and model agree."),
    "covered": Metric("Covered", "The share of test rows that at least one rule matches."),
    "rules": Metric("Rules", "How many rules there are, without the default.", 1),
    "conditions_per_rule": Metric("Conditions per rule", "Columns that a rule tests.", 1),
    "candidates": Metric("Candidates", "The rules that the search could choose from.", 0),
    "trees": Metric("Trees", "How many trees are kept.", 1),
    "leaves": Metric("Leaves per tree", "How many leaves a tree has after any cutting.", 1),
    "columns": Metric("Columns", "How many columns the SVM keeps.", 1),
    "by_prototype": Metric(
        "By prototype",
        "The share of test rows in no box, or in boxes of both classes: the nearest prototype "
        "decides them.",
    ),
    "seconds": Metric("Seconds", "Time for one fold, with any model that it builds on.", 1),
}


def trial_metrics(trial: Trial, truth: Integers, n_classes: int) -> dict[str, float]:
    """With more than two classes, each that occurs is set against the rest and the mean taken."""
    per_class = []
    for k in [1] if n_classes == 2 else np.unique(truth):
        counts = confusion(truth == k, trial.predicted == k)
        area = auc(truth == k, trial.scores if trial.scores.ndim == 1 else trial.scores[:, k])
        per_class.append((counts.precision, counts.recall, counts.f1, area))
    means = zip(("precision", "recall", "f1", "auc"), np.mean(per_class, axis=0), strict=True)
    metrics = {"accuracy": np.mean(truth == trial.predicted), **dict(means), **trial.metrics}
    return {name: float(value) for name, value in metrics.items() if math.isfinite(value)}
