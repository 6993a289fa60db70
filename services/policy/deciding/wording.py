"""How a policy decides, in words."""

from typing import assert_never

from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet
from rulegrove.services.rules.wording import describe_combination

UNSEEN_VALUES = (
    'A label never seen in training passes only conditions worded "is not" or "has a value". '
    'A missing value passes only conditions that say "missing".'
)


def describe_score(rule_set: RuleSet) -> str:
    match rule_set.combination:
        case Combination.POINTS:
            return (
                f"Start at {rule_set.base:g} and add the points of every rule that applies. "
                f"0 means even odds, and {POINTS_TO_DOUBLE_ODDS} more double the odds of bad."
            )
        case Combination.VOTE:
            return (
                "Every rule that applies votes. The score is the vote share, (votes for bad + "
                "0.5) / (all votes + 1). It ranks applicants, but is not their chance of going "
                "bad. A tie, or no rule at all, scores 0.5."
            )
        case Combination.FIRST_MATCH:
            return (
                "The first rule that applies decides: the score is 1 if it says bad, and 0 if "
                f"good. If none applies, the score is {rule_set.base:g}."
            )
        case Combination.AMOUNTS | Combination.CLASS_POINTS:
            return describe_combination(rule_set)
        case unknown:
            assert_never(unknown)


def describe_cutoffs(cutoffs: Cutoffs) -> str:
    refer, decline = f"{cutoffs.refer_above:g}", f"{cutoffs.decline_above:g}"
    if cutoffs.refer_above == cutoffs.decline_above:
        return f"Approve at a score of {decline} or less, and decline above it."
    return f"Approve at a score of {refer} or less, refer up to {decline}, and decline above that."
