"""How a policy decides, in words."""

from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet

UNSEEN_VALUES = (
    'A label never seen in training passes only conditions worded "is not" or "has a value". '
    'A missing value passes only conditions that say "missing".'
)


def describe_score(rule_set: RuleSet) -> str:
    if rule_set.combination is Combination.POINTS:
        return (
            f"Start at {rule_set.base:g} and add the points of every rule that applies. "
            f"0 means even odds, and {POINTS_TO_DOUBLE_ODDS} more double the odds of bad."
        )
    return (
        "Every rule that applies votes. The score is the vote share, (votes for bad + 0.5) / "
        "(all votes + 1). It ranks applicants, but is not their chance of going bad. "
        "A tie, or no rule at all, scores 0.5."
    )


def describe_cutoffs(cutoffs: Cutoffs) -> str:
    refer, decline = f"{cutoffs.refer_above:g}", f"{cutoffs.decline_above:g}"
    if cutoffs.refer_above == cutoffs.decline_above:
        return f"Approve at a score of {decline} or less, and decline above it."
    return f"Approve at a score of {refer} or less, refer up to {decline}, and decline above that."
