"""The one tree grower. It grows many trees at once, a level at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_trees import Trees
from rulegrove.services.data.preparing.raw_inputs import RawInputs, short_cuts
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.raw_trees.entropy import total_entropy
from rulegrove.services.teachers.raw_trees.splits import Impurity, Members, Splits, measure_splits

CELLS_PER_BATCH = 200_000  # Small enough to stay in the processor's cache, and to cancel soon.


@dataclass(frozen=True, slots=True)
class Criterion:
    merit: Callable[[Splits], Numbers]  # The highest wins; minus infinity refuses a split.
    impurity: Impurity = total_entropy
    least_rows: int = 1


def bootstrap(n_trees: int, n_rows: int, rng: np.random.Generator) -> Integers:
    """trees x rows: how often each tree drew each row."""
    drawn = (rng.integers(n_rows, size=n_rows) for _ in range(n_trees))
    return np.array([np.bincount(rows, minlength=n_rows).astype(np.uint8) for rows in drawn])


def batches(inputs: RawInputs, copies: Integers, n_tried: int) -> Iterator[tuple[int, Members]]:
    """The first tree and the roots of each batch of trees."""
    size = max(CELLS_PER_BATCH // (len(inputs) * n_tried * inputs.n_classes), 1)
    for first in range(0, len(copies), size):
        yield first, Members.from_copies(copies[first : first + size])


def grow_trees(
    inputs: RawInputs,
    copies: Integers,
    criterion: Criterion,
    n_tried: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Trees:
    """One tree per line of `copies`. Each node tries `n_tried` of the columns that vary in it."""
    levels, n_nodes = [], 0
    for first, members in batches(inputs, copies, n_tried):
        tree = first + np.arange(members.n_nodes)
        depth, parent, branch = np.zeros_like(tree), n_nodes + tree - first, np.zeros_like(tree)
        while tree.size:
            progress.report("Growing trees", first, len(copies))
            counts = members.class_counts(inputs)
            column, cut, merit = _choose_splits(inputs, members, counts, criterion, n_tried, rng)
            levels.append((tree, depth, parent, branch, counts.T, column, cut, merit))
            members, split_node, branch = _descend(inputs, members, column, cut)
            parent = n_nodes + split_node
            n_nodes += len(tree)
            tree, depth = tree[split_node], depth[split_node] + 1
    return Trees(*map(np.concatenate, zip(*levels, strict=True)))


def _choose_splits(
    inputs: RawInputs,
    members: Members,
    counts: Numbers,
    criterion: Criterion,
    n_tried: int,
    rng: np.random.Generator,
) -> tuple[Integers, Numbers, Numbers]:
    column = np.full(members.n_nodes, LEAF)
    cut, merit = np.full((2, members.n_nodes), np.nan)
    is_mixed = np.count_nonzero(counts, axis=0) > 1
    if not is_mixed.any():
        return column, cut, merit
    members = members.only(is_mixed)
    varies = members.varying_columns(inputs)
    # Constant columns are drawn last, and offer no split. Sorting sends a tie to the earlier one.
    tried = np.sort(np.argsort(rng.random(varies.shape) - varies, axis=1)[:, :n_tried], axis=1)
    splits = measure_splits(inputs, members, tried, criterion.impurity, criterion.least_rows)
    merits = criterion.merit(splits)
    splitting = np.flatnonzero(merits.max(axis=1) > -np.inf)
    best = splitting, merits[splitting].argmax(axis=1)
    nodes, chosen = np.flatnonzero(is_mixed)[splitting], tried[best]
    cuts = short_cuts(splits.below[best], splits.above[best], inputs.is_whole[chosen])
    column[nodes], merit[nodes] = chosen, merits[best]
    cut[nodes] = np.where(inputs.is_category[chosen], np.nan, cuts)
    return column, cut, merit


def _descend(
    inputs: RawInputs, members: Members, column: Integers, cut: Numbers
) -> tuple[Members, Integers, Integers]:
    """The members of the next level, and for each of its nodes the parent and the branch."""
    going = np.flatnonzero(column[members.node] != LEAF)
    node = members.node[going]
    value = inputs.values[members.row[going], column[node]]
    branch = np.where(np.isnan(cut[node]), value, value > cut[node]).astype(np.int64)
    stride = int(branch.max(initial=0)) + 1
    keys = node * stride + branch
    order = np.argsort(keys, kind="stable")
    keys, going = keys[order], going[order]
    is_new = np.diff(keys, prepend=-1) > 0
    children = Members(np.cumsum(is_new) - 1, members.row[going], members.copies[going])
    return children, keys[is_new] // stride, keys[is_new] % stride
