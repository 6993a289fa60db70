"""The fuzzy-decision forest (Shi, Yang and Xie 2020) and the credal forest.

The paper's importance formula was not available, so `importance` is a reconstruction. The credal
forest is after Abellán, Mantas and Castellano (2017).
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.settings.fuzzy import Formula, FuzzySettings, Voting
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_trees import Trees
from rulegrove.services.data.preparing.raw_inputs import RawInputs
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.raw_trees.entropy import total_upper_entropy
from rulegrove.services.teachers.raw_trees.grower import Criterion, batches, bootstrap, grow_trees
from rulegrove.services.teachers.raw_trees.splits import TIE_DECIMALS, Splits, measure_splits

ROUTES_PER_CHUNK = 100_000


def importance(splits: Splits, formula: Formula = Formula.ENTROPY_PER_BRANCH) -> Numbers:
    """The node's entropy less that left in the branches, with a discount for many branches."""
    match formula:
        case Formula.GAIN_PER_BRANCH:
            value = (splits.before - splits.after) / splits.n_branches
        case Formula.ENTROPY_PER_BRANCH:
            value = splits.before / splits.n_branches - splits.after
    return np.round(value, TIE_DECIMALS)


CREDAL = Criterion(lambda s: np.where(s.gain > 0, s.gain, -np.inf), total_upper_entropy)


@dataclass(frozen=True, eq=False)
class Verdicts:
    scores: Numbers  # rows x classes, adding up to 1
    classes: Integers  # By majority vote this need not be the class of the highest score.


@dataclass(frozen=True, eq=False)
class FuzzyForest:
    """Full trees. A threshold cuts them only when they are used, so one forest serves a sweep."""

    trees: Trees
    mean_importance: Numbers  # Per tree, of all columns at its root: the default threshold.
    class_weights: Numbers

    def thresholds(self, fixed: float | None) -> Numbers:
        return self.mean_importance if fixed is None else np.full(len(self.trees.roots), fixed)

    def is_cut(self, fixed: float | None) -> Mask:
        """The splits that are too unimportant. A root is never one of them."""
        trees = self.trees
        return (trees.merit < self.thresholds(fixed)[trees.tree]) & (trees.depth > 0)

    def deciding_nodes(self, fixed: float | None) -> Integers:
        """Per node, itself or the highest cut node above it."""
        is_cut, deciding = self.is_cut(fixed), np.arange(len(self.trees.parent))
        for level in self.trees.levels[1:]:
            above = deciding[self.trees.parent[level]]
            deciding[level] = np.where(is_cut[above], above, level)
        return deciding

    def leaves_per_tree(self, fixed: float | None) -> float:
        remains = self.deciding_nodes(fixed) == np.arange(len(self.trees.parent))
        leaves = remains & (self.is_cut(fixed) | (self.trees.column == LEAF))
        return np.count_nonzero(leaves) / len(self.trees.roots)

    @property
    def fuzzy_probabilities(self) -> Numbers:
        """nodes x classes"""
        return class_shares(self.trees) * self.class_weights

    def decide(self, ends: Integers, fixed: float | None, voting: Voting) -> Verdicts:
        """`ends` is where `route_rows` left the rows in the full trees."""
        return _poll(self.fuzzy_probabilities[self.deciding_nodes(fixed)], ends, voting)


def class_weights(counts: Integers | Numbers) -> Numbers:
    """Inversely to class size; with two classes, each gets the other's share of the rows."""
    inverse = np.where(counts > 0, 1 / np.where(counts > 0, counts, 1), 0.0)
    return np.asarray(inverse / inverse.sum())


def class_shares(trees: Trees) -> Numbers:
    return np.asarray(trees.counts / trees.counts.sum(axis=1, keepdims=True))


def columns_tried(inputs: RawInputs, settings: FuzzySettings) -> int:
    return min(settings.columns_tried or math.isqrt(len(inputs.columns)), len(inputs.columns))


def grow_fuzzy_forest(
    inputs: RawInputs,
    settings: FuzzySettings,
    seed: int,
    progress: Progress,
    copies: Integers | None = None,
) -> FuzzyForest:
    """`copies` (trees x rows) replaces the bootstrap samples."""
    rng = np.random.default_rng(seed)
    if copies is None:
        copies = bootstrap(settings.n_trees, len(inputs), rng)
    means = []
    for _, roots in batches(inputs, copies, len(inputs.columns)):
        progress.raise_if_cancelled()
        splits = measure_splits(inputs, roots)
        total = importance(splits, settings.formula).sum(axis=1, where=splits.is_possible)
        means.append(total / np.maximum(splits.is_possible.sum(axis=1), 1))
    criterion = Criterion(partial(importance, formula=settings.formula))
    trees = grow_trees(inputs, copies, criterion, columns_tried(inputs, settings), rng, progress)
    return FuzzyForest(trees, np.concatenate(means), class_weights(inputs.class_counts))


def grow_credal_forest(
    inputs: RawInputs, settings: FuzzySettings, seed: int, progress: Progress
) -> Trees:
    rng = np.random.default_rng(seed)
    copies = bootstrap(settings.n_trees, len(inputs), rng)
    return grow_trees(inputs, copies, CREDAL, columns_tried(inputs, settings), rng, progress)


def credal_verdicts(trees: Trees, ends: Integers) -> Verdicts:
    return _poll(class_shares(trees), ends, Voting.MAJORITY)


def route_rows(trees: Trees, values: Numbers, progress: Progress) -> Integers:
    """trees x rows: the node at which each row ends."""
    size = max(ROUTES_PER_CHUNK // len(trees.roots), 1)
    chunks = []
    for start in range(0, len(values), size):
        progress.report("Scoring the test rows", start, len(values))
        chunks.append(trees.route(values[start : start + size]))
    return np.hstack(chunks)


def _poll(by_node: Numbers, ends: Integers, voting: Voting) -> Verdicts:
    sums = np.column_stack([of_class.take(ends).sum(axis=0) for of_class in by_node.T])
    scores = sums / sums.sum(axis=1, keepdims=True)
    policy_metrics = np.round(scores, TIE_DECIMALS)
    if voting is Voting.MAJORITY:
        choices = np.round(by_node, TIE_DECIMALS).argmax(axis=1).astype(np.uint8).take(ends)
        votes = np.column_stack([(choices == k).sum(axis=0) for k in range(by_node.shape[1])])
        policy_metrics += 2 * votes  # A score is at most 1, so it only settles ties.
    return Verdicts(scores, policy_metrics.argmax(axis=1))
