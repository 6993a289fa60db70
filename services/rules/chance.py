"""Whether a rule set does better than guessing."""

from rulegrove.models.metrics import Assessment

NO_BETTER_THAN_CHANCE = (
    "These rules cannot be told from chance: the 95% interval of their AUC reaches down to 0.5. "
    "Do not use them. Check the outcome, and the columns that were set aside."
)


def is_no_better_than_chance(assessment: Assessment | None) -> bool:
    if assessment is None:
        return False
    area, low, _ = (assessment.test or assessment.training).auc_interval
    return area <= 0.5 or low <= 0.5
