"""All that is shown about one rule set on the project's rows."""

from dataclasses import dataclass

from rulegrove.models.metrics import Assessment
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.teacher_settings import HELD_OUT_NAMES
from rulegrove.services.data.metrics import auc
from rulegrove.services.rules.assessment import assess, assess_in
from rulegrove.services.rules.scoring import Scores, score_rows


@dataclass(frozen=True, eq=False)
class Review:
    rules: RulesInContext
    scores: Scores
    assessment: Assessment | None
    baselines: dict[str, float]  # The AUC of other models on the training rows.


def review(project: Project, rules: RulesInContext) -> Review:
    scores, forest = score_rows(rules.rule_set, project.table.frame), rules.model
    has_rows = len(project.table) > 0
    assessment = (
        assess(rules.rule_set, scores, rules.dataset, forest)
        if has_rows
        else assess_in(project, rules)
    )
    baselines = {}
    if forest and assessment:
        baselines[HELD_OUT_NAMES[forest.kind]] = assessment.training.forest_auc
    if forest and has_rows:
        rows = rules.dataset.development_rows
        bad = rules.dataset.outcome[rows] == 1
        baselines["Logistic regression"] = auc(
            bad, forest.baseline[rows], rules.dataset.weights_of(rows)
        )
    return Review(rules, scores, assessment, baselines)
