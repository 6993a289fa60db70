"""Order the trees by a pruner, and keep the first of them."""

from collections.abc import Iterator, Sequence

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import Pruner, PruningSettings
from rulegrove.models.teachers.forest import PrunedForest, TrainedForest
from rulegrove.services.data.metrics import auc
from rulegrove.services.data.preparing.resampling import resampled
from rulegrove.services.data.preparing.row_order import ignores_order, ordered_training_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.routing import tree_outputs
from rulegrove.services.teachers.pruning.orders import (
    TIE,
    auc_greedy_order,
    disc_order,
    mdep_order,
    mrmr_order,
)

MAX_ROWS = 10_000  # Of the training rows that order the trees, and of each curve.
PLOTTED_TREES = 200  # The order goes on to this many trees, or to those kept if they are more.


def prune(forest: TrainedForest, settings: PruningSettings, progress: Progress) -> PrunedForest:
    dataset, trees = forest.dataset, forest.trees
    if not forest.has_two_classes:  # The pruners judge votes for bad and good.
        return PrunedForest(forest, settings, tuple(range(trees.n_trees)), trees.n_trees, (), ())
    progress.report("Pruning the forest")
    rows = _sample(ordered_training_rows(dataset), dataset)
    shares, bad = tree_outputs(trees, dataset.codes[rows], 1), dataset.outcome[rows] == 1
    ranked = ranked_trees(shares, bad, settings)
    if settings.balance and settings.pruner is not Pruner.AUC:
        even = _balanced(bad, dataset.settings.seed)
        bad_rate = float(trees.value[trees.roots, 1].mean())  # Of the rows that the trees drew.
        ranked = ranked_trees(shares[:, even], bad[even], settings, bad_rate)
    order: list[int] = []
    n_kept = 0
    for tree, is_kept in ranked:
        if not is_kept and len(order) >= PLOTTED_TREES:
            break
        progress.report("Pruning the forest", len(order), trees.n_trees)
        order.append(tree)
        n_kept += is_kept
    return PrunedForest(forest, settings, tuple(order), n_kept, *auc_curves(forest, order))


def auc_curves(
    forest: TrainedForest, order: Sequence[int]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Of the first 1, 2, ... trees, on training and on test rows. Saved ones replay by it."""

    def curve(rows: Integers) -> tuple[float, ...]:
        rows = _sample(rows, dataset)
        if len(np.unique(dataset.outcome[rows])) < 2:
            return ()
        shares, bad = tree_outputs(trees, dataset.codes[rows], 1, order), dataset.outcome[rows] == 1
        return tuple(auc(bad, total) for total in np.cumsum(shares, axis=0))

    dataset, trees = forest.dataset, forest.trees
    return curve(ordered_training_rows(dataset)), curve(dataset.test_rows)


def ranked_trees(
    shares: Numbers, bad: Mask, settings: PruningSettings, cutoff: float = 0.5
) -> Iterator[tuple[int, bool]]:
    """Each tree in the pruner's order, and whether it is kept. It votes bad above `cutoff`."""
    if settings.pruner is Pruner.AUC:
        keeping, last = True, -np.inf
        for position, (tree, area) in enumerate(auc_greedy_order(shares, bad)):
            keeping = keeping and (area > last + TIE or position < settings.min_trees)
            last = area
            yield tree, keeping
        return
    votes = shares > cutoff
    if settings.pruner is Pruner.MDEP:
        order = mdep_order(votes, bad, settings.mdep_margin_weight)
    else:
        order = (disc_order if settings.pruner is Pruner.DISC else mrmr_order)(votes, bad)
    for position, tree in enumerate(order):
        yield tree, position < trees_kept(len(shares), settings)


def trees_kept(n_trees: int, settings: PruningSettings) -> int:
    """How many trees every pruner but AUC-greedy keeps."""
    return max(1, round(settings.keep_share * n_trees))


def _sample(rows: Integers, dataset: Dataset) -> Integers:
    """At most MAX_ROWS rows, with each class in its true share and none left out."""
    rows = resampled(rows, dataset)
    if len(rows) <= MAX_ROWS:
        return rows
    shuffled = np.random.default_rng(dataset.settings.seed).permutation(rows)
    classes = [shuffled[dataset.outcome[shuffled] == k] for k in range(2)]
    drawn = np.concatenate([c[: max(MAX_ROWS * len(c) // len(rows), 1)] for c in classes])
    return drawn if ignores_order(dataset.parts) else np.sort(drawn)


def _balanced(bad: Mask, seed: int) -> Integers:
    """The positions of the rarer class, and of as many of the other."""
    shuffled = np.random.default_rng(seed).permutation(len(bad))
    classes = shuffled[bad[shuffled]], shuffled[~bad[shuffled]]
    return np.concatenate([own[: min(map(len, classes))] for own in classes])
