"""The rule table, with the evidence for each rule, and a rule set's overall figures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import Rows, RuleRecord, RuleSetMetrics
from rulegrove.models.rules import Rule
from rulegrove.models.search.evidence import FIRM_FREQUENCY, STEADY_FREQUENCY, RuleEvidence
from rulegrove.models.search.front import Front
from rulegrove.models.search.stability import Stability
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.policy.deciding.sentences import takes_wording
from rulegrove.services.presenting.fields import (
    Field,
    Fields,
    Tone,
    interval,
    only,
    ratio,
    remarks,
    unstacked,
    whole_percent,
)
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.phrases import counted, figure, percent, whole

WEAK_TIP = (
    f"A rule is weak if its selection frequency is below {STEADY_FREQUENCY:.0%}. It is also weak "
    "if its interval includes 0, unless it is a step in a column whose effect is beyond doubt and "
    f"has a frequency of {FIRM_FREQUENCY:.0%} or more. A weak rule may still help the ranking, but "
    "do not present it as a finding."
)
SOURCE_TIP = (
    "The kept tree whose path is most like the rule; its thresholds may have been refined. A rule "
    "of one condition has a tree only if one makes that very test."
)
INTERVAL_TIP = "The interval is that of the points, at 95%; an edited rule has none."
SAFEGUARD_TIP = "This rule is no finding. It keeps a blank from scoring better than the average."
COVERAGE_TIP = "Coverage is the share of all rows that a rule matches."
BAD_RATE_TIP = "The bad rate is that of the rows that a rule matches."
PRECISION_TIP = (
    "Precision is the share of a rule's rows that is bad, or good if it speaks for good."
)
LIFT_TIP = "Lift is a rule's bad rate over that of all rows: above 1 is riskier, below 1 safer."

Parts = Mapping[Rows, RuleSetMetrics]


def rule_table(
    units: ScoreUnits, dictionary: Dictionary, parts: Parts, front: Front | None
) -> Fields:
    """Each rule with the evidence that `front` has for it, and its record on each part."""
    rules, fields = units.rule_set.rules, rule_fields(units, dictionary)
    if front and (evidence := evidence_for(front, units.rule_set)):
        fields = _with_evidence(fields, units, evidence, front)
    else:
        lengths = [len(rule.conditions) for rule in rules]
        fields.append(Field("Length", lengths, tip="How many conditions it has.", id="length"))
    if any(rule.source_tree is not None for rule in rules):
        trees = [math.nan if rule.source_tree is None else rule.source_tree + 1 for rule in rules]
        fields.append(Field("Source\ntree", trees, _tree_number, SOURCE_TIP, id="source_tree"))
    for part, metrics in parts.items():
        fields += record_fields(part, [rule.predicts_bad for rule in rules], metrics.records)
    return fields


def brief_table(table: Fields) -> Fields:
    """Of a `rule_table`: the main figures, on the test rows if there are any."""
    parts = [field.part for field in table if field.part]
    last = [field for field in table if field.part in parts[-1:]]
    figures = only(unstacked(last), "coverage", "bad_rate", "mean", "precision")
    effect = [replace(field, below=None) for field in only(table, "effect", "class")]
    return [*only(table, "rule", "conditions"), *effect, *figures, *only(table, "stability")]


def full_table(table: Fields) -> Fields:
    """Of a `rule_table`: everything, with one figure to a cell."""
    return [*only(table, "rule", "conditions"), *unstacked(table[2:])]


def evidence_table(table: Fields) -> Fields:
    """Of a `rule_table`: what speaks for each rule, apart from its rows."""
    return [field for field in full_table(table) if not field.part and field.id != "length"]


def _tree_number(number: float) -> str:
    return "" if math.isnan(number) else f"{number:.0f}"


def rule_fields(units: ScoreUnits, dictionary: Dictionary | None) -> Fields:
    rules = units.rule_set.rules
    return [name_field(rules), condition_field(rules, dictionary), effect_field(rules, units)]


def name_field(rules: Sequence[Rule]) -> Field:
    states = remarks(["" if rule.enabled else "off" for rule in rules])
    return Field("Rule", [rule.id for rule in rules], id="rule", below=states)


def condition_field(rules: Sequence[Rule], dictionary: Dictionary | None) -> Field:
    lines = [rule_lines(rule, dictionary) for rule in rules]
    reasons = describe_reasons([rule.reason * takes_wording(rule) for rule in rules])
    return Field("IF", lines, tip="The rule in words.", id="conditions", wraps=True, below=reasons)


def rule_lines(rule: Rule, dictionary: Dictionary | None) -> str:
    return "\nAND ".join(describe_condition(test, dictionary) for test in rule.conditions)


def describe_reasons(wordings: Sequence[str]) -> Field | None:
    return remarks([wording and f"Reason given: {wording}" for wording in wordings])


def effect_field(rules: Sequence[Rule], units: ScoreUnits) -> Field:
    tones = [Tone.BAD if rule.predicts_bad else Tone.GOOD for rule in rules]
    if not units.is_points:
        effects, tip = list(map(units.describe_effect, rules)), "The class that it speaks for."
        return Field("THEN", effects, tip=tip, id="effect", tones=tones)
    tip = "A rule's points are added to the score when it applies. "
    tip += "Plus is safer." if units.scale else "Plus is riskier; 20 double the odds."
    points = [units.points(rule.weight) for rule in rules]
    return Field("THEN\npoints", points, "{:+.4g}".format, tip, id="effect", tones=tones)


def record_fields(part: str, predict_bad: Sequence[bool], records: Sequence[RuleRecord]) -> Fields:
    """Precision alone would mislead for a rule that speaks for good."""
    rates, lifts, spans = [], [], []
    for predicts_bad, record in zip(predict_bad, records, strict=True):
        correct, rows = record.trials
        rates.append(record.bad_rate(predicts_bad))
        lifts.append(record.lift(predicts_bad))
        spans.append(interval(wilson_interval(correct if predicts_bad else rows - correct, rows)))
    counts, shares = [r.matched for r in records], [r.coverage for r in records]
    precisions = [record.precision for record in records]
    coverage = Field("Coverage", shares, percent, COVERAGE_TIP, id="coverage")
    span = Field("Interval", spans, tip="That of the bad rate, at 95%.")
    lift = Field("Lift", lifts, ratio, LIFT_TIP, id="lift")
    fields = [
        Field("Rows", counts, whole, "Those that the rule matches.", id="rows", below=coverage),
        Field("Bad rate", rates, percent, BAD_RATE_TIP, id="bad_rate", below=span),
        Field("Precision", precisions, percent, PRECISION_TIP, id="precision", below=lift),
    ]
    return [replace(field, part=part) for field in fields]


def _with_evidence(
    fields: Fields, units: ScoreUnits, evidence: Sequence[RuleEvidence | None], front: Front
) -> Fields:
    name, conditions, points = fields
    is_weak = [bool(found and found.is_weak) for found in evidence]
    pairs = zip(units.rule_set.rules, is_weak, strict=True)
    states = remarks([", ".join(["weak"] * weak + ["off"] * (not r.enabled)) for r, weak in pairs])
    tones = [Tone.WARNING if weak else None for weak in is_weak]
    guards = [bool(found and found.is_safeguard) for found in evidence]
    tips = [WEAK_TIP * w + SAFEGUARD_TIP * g for w, g in zip(is_weak, guards, strict=True)]
    texts = [_describe_interval(found, units) for found in evidence]
    spans = Field("Interval", texts, tip=INTERVAL_TIP)
    shares = [
        found.frequency if found and not found.is_safeguard else math.nan for found in evidence
    ]
    return [
        replace(name, tip=WEAK_TIP, below=states, tones=tones, cell_tips=tips),
        conditions,
        replace(points, below=spans),
        Field(
            "Selection\nfrequency", shares, whole_percent, describe_frequency(front), id="frequency"
        ),
    ]


def _describe_interval(evidence: RuleEvidence | None, units: ScoreUnits) -> str:
    if evidence is None:
        return ""
    if evidence.is_safeguard:
        return "safeguard"
    low, high = sorted(map(units.points, (evidence.low, evidence.high)))
    return f"{low:+z.0f} to {high:+z.0f}"


def describe_frequency(front: Front) -> str:
    return (
        f"Selection frequency is the share of {front.n_resamples} refits, each on 80% of the "
        "training rows, that chose the rule or one with nearly the same rows."
    )


def describe_weak_rules(evidence: Sequence[RuleEvidence | None]) -> str:
    known = list(filter(None, evidence))
    weak = sum(found.is_weak for found in known)
    if not weak:
        return "No rule is weak." if known else ""
    return f"Weak rules: {weak} of {len(known)}."


def stability_fields(stability: Stability, dictionary: Dictionary) -> Fields:
    title, tip = "Frequency\nin full\nrebuilds", describe_stability(stability)
    return [
        name_field(stability.rule_set.rules),
        condition_field(stability.rule_set.rules, dictionary),
        Field(title, stability.shares, whole_percent, tip, id="stability"),
        Field("Mean\noverlap", stability.mean_overlaps, whole_percent),
    ]


def describe_stability(stability: Stability) -> str:
    return (
        f"The forest and the rules were built again on {counted(stability.n_resamples, 'resample')}"
        f" of {stability.row_share:.0%} of the training rows. A rule comes back when one of the "
        f"same class overlaps it by {stability.least_overlap:.0%} or more. On average a rule "
        f"came back in {stability.mean_share:.0%} of the refits."
    )


def metric_fields(parts: Parts) -> Fields:
    """A line for each part."""
    metrics = parts.values()
    found = [one.classification for one in metrics]
    return [
        Field("Rules on", [part.phrase for part in parts]),
        Field("Rows", [one.confusion.rows for one in found], whole),
        Field("AUC", [one.auc for one in found], figure),
        Field("Gini", [one.gini for one in found], figure),
        Field("KS", [one.ks for one in found], figure),
        Field("Accuracy", [one.confusion.accuracy for one in found], percent, id="accuracy"),
        Field("Matched\nby a rule", [one.covered for one in metrics], percent),
        Field("AUC of\nthe model", [one.forest_auc for one in metrics], figure),
        Field("Agreement\nwith it", [one.agreement for one in metrics], percent, id="agreement"),
    ]


def describe_test_auc(parts: Parts) -> str:
    """Empty without enough test rows."""
    test = parts.get(Rows.TEST)
    if test is None or math.isnan(test.auc_interval[1]):
        return ""
    (_, low, high), (gap, least, most) = test.auc_interval, test.auc_over_forest
    return (
        f"On test rows the AUC's 95% interval (DeLong) is {figure(low)} to {figure(high)}."
        + f" It differs from the model's by {gap:+.3f} ({least:+.3f} to {most:+.3f})."
        * (least <= most)
    )
