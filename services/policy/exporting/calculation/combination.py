"""Which ways of combining rules can be exported."""

from typing import Literal, assert_never

from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import NEEDS_BAD_AND_GOOD
from rulegrove.models.rules import Combination, RuleSet

Exportable = Literal[Combination.POINTS, Combination.VOTE]


def exportable(rule_set: RuleSet) -> Exportable:
    """Each export matches on this, so mypy names every place that a new way must reach."""
    if rule_set.linear_terms:
        raise InputError("Rules with linear terms cannot be exported.")
    match rule_set.combination:
        case Combination.POINTS | Combination.VOTE as combination:
            return combination
        case Combination.FIRST_MATCH:
            raise InputError("Rules of which the first match decides cannot be exported.")
        case Combination.AMOUNTS | Combination.CLASS_POINTS:
            raise InputError(NEEDS_BAD_AND_GOOD)
        case unknown:
            assert_never(unknown)
