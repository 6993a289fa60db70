"""An experiment's tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.research.experiments import ExperimentResult, MethodResult
from rulegrove.models.rules import RuleSet
from rulegrove.services.presenting.fields import Field, Fields, Tone, row_fields, signed, yes_no
from rulegrove.services.presenting.rules import record_fields, rule_lines
from rulegrove.services.research.experiments.comparisons import Difference
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.names import method_title
from rulegrove.services.research.experiments.summary import mean_and_spread
from rulegrove.services.research.experiments.tables import (
    by_data_set,
    interval_text,
    mean_with_spread,
    worded,
)
from rulegrove.services.rules.wording import describe_effect

SHADED = "Shaded rows are references, which put the other methods in proportion."
TWO_LINE_TITLES = {
    "comparable_accuracy": "Accuracy at\none cut-off",
    "conditions_per_rule": "Conditions\nper rule",
    "leaves": "Leaves\nper tree",
}
HIGHER_IS_BETTER = {
    "auc",
    "accuracy",
    "comparable_accuracy",
    "precision",
    "recall",
    "f1",
    "fidelity",
}


def method_fields(methods: Sequence[MethodResult], metrics: Sequence[str]) -> Fields:
    """Each metric's mean over the folds, with its standard deviation below."""
    tones = [Tone.NEUTRAL if method.is_reference else None for method in methods]
    titles, names = list(map(method_title, methods)), [method.method for method in methods]
    fields = [Field("Method", titles, tip=SHADED, id="method", tones=tones, cell_tips=names)]
    for name in metrics:
        means, spreads = zip(*(mean_and_spread(method, name) for method in methods), strict=True)
        title, word = TWO_LINE_TITLES.get(name, METRICS[name].title), partial(worded, figure=name)
        below = Field("", spreads, partial(_spread, metric=name))
        tips, meaning = [describe_mean(method, name) for method in methods], METRICS[name].meaning
        fields.append(Field(title, means, word, meaning, id=name, below=below, cell_tips=tips))
    return fields


def _spread(value: float, metric: str) -> str:
    return "" if math.isnan(value) else f"± {worded(value, metric)}"


def describe_mean(method: MethodResult, metric: str) -> str:
    return f"{method.method}\n{METRICS[metric].title}: {mean_with_spread(method, metric)}"


def data_set_fields(result: ExperimentResult, metric: str) -> Fields:
    """Files x methods. Where higher is better, each file's highest is marked."""
    table, word = by_data_set(result, metric), partial(worded, figure=metric)
    fields, highest = [Field("Data set", list(table.index), id="file")], table.max(axis=1)
    for title, means in table.items():
        is_best = (means == highest) & (metric in HIGHER_IS_BETTER)
        tones = [Tone.HIGHLIGHT if best else None for best in is_best]
        two_lines = str(title).replace(", ", ",\n").replace(" forest", "\nforest")
        fields.append(Field(two_lines, means.to_numpy(), word, tones=tones))
    return fields


def gap_fields(gaps: Sequence[Difference], titles: Mapping[str, str]) -> Fields:
    """Each method's AUC against the leader's."""
    return [
        Field("Method", [titles[gap.method] for gap in gaps]),
        Field(f"AUC less that of {titles[gaps[0].other]}", [g.difference for g in gaps], signed),
        Field("95% interval", list(map(interval_text, gaps))),
        Field("Beyond chance", [gap.is_beyond_chance for gap in gaps], yes_no),
    ]


def learnt_rule_fields(
    rule_set: RuleSet, records: Sequence[RuleRecord], dictionary: Dictionary | None
) -> Fields:
    """The rules with their held-out records, and then any linear terms."""
    rules, terms = rule_set.rules, rule_set.linear_terms
    effect_of = partial(describe_effect, combination=rule_set.combination)
    lines = [(r.id, rule_lines(r, dictionary), effect_of(r)) for r in rules]
    for term in terms:
        held = f"{term.column}, held between {term.low:g} and {term.high:g}"
        lines.append(("", held, f"{term.slope:+.3g} a unit"))
    name, conditions, effect = row_fields(["Rule", "IF", "THEN"], lines)
    fields = [replace(name, wraps=False), conditions, replace(effect, wraps=False)]
    classes = [rule.predicts_bad for rule in rules] + [True] * len(terms)
    padded = [*records, *[RuleRecord(0, 0, 0, 0)] * len(terms)]
    return fields + (record_fields("held out", classes, padded) if records else [])
