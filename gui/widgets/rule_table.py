"""The columns in which any rule set is listed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import Assessment, RuleRecord
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.evidence import RuleEvidence
from rulegrove.models.search.front import Front
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.presenting.fields import Field, Tone, interval, remarks
from rulegrove.services.rules.evidence import WEAK, WEAK_TIP, describe_frequency, describe_interval
from rulegrove.services.rules.wording import describe_condition, describe_effect
from rulegrove.services.runtime.phrases import figure, percent, whole


def rule_fields(
    rule_set: RuleSet, assessment: Assessment | None, dictionary: Dictionary | None = None
) -> list[Field]:
    rules = rule_set.rules
    fields = [
        Field("Rule", [rule.id + ("" if rule.enabled else " (off)") for rule in rules]),
        Field(
            "IF",
            [rule_lines(rule, dictionary) for rule in rules],
            wraps=True,
            tip="The rule in words.",
        ),
        effect_field(rules, rule_set.combination),
        Field(
            "Length",
            np.array([len(rule.conditions) for rule in rules]),
            tip="How many conditions the rule has.",
        ),
    ]
    if assessment:
        fields += _with_bad_rate("Training", rules, assessment.training.records)
    if assessment and assessment.test:
        fields += _with_bad_rate("Test", rules, assessment.test.records)
    return fields


def with_evidence(
    fields: Sequence[Field], evidence: Sequence[RuleEvidence | None], front: Front
) -> list[Field]:
    """`rule_fields` with weak rules marked, intervals below the points, and frequencies."""
    name, words, points, _, *records = fields  # The length goes: nearly all have one condition.
    is_weak = [bool(own and own.is_weak) for own in evidence]
    return [
        replace(
            name,
            tip=WEAK_TIP,
            below=remarks([WEAK if weak else "" for weak in is_weak]),
            tones=[Tone.WARNING if weak else None for weak in is_weak],
            cell_tips=[WEAK_TIP if weak else "" for weak in is_weak],
        ),
        words,
        replace(
            points,
            title="THEN\npoints,\ninterval",
            tip=f"{points.tip} Below them is their 95% interval.",
            below=remarks(list(map(describe_interval, evidence))),
        ),
        Field(
            "Selection\nfrequency",
            np.array([own.frequency if own else np.nan for own in evidence]),
            lambda share: percent(share, 0),
            describe_frequency(front),
        ),
        *records,
    ]


def rule_lines(rule: Rule, dictionary: Dictionary | None = None) -> str:
    return "\nAND ".join(describe_condition(test, dictionary) for test in rule.conditions)


def rule_tint(rule: Rule) -> Tone:
    return Tone.BAD if rule.predicts_bad else Tone.GOOD


def effect_field(rules: Sequence[Rule], combination: Combination) -> Field:
    colours = [rule_tint(rule) for rule in rules]
    if combination is Combination.POINTS:
        weights = np.array([rule.weight for rule in rules], dtype=float)
        tip = "Added to the total when the rule applies. Plus is riskier; 20 double the odds."
        return Field("THEN\npoints", weights, "{:+.4g}".format, tip, tones=colours)
    effects = [describe_effect(rule, combination) for rule in rules]
    return Field("THEN", effects, tip="The class that the rule speaks for.", tones=colours)


def record_fields(part: str, records: Sequence[RuleRecord]) -> list[Field]:
    rows = f"{part.lower()} rows"
    intervals = (wilson_interval(*record.trials) for record in records)
    return [
        Field(
            f"{part}\nrows,\ncoverage",
            np.array([record.matched for record in records]),
            whole,
            f"How many {rows} the rule matches, and below that its coverage: their share of all.",
            below=remarks([percent(record.coverage) for record in records]),
        ),
        Field(
            f"{part}\nprecision,\ninterval",
            np.array([record.precision for record in records]),
            percent,
            f"Of the {rows} it matches, the share that is bad (or good, if the rule speaks for "
            "good), and below that the 95% interval.",
            below=remarks([interval(bounds, 0) for bounds in intervals]),
        ),
        Field(
            f"{part}\nlift",
            np.array([record.lift for record in records]),
            lambda lift: figure(lift, 2),
            f"Its precision divided by the share of that class among all {rows}. 1 tells nothing.",
        ),
    ]


def _with_bad_rate(part: str, rules: Sequence[Rule], records: Sequence[RuleRecord]) -> list[Field]:
    """Precision alone misleads for a rule that speaks for good."""
    *others, lift = record_fields(part, records)
    pairs = zip(rules, records, strict=True)
    rates = [own.precision if rule.predicts_bad else 1 - own.precision for rule, own in pairs]
    tip = f"The share of its rows that is bad, and below that its lift. {lift.tip}"
    notes = list(map(lift.format, lift.values))
    return [
        *others,
        Field(f"{part}\nbad rate,\nlift", np.array(rates), percent, tip, below=remarks(notes)),
    ]
