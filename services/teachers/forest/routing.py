"""Send rows of bin codes down the trees."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Codes, Integers, Numbers
from rulegrove.models.bins import encode
from rulegrove.models.dataset import Dataset
from rulegrove.models.teachers.forest import LEAF, Forest, TrainedForest
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.bit_routing import Bits, leaves_by_tree, n_words

BULK_ROWS = 8_000  # From here on, moving sets of rows is quicker than moving each row.
CELLS_PER_CHUNK = 65_536  # Rows x trees that are routed at once, and still fit in the cache.


def leaves_in_chunks(
    forest: Forest, codes: Codes, trees: Sequence[int] | None = None
) -> Iterator[tuple[slice, Integers]]:
    """Runs of rows, each with its trees x rows leaf nodes."""
    roots = forest.roots if trees is None else forest.roots[list(trees)]
    if len(codes) == 1:  # Laying out the tables below would take longer than the walk itself.
        yield slice(0, 1), _leaves_of_row(forest, roots, codes[0])[:, None]
        return
    inner = forest.test != LEAF
    stay = np.arange(len(inner))  # A leaf leads to itself, so all rows can take every step.
    children = np.column_stack(
        [np.where(inner, forest.right, stay), np.where(inner, forest.left, stay)]
    ).ravel()
    column = np.append(forest.test_column, 0)[forest.test]
    test_start = np.maximum(forest.test, 0) * forest.goes_left.shape[1]
    goes_left = forest.goes_left.ravel()
    depth = _depth(forest, roots)
    size = max(CELLS_PER_CHUNK // len(roots), 1)
    for start in range(0, len(codes), size):
        rows = codes[start : start + size]
        cells, row_start = rows.ravel(), np.arange(len(rows)) * rows.shape[1]
        nodes = np.repeat(roots[:, None], len(rows), axis=1)
        for _ in range(depth):
            code = cells.take(column.take(nodes) + row_start)
            nodes = children.take(2 * nodes + goes_left.take(test_start.take(nodes) + code))
        yield slice(start, start + len(rows)), nodes


def tree_outputs(
    forest: Forest, codes: Codes, output: int, trees: Sequence[int] | None = None
) -> Numbers:
    """Trees x rows: each tree's share of one class, or with `output` 0 its regression value."""
    values = np.empty((forest.n_trees if trees is None else len(trees), len(codes)))
    node_values = np.ascontiguousarray(forest.value[:, output])
    for rows, leaves in leaves_in_chunks(forest, codes, trees):
        values[:, rows] = node_values.take(leaves)
    return values


def mean_outputs(
    forest: Forest,
    codes: Codes,
    trees: Sequence[int] | None = None,
    progress: Progress | None = None,
) -> Numbers:
    """Rows x outputs, as scikit-learn's forest gives them."""
    if len(codes) >= BULK_ROWS:
        roots = forest.roots if trees is None else forest.roots[list(trees)]
        return _summed_outputs(forest, codes, roots, progress or Progress()) / len(roots)
    outputs = np.empty((len(codes), forest.value.shape[1]))
    for rows, leaves in leaves_in_chunks(forest, codes, trees):
        if progress:
            progress.raise_if_cancelled()
        outputs[rows] = forest.value.take(leaves, axis=0).mean(axis=0)
    return outputs


def predict(
    forest: TrainedForest, frame: pd.DataFrame, progress: Progress | None = None
) -> Numbers:
    """Rows x outputs for any frame that has the forest's columns."""
    codes = encode(frame, forest.dataset.bins)
    return corrected(mean_outputs(forest.trees, codes, progress=progress), forest.dataset)


def corrected(outputs: Numbers, dataset: Dataset) -> Numbers:
    """Class probabilities at the true bad rate, where undersampling had changed it."""
    if dataset.odds_correction == 1:
        return outputs
    weighted = outputs * np.array([1.0, dataset.odds_correction])
    return weighted / weighted.sum(axis=-1, keepdims=True)


def node_path(forest: Forest, tree: int, row_codes: Codes) -> list[int]:
    """The nodes that one row passes, from the root to its leaf."""
    path = [int(forest.roots[tree])]
    while (test := forest.test[path[-1]]) != LEAF:
        goes_left = forest.goes_left[test, row_codes[forest.test_column[test]]]
        path.append(int((forest.left if goes_left else forest.right)[path[-1]]))
    return path


def _summed_outputs(forest: Forest, codes: Codes, roots: Integers, progress: Progress) -> Numbers:
    totals = np.zeros((len(codes), forest.value.shape[1]))
    nodes = (forest.test, forest.left, forest.right)
    for rows, leaves, reached in leaves_by_tree(
        roots, nodes, len(codes), lambda run: _rows_going_left(forest, codes[run]), progress
    ):
        totals[rows] += forest.value[leaves].take(reached, axis=0)
    return totals


def _rows_going_left(forest: Forest, codes: Codes) -> Bits:
    """Tests x words. A test changes its answer at few codes, and each flips all rows up to it."""
    going_left = np.zeros((len(forest.goes_left), n_words(len(codes))), np.uint64)
    padded = np.zeros(going_left.shape[1] * 64, codes.dtype)
    changes = np.diff(forest.goes_left, axis=1, append=False)
    for column in np.unique(forest.test_column):
        tests = np.flatnonzero(forest.test_column == column)
        padded[: len(codes)] = codes[:, column]
        for code in np.flatnonzero(changes[tests].any(axis=0)).tolist():
            going_left[tests[changes[tests, code]]] ^= np.packbits(padded <= code).view(np.uint64)
    return going_left


def _leaves_of_row(forest: Forest, roots: Integers, row_codes: Codes) -> Integers:
    nodes = roots.copy()
    while (walking := np.flatnonzero(forest.test[nodes] != LEAF)).size:
        at = nodes[walking]
        tests = forest.test[at]
        goes_left = forest.goes_left[tests, row_codes[forest.test_column[tests]]]
        nodes[walking] = np.where(goes_left, forest.left[at], forest.right[at])
    return nodes


def _depth(forest: Forest, roots: Integers) -> int:
    depth, level = 0, roots
    while (level := level[forest.test[level] != LEAF]).size:
        depth, level = depth + 1, np.concatenate([forest.left[level], forest.right[level]])
    return depth
