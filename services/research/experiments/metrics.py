"""The metrics that experiments report, and how a trial yields them."""

import math
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.data.metrics import auc, confusion, counts_by_score, share
from rulegrove.services.research.experiments.entry import Trial


@dataclass(frozen=True, slots=True)
class Metric:
    title: str
    meaning: str
    decimals: int = 3


METRICS = {
    "accuracy": Metric(
        "Accuracy", "The share of test rows that get the right class, at the method's own cut-off."
    ),
    "comparable_accuracy": Metric(
        "Accuracy at one cut-off",
        "Accuracy when every method declines its riskiest test rows, and as large a share of them "
        "as the training rows' bad rate. Declining fewer would raise any method's accuracy.",
    ),
    "declined": Metric("Declined", "The share of test rows that the method predicts to be bad."),
    "conditions": Metric("Conditions", "The conditions of all rules together.", 1),
    "precision": Metric("Precision", "The share of declined test rows that are bad."),
    "recall": Metric("Recall", "The share of bad test rows that are declined."),
    "f1": Metric("F1", "The harmonic mean of precision and recall."),
    "auc": Metric("AUC", "How often a bad test row scores above a good one; 0.5 is chance."),
    "fidelity": Metric("Fidelity", "The share of test rows on which rules and model agree."),
    "covered": Metric("Coverage", "The share of test rows that at least one rule matches."),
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


def trial_metrics(
    trial: Trial,
    truth: Integers,
    n_classes: int,
    weights: Numbers | None = None,
    declined_share: float | None = None,
) -> dict[str, float]:
    """With more than two classes, each that occurs is set against the rest and the mean taken."""
    per_class = []
    for k in [1] if n_classes == 2 else np.unique(truth):
        counts = confusion(truth == k, trial.predicted == k, weights)
        scores = trial.scores if trial.scores.ndim == 1 else trial.scores[:, k]
        per_class.append(
            (counts.precision, counts.recall, counts.f1, auc(truth == k, scores, weights))
        )
    means = zip(("precision", "recall", "f1", "auc"), np.mean(per_class, axis=0), strict=True)
    metrics = {"accuracy": share(truth == trial.predicted, weights), **dict(means), **trial.metrics}
    if n_classes > 2:  # Every method takes its likeliest class, so there is no cut-off to align.
        metrics["comparable_accuracy"] = metrics["accuracy"]
    elif declined_share is not None:
        metrics["comparable_accuracy"] = accuracy_at(declined_share, truth == 1, scores, weights)
        metrics["declined"] = share(trial.predicted == 1, weights)
    return {name: float(value) for name, value in metrics.items() if math.isfinite(value)}


def accuracy_at(
    declined_share: float, bad: Mask, scores: Numbers, weights: Numbers | None = None
) -> float:
    """With this share of the riskiest rows declined. Rows tied at the cut-off count pro rata."""
    _, goods, bads = counts_by_score(bad, scores, weights)
    declined, found = (np.cumsum([0, *counts[::-1]]) for counts in (goods + bads, bads))
    wanted = declined_share * declined[-1]
    true_positives = np.interp(wanted, declined, found)
    return float((goods.sum() - wanted + 2 * true_positives) / declined[-1])
