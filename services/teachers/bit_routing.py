"""Send many rows down trees of any kind at once, as sets of bits: one operation moves 64 rows."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from rulegrove.models.arrays import Integers
from rulegrove.models.teachers.forest import LEAF
from rulegrove.services.runtime.progress import Progress

Bits = NDArray[np.uint64]
MAX_ROWS_PER_RUN = 65_536
MAX_BITS = 1 << 29  # Rows x tests, or rows x leaves of a tree, that are held at once.


def leaves_by_tree(
    roots: Integers,
    nodes: tuple[Integers, Integers, Integers],
    n_rows: int,
    rows_going_left: Callable[[slice], Bits],
    progress: Progress,
) -> Iterator[tuple[slice, list[int], NDArray[np.unsignedinteger]]]:
    """For a run of rows and one tree: its leaves, and which of them each row reaches.

    `nodes` holds each node's test, left child and right child. `rows_going_left` gives a run's
    answers as tests x words.
    """
    test, left, right = (array.tolist() for array in nodes)
    trees = [_splits(root, test, left, right) for root in roots.tolist()]
    widest = max(int(nodes[0].max()) + 1, *(len(leaves) for _, leaves in trees))
    size = int(np.clip(MAX_BITS // widest, 64, MAX_ROWS_PER_RUN))
    for start in range(0, n_rows, size):
        rows = slice(start, min(start + size, n_rows))
        going_left, n_run = list(rows_going_left(rows)), rows.stop - start
        for splits, leaves in trees:
            progress.raise_if_cancelled()
            yield rows, leaves, _leaf_places(_rows_in_leaves(splits, going_left, n_run), n_run)


def n_words(n_rows: int) -> int:
    return -(-n_rows // 64)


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


def _rows_in_leaves(
    splits: list[tuple[int, int]], going_left: list[np.ndarray], n_rows: int
) -> np.ndarray:
    """Leaves x words."""
    in_leaves = np.empty((len(splits) + 1, n_words(n_rows)), np.uint64)
    in_leaves[0] = np.iinfo(np.uint64).max
    sets = list(in_leaves)
    for (place, test), leaving in zip(splits, sets[1:], strict=True):
        np.bitwise_and(sets[place], going_left[test], leaving)
        np.bitwise_xor(sets[place], leaving, sets[place])
    return in_leaves


def _leaf_places(in_leaves: np.ndarray, n_rows: int) -> np.ndarray:
    """Each row's place among the leaves, found one binary digit at a time, the highest first."""
    places = np.zeros(n_rows, np.min_scalar_type(len(in_leaves)))
    for digit in reversed(range((len(in_leaves) - 1).bit_length())):
        in_leaves, upper = in_leaves[: 1 << digit], in_leaves[1 << digit :]
        places += places
        places += np.unpackbits(np.bitwise_or.reduce(upper).view(np.uint8), count=n_rows)
        in_leaves[: len(upper)] |= upper
    return places
