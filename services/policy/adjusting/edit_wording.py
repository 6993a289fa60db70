"""Edits, and the differences between two rule sets, in words."""

from dataclasses import astuple, dataclass, replace

from rulegrove.models.dictionary import RAW_NAMES, Dictionary, Entry
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Change, Decider, EditContext, Policy
from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.services.data.dictionary import FIELDS, heading
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.results import grades_of
from rulegrove.services.policy.deciding.score_units import (
    ScoreUnits,
    describe_economics,
    describe_grades,
    describe_scale,
)
from rulegrove.services.rules.wording import describe_rule, describe_size
from rulegrove.services.runtime.phrases import counted, listing, percent, quoted


@dataclass(frozen=True, slots=True)
class Difference:
    subject: str  # A rule's name, or such as "Cut-offs".
    change: str
    before: str
    after: str


def describe_change(change: Change, scale: Scale | None) -> str:
    """A line of the log in today's words, and on today's scale."""
    if change.context:
        return describe_in_context(change.edit, replace(change.context, scale=scale))
    # Format 1 kept only the words of its time.
    with_points = edits.AddRule | edits.ChangeRule | edits.RemoveRule | edits.RefitPoints
    is_unscaled = scale and isinstance(change.edit, with_points | edits.SetCutoffs)
    return f"{change.text} (before scaling: higher is riskier)" if is_unscaled else change.text


def context_of(
    edit: edits.Edit, before: Policy, after: Policy, dictionary: Dictionary | None = None
) -> EditContext:
    is_on_rules = isinstance(edit, edits.ChangeRule | edits.RemoveRule | edits.RefitPoints)
    old = tuple(r for r in before.rule_set.rules if is_on_rules and r not in after.rule_set.rules)
    if isinstance(edit, edits.ChangeRule):  # Also where it stays as it was.
        old = tuple(rule for rule in before.rule_set.rules if rule.id == edit.rule.id)
    new = tuple(rule for rule in after.rule_set.rules if any(rule.id == r.id for r in old))
    context = EditContext(
        replace(before.rule_set, rules=old),
        replace(after.rule_set, rules=new),
        ScoreUnits.of(after).scale,
    )
    rules, knock_outs = [*old, *new], {k.id: k for k in before.knock_outs}
    columns: set[str] = set()
    match edit:
        case edits.AddRule():
            rules.append(edit.rule)
        case edits.SetKnockOut():
            context = replace(context, knock_out=knock_outs.get(edit.knock_out.id))
            columns = {column.name for column in edit.knock_out.columns}
        case edits.RemoveKnockOut():
            context = replace(context, knock_out=knock_outs[edit.knock_out_id])
        case edits.Update():
            context = replace(context, count=len(after.live.counted))
        case edits.CountBatch():
            batch = after.live.batches[edit.batch]
            context = replace(context, file_name=batch.name, count=len(batch.cases))
    columns |= {condition.column for rule in rules for condition in rule.conditions}
    columns |= {column.name for column in context.knock_out.columns} if context.knock_out else set()
    if dictionary is None:
        return context
    return replace(context, entries=tuple(e for e in dictionary.entries if e.column in columns))


def describe_in_context(edit: edits.Edit, context: EditContext) -> str:
    units = ScoreUnits.on(context.after, context.scale)
    dictionary = None if context.entries is None else Dictionary(context.entries)
    old = "".join(_in_full(rule, units, dictionary) for rule in context.before.rules[:1])
    match edit:
        case edits.Adopt():
            method = edit.rule_set.combination.capitalize()
            return f"Took over the chosen {method} rule set ({_size_and_cutoffs(edit, context)})"
        case edits.Update():
            files = counted(context.count, "file")
            text = f"Updated from {files} of outcomes ({_size_and_cutoffs(edit, context)})"
            text += f", with a half-life of {edit.half_life:g} months" * bool(edit.half_life)
            return text + f"; changes not taken: {listing(edit.declined)}" * bool(edit.declined)
        case edits.Mine(request=request):
            return (
                f"Mined {counted(len(edit.formulas), 'decline rule')} for at most "
                f"{percent(request.budget)} of the training rows{request.population}"
            )
        case edits.Import():
            return f"Imported {edit.file_name} ({describe_size(edit.rule_set)})"
        case edits.Export():
            return (
                f"Exported {quoted(edit.version)} to {edit.file_name} as {edit.format}, "
                f"fingerprint {edit.fingerprint}"
            )
        case edits.SwitchRule():
            return _switched(edit.rule_id, edit.enabled)
        case edits.AddRule():
            return f"Added {edit.rule.id}: {_in_full(edit.rule, units, dictionary)}"
        case edits.ChangeRule():
            new = _in_full(edit.rule, units, dictionary)
            return f"Changed {edit.rule.id} from: {old}; to: {new}"
        case edits.RemoveRule():
            return f"Removed {edit.rule_id}: {old}"
        case edits.RefitPoints():
            moves, kept = _moves(context), listing(edit.kept or ())
            if kept:
                return (
                    f"Refitted the points on the training rows: {moves}; "
                    f"kept as set by hand: {kept}"
                )
            return f"Refitted the points on the training rows: {moves}"
        case edits.SetCutoffs():
            return f"Set the cut-offs: {describe_cutoffs(edit.cutoffs, units)}"
        case edits.SetKnockOut():
            return _knock_out_change(edit.knock_out, context.knock_out, dictionary)
        case edits.RemoveKnockOut():
            gone = _knock_out_in_full(context.knock_out, dictionary) if context.knock_out else ""
            return f"Removed knock-out {edit.knock_out_id}: {gone}"
        case edits.SetScale():
            return (
                f"Set the scale: {describe_scale(edit.scale)}"
                if edit.scale
                else "Removed the scale"
            )
        case edits.SetGrades(grades=grades):
            return f"Set the grades: {describe_grades(grades)}" if grades else "Removed the grades"
        case edits.SetOutput():
            return f"Set the output {edit.output}"
        case edits.RemoveOutput():
            return f"Removed the output {edit.name}"
        case edits.Recalibrate():
            return (
                f"Recalibrated on {edit.cases:,} {edit.part.phrase}: "
                f"{units.points(edit.points):+g} points for everyone"
            )
        case edits.SetOwner(name=name):
            return f"Named the owner: {name}" if name else "Removed the owner"
        case edits.SetReference():
            return f"Measured reasons against {edit.reference.phrase}"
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
        case edits.SetWindow(window=window):
            if window is None:
                return "Removed the performance window"
            as_of = f", with outcomes as of {window.as_of}" * bool(window.as_of)
            return f"Set the performance window: {counted(window.months, 'month')}{as_of}"
        case edits.SaveVersion():
            return f"Saved version {quoted(edit.name)}"
        case edits.RestoreVersion():
            return f"Restored version {quoted(edit.name)}"
        case edits.CountBatch():
            cases = counted(context.count, "case")
            if edit.counts:
                return f"Imported the outcomes in {context.file_name} ({cases})"
            return f"Withdrew {context.file_name} ({cases})"


def _size_and_cutoffs(edit: edits.Adopt | edits.Update, context: EditContext) -> str:
    size, units = describe_size(edit.rule_set), ScoreUnits.on(edit.rule_set, context.scale)
    return f"{size}; {describe_cutoffs(edit.cutoffs, units)}" if edit.cutoffs else size


def describe_cutoffs(cutoffs: Cutoffs, units: ScoreUnits | None = None) -> str:
    if units and units.scale:
        refer, decline = (units.shown(units.cutoff_value(c)) for c in astuple(cutoffs))
        if refer == decline:
            return f"decline below {decline}, refer nobody"
        return f"refer below {refer}, decline below {decline}"
    if cutoffs.refer_above == cutoffs.decline_above:
        return f"decline above {cutoffs.decline_above:g}, refer nobody"
    return f"refer above {cutoffs.refer_above:g}, decline above {cutoffs.decline_above:g}"


def differences(
    old: RuleSet,
    old_cutoffs: Cutoffs,
    new: RuleSet,
    new_cutoffs: Cutoffs,
    dictionary: Dictionary | None = None,
    scale: Scale | None = None,
) -> list[Difference]:
    """Rules are paired by their conditions, and failing that by name and columns."""
    old_units, new_units = (ScoreUnits.on(rules, scale) for rules in (old, new))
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


def term_differences(
    old: Decider, new: Decider, dictionary: Dictionary | None = None
) -> list[Difference]:
    """In knock-outs, grades and outputs."""

    def terms(policy: Decider) -> dict[str, str]:
        found = {k.id: _knock_out_in_full(k, dictionary) for k in policy.knock_outs}
        if grades := grades_of(policy):
            found["Grades"] = describe_grades(grades)
        return found | {f"Output {output.name}": output.formula for output in policy.outputs}

    before, after = terms(old), terms(new)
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


def _switched(name: str, enabled: bool) -> str:
    return f"Switched {name} on" if enabled else f"Switched {name} off"


def _knock_out_change(new: KnockOut, old: KnockOut | None, dictionary: Dictionary | None) -> str:
    if old is None:
        return f"Added knock-out {new.id}: {_knock_out_in_full(new, dictionary)}"
    if old == replace(new, enabled=not new.enabled):
        return _switched(new.id, new.enabled)
    was, now = (_knock_out_in_full(k, dictionary) for k in (old, new))
    return f"Changed knock-out {new.id} from: {was}; to: {now}"


def _knock_out_in_full(knock_out: KnockOut, dictionary: Dictionary | None) -> str:
    text = f"IF {describe_knock_out(knock_out, dictionary or RAW_NAMES)} THEN {knock_out.decision}"
    return _with_remarks(text, knock_out.enabled, knock_out.reason, knock_out.code)


def _entry_in_full(entry: Entry) -> str:
    filled = [field for field in FIELDS[1:] if getattr(entry, field)]
    texts = [f"{heading(field).lower()} {quoted(getattr(entry, field))}" for field in filled]
    return f"{entry.column} ({', '.join(texts) or 'cleared'})"


def _in_full(rule: Rule, units: ScoreUnits, dictionary: Dictionary | None) -> str:
    text = f"IF {describe_rule(rule, dictionary)} THEN {units.describe_effect(rule)}"
    return _with_remarks(text, rule.enabled, rule.reason)


def _with_remarks(rule: str, enabled: bool, reason: str, code: str = "") -> str:
    remarks = {"worded {}": reason, "code {}": code}
    text = ", ".join([rule, *(label.format(quoted(own)) for label, own in remarks.items() if own)])
    return text if enabled else f"{text} (off)"


def _moves(context: EditContext) -> str:
    old, new = context.before, context.after
    units, pairs = ScoreUnits.on(new, context.scale), zip(old.rules, new.rules, strict=False)
    values = [(a.id, units.points(a.weight), units.points(b.weight)) for a, b in pairs]
    values.append(("start", float(units.value(old.base)), float(units.value(new.base))))
    moves = [f"{name} {was:+g} to {now:+g}" for name, was, now in values if was != now]
    return listing(moves, most=8) or "none changed"
