"""New points for one band of a column, as an edit of the rules behind it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rulegrove.models.policy.edits import AddRule, ChangeRule
from rulegrove.models.policy.policy import Policy
from rulegrove.models.rules import Condition, Rule
from rulegrove.services.policy.adjusting.editing import free_rule_id


def band_edit(
    policy: Policy,
    conditions: tuple[Condition, ...],
    rules: Sequence[Rule],
    elsewhere: Collection[Rule],
    total: float,
) -> AddRule | ChangeRule | None:
    """Makes the band's `rules` add up to `total`. Those that also apply `elsewhere` stay as they
    are, so that no other band changes. None if they add up to it already.
    """
    change = total - sum(rule.weight for rule in rules)
    if not change:
        return None
    alone = [rule for rule in rules if rule not in elsewhere]
    if not alone:
        return AddRule(Rule(free_rule_id(policy), conditions, change > 0, change))
    rule, weight = alone[-1], alone[-1].weight + change
    predicts_bad = weight > 0 if weight else rule.predicts_bad
    return ChangeRule(replace(rule, weight=weight, predicts_bad=predicts_bad))
