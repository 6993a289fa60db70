"""The columns in which any rule set is listed."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QColor

from rulegrove.gui.theme import BAD, GOOD, WARNING, tinted
from rulegrove.gui.widgets.table_model import Field, interval
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.evidence import RuleEvidence
from rulegrove.models.front import Front
from rulegrove.models.metrics import Assessment, RuleRecord
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.rules.evidence import WEAK, WEAK_TIP, describe_frequency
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
        fields += record_fields("Training", assessment.training.records)
    if assessment and assessment.test:
        fields += record_fields("Test", assessment.test.records)
    return fields


def evidence_fields(evidence: Sequence[RuleEvidence | None], front: Front) -> list[Field]:
    is_weak = [bool(own and own.is_weak) for own in evidence]
    return [
        Field(
            "Selection\nfrequency",
            np.array([own.frequency if own else np.nan for own in evidence]),
            lambda share: percent(share, 0),
            f"{describe_frequency(front)} {WEAK_TIP}",
            notes=[f"⚠ {WEAK}" if weak else "" for weak in is_weak],
            colours=[tinted(WARNING, 0.2) if weak else None for weak in is_weak],
        )
    ]


def rule_lines(rule: Rule, dictionary: Dictionary | None = None) -> str:
    return "\nAND ".join(describe_condition(test, dictionary) for test in rule.conditions)


def rule_tint(rule: Rule) -> QColor:
    return tinted(BAD if rule.predicts_bad else GOOD, 0.25)


def effect_field(rules: Sequence[Rule], combination: Combination) -> Field:
    colours = [rule_tint(rule) for rule in rules]
    if combination is Combination.POINTS:
        weights = np.array([rule.weight for rule in rules], dtype=float)
        tip = "Added to the total when the rule applies. Plus is riskier; 20 double the odds."
        return Field("THEN\npoints", weights, "{:+.4g}".format, tip, colours=colours)
    effects = [describe_effect(rule, combination) for rule in rules]
    return Field("THEN", effects, tip="The class that the rule speaks for.", colours=colours)


def record_fields(part: str, records: Sequence[RuleRecord]) -> list[Field]:
    rows = f"{part.lower()} rows"
    intervals = (wilson_interval(*record.trials) for record in records)
    return [
        Field(
            f"{part}\nrows,\ncoverage",
            np.array([record.matched for record in records]),
            whole,
            f"How many {rows} the rule matches, and below that its coverage: their share of all.",
            notes=[percent(record.coverage) for record in records],
        ),
        Field(
            f"{part}\nprecision,\n95% interval",
            np.array([record.precision for record in records]),
            percent,
            f"Of the {rows} it matches, the share that is bad (or good, if the rule speaks for "
            "good), and below that the 95% interval.",
            notes=[interval(bounds, 0) for bounds in intervals],
        ),
        Field(
            f"{part}\nlift",
            np.array([record.lift for record in records]),
            lambda lift: figure(lift, 2),
            f"Its precision divided by the share of that class among all {rows}. 1 tells nothing.",
        ),
    ]
