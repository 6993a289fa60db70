"""The fuzzy forest as a project's model: train it, score with it, and follow one case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.research.fuzzy import FuzzyTree
from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_trees import FuzzyModel, Trees
from rulegrove.models.teachers.teacher import Model, TrainedModel
from rulegrove.services.data.preparing.outcome import TWO_CLASSES
from rulegrove.services.data.preparing.raw_inputs import raw_inputs, raw_values, sample_rows
from rulegrove.services.runtime.phrases import listing
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.fuzzy.forests import (
    ROUTES_PER_CHUNK,
    FuzzyForest,
    class_shares,
    class_weights,
    grow_fuzzy_forest,
    route_rows,
)
from rulegrove.services.teachers.fuzzy.one_tree import single_tree
from rulegrove.services.teachers.raw_trees.grower import bootstrap
from rulegrove.services.teachers.raw_trees.splits import TIE_DECIMALS

RECONSTRUCTED = "The fuzzy forest's importance formula is a reconstruction of its paper's."


@dataclass(frozen=True, slots=True)
class FuzzyVerdict:
    """The whole forest on one case. The tuples are per class."""

    classes: tuple[str, ...]
    verdict: str
    votes: tuple[int, ...]
    fuzzy_probabilities: tuple[float, ...]  # The mean over the trees.


def train_fuzzy_model(
    table: Table, dataset: Dataset, settings: FuzzySettings, progress: Progress
) -> tuple[FuzzyModel, Numbers]:
    """The model, and for each training row its probability by the trees that did not draw it."""
    rows, seed = sample_rows(dataset, settings.max_rows), dataset.settings.seed
    inputs, rng = raw_inputs(table, dataset, rows), np.random.default_rng([seed, 1])
    weights = dataset.weights_of(rows)
    if weights is None:
        copies = bootstrap(settings.n_trees, len(rows), rng)
    else:
        copies = rng.multinomial(len(rows), weights / weights.sum(), settings.n_trees)
    forest = grow_fuzzy_forest(inputs, settings, seed, progress, copies)
    threshold = settings.fixed_threshold
    model = FuzzyModel(
        inputs.columns,
        _as_cut(forest, threshold),
        forest.thresholds(threshold),
        class_weights(np.bincount(inputs.classes, weights, minlength=len(dataset.classes))),
        settings.voting,
        dataset.odds_correction,
        classes=dataset.classes,
        has_two_classes=dataset.has_two_classes,
    )
    frame = table.frame[list(model.columns)]
    probability = np.empty((len(table), *_shares(model).shape[1:]))
    others = np.setdiff1d(dataset.training_rows, rows)
    probability[others] = fuzzy_probability(model, frame.iloc[others], progress)
    ends = route_rows(model.trees, raw_values(model.inputs, frame.iloc[rows]), progress)
    judges = (copies == 0) | (copies > 0).all(axis=0)  # A row that every tree drew needs them all.
    judges = judges if model.has_two_classes else judges[:, :, None]
    shares = _shares(model)[ends].mean(axis=0, where=judges)
    probability[rows] = _corrected(shares, model)
    return model, probability[dataset.training_rows]


def fuzzy_model_of(model: Model | None) -> FuzzyModel | None:
    predictor = model.predictor if isinstance(model, TrainedModel) else None
    return predictor if isinstance(predictor, FuzzyModel) else None


def fuzzy_notes(dataset: Dataset, max_rows: int) -> tuple[str, ...]:
    sampled = f"Its trees learn from a random {max_rows:,} of the training rows."
    return (RECONSTRUCTED, sampled) if len(dataset.training_rows) > max_rows else (RECONSTRUCTED,)


def fuzzy_probability(model: FuzzyModel, frame: pd.DataFrame, progress: Progress) -> Numbers:
    """The trees' mean share of bad rows, or of each of many classes.

    It orders rows exactly as the fuzzy probabilities do, whose class weights only rescale the odds.
    """
    shares = _shares(model)
    found = np.empty((len(frame), *shares.shape[1:]))
    frame, size = frame[list(model.columns)], max(ROUTES_PER_CHUNK // len(model.thresholds), 1)
    values = raw_values(model.inputs, frame)
    for start in range(0, len(frame), size):
        progress.raise_if_cancelled()
        rows = slice(start, start + size)
        found[rows] = shares[model.trees.route(values[rows])].mean(axis=0)
    return _corrected(found, model)


def judge_case(model: FuzzyModel, case: pd.DataFrame) -> FuzzyVerdict:
    forest, ends = _forest(model), model.trees.route(raw_values(model.inputs, case))
    by_tree = forest.fuzzy_probabilities[ends[:, 0]]
    votes = np.bincount(by_tree.round(TIE_DECIMALS).argmax(axis=1), minlength=len(model.classes))
    verdict = model.classes[forest.decide(ends, None, model.voting).classes[0]]
    return FuzzyVerdict(
        model.classes, verdict, tuple(votes.tolist()), tuple(by_tree.mean(axis=0).tolist())
    )


def describe_verdict(found: FuzzyVerdict) -> str:
    shown = 1 if found.classes == TWO_CLASSES else found.classes.index(found.verdict)
    return (
        f"The fuzzy forest says {found.verdict}: {found.votes[shown]:,} of its "
        f"{sum(found.votes):,} trees vote {found.classes[shown]}, and the mean fuzzy probabilities "
        f"are {describe_probabilities(found.classes, found.fuzzy_probabilities)}."
    )


def describe_probabilities(classes: Sequence[str], shares: Sequence[float]) -> str:
    each = [f"{share:.3f} for {name}" for name, share in zip(classes, shares, strict=True)]
    return listing(each[::-1] if classes == TWO_CLASSES else each)


def model_tree(model: FuzzyModel, tree: int) -> FuzzyTree:
    """Counted from 0."""
    return single_tree(_forest(model), model.inputs, None, tree)


def _forest(model: FuzzyModel) -> FuzzyForest:
    return FuzzyForest(model.trees, model.thresholds, model.class_weights)


def _shares(model: FuzzyModel) -> Numbers:
    shares = class_shares(model.trees)
    return shares[:, 1] if model.has_two_classes else shares


def _corrected(shares: Numbers, model: FuzzyModel) -> Numbers:
    scaled = shares * model.odds_correction
    return np.asarray(scaled / (scaled + (1 - shares)))


def _as_cut(forest: FuzzyForest, threshold: float | None) -> Trees:
    """Without the nodes below a cut. A cut node becomes a leaf that keeps its importance."""
    trees, is_cut = forest.trees, forest.is_cut(threshold)
    remains = forest.deciding_nodes(threshold) == np.arange(len(is_cut))
    numbers: Integers = np.cumsum(remains) - 1
    column, cut = np.where(is_cut, LEAF, trees.column), np.where(is_cut, np.nan, trees.cut)
    arrays = (trees.tree, trees.depth, numbers[trees.parent], trees.branch, trees.counts)
    return Trees(*(array[remains] for array in (*arrays, column, cut, trees.merit)))
