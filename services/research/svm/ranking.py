"""Rank the columns by SVM-RFE (Guyon et al. 2002) on many splits, and pick the best prefix.

The paper's formula for combining the splits was not available, so `stable_weights` is a
reconstruction.
"""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.research.svm import Ranking
from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.data.preparing.raw_inputs import RawInputs
from rulegrove.services.research.svm.machine import Sample, Solution, Tuning, solve, tune
from rulegrove.services.runtime.progress import Progress

HELD_SHARE = 0.3
ONE_AT_A_TIME_UP_TO = 60


def removal_costs(sample: Sample, solution: Solution, columns: Integers, gamma: float) -> Numbers:
    """Per column, how much half the squared weight vector falls without it. It may be negative."""
    support, signed = sample.subset(solution.support), solution.coefficients
    exponent = -gamma * support.distances(columns)
    whole = signed @ np.exp(exponent) @ signed
    costs = np.empty(len(columns))
    for position, column in enumerate(columns):
        without = support.distances_on(int(column))
        without *= gamma
        without += exponent
        costs[position] = (whole - signed @ np.exp(without, out=without) @ signed) / 2
    return costs


def eliminate(sample: Sample, tuning: Tuning, progress: Progress) -> Integers:
    """All columns, best first."""
    varies = np.ptp(sample.values, axis=0) > 0
    left, removed = np.flatnonzero(varies), list(np.flatnonzero(~varies)[::-1])
    distances = sample.distances(left)
    while len(left) > 1:
        progress.raise_if_cancelled()
        solution = solve(np.exp(-tuning.gamma * distances), sample.bad, tuning.penalty)
        costs = np.round(removal_costs(sample, solution, left, tuning.gamma), 9)
        n_going = max(min(len(left) // 2, len(left) - ONE_AT_A_TIME_UP_TO), 1)
        going = np.lexsort((-left, costs))[:n_going]
        distances -= sample.distances(left[going])
        removed.extend(left[going])
        left = np.delete(left, going)
    return np.array([*left, *removed[::-1]], dtype=np.int64)


def prefix_hits(
    sample: Sample, n_fitting: int, order: Integers, tuning: Tuning, progress: Progress
) -> Integers:
    """For the first 1, 2, ... columns: fit on the leading rows, and count hits on the others."""
    distances = np.zeros((len(sample.bad), n_fitting))
    hits = np.empty(len(order), dtype=np.int64)
    for position, column in enumerate(order):
        progress.raise_if_cancelled()
        distances += sample.distances_on(int(column))[:, :n_fitting]
        kernel = np.exp(-tuning.gamma * distances)
        solution = solve(kernel[:n_fitting], sample.bad[:n_fitting], tuning.penalty)
        flags = solution.flags(kernel[n_fitting:])
        hits[position] = np.count_nonzero(flags == sample.bad[n_fitting:])
    return hits


def stable_weights(subsets: Sequence[Integers], n_columns: int, frequency_weight: float) -> Numbers:
    """Per column, a reward for being in each split's best subset, and for being early in it."""
    weights = np.zeros(n_columns)
    for subset in subsets:
        weights[subset] += 1 - np.arange(len(subset)) / len(subset) + frequency_weight
    return weights / len(subsets)


def rank_columns(
    inputs: RawInputs, tuning: Tuning, settings: SvmSettings, seed: int, progress: Progress
) -> Ranking:
    sample, rng, n_splits = Sample.of(inputs), np.random.default_rng(seed), settings.n_splits
    splits, subsets, positions = [], [], np.zeros(len(inputs.columns))
    for done in range(n_splits):
        progress.report("Ranking the columns", done, n_splits)
        shuffled, n_fitting = _split(sample, rng)
        fitting = shuffled.subset(np.arange(n_fitting))
        if settings.tune_each_split:
            tuning = tune(fitting, settings.tuning_folds, seed, progress.silent())
        order = eliminate(fitting, tuning, progress)
        hits = prefix_hits(shuffled, n_fitting, order, tuning, progress)
        subsets.append(order[: hits.argmax() + 1])
        positions += np.argsort(order)
        splits.append((shuffled, n_fitting, tuning))

    weights = stable_weights(subsets, len(inputs.columns), settings.frequency_weight)
    order = np.lexsort((positions, -np.round(weights, 9)))
    hits, n_held = np.zeros(len(order), dtype=np.int64), 0
    for done, (shuffled, n_fitting, tuning) in enumerate(splits):
        progress.report("Choosing how many columns to keep", done, n_splits)
        hits += prefix_hits(shuffled, n_fitting, order, tuning, progress)
        n_held += len(inputs) - n_fitting
    return Ranking(
        tuple(inputs.columns[column].name for column in order),
        tuple(weights[order].tolist()),
        tuple((hits / n_held).tolist()),
        int(hits.argmax()) + 1,
    )


def _split(sample: Sample, rng: np.random.Generator) -> tuple[Sample, int]:
    """A stratified split: the rows with those to fit on first, and how many those are."""
    held = np.zeros(len(sample.bad), dtype=bool)
    for of_class in (sample.bad, ~sample.bad):
        rows = np.flatnonzero(of_class)
        held[rng.choice(rows, round(HELD_SHARE * len(rows)), replace=False)] = True
    return sample.subset(np.argsort(held, kind="stable")), int(np.count_nonzero(~held))
