"""The sentences of the views that explain a model."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.teachers.explanations import (
    Confidence,
    Dependence,
    Disagreement,
    Importance,
    Loss,
    Reduction,
)
from rulegrove.services.rules.wording import describe_amount
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, listing, percent, quoted
from rulegrove.services.teachers.explaining.confidence import MEASURE_MEANINGS, share_inside
from rulegrove.services.teachers.explaining.scope import NOT_CAUSES

Result = TypeVar("Result", bound=Importance | Dependence | Reduction | Confidence | Disagreement)

CLOSE_MARGIN = 0.2
NO_RELIANCE = "Shuffling a single column does the model no harm."
UNREALISTIC = "Where columns move together, some of the altered rows are unrealistic."
SCORE_NAMES = {
    Loss.AUC: "AUC",
    Loss.ERROR_RATE: "error rate",
    Loss.MSE: "mean squared error",
    Loss.RMSE: "RMSE",
    Loss.R2: "R²",
}


def rounded(value: float, signed: bool = False, scale: float | None = None) -> str:
    """Four digits, or as many decimals as give `scale` four; never in scientific notation."""
    if math.isnan(value):
        return NO_FIGURE
    size = abs(value if scale is None else scale)
    decimals = int(np.clip(3 - math.floor(math.log10(size)), 0, 12)) if 0 < size < math.inf else 0
    return f"{value:{'+' * signed}z,.{decimals}f}"


def describe_importance(importance: Importance) -> str:
    is_score = importance.loss in (Loss.AUC, Loss.R2)
    score = rounded(1 - importance.benchmark if is_score else importance.benchmark)
    return (
        f"On {importance.rows_used} the model's {SCORE_NAMES[importance.loss]} is {score}. "
        f"Each column was shuffled {counted(importance.settings.repeats, 'time')}: "
        f"the more harm that does, the more the model relies on it. {NOT_CAUSES}"
    )


def describe_reduction(reduction: Reduction, most_names: int | None = None) -> str:
    basis = reduction.validation.rows_used
    if not reduction.dropped:
        return " ".join([f"No column can be dropped, judging by {basis}.", *reduction.notes])
    names = listing([quoted(name) for name in reduction.dropped], most=most_names)
    found = f"Useless on {basis}: {names}. The two forests are compared on {reduction.rows_used}."
    return " ".join([found, *reduction.notes])


def describe_confidence(confidence: Confidence) -> str:
    if confidence.classes:
        return (
            f"The list holds {confidence.rows_used}, least sure first. "
            f"{MEASURE_MEANINGS[confidence.ranking]} From and To show how far a probability could "
            f"move with other trees, at {confidence.settings.level:g}%. They do not cover what "
            f"other training rows would change. {NOT_CAUSES}"
        )
    inside = share_inside(confidence)
    held = "" if inside is None else f" It holds the true value in {inside:.0%} of these rows."
    return (
        f"The spread of the trees on {confidence.rows_used}, least sure first. "
        f"{MEASURE_MEANINGS[confidence.ranking]} Low to high spans "
        f"{confidence.settings.level:g}% of the trees and is no calibrated interval.{held} "
        f"{NOT_CAUSES}"
    )


def describe_dependence(dependence: Dependence) -> str:
    method = (
        f"{quoted(dependence.column)} is set to each value in {dependence.rows_used}, "
        "and the outputs are averaged."
    )
    return " ".join([method, *dependence.notes, UNREALISTIC, NOT_CAUSES])


def describe_disagreement(disagreement: Disagreement) -> str:
    counts = disagreement.decisions
    segments = (
        "Segments were found on training rows; their figures are from the rows compared here."
        if disagreement.segments
        else "No segment of the training rows stands out from the rest."
    )
    if not disagreement.rule_set.decides:
        return f"{_describe_likeness(disagreement)} {segments}"
    return (
        f"{disagreement.rules_title} and model decide alike on {counts.accuracy:.1%} of "
        f"{disagreement.rows_used}. The model alone declines {counts.false_negatives:,}, "
        f"and the rules alone "
        f"{counts.false_positives:,}. {segments}"
    )


def _describe_likeness(found: Disagreement) -> str:
    """For a number or many classes."""
    near = (
        f"lie within {describe_amount(found.tolerance)} of each other (the model's typical error)"
    )
    alike = "predict the same class" if found.rule_set.classes else near
    return f"Rules and model {alike} on {found.decisions.accuracy:.1%} of {found.rows_used}."


def with_business_names(result: Result, dictionary: Dictionary) -> Result:
    """A copy to show, in which the columns are called as people know them."""
    name = dictionary.name
    if isinstance(result, Importance):
        columns = tuple(replace(one, column=name(one.column)) for one in result.columns)
        return replace(result, columns=columns)
    if isinstance(result, Dependence):
        return replace(result, column=name(result.column))
    if isinstance(result, Reduction):
        return replace(result, dropped=tuple(map(name, result.dropped)))
    return result


def conclude(result: Importance | Confidence | Dependence | Disagreement) -> str:
    """What a view shows, in a sentence."""
    match result:
        case Importance():
            names = [quoted(one.column) for one in result.columns[:3] if one.mean > 0]
            return f"The model relies most on {listing(names)}." if names else NO_RELIANCE
        case Confidence() if result.classes:
            share = float(np.mean(result.measure < CLOSE_MARGIN))
            return f"In {share:.0%} of {result.rows_used}, two classes are nearly equally likely."
        case Confidence():
            width = rounded(float(np.median(result.high - result.low)))
            return f"For a typical row the trees' predictions span {width}."
        case Dependence():
            ends = sorted(result.points, key=lambda point: point.forest)
            low, high = (
                (percent if result.is_probability else rounded)(ends[k].forest) for k in (0, -1)
            )
            return (
                f"{result.output_name} runs from {low}, where {quoted(result.column)} is "
                f"{ends[0].label}, to {high}, where it is {ends[-1].label}."
            )
        case Disagreement() if not result.rule_set.decides:
            return _describe_likeness(result)
        case Disagreement():
            share = result.decisions.accuracy
            return f"Rules and model decide alike on {share:.1%} of {result.rows_used}."
