"""Send many rows down the trees at once, as sets of bits: one operation moves 64 rows."""

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Numbers
from rulegrove.models.teachers.forest import LEAF, Forest
from rulegrove.services.runtime.progress import Progress

ROWS_PER_RUN = 65_536


def summed_outputs(forest: Forest, codes: Codes, roots: Integers, progress: Progress) -> Numbers:
    """Rows x outputs: the sum over these trees of the value of each row's leaf."""
    nodes = (forest.test.tolist(), forest.left.tolist(), forest.right.tolist())
    totals = np.zeros((len(codes), forest.value.shape[1]))
    for start in range(0, len(codes), ROWS_PER_RUN):
        run = codes[start : start + ROWS_PER_RUN]
        going_left = list(_rows_going_left(forest, run))
        for root in roots:
            progress.raise_if_cancelled()
            splits, leaves = _splits(root, *nodes)
            places = _leaf_places(_rows_in_leaves(splits, going_left, len(run)), len(run))
            totals[start : start + len(run)] += forest.value[leaves].take(places, axis=0)
    return totals


def _splits(
    root: int, test: list[int], left: list[int], right: list[int]
) -> tuple[list[tuple[int, int]], list[int]]:
    """A tree as splits of sets of rows, and the leaf that each set ends in.

    A split names a set and a test. The rows that go left leave it and form the next set.
    """
    splits, nodes = [], [root]
    for place, node in enumerate(nodes):  # The list grows meanwhile.
        while test[node] != LEAF:
            splits.append((place, test[node]))
            nodes.append(left[node])
            node = right[node]
        nodes[place] = node
    return splits, nodes


def _rows_going_left(forest: Forest, codes: Codes) -> np.ndarray:
    """Tests x words. A test changes its answer at few codes, and each flips all rows up to it."""
    going_left = np.zeros((len(forest.goes_left), _words(len(codes))), np.uint64)
    padded = np.zeros(going_left.shape[1] * 64, codes.dtype)
    changes = np.diff(forest.goes_left, axis=1, append=False)
    for column in np.unique(forest.test_column):
        tests = np.flatnonzero(forest.test_column == column)
        padded[: len(codes)] = codes[:, column]
        for code in np.flatnonzero(changes[tests].any(axis=0)).tolist():
            going_left[tests[changes[tests, code]]] ^= np.packbits(padded <= code).view(np.uint64)
    return going_left


def _rows_in_leaves(
    splits: list[tuple[int, int]], going_left: list[np.ndarray], n_rows: int
) -> np.ndarray:
    """Leaves x words."""
    in_leaves = np.empty((len(splits) + 1, _words(n_rows)), np.uint64)
    in_leaves[0] = np.iinfo(np.uint64).max
    sets = list(in_leaves)
    for (place, test), leaving in zip(splits, sets[1:], strict=True):
        np.bitwise_and(sets[place], going_left[test], leaving)
        np.bitwise_xor(sets[place], leaving, sets[place])
    return in_leaves


def _words(n_rows: int) -> int:
    return -(-n_rows // 64)


def _leaf_places(in_leaves: np.ndarray, n_rows: int) -> np.ndarray:
    """Each row's place among the leaves, found one binary digit at a time, the highest first."""
    places = np.zeros(n_rows, np.min_scalar_type(len(in_leaves)))
    for digit in reversed(range((len(in_leaves) - 1).bit_length())):
        in_leaves, upper = in_leaves[: 1 << digit], in_leaves[1 << digit :]
        places += places
        places += np.unpackbits(np.bitwise_or.reduce(upper).view(np.uint8), count=n_rows)
        in_leaves[: len(upper)] |= upper
    return places
