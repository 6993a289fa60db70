"""Give edited rules their points again, from the training rows alone."""

from collections.abc import Collection
from dataclasses import replace

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.table import Table
from rulegrove.services.methods.points.refitting import refitted


def refit_points(
    rule_set: RuleSet, table: Table, front: Front, kept: Collection[str] = ()
) -> RuleSet:
    """Rules that are off stay.

    The `kept` rules take part in the fit but keep their points, so that the others neither take
    over their effect nor bend to cancel the user's judgement.
    """
    if rule_set.combination is not Combination.POINTS:
        raise InputError("Only Points rules can be refitted. In a vote every rule has one voice.")
    if not rule_set.active:
        raise InputError("Switch at least one rule on before refitting.")
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be refitted.")
    found = refitted(rule_set.active, table, front)
    new = {rule.id: rule for rule in found.rules if rule.id not in kept}
    return replace(rule_set, rules=tuple(new.get(r.id, r) for r in rule_set.rules), base=found.base)
