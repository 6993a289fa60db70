"""How a score is judged against an outcome. Arrays are rows x outputs, and mostly there is one."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.data.metrics import auc, macro_auc
from rulegrove.services.rules.fidelity import r_squared

SUREST = 1e-4  # A probability of 0 or 1 has no score.


class Loss(ABC):
    by_chance: float  # The measure of scores that know nothing.

    @abstractmethod
    def link(self, mean: Numbers) -> Numbers:
        """The scores at which this outcome is expected."""

    @abstractmethod
    def mean(self, scores: Numbers) -> Numbers:
        """The outcome expected at these scores."""

    @abstractmethod
    def hessian(self, mean: Numbers) -> Numbers:
        """Rows x outputs x outputs: how the mean moves with the scores."""

    @abstractmethod
    def deviance(self, outcome: Numbers, scores: Numbers) -> Numbers:
        """Per row. A fall in its weighted sum reads as a chi-square."""

    @abstractmethod
    def measure(self, outcome: Numbers, scores: Numbers, weights: Numbers) -> float:
        """The figure by which users judge the scores; higher is better."""

    def curvature(self, mean: Numbers) -> Numbers:
        """One figure per row for all outputs, so that they share a Gram matrix."""
        return np.asarray(np.trace(self.hessian(mean), axis1=1, axis2=2))

    def information(self, design: Numbers, sizes: Numbers, mean: Numbers, free: Mask) -> Numbers:
        """The Hessian of the `free` weights, which are inputs x outputs, of a regression."""
        return np.asarray((design * (self.hessian(mean)[:, 0, 0] * sizes)) @ design.T)


class Logistic(Loss):
    by_chance = 0.5

    def link(self, mean: Numbers) -> Numbers:
        return np.asarray(logit(mean.clip(SUREST, 1 - SUREST)))

    def mean(self, scores: Numbers) -> Numbers:
        return np.asarray(expit(scores))

    def hessian(self, mean: Numbers) -> Numbers:
        return (mean * (1 - mean))[:, :, None]

    def deviance(self, outcome: Numbers, scores: Numbers) -> Numbers:
        return np.asarray(2 * (np.logaddexp(0, scores) - outcome * scores)[:, 0])

    def measure(self, outcome: Numbers, scores: Numbers, weights: Numbers) -> float:
        return auc(outcome[:, 0] == 1, scores[:, 0], weights)


class Squared(Loss):
    by_chance = 0.0

    def link(self, mean: Numbers) -> Numbers:
        return mean

    def mean(self, scores: Numbers) -> Numbers:
        return scores

    def hessian(self, mean: Numbers) -> Numbers:
        return np.ones((len(mean), 1, 1))

    def deviance(self, outcome: Numbers, scores: Numbers) -> Numbers:
        return np.asarray(np.sum((outcome - scores) ** 2, axis=1))

    def measure(self, outcome: Numbers, scores: Numbers, weights: Numbers) -> float:
        return r_squared(outcome, scores, weights)


class Brier(Squared):
    """Least squares on an indicator per class. It chooses rules, since it is exactly quadratic."""

    by_chance = 0.5

    def measure(self, outcome: Numbers, scores: Numbers, weights: Numbers) -> float:
        return macro_auc(outcome > 0, scores, weights)


class Softmax(Brier):
    """It gives the chosen rules their points."""

    def link(self, mean: Numbers) -> Numbers:
        return np.log(np.maximum(mean, SUREST))

    def mean(self, scores: Numbers) -> Numbers:
        return np.asarray(softmax(scores, axis=1))

    def hessian(self, mean: Numbers) -> Numbers:
        return np.asarray(mean[:, :, None] * (np.eye(mean.shape[1]) - mean[:, None]))

    def deviance(self, outcome: Numbers, scores: Numbers) -> Numbers:
        return np.asarray(-2 * np.sum(outcome * log_softmax(scores, axis=1), axis=1))

    def information(self, design: Numbers, sizes: Numbers, mean: Numbers, free: Mask) -> Numbers:
        """Without a matrix for every row, which many classes would make slow."""
        inputs, classes = np.nonzero(free)
        scaled = design[inputs] * (mean.T * np.sqrt(sizes))[classes]
        within = (scaled @ (design * np.sqrt(sizes)).T)[:, inputs] * (classes[:, None] == classes)
        return np.asarray(within - scaled @ scaled.T)
