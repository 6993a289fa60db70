"""Rules for a number or many classes: their table, their figures, and what those say."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import MatchedRows, Rows
from rulegrove.models.project import RulesInContext
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.cards import Card, summary_cards
from rulegrove.services.presenting.explanations import rounded
from rulegrove.services.presenting.fields import Field, Fields, Tone, ratio
from rulegrove.services.presenting.model import MEASURES
from rulegrove.services.presenting.rules import rule_table
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.front_view import MEASURE_NAMES
from rulegrove.services.rules.predictions import Predictions
from rulegrove.services.rules.wording import describe_amount, describe_class_points, describe_size
from rulegrove.services.runtime.phrases import NO_FIGURE, figure, percent, whole

MAX_LETTERS_OF_CLASSES = 36  # Of all their names together, to stand in a header.
MACRO_TIP = "The mean over the classes of the AUC of each against the rest. 0.5 is guessing."
PRECISION_TIP = (
    "Precision is the share of a rule's rows that is in its main class or, if it speaks against "
    "that class, is not. Lift is that share over the same share of all rows."
)
UNSEEN_VALUES = (
    "A missing value that training hardly saw goes with most rows. A category that it never saw "
    'meets only the conditions that say "is not".'
)
ROWS_TIP = "Rows are those that a rule matches, and its coverage is their share of all."


def prediction_table(
    rule_set: RuleSet, dictionary: Dictionary, parts: Predictions, front: Front | None
) -> Fields:
    """As `rule_table`, with each rule's mean outcome, or its precision for its main class."""
    effects = [prediction_effect_field(rule_set.rules, rule_set)]
    if rule_set.classes:
        names = [main_class(rule, rule_set) for rule in rule_set.rules]
        effects.append(Field("Main class", names, tip="That which it says most about.", id="class"))
    if evidence := evidence_for(front, rule_set):
        spans = [
            f"{describe_amount(e.low, True)} to {describe_amount(e.high, True)}" if e else ""
            for e in evidence
        ]
        tip = (
            f"The 95% interval of its {'points for that class' if rule_set.classes else 'amount'}."
        )
        effects[-1] = replace(effects[-1], below=Field("Interval", spans, tip=tip))
    fields = []
    for field in rule_table(ScoreUnits(rule_set), dictionary, {}, front):
        fields += effects if field.id == "effect" else [field]
    for part, metrics in parts.items():
        fields += _record_fields(rule_set, part, metrics.records)
    return fields


def prediction_effect_field(rules: Sequence[Rule], rule_set: RuleSet) -> Field:
    if rule_set.classes:
        lines = ["\n".join(describe_class_points(r.class_points, rule_set.classes)) for r in rules]
        tip = "The points that a rule gives to each class when it applies."
        return Field("THEN\npoints", lines, tip=tip, id="effect", wraps=True)
    amounts = [rule.weight for rule in rules]
    tip = "A rule's amount is added to the prediction when it applies."
    return Field("THEN\nadd", amounts, lambda a: describe_amount(a, True), tip, id="effect")


def main_class(rule: Rule, rule_set: RuleSet) -> str:
    return "not " * (rule.weight < 0) + rule_set.classes[rule.main_class]


def _record_fields(rule_set: RuleSet, part: Rows, records: Sequence[MatchedRows]) -> Fields:
    coverage = Field("Coverage", [record.coverage for record in records], percent, id="coverage")
    counts, means = [record.rows for record in records], [record.mean for record in records]
    rows = Field("Rows", counts, whole, ROWS_TIP, id="rows", part=part, below=coverage)
    if rule_set.classes:
        lifts = [record.mean / record.overall if record.overall else math.nan for record in records]
        lift = Field("Lift", lifts, ratio, id="lift")
        return [
            rows,
            Field(
                "Precision", means, percent, PRECISION_TIP, id="precision", part=part, below=lift
            ),
        ]
    typical = max(np.nanmax(np.abs([*means, records[0].overall])), 1e-300)

    def text(mean: float) -> str:
        return NO_FIGURE if math.isnan(mean) else rounded(mean, scale=typical)

    tip = f"Of the rows that a rule matches. That of all rows is {text(records[0].overall)}."
    return [rows, Field("Mean\noutcome", means, text, tip, id="mean", part=part)]


def _headline_measures(rule_set: RuleSet) -> list[tuple[str, str, str]]:
    """Each with its id, title and meaning."""
    if rule_set.classes:
        return [("auc", "Macro AUC", MACRO_TIP), ("accuracy", *MEASURES["accuracy"])]
    return [("r2", *MEASURES["r2"]), ("mae", "Mean absolute error", MEASURES["mae"][1])]


def _text(measure: str, value: float) -> str:
    if measure == "mae":
        return rounded(value)
    return percent(value) if measure == "accuracy" else figure(value)


def prediction_metric_fields(rule_set: RuleSet, parts: Predictions) -> Fields:
    """A line for each measure. On training rows the model is held out, and the rules are not."""
    ids, titles, tips = zip(*_headline_measures(rule_set), strict=True)
    fields = [Field("Metric", titles, id="metric", cell_tips=tips)]
    for part, metrics in parts.items():
        for name, measures in (("Rules", metrics.measures), ("Model", metrics.model_measures)):
            rows = "held out" if name == "Model" and part is Rows.TRAINING else part
            fields.append(Field(name, [_text(id, measures[id]) for id in ids], part=rows))
    return fields


def confusion_fields(classes: Sequence[str], counts: ArrayLike) -> Fields:
    """Many classes' names would not fit side by side, so the header refers to their numbers."""
    matrix, is_pair = np.asarray(counts), len(classes) == 2
    is_short = is_pair or len(", ".join(classes)) <= MAX_LETTERS_OF_CLASSES
    numbered = [f"{k}. {name}" for k, name in enumerate(classes, start=1)]
    fields = [Field("Actually", classes if is_short else numbered, wraps=is_pair)]
    for k, name in enumerate(classes):
        right = [Tone.GOOD if k == actual else None for actual in range(len(matrix))]
        title = f"Predicted {name}" if is_pair else f"as\n{name if is_short else k + 1}"
        fields.append(Field(title, matrix[:, k], whole, f"Predicted as {name}.", tones=right))
    return fields


def prediction_cards(rules: RulesInContext, parts: Predictions) -> list[Card]:
    cards = summary_cards(rules, None)
    if not parts:
        return cards
    part, metrics = [*parts.items()][-1]
    measures = [
        Card(
            f"{'Mean error' if id == 'mae' else title}, {part.phrase}",
            _text(id, metrics.measures[id]),
            f"the model: {_text(id, metrics.model_measures[id])}",
            tip,
        )
        for id, title, tip in _headline_measures(rules.rule_set)
    ]
    detail = "R² against the model"
    if rules.rule_set.classes:
        detail += f"\nsame class in {percent(metrics.agreement, 0)}"
    tip = describe_prediction_fidelity(parts)
    return [
        *measures,
        *cards,
        Card(f"Fidelity, {part.phrase}", figure(metrics.fidelity), detail, tip),
    ]


def describe_prediction_fidelity(parts: Predictions) -> str:
    part, metrics = [*parts.items()][-1]
    what = "probabilities" if metrics.confusion else "predictions"
    text = f"On {part.phrase} the rules follow the model's {what} with an R² of "
    text += figure(metrics.fidelity)
    if metrics.confusion:
        text += f", and predict its class in {percent(metrics.agreement)} of cases"
    return f"{text}."


def conclude_on_predictions(rule_set: RuleSet, parts: Predictions, front: Front) -> str:
    """How well these rules do, on the best evidence at hand."""
    size, name = describe_size(rule_set), MEASURE_NAMES[front.dataset.task]
    if not parts:
        return f"{size}."
    if front.settings.imitate:
        return f"{size}. {describe_prediction_fidelity(parts)}"
    if test := parts.get(Rows.TEST):
        measure = _headline_measures(rule_set)[0][0]
        ours, theirs = figure(test.measures[measure]), figure(test.model_measures[measure])
        return f"{size}: their {name} on the test rows is {ours}, where the model has {theirs}."
    estimate = next(m.estimated_auc for m in front.members if m.rule_set == rule_set)
    return f"{size}: on new rows, expect their {name} to be about {figure(estimate or 0)}."
