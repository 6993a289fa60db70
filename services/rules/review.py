"""All that is shown about one rule set on the project's rows."""

from dataclasses import dataclass, field

import numpy as np

from rulegrove.models.metrics import Assessment, Rows
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.settings.teacher import HELD_OUT_NAMES
from rulegrove.services.data.metrics import auc, macro_auc
from rulegrove.services.rules.assessment import assess, assess_in
from rulegrove.services.rules.predictions import Predictions, assess_predictions
from rulegrove.services.rules.scoring import Scores, score_rows


@dataclass(frozen=True, eq=False)
class Review:
    rules: RulesInContext
    scores: Scores
    assessment: Assessment | None
    baselines: dict[str, float]  # The AUC of other models on the training rows.
    predictions: Predictions = field(default_factory=dict)  # For a number or many classes.


def review(project: Project, rules: RulesInContext) -> Review:
    scores, forest = score_rows(rules.rule_set, project.table.frame), rules.model
    if not rules.rule_set.decides:
        predictions = assess_predictions(project, rules, scores)
        return Review(rules, scores, None, _other_baselines(project, predictions), predictions)
    has_rows = len(project.table) > 0
    assessment = (
        assess(rules.rule_set, scores, rules.dataset, forest)
        if has_rows
        else assess_in(project, rules)
    )
    return Review(rules, scores, assessment, _baselines(project, rules, assessment))


def _other_baselines(project: Project, predictions: Predictions) -> dict[str, float]:
    front = project.front
    if not predictions or front is None or front.baseline_auc is None:
        return {}
    by_model = next(iter(predictions[Rows.TRAINING].model_measures.values()))
    if front.rare_classes and len(project.table):
        dataset, rows = front.dataset, front.dataset.development_rows
        members = (dataset.outcomes_of(rows) > 0) & ~np.isin(dataset.classes, front.rare_classes)
        by_model = macro_auc(members, front.model.held_out[rows], dataset.weights_of(rows))
    return {
        HELD_OUT_NAMES[front.model.kind]: by_model,
        "Linear regression (cross-validated)": front.baseline_auc,
    }


def _baselines(
    project: Project, rules: RulesInContext, assessment: Assessment | None
) -> dict[str, float]:
    """Estimates beside the front's estimates, and training AUCs beside its training AUCs."""
    front, model = project.front, rules.model
    if model is None or assessment is None or (front and front.settings.imitate):
        return {}
    if front and front.baseline_auc is not None:
        return {
            HELD_OUT_NAMES[model.kind]: assessment.training.forest_auc,
            "Logistic regression (cross-validated)": front.baseline_auc,
        }
    if not len(project.table):
        return {}
    rows = rules.dataset.development_rows
    bad, weights = rules.dataset.outcome[rows] == 1, rules.dataset.weights_of(rows)
    return {
        "Model (training rows)": auc(bad, model.outputs[rows, 1], weights),
        "Logistic regression (training rows)": auc(bad, model.baseline[rows], weights),
    }
