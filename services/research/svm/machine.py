"""The RBF support vector machine, on squared distances that add up column by column."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.teachers.raw_column import RawColumn
from rulegrove.services.data.preparing.raw_inputs import RawInputs, one_hot
from rulegrove.services.runtime.progress import Progress

PENALTIES = (2.0**-1, 2.0**1, 2.0**3, 2.0**5)
GAMMAS = (2.0**-7, 2.0**-5, 2.0**-3, 2.0**-1)
LEAST_CLASS_ROWS = 3
ROWS_PER_CHUNK = 2000


@dataclass(frozen=True, slots=True)
class Tuning:
    penalty: float
    gamma: float
    weigh_classes: bool = False


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises numbers, and leaves the positions of labels as they are."""

    columns: tuple[RawColumn, ...]
    centre: Numbers
    spread: Numbers

    @classmethod
    def fitted_to(cls, inputs: RawInputs) -> "Scaling":
        spread = inputs.values.std(axis=0)
        return cls(
            inputs.columns,
            np.where(inputs.is_category, 0.0, inputs.values.mean(axis=0)),
            np.where(inputs.is_category | (spread == 0), 1.0, spread),
        )

    def scaled(self, values: Numbers) -> Numbers:
        return (values - self.centre) / self.spread

    def points(self, values: Numbers) -> Numbers:
        """The rows in the machine's space, where each label has an axis."""
        return one_hot(self.columns, self.scaled(values))


@dataclass(frozen=True, eq=False)
class Sample:
    """Standardised training rows."""

    values: Numbers
    is_category: Mask
    bad: Mask

    @classmethod
    def of(cls, inputs: RawInputs) -> "Sample":
        scaled = Scaling.fitted_to(inputs).scaled(inputs.values)
        return cls(scaled, inputs.is_category, inputs.classes == 1)

    def subset(self, rows: Integers) -> "Sample":
        return Sample(self.values[rows], self.is_category, self.bad[rows])

    def distances_on(self, column: int) -> Numbers:
        """rows x rows. Two different labels are 2 apart, as their 0/1 indicators would be."""
        values = np.ascontiguousarray(self.values[:, column])
        if self.is_category[column]:
            return np.asarray(np.not_equal.outer(values, values) * 2.0)
        differences: Numbers = np.subtract.outer(values, values)
        return np.square(differences, out=differences)

    def distances(self, columns: Integers | None = None) -> Numbers:
        total = np.zeros((len(self.bad), len(self.bad)))
        for column in range(len(self.is_category)) if columns is None else columns:
            total += self.distances_on(int(column))
        return total


@dataclass(frozen=True, eq=False)
class Solution:
    support: Integers
    coefficients: Numbers  # Alpha, signed by the class.
    intercept: float

    def flags(self, kernel: Numbers) -> Mask:
        """`kernel` is some rows x the training rows."""
        return np.asarray(kernel[:, self.support] @ self.coefficients + self.intercept > 0)


@dataclass(frozen=True, eq=False)
class Machine:
    scaling: Scaling
    tuning: Tuning
    solution: Solution
    support_points: Numbers

    def margins(self, values: Numbers, progress: Progress) -> Numbers:
        """Per row of filled values, above 0 for bad."""
        margins = np.empty(len(values))
        for start in range(0, len(values), ROWS_PER_CHUNK):
            progress.raise_if_cancelled()
            chunk = slice(start, start + ROWS_PER_CHUNK)
            points = self.scaling.points(values[chunk])
            kernel = rbf_kernel(points, self.support_points, self.tuning.gamma)
            margins[chunk] = kernel @ self.solution.coefficients + self.solution.intercept
        return margins


def require_both_classes(inputs: RawInputs) -> None:
    if inputs.class_counts.min() < LEAST_CLASS_ROWS:
        raise InputError(Message.TOO_FEW_FOR_SVM(least=LEAST_CLASS_ROWS))


def solve(kernel: Numbers, bad: Mask, penalty: float, weigh_classes: bool = False) -> Solution:
    # Thousands of small fits would otherwise spend much of their time being checked.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        weights = "balanced" if weigh_classes else None
        fitted = SVC(C=penalty, kernel="precomputed", class_weight=weights, random_state=0)
        fitted.fit(kernel, bad)
    support = fitted.support_.astype(np.int64)
    return Solution(support, fitted.dual_coef_[0], float(fitted.intercept_[0]))


def tune(
    sample: Sample, n_folds: int, seed: int, progress: Progress, weigh_classes: bool = False
) -> Tuning:
    """The most accurate pair on the grid; a tie goes to the lower penalty, then the lower gamma."""
    bad, distances = sample.bad, sample.distances()
    n_folds = min(n_folds, int(np.bincount(bad).min()))
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(bad, bad)
    worth = np.where(bad, (~bad).sum(), bad.sum()) if weigh_classes else np.ones(len(bad), int)
    hits = np.zeros((len(PENALTIES), len(GAMMAS)), dtype=np.int64)
    for fold, (fitting, held) in enumerate(folds):
        within, across = distances[np.ix_(fitting, fitting)], distances[np.ix_(held, fitting)]
        for g, gamma in enumerate(GAMMAS):
            kernel, held_kernel = np.exp(-gamma * within), np.exp(-gamma * across)
            for p, penalty in enumerate(PENALTIES):
                progress.report("Tuning the SVM", fold, n_folds)
                flags = solve(kernel, bad[fitting], penalty, weigh_classes).flags(held_kernel)
                hits[p, g] += worth[held] @ (flags == bad[held])
    p, g = divmod(int(hits.argmax()), len(GAMMAS))
    return Tuning(PENALTIES[p], GAMMAS[g], weigh_classes)


def fit_machine(inputs: RawInputs, tuning: Tuning) -> Machine:
    sample, scaling = Sample.of(inputs), Scaling.fitted_to(inputs)
    kernel = np.exp(-tuning.gamma * sample.distances())
    solution = solve(kernel, sample.bad, tuning.penalty, tuning.weigh_classes)
    return Machine(scaling, tuning, solution, scaling.points(inputs.values[solution.support]))
