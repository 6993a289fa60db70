"""The sentences that go with each view, for the window and the command line alike."""

import math

import numpy as np

from rulegrove.models.explanations import (
    Confidence,
    Dependence,
    Disagreement,
    Importance,
    Loss,
    Reduction,
)
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, listing, quoted
from rulegrove.services.teachers.explaining.confidence import MEASURE_MEANINGS, share_inside
from rulegrove.services.teachers.explaining.scope import NOT_CAUSES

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
        f"On {importance.rows_used} the forest's {SCORE_NAMES[importance.loss]} is {score}. "
        f"Each column was shuffled {counted(importance.settings.repeats, 'time')}: "
        f"the more harm that does, the more the forest relies on it. {NOT_CAUSES}"
    )


def describe_reduction(reduction: Reduction, most_names: int | None = None) -> str:
    basis = reduction.validation.rows_used
    if not reduction.dropped:
        return " ".join([f"No column can be dropped, judging by {basis}.", *reduction.notes])
    names = listing([quoted(name) for name in reduction.dropped], most=most_names)
    found = f"Useless on {basis}: {names}. The two forests are compared on {reduction.rows_used}."
    return " ".join([found, *reduction.notes])


def describe_confidence(confidence: Confidence) -> str:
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
    return (
        f"{disagreement.rules_title} and forest decide alike on {counts.accuracy:.1%} of "
        f"{disagreement.rows_used}. The forest alone flags {counts.false_negatives:,}, "
        f"and the rules alone "
        f"{counts.false_positives:,}. {segments}"
    )
