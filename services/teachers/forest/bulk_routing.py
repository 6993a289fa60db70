"""Send many rows down the trees at once, as sets of bits: one operation moves 64 rows."""

from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Numbers
from rulegrove.models.forest import LEAF, Forest
from rulegrove.services.runtime.progress import Progress

ROWS_PER_RUN = 16_384  # A tree's sets of rows then fit in the cache.
ALL_ROWS = np.iinfo(np.uint64).max


@dataclass(frozen=True, eq=False)
class _Tree:
    """A tree by levels. A level holds the left children of the one above, then the right ones."""

    inner: list[Integers]  # Per level: the places of its inner nodes,
    tests: list[Integers]  # their tests,
    ends: list[Integers]  # and the places of its leaves.
    values: Numbers  # Leaves x outputs, level by level.


def summed_outputs(forest: Forest, codes: Codes, roots: Integers, progress: Progress) -> Numbers:
    """Rows x outputs: the sum over these trees of the value of each row's leaf."""
    trees = [_by_levels(forest, root) for root in roots]
    totals = np.zeros((len(codes), forest.value.shape[1]))
    for start in range(0, len(codes), ROWS_PER_RUN):
        run = codes[start : start + ROWS_PER_RUN]
        going_left = _rows_going_left(forest, run)
        for tree in trees:
            progress.raise_if_cancelled()
            places = _leaf_places(_rows_in_leaves(tree, going_left), len(run))
            totals[start : start + len(run)] += tree.values.take(places, axis=0)
    return totals


def _by_levels(forest: Forest, root: int) -> _Tree:
    inner, tests, ends, leaves = [], [], [], []
    nodes = np.array([root])
    while nodes.size:
        is_leaf = forest.test[nodes] == LEAF
        parents = nodes[~is_leaf]
        inner.append(np.flatnonzero(~is_leaf))
        tests.append(forest.test[parents])
        ends.append(np.flatnonzero(is_leaf))
        leaves.append(nodes[is_leaf])
        nodes = np.concatenate([forest.left[parents], forest.right[parents]])
    return _Tree(inner, tests, ends, forest.value[np.concatenate(leaves)])


def _rows_going_left(forest: Forest, codes: Codes) -> np.ndarray:
    """Tests x words of 64 rows."""
    n_words = -(-len(codes) // 64)
    going_left = np.zeros((len(forest.goes_left), n_words), np.uint64)
    padded = np.zeros(n_words * 64, codes.dtype)
    for column in np.unique(forest.test_column):
        tests = np.flatnonzero(forest.test_column == column)
        padded[: len(codes)] = codes[:, column]
        possible = np.arange(int(padded.max()) + 1, dtype=codes.dtype)
        with_code = np.packbits(padded == possible[:, None], axis=1).view(np.uint64)
        for test in tests:
            going_left[test] = np.bitwise_or.reduce(with_code[forest.goes_left[test, possible]])
    return going_left


def _rows_in_leaves(tree: _Tree, going_left: np.ndarray) -> np.ndarray:
    """Leaves x words of 64 rows."""
    level = np.full((1, going_left.shape[1]), ALL_ROWS)
    in_leaves = []
    for inner, tests, ends in zip(tree.inner, tree.tests, tree.ends, strict=True):
        in_leaves.append(level[ends])
        parents = level[inner]
        level = np.empty((2 * len(inner), going_left.shape[1]), np.uint64)
        left = np.bitwise_and(parents, going_left[tests], out=level[: len(inner)])
        np.bitwise_xor(parents, left, out=level[len(inner) :])
    return np.concatenate(in_leaves)


def _leaf_places(in_leaves: np.ndarray, n_rows: int) -> np.ndarray:
    """Each row's place among the leaves, found one binary digit at a time, the highest first."""
    places = np.zeros(n_rows, np.min_scalar_type(len(in_leaves)))
    for digit in reversed(range((len(in_leaves) - 1).bit_length())):
        in_leaves, upper = in_leaves[: 1 << digit], in_leaves[1 << digit :]
        places += places
        places += np.unpackbits(np.bitwise_or.reduce(upper).view(np.uint8), count=n_rows)
        in_leaves[: len(upper)] |= upper
    return places
