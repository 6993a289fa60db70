"""Send rows down boosted or imported trees. `values` is inputs x rows, with NaN for missing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import NO_SET, TreeEnsemble
from rulegrove.services.runtime.progress import Progress

FEW_ROWS = 256  # Up to here, stepping through all trees at once is quicker than a tree at a time.
MOST_ROWS = 65_536
MOST_BITS = 1 << 29  # Rows x tests, or rows x nodes of a tree, that are held at once.


def raw_outputs(trees: TreeEnsemble, values: Numbers, progress: Progress) -> Numbers:
    """Per row, the base plus its leaves. XGBoost adds in float32, tree by tree, and so do we."""
    dtype = np.float32 if trees.sums_in_float32 else np.float64
    leaf_values, n_rows = trees.value.astype(dtype), values.shape[1]
    totals: Any = np.full(n_rows, trees.base, dtype=dtype)
    if n_rows <= FEW_ROWS:
        *_, leaves = trees.roots[:, None].repeat(n_rows, axis=1), *descend(trees, values)
        return np.vstack([totals, leaf_values[leaves]]).cumsum(axis=0)[-1].astype(float)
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
) -> Iterator[tuple[slice, Integers, NDArray[np.unsignedinteger]]]:
    """For a run of rows and one tree: its leaves, and which of them each row reaches.

    A node's rows are one bit each, so a split is one AND for 64 rows.
    """
    widest = max(len(trees.test_input), int(trees.tree_sizes.max()))
    size = int(np.clip(MOST_BITS // widest, 64, MOST_ROWS))
    spans = list(zip(trees.roots.tolist(), trees.tree_sizes.tolist(), strict=True))
    for start in range(0, values.shape[1], size):
        rows = slice(start, start + size)
        passing, n_rows = _test_bits(trees, values[:, rows]), values[:, rows].shape[1]
        for root, n_nodes in spans:
            progress.raise_if_cancelled()
            tests = trees.test[root : root + n_nodes]
            leaves = np.flatnonzero(tests == LEAF)
            bits = _node_bits(tests, passing)
            reached = np.zeros(n_rows, dtype=np.min_scalar_type(len(leaves) - 1))
            for digit in reversed(range((len(leaves) - 1).bit_length())):
                with_digit = leaves[np.arange(len(leaves)) >> digit & 1 == 1]
                plane = np.bitwise_or.reduce(bits[with_digit], axis=0)
                reached += reached
                reached += np.unpackbits(plane.view(np.uint8), count=n_rows)
            yield rows, root + leaves, reached


def _test_bits(trees: TreeEnsemble, values: Numbers) -> NDArray[np.uint64]:
    n_rows = values.shape[1]
    packed = np.zeros((len(trees.test_input), -(-n_rows // 64) * 8), dtype=np.uint8)
    for used in trees.used_inputs:
        tests = np.flatnonzero(trees.test_input == used)
        for some in np.array_split(tests, len(tests) * n_rows // 4_000_000 + 1):
            passes = goes_left(trees, some[:, None], values[used])
            packed[some, : -(-n_rows // 8)] = np.packbits(passes, axis=1)
    return packed.view(np.uint64)


def _node_bits(tests: Integers, passing: NDArray[np.uint64]) -> NDArray[np.uint64]:
    bits = np.empty((len(tests), passing.shape[1]), dtype=np.uint64)
    bits[0] = np.iinfo(np.uint64).max
    start, end = 0, 1
    while (inner := start + np.flatnonzero(tests[start:end] != LEAF)).size:
        start, end = end, end + 2 * len(inner)
        parents = bits[inner]
        np.bitwise_and(parents, passing[tests[inner]], out=bits[start:end:2])
        np.bitwise_xor(parents, bits[start:end:2], out=bits[start + 1 : end : 2])
    return bits
