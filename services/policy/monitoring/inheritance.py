"""From the rules that an update found to those of the policy, which keep their names."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count, product

import numpy as np
import pandas as pd

from rulegrove.models.policy.policy import Policy
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.front import FrontMember
from rulegrove.services.policy.adjusting.editing import rule_ids_ever_used, shifted
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.rules.scoring import score_rows

MIN_OVERLAP = 0.3  # Of the rows that either matches, for a rule on the same columns to be the same.


def with_old_names(
    found: RuleSet, old: RuleSet, frame: pd.DataFrame, names: Iterator[str]
) -> RuleSet:
    """A rule keeps its name and wording also when its threshold moves. New ones take `names`."""
    pairs = []
    for (place, new), rule in product(enumerate(found.rules), old.rules):
        if _kind(new) == _kind(rule):
            ours, theirs = new.covers(frame), rule.covers(frame)
            overlap = int(np.sum(ours & theirs)) / max(int(np.sum(ours | theirs)), 1)
            if overlap >= (MIN_OVERLAP if rule.enabled else 1):
                pairs.append((overlap, place, rule))
    # Their trees belong to a forest that is not kept.
    rules = [replace(rule, id="", source_tree=None) for rule in found.rules]
    for overlap, place, rule in sorted(pairs, key=lambda pair: -pair[0]):
        if not rules[place].id and all(other.id != rule.id for other in rules):
            same = replace(rule, weight=rules[place].weight, enabled=True)
            moved = replace(rules[place], id=rule.id, reason=rule.reason)
            rules[place] = same if overlap == 1 else moved
    return replace(found, rules=tuple(r if r.id else replace(r, id=next(names)) for r in rules))


def with_old_points(
    named: RuleSet, member: FrontMember, old: RuleSet, frame: pd.DataFrame
) -> RuleSet:
    """A column keeps its points unless one of its rules has changed, or is now clearly off."""
    if not member.evidence:
        return named
    before, now = ({rule.id: rule for rule in own.active} for own in (old, named))
    unsettled = [rule for rule in old.active if rule.id not in now]
    for rule, evidence in zip(named.rules, member.evidence, strict=True):
        was = before.get(rule.id)
        is_same = was and was.conditions == rule.conditions
        if not (
            was
            and is_same
            and (evidence.is_safeguard or evidence.low <= was.weight <= evidence.high)
        ):
            unsettled.append(rule)
    columns = {condition.column for rule in unsettled for condition in rule.conditions}
    rules = tuple(
        before[rule.id] if columns.isdisjoint(_kind(rule)[0]) else rule for rule in named.rules
    )
    steady = replace(named, rules=rules, base=old.base)
    shift = round(np.mean(score_rows(named, frame).score - score_rows(steady, frame).score))
    return shifted(steady, shift * (abs(shift) > 1))


def merged(found: RuleSet, policy: Policy, kept: Collection[str]) -> RuleSet:
    """In the policy's order. Rules that go are switched off, and the `kept` stay as they are."""
    named = {rule.id: rule for rule in found.rules if rule.weight}
    rules = [
        rule if rule.id in kept else named.get(rule.id, replace(rule, enabled=False))
        for rule in policy.rule_set.rules
    ]
    taken = {rule.id for rule in rules}
    rules += [rule for rule in named.values() if rule.id not in taken]
    return replace(found, rules=tuple(rules))


def without_changes(
    proposed: RuleSet, old: RuleSet, declined: Collection[str], sample: Sample
) -> RuleSet:
    """The `declined` rules stay as they were. The mean score is the proposed one."""
    before = {rule.id: rule for rule in old.rules}
    rules = (before.get(rule.id) if rule.id in declined else rule for rule in proposed.rules)
    mixed = replace(proposed, rules=tuple(filter(None, rules)))
    if proposed.combination is not Combination.POINTS:
        return mixed
    shift = np.average(sample.scores(proposed) - sample.scores(mixed), weights=sample.weights)
    return shifted(mixed, round(shift))


def _kind(rule: Rule) -> tuple[frozenset[str], bool]:
    return frozenset(condition.column for condition in rule.conditions), rule.predicts_bad


def free_names(policy: Policy) -> Iterator[str]:
    taken = rule_ids_ever_used(policy)
    return (f"R{n}" for n in count(1) if f"R{n}" not in taken)
