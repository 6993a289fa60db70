"""Send rows down boosted or imported trees. `values` is inputs x rows, with NaN for missing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import NO_SET, TreeEnsemble
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.bit_routing import Bits, leaves_by_tree, n_words

FEW_ROWS = 256  # Up to here, stepping through all trees at once is quicker than a tree at a time.


def raw_outputs(trees: TreeEnsemble, values: Numbers, progress: Progress) -> Numbers:
    """Per row, the base plus its leaves. XGBoost adds in float32, tree by tree, and so do we."""
    dtype = np.float32 if trees.sums_in_float32 else np.float64
    leaf_values, n_rows = trees.value.astype(dtype), values.shape[1]
    if trees.n_classes:
        sums = np.zeros((trees.n_classes, n_rows))
        for rows, leaves, reached in _leaves_by_tree(trees, values, progress):
            sums[trees.class_of_node[leaves[0]], rows] += trees.value[leaves].take(reached)
        return sums.T
    totals: Any = np.full(n_rows, trees.base, dtype=dtype)
    if n_rows <= FEW_ROWS:
        *_, ends = trees.roots[:, None].repeat(n_rows, axis=1), *descend(trees, values)
        return np.vstack([totals, leaf_values[ends]]).cumsum(axis=0)[-1].astype(float)
    for rows, leaves, reached in _leaves_by_tree(trees, values, progress):
        totals[rows] += leaf_values[leaves].take(reached)
    return totals.astype(float)


def node_rows(trees: TreeEnsemble, values: Numbers, progress: Progress) -> Numbers:
    """How many of the rows reach each node."""
    counts = np.zeros(len(trees.left))
    for _, leaves, reached in _leaves_by_tree(trees, values, progress):
        counts[leaves] += np.bincount(reached, minlength=len(leaves))
    for level in reversed(list(trees.levels())):
        counts[level] = counts[trees.left[level]] + counts[trees.left[level] + 1]
    return counts


def descend(trees: TreeEnsemble, values: Numbers) -> Iterator[Integers]:
    """The trees x rows nodes after each step down. A row that is in a leaf stays there."""
    nodes = trees.roots[:, None].repeat(values.shape[1], axis=1)
    while (is_inner := trees.test[nodes] != LEAF).any():
        at, rows = nodes[is_inner], is_inner.nonzero()[1]
        tests, nodes = trees.test[at], nodes.copy()
        passes = goes_left(trees, tests, values[trees.test_input[tests], rows])
        nodes[is_inner] = trees.left[at] + ~passes
        yield nodes


def goes_left(trees: TreeEnsemble, tests: Integers, values: Numbers) -> Mask:
    """Each test on the value at its place, after broadcasting."""
    threshold, sets = trees.threshold[tests], trees.category_set[tests]
    passes = values <= np.where(trees.is_strict[tests], np.nextafter(threshold, -np.inf), threshold)
    is_missing = np.isnan(values)
    if np.any(sets != NO_SET):
        last = trees.left_categories.shape[1] - 1
        positions = np.where(is_missing, last, values).clip(0, last).astype(np.int64)
        passes = np.where(sets == NO_SET, passes, trees.left_categories[sets, positions])
        passes &= ~is_missing
    if is_missing.any():
        passes |= is_missing & trees.missing_goes_left[tests]
    return passes


def _leaves_by_tree(
    trees: TreeEnsemble, values: Numbers, progress: Progress
) -> Iterator[tuple[slice, list[int], NDArray[np.unsignedinteger]]]:
    nodes, n_rows = (trees.test, trees.left, trees.left + 1), values.shape[1]
    return leaves_by_tree(
        trees.roots, nodes, n_rows, lambda run: _test_bits(trees, values[:, run]), progress
    )


def _test_bits(trees: TreeEnsemble, values: Numbers) -> Bits:
    n_rows = values.shape[1]
    packed = np.zeros((len(trees.test_input), n_words(n_rows) * 8), dtype=np.uint8)
    for used in trees.used_inputs:
        tests = np.flatnonzero(trees.test_input == used)
        for some in np.array_split(tests, len(tests) * n_rows // 4_000_000 + 1):
            passes = goes_left(trees, some[:, None], values[used])
            packed[some, : -(-n_rows // 8)] = np.packbits(passes, axis=1)
    return packed.view(np.uint64)
