"""Rule sets and forests as trials."""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Dataset
from rulegrove.models.rules import RuleSet
from rulegrove.services.data.metrics import share
from rulegrove.services.research.experiments.entry import Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.rules.scoring import covered_rows, score_rows
from rulegrove.services.teachers.forest.routing import corrected, mean_outputs

SAME_CUTOFF = (
    "Forests, Points, RuleFit and the regression decline a row whose risk is above the training "
    "rows' bad rate. A vote approves every row that is tied or that no rule matches, which raises "
    "its accuracy. So compare by AUC, or by accuracy at one cut-off."
)


def rule_trial(
    fold: Fold, rule_set: RuleSet, model_flags: Mask | None = None, **metrics: float
) -> Trial:
    """`model_flags` are the test rows that the model behind the rules flags, for fidelity."""
    scores = score_rows(rule_set, fold.table.frame[list(rule_set.columns)].iloc[fold.test_rows])
    n_rules = len(rule_set.active) + len(rule_set.linear_terms)
    metrics["rules"] = n_rules
    metrics["conditions_per_rule"] = rule_set.n_conditions / max(n_rules, 1)
    metrics["conditions"] = rule_set.n_conditions
    weights = fold.dataset.weights_of(fold.test_rows)
    metrics["covered"] = share(covered_rows(rule_set, scores.matches), weights)
    if model_flags is not None:
        metrics["fidelity"] = share(scores.flagged == model_flags, weights)
    return Trial(scores.flagged.astype(np.int64), scores.score, metrics, rule_set)


def trees_trial(fold: Fold, trees: Sequence[int], **metrics: float) -> Trial:
    dataset = fold.dataset
    outputs = mean_outputs(fold.forest.trees, dataset.codes[fold.test_rows], trees, fold.progress)
    risk = corrected(outputs, dataset)[:, 1]
    flagged = risk > bad_rate(dataset)
    return Trial(flagged.astype(np.int64), risk, {"trees": len(trees), **metrics})


def forest_flags(fold: Fold) -> Mask:
    return fold.forest.outputs[fold.test_rows, 1] > bad_rate(fold.dataset)


def bad_rate(dataset: Dataset) -> float:
    rows = dataset.development_rows
    return share(dataset.outcome[rows] == 1, dataset.weights_of(rows))
