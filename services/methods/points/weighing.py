"""How much the teacher adds to the smooth fit, on rows that neither has seen."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from rulegrove.models.arrays import Numbers
from rulegrove.services.methods.points.goal import Goal
from rulegrove.services.methods.points.losses import Loss
from rulegrove.services.methods.points.sample import N_FOLDS, Sample
from rulegrove.services.methods.points.smooth_fit import SmoothFit

CHANCE_GAIN = 6.0  # The chi-square that a teacher may gain by luck.
HALF_GAIN = 0.06  # It earns a half for adding this share to what the smooth fit explains.


@dataclass(frozen=True, eq=False)
class Weighing:
    additive: float  # The measure of the smooth fit alone.
    joint: float
    gain: float  # As a chi-square beyond chance.
    earned: float  # From 0 to 1.
    opinion: Numbers  # The smooth fit and the teacher, at the weights that fit best.


def weigh_teacher(goal: Goal, fit: SmoothFit) -> Weighing:
    loss, sample, held_out = goal.loss, fit.sample, fit.held_out(fit.scores)
    additive, average = held_out_measure(loss, sample, held_out), loss.link(sample.average)
    if goal.opinion is None:
        return Weighing(additive, additive, 0.0, 0.0, fit.scores[0])
    opinion = goal.opinion[sample.rows] - average
    if not goal.knows_other_rows:  # Then of a column's own effect it knows no more than the rows.
        opinion = fit.beyond(opinion)
    inputs = np.array([np.ones_like(opinion), held_out - average, opinion])
    (_, alone), (weights, together) = (_stacked(loss, sample, inputs[:count]) for count in (2, 3))
    explained = float(sample.weights @ loss.deviance(sample.outcome, average[None])) - alone
    if (gain := alone - together - CHANCE_GAIN) <= 0:
        return Weighing(additive, additive, 0.0, 0.0, goal.opinion[sample.rows])
    joint = held_out_measure(loss, sample, average + np.tensordot(weights, inputs, 1))
    inputs[1] = fit.scores[0] - average
    earned = gain / (gain + HALF_GAIN * abs(explained))
    return Weighing(additive, joint, gain, earned, average + np.tensordot(weights, inputs, 1))


def held_out_measure(loss: Loss, sample: Sample, scores: Numbers) -> float:
    """Fold by fold, since each fold's scores have a model of their own."""
    folds = (~kept[sample.part_of] for kept in sample.views[1 : 1 + N_FOLDS])
    found = [
        loss.measure(sample.outcome[rows], scores[rows], sample.weights[rows])
        for rows in folds
        if rows.any()
    ]
    return float(np.mean([measure for measure in found if not np.isnan(measure)] or loss.by_chance))


def _stacked(loss: Loss, sample: Sample, inputs: Numbers) -> tuple[Numbers, float]:
    """The best weights of these scores, all but the first positive, and their deviance."""
    average, total = loss.link(sample.average), sample.weights.sum()

    def deviance(weights: Numbers) -> tuple[float, Numbers]:
        scores = average + np.tensordot(weights, inputs, 1)
        errors = sample.weights[:, None] * (loss.mean(scores) - sample.outcome)
        value = sample.weights @ loss.deviance(sample.outcome, scores)
        return value / total, 2 * np.tensordot(inputs, errors) / total

    start, bounds = np.eye(len(inputs))[1], [(None, None), *[(0, 3)] * (len(inputs) - 1)]
    found = minimize(deviance, start, jac=True, bounds=bounds, tol=1e-7)
    return found.x, float(found.fun * total)
