"""The tables of the views that explain a model. Where one is listed in JSON, ids are the keys."""

import textwrap
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import Combination
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.teachers.explanations import (
    Confidence,
    Dependence,
    Disagreement,
    Importance,
    Ranking,
    Reduction,
)
from rulegrove.services.presenting.explanations import rounded
from rulegrove.services.presenting.fields import Field, Fields, without
from rulegrove.services.presenting.scales import Scale
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.phrases import percent, whole
from rulegrove.services.teachers.explaining.confidence import MEASURE_MEANINGS, interval_of_mean
from rulegrove.services.teachers.explaining.importance import HARM_NAMES

LEANINGS = {True: ("decline more", "decline fewer"), False: ("see more risk", "see less risk")}


def importance_fields(importance: Importance) -> Fields:
    columns = importance.columns
    text = partial(rounded, scale=max(abs(column.mean) for column in columns) or 1)
    harm = "How much worse the model does with this column shuffled, on average."
    spread = "The standard deviation of that over the shuffles."
    title = "\n".join(textwrap.wrap(HARM_NAMES[importance.loss], 18))
    return [
        Field("Column", [column.column for column in columns], wraps=True),
        Field(title, [column.mean for column in columns], text, harm),
        Field("Spread", [column.spread for column in columns], text, spread),
    ]


def reduction_fields(reduction: Reduction) -> Fields:
    """A line for each of the two forests."""
    n_columns, tip = len(reduction.validation.columns), f"On {reduction.rows_used}."
    return [
        Field("Forest", ["Before", "After"]),
        Field("Columns", [n_columns, n_columns - len(reduction.dropped)]),
        *(Field(one.name, [one.full, one.reduced], rounded, tip) for one in reduction.metrics),
    ]


def confidence_fields(confidence: Confidence, first_row: int, in_full: bool = False) -> Fields:
    """A line per row. `in_full` keeps the trees' low and high beside a probability's interval."""
    text = Scale(bool(confidence.classes), float(np.abs(confidence.prediction).mean())).text
    tail, mean = f"{(100 - confidence.settings.level) / 2:g}% of the trees give", "The trees' mean."
    first = [_row_field(confidence.rows, first_row), _measure_field(confidence)]
    bounds = [
        Field("Low", confidence.low, text, f"{tail} less.", id="low"),
        Field("High", confidence.high, text, f"{tail} more.", id="high"),
    ]
    if confidence.task is Task.REGRESSION:
        prediction = Field("Prediction", confidence.prediction, text, mean, id="prediction")
        return [*first, prediction, *bounds, Field("Actual", confidence.actual, text, id="actual")]
    classes = partial(pd.Categorical.from_codes, categories=confidence.classes)
    chance = Field("Probability of bad", confidence.prediction, text, mean, id="probability_of_bad")
    if confidence.task is Task.MANY_CLASSES:
        chance = replace(
            chance, title="Probability", tip="Of the likeliest class.", id="probability"
        )
    low, high = interval_of_mean(confidence)
    hardly = "With other trees the probability would hardly lie"
    agreeing = "The share of trees that favour the likeliest class."
    scatter = "The standard deviation of the trees' probabilities."
    fields = [
        *first,
        Field("Likeliest", classes(confidence.likeliest), id="likeliest"),
        Field("Actual", classes(np.nan_to_num(confidence.actual, nan=-1).astype(int)), id="actual"),
        chance,
        *bounds,
        Field("From", low, text, f"{hardly} below this.", id="from"),
        Field("To", high, text, f"{hardly} above this.", id="to"),
        Field("Trees agreeing", confidence.agreement, percent, agreeing, id="trees_agreeing"),
        Field("Scatter", confidence.standard_deviation, text, scatter, id="scatter"),
    ]
    return fields if in_full else without(fields, "low", "high")


def confidence_group_fields(confidence: Confidence, groups: pd.DataFrame) -> Fields:
    ranking = confidence.ranking
    mean = replace(_measure_field(confidence), title=f"Mean {ranking}", id=f"mean_{ranking}")
    return [
        Field("Group", groups["group"], id="group", wraps=True),
        Field("Rows", groups["rows"], whole, id="rows"),
        replace(mean, values=groups["mean"]),
    ]


def _measure_field(confidence: Confidence) -> Field:
    ranking, typical = confidence.ranking, float(np.abs(confidence.prediction).mean())
    text, tip = Scale(ranking is not Ranking.WIDTH, typical).text, MEASURE_MEANINGS[ranking]
    return Field(ranking.capitalize(), confidence.measure, text, tip, id=ranking.value)


def _row_field(rows: Integers, first_row: int) -> Field:
    tip = f"Counted from {first_row}. Double-click to open it in Cases."
    return Field("Row", rows + first_row, tip=tip, id="row")


def dependence_fields(dependence: Dependence) -> Fields:
    """A line per value tried."""
    points, scale = dependence.points, dependence_scale(dependence)
    model, tip = np.array([point.forest for point in points]), "From the first value."
    fields = [
        Field("Value", [point.label for point in points], wraps=True),
        Field(
            "Model", model, scale.text, f"{dependence.output_name}, over {dependence.rows_used}."
        ),
        Field("Change", model - model[0], scale.change, tip),
    ]
    if dependence.rule_set is not None:
        rules = np.array([point.rules for point in points])
        fields += [
            Field("Rules", rules, scale.text, f"The same average by: {dependence.rules_name}."),
            Field("Rules change", rules - rules[0], scale.change, tip),
        ]
    return fields


def dependence_scale(dependence: Dependence) -> Scale:
    return Scale(dependence.is_probability, float(np.abs(dependence.row_curves).mean()))


def segment_fields(disagreement: Disagreement, dictionary: Dictionary | None = None) -> Fields:
    found, is_points = (
        disagreement.segments,
        disagreement.rule_set.combination is Combination.POINTS,
    )
    texts = [" AND ".join(describe_condition(c, dictionary) for c in s.conditions) for s in found]
    if not disagreement.rule_set.decides:
        return [Field("Segment", texts, wraps=True), *_prediction_gaps(disagreement)]
    leanings = [
        LEANINGS[one.in_decisions][one.rules_are_milder] + " (unconfirmed)" * (not one.is_confirmed)
        for one in found
    ]
    mean = "The mean probability of bad." if is_points else "The share of rows declined."
    than = "Than the model. Unconfirmed: the test rows do not bear it out."
    differently = "The share that only one of the two declines."
    return [
        Field("Segment", texts, wraps=True),
        Field("The rules", leanings, tip=than),
        Field("Rows", [one.rows for one in found], whole, f"Among {disagreement.rows_used}."),
        Field("Model", [one.forest for one in found], percent, mean),
        Field("Rules", [one.rules for one in found], percent, mean),
        Field("Bad rate", [one.bad_rate for one in found], percent),
        Field("Decided differently", [s.decided_differently for s in found], percent, differently),
    ]


def _prediction_gaps(disagreement: Disagreement) -> Fields:
    found, has_classes = disagreement.segments, bool(disagreement.rule_set.classes)
    words = ("expect more", "expect less") if has_classes else ("predict more", "predict less")
    leanings = [
        f"{words[one.rules_are_milder]} {one.label}".strip()
        + " (unconfirmed)" * (not one.is_confirmed)
        for one in found
    ]
    text = percent if has_classes else rounded
    mean = "The mean probability of that class." if has_classes else "The mean prediction."
    than = "Than the model. Unconfirmed: the test rows do not bear it out."

    def known(values: list[float | None]) -> list[float]:
        return [np.nan if value is None else value for value in values]

    return [
        Field("The rules", leanings, tip=than),
        Field("Rows", [one.rows for one in found], whole, f"Among {disagreement.rows_used}."),
        Field("Model", known([one.forest for one in found]), text, mean),
        Field("Rules", known([one.rules for one in found]), text, mean),
        Field("Actual", known([one.bad_rate for one in found]), text),
        Field("Rows that differ", known([one.decided_differently for one in found]), percent),
    ]


def differing_row_fields(disagreement: Disagreement, first_row: int) -> Fields:
    if disagreement.actual is not None:
        classes = np.array(disagreement.rule_set.classes)
        fields = [_row_field(disagreement.rows, first_row)]
        for title, name, values in (
            ("Model", "prediction", disagreement.forest_probability),
            ("Rules", "rules_prediction", disagreement.rules_output),
            ("Actual", "actual", disagreement.actual),
        ):
            shown = classes[values.astype(int)] if classes.size else values
            fields.append(Field(title, shown, str if classes.size else rounded, id=name))
        return fields
    by_model, tip = disagreement.forest_probability, "The probability of bad."
    rules = Field(
        "Rules probability", disagreement.rules_output, percent, tip, id="rules_probability"
    )
    if disagreement.rule_set.combination is not Combination.POINTS:
        share = "The share of the votes that say bad. It is no probability."
        rules = replace(rules, title="Rules vote", tip=share, id="rules_vote")
    decliner = np.where(disagreement.forest_flags, "model only", "rules only")
    return [
        _row_field(disagreement.rows, first_row),
        Field("Declined by", decliner, id="flagged_by"),
        Field("Model probability", by_model, percent, tip, id="forest_probability"),
        rules,
        Field("Actual", np.where(disagreement.is_bad, "bad", "good"), id="actual"),
    ]
