"""The evidence for the rules of a set."""

from rulegrove.models.rules import RuleSet
from rulegrove.models.search.evidence import RuleEvidence
from rulegrove.models.search.front import Front


def evidence_for(front: Front | None, rule_set: RuleSet) -> tuple[RuleEvidence | None, ...]:
    """Per rule; None where its conditions or points were edited. Empty if no rule has any."""
    keys = [(rule.conditions, rule.weight) for rule in rule_set.rules]
    found: list[tuple[RuleEvidence | None, ...]] = []
    for member in front.members if front else ():
        pairs = zip(member.rule_set.rules, member.evidence, strict=False)
        known = {(rule.conditions, rule.weight): evidence for rule, evidence in pairs}
        found.append(tuple(map(known.get, keys)))
        if member.rule_set == rule_set:
            return member.evidence
    nearest = min(found, key=lambda known: known.count(None), default=())
    return nearest if any(nearest) else ()
