"""Edits, and the differences between two rule sets, in words."""

from dataclasses import astuple, dataclass, replace

from rulegrove.models import edits
from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.dictionary import RAW_NAMES, Dictionary, Entry
from rulegrove.models.knock_outs import KnockOut
from rulegrove.models.policy import Decider, Policy
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.scale import Scale
from rulegrove.services.data.dictionary import FIELDS, heading
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.score_units import (
    ScoreUnits,
    describe_economics,
    describe_scale,
)
from rulegrove.services.rules.wording import describe_rule, describe_size
from rulegrove.services.runtime.phrases import counted, listing, quoted


@dataclass(frozen=True, slots=True)
class Difference:
    subject: str  # A rule's name, or such as "Cut-offs".
    change: str
    before: str
    after: str


def describe_edit(
    edit: edits.Edit, before: Policy, after: Policy, dictionary: Dictionary | None = None
) -> str:
    units = ScoreUnits.of(after)
    match edit:
        case edits.Adopt():
            method = edit.rule_set.combination.capitalize()
            return f"Took over the chosen {method} rule set ({describe_size(edit.rule_set)})"
        case edits.Update():
            files = counted(len(after.live.counted), "file")
            return f"Updated from {files} of outcomes ({describe_size(edit.rule_set)})"
        case edits.Import():
            return f"Imported {edit.file_name} ({describe_size(edit.rule_set)})"
        case edits.Export():
            return (
                f"Exported {quoted(edit.version)} to {edit.file_name} as {edit.format}, "
                f"fingerprint {edit.fingerprint}"
            )
        case edits.SwitchRule():
            return f"Switched {edit.rule_id} {'on' if edit.enabled else 'off'}"
        case edits.AddRule():
            return f"Added {edit.rule.id}: {_in_full(edit.rule, units, dictionary)}"
        case edits.ChangeRule():
            old, new = (_named(policy, edit.rule.id, dictionary) for policy in (before, after))
            return f"Changed {edit.rule.id} from: {old}; to: {new}"
        case edits.RemoveRule():
            return f"Removed {edit.rule_id}: {_named(before, edit.rule_id, dictionary)}"
        case edits.RefitPoints():
            kept = f"; kept as set by hand: {listing(edit.kept)}" if edit.kept else ""
            return f"Refitted the points on the training rows: {_moves(before, after)}{kept}"
        case edits.SetCutoffs():
            return f"Set the cut-offs: {describe_cutoffs(edit.cutoffs, units)}"
        case edits.SetKnockOut():
            return _knock_out_change(edit.knock_out, before, dictionary)
        case edits.RemoveKnockOut():
            gone = next(k for k in before.knock_outs if k.id == edit.knock_out_id)
            return f"Removed knock-out {gone.id}: {_knock_out_in_full(gone, dictionary)}"
        case edits.SetScale():
            return (
                f"Set the scale: {describe_scale(edit.scale)}"
                if edit.scale
                else "Removed the scale"
            )
        case edits.SetOwner(name=name):
            return f"Named the owner: {name}" if name else "Removed the owner"
        case edits.SetEconomics(economics=economics):
            if economics is None:
                return "Removed the margin and loss given default"
            return f"Set the margin and loss given default: {describe_economics(economics)}"
        case edits.DescribeColumns():
            if edit.file_name:
                columns = counted(len(edit.entries), "column")
                return f"Imported the dictionary {edit.file_name} ({columns})"
            return (
                f"Changed the dictionary: {listing([*map(_entry_in_full, edit.entries)], most=3)}"
            )
        case edits.SaveVersion():
            return f"Saved version {quoted(edit.name)}"
        case edits.RestoreVersion():
            return f"Restored version {quoted(edit.name)}"
        case edits.CountBatch():
            batch = after.live.batches[edit.batch]
            verb = "Imported the outcomes in" if edit.counts else "Withdrew"
            return f"{verb} {batch.name} ({counted(len(batch.cases), 'case')})"


def describe_cutoffs(cutoffs: Cutoffs, units: ScoreUnits | None = None) -> str:
    if units and units.scale:
        refer, decline = (units.shown(units.cutoff_value(c)) for c in astuple(cutoffs))
        if refer == decline:
            return f"decline below {decline}, refer nobody"
        return f"refer below {refer}, decline below {decline}"
    decline = f"decline above {cutoffs.decline_above:g}"
    if cutoffs.refer_above == cutoffs.decline_above:
        return f"{decline}, refer nobody"
    return f"refer above {cutoffs.refer_above:g}, {decline}"


def differences(
    old: RuleSet,
    old_cutoffs: Cutoffs,
    new: RuleSet,
    new_cutoffs: Cutoffs,
    dictionary: Dictionary | None = None,
    scale: Scale | None = None,
) -> list[Difference]:
    """Rules are paired by their conditions, and failing that by name and columns."""
    old_units, new_units = (
        ScoreUnits(rules, scale if rules.combination is Combination.POINTS else None)
        for rules in (old, new)
    )
    found, unpaired = [], list(old.rules)
    partners = {rule.id: _take(unpaired, rule, exactly=True) for rule in new.rules}
    for rule in new.rules:
        partner = partners[rule.id] or _take(unpaired, rule, exactly=False)
        before = _in_full(partner, old_units, dictionary) if partner else ""
        after = _in_full(rule, new_units, dictionary)
        if before != after and (partner or rule.enabled):
            found.append(Difference(rule.id, _kind_of_change(partner, rule), before, after))
    found += [Difference(r.id, "removed", _in_full(r, old_units, dictionary), "") for r in unpaired]
    for subject, before, after in (
        ("Method", old.combination.capitalize(), new.combination.capitalize()),
        ("Starting points", old_units.text(old.base), new_units.text(new.base)),
        (
            "Cut-offs",
            describe_cutoffs(old_cutoffs, old_units),
            describe_cutoffs(new_cutoffs, new_units),
        ),
    ):
        if before != after:
            found.append(Difference(subject, "changed", before, after))
    return found


def knock_out_differences(
    old: Decider, new: Decider, dictionary: Dictionary | None = None
) -> list[Difference]:
    before, after = (
        {k.id: _knock_out_in_full(k, dictionary) for k in state.knock_outs} for state in (old, new)
    )
    changes = dict.fromkeys(before, "removed") | {
        n: "changed" if n in before else "added" for n in after
    }
    return [
        Difference(name, change, before.get(name, ""), after.get(name, ""))
        for name, change in changes.items()
        if before.get(name) != after.get(name)
    ]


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


def _knock_out_change(new: KnockOut, before: Policy, dictionary: Dictionary | None) -> str:
    old = next((k for k in before.knock_outs if k.id == new.id), None)
    if old is None:
        return f"Added knock-out {new.id}: {_knock_out_in_full(new, dictionary)}"
    if old == replace(new, enabled=not new.enabled):
        return f"Switched {new.id} {'on' if new.enabled else 'off'}"
    was, now = (_knock_out_in_full(k, dictionary) for k in (old, new))
    return f"Changed knock-out {new.id} from: {was}; to: {now}"


def _knock_out_in_full(knock_out: KnockOut, dictionary: Dictionary | None) -> str:
    text = f"IF {describe_knock_out(knock_out, dictionary or RAW_NAMES)} THEN {knock_out.decision}"
    text += f", worded {quoted(knock_out.reason)}" if knock_out.reason else ""
    text += f", code {quoted(knock_out.code)}" if knock_out.code else ""
    return text if knock_out.enabled else f"{text} (off)"


def _entry_in_full(entry: Entry) -> str:
    filled = [field for field in FIELDS[1:] if getattr(entry, field)]
    texts = [f"{heading(field).lower()} {quoted(getattr(entry, field))}" for field in filled]
    return f"{entry.column} ({', '.join(texts) or 'cleared'})"


def _in_full(rule: Rule, units: ScoreUnits, dictionary: Dictionary | None) -> str:
    text = f"IF {describe_rule(rule, dictionary)} THEN {units.describe_effect(rule)}"
    text += f", worded {quoted(rule.reason)}" if rule.reason else ""
    return text if rule.enabled else f"{text} (off)"


def _named(policy: Policy, rule_id: str, dictionary: Dictionary | None) -> str:
    rule = next(rule for rule in policy.rule_set.rules if rule.id == rule_id)
    return _in_full(rule, ScoreUnits.of(policy), dictionary)


def _moves(before: Policy, after: Policy) -> str:
    old, new = before.rule_set, after.rule_set
    units, pairs = ScoreUnits.of(after), zip(old.rules, new.rules, strict=True)
    values = [(a.id, units.points(a.weight), units.points(b.weight)) for a, b in pairs]
    values.append(("start", float(units.value(old.base)), float(units.value(new.base))))
    moves = [f"{name} {was:+g} to {now:+g}" for name, was, now in values if was != now]
    return listing(moves, most=8) or "none changed"
