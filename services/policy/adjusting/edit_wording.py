"""Edits, and the differences between two rule sets, in words."""

from dataclasses import dataclass

from rulegrove.models import edits
from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.policy import Policy
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.services.rules.wording import describe_effect, describe_rule, describe_size
from rulegrove.services.runtime.phrases import counted, listing, quoted


@dataclass(frozen=True, slots=True)
class Difference:
    subject: str  # A rule's name, or such as "Cut-offs".
    change: str
    before: str
    after: str


def describe_edit(edit: edits.Edit, before: Policy, after: Policy) -> str:
    match edit:
        case edits.Adopt():
            method = edit.rule_set.combination.capitalize()
            return f"Took over the chosen {method} rule set ({describe_size(edit.rule_set)})"
        case edits.Update():
            files = counted(len(after.live.counted), "file")
            return f"Updated from {files} of outcomes ({describe_size(edit.rule_set)})"
        case edits.Import():
            return f"Imported {edit.file_name} ({describe_size(edit.rule_set)})"
        case edits.SwitchRule():
            return f"Switched {edit.rule_id} {'on' if edit.enabled else 'off'}"
        case edits.AddRule():
            return f"Added {edit.rule.id}: {_in_full(edit.rule, after.rule_set.combination)}"
        case edits.ChangeRule():
            old, new = (_named(policy, edit.rule.id) for policy in (before, after))
            return f"Changed {edit.rule.id} from: {old}; to: {new}"
        case edits.RemoveRule():
            return f"Removed {edit.rule_id}: {_named(before, edit.rule_id)}"
        case edits.RefitPoints():
            return f"Refitted the points on the training rows: {_moves(before, after)}"
        case edits.SetCutoffs():
            return f"Set the cut-offs: {describe_cutoffs(edit.cutoffs)}"
        case edits.SaveVersion():
            return f"Saved version {quoted(edit.name)}"
        case edits.RestoreVersion():
            return f"Restored version {quoted(edit.name)}"
        case edits.CountBatch():
            batch = after.live.batches[edit.batch]
            verb = "Fed back" if edit.counts else "Withdrew"
            return f"{verb} {batch.name} ({counted(len(batch.cases), 'case')})"


def describe_cutoffs(cutoffs: Cutoffs) -> str:
    decline = f"decline above {cutoffs.decline_above:g}"
    if cutoffs.refer_above == cutoffs.decline_above:
        return f"{decline}, refer nobody"
    return f"refer above {cutoffs.refer_above:g}, {decline}"


def differences(
    old: RuleSet, old_cutoffs: Cutoffs, new: RuleSet, new_cutoffs: Cutoffs
) -> list[Difference]:
    """Rules are paired by their conditions, and failing that by name and columns."""
    found, unpaired = [], list(old.rules)
    partners = {rule.id: _take(unpaired, rule, exactly=True) for rule in new.rules}
    for rule in new.rules:
        partner = partners[rule.id] or _take(unpaired, rule, exactly=False)
        before = _in_full(partner, old.combination) if partner else ""
        after = _in_full(rule, new.combination)
        if before != after and (partner or rule.enabled):
            found.append(Difference(rule.id, _kind_of_change(partner, rule), before, after))
    found += [Difference(r.id, "removed", _in_full(r, old.combination), "") for r in unpaired]
    for subject, before, after in (
        ("Method", old.combination.capitalize(), new.combination.capitalize()),
        ("Starting points", f"{old.base:g}", f"{new.base:g}"),
        ("Cut-offs", describe_cutoffs(old_cutoffs), describe_cutoffs(new_cutoffs)),
    ):
        if before != after:
            found.append(Difference(subject, "changed", before, after))
    return found


def _take(unpaired: list[Rule], rule: Rule, exactly: bool) -> Rule | None:
    columns = {condition.column for condition in rule.conditions}
    for other in unpaired:
        is_edited = other.id == rule.id and any(c.column in columns for c in other.conditions)
        if set(other.conditions) == set(rule.conditions) if exactly else is_edited:
            unpaired.remove(other)
            return other
    return None


def _kind_of_change(old: Rule | None, new: Rule) -> str:
    if old is None:
        return "added"
    if old.enabled != new.enabled:
        return "switched on" if new.enabled else "switched off"
    if set(old.conditions) != set(new.conditions):
        return "new conditions"
    same_effect = (old.weight, old.predicts_bad) == (new.weight, new.predicts_bad)
    return "new wording" if same_effect else "new effect"


def _in_full(rule: Rule, combination: Combination) -> str:
    text = f"IF {describe_rule(rule)} THEN {describe_effect(rule, combination)}"
    text += f", worded {quoted(rule.reason)}" if rule.reason else ""
    return text if rule.enabled else f"{text} (off)"


def _named(policy: Policy, rule_id: str) -> str:
    rule = next(rule for rule in policy.rule_set.rules if rule.id == rule_id)
    return _in_full(rule, policy.rule_set.combination)


def _moves(before: Policy, after: Policy) -> str:
    old, new = before.rule_set, after.rule_set
    values = [(a.id, a.weight, b.weight) for a, b in zip(old.rules, new.rules, strict=True)]
    values.append(("start", old.base, new.base))
    moves = [f"{name} {was:+g} to {now:+g}" for name, was, now in values if was != now]
    return listing(moves, most=8) or "none changed"
