"""Follow rows down from any node, so that changing one column re-routes only what it must."""

from collections.abc import Iterable, Iterator

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Numbers
from rulegrove.models.teachers.forest import LEAF, Forest, TrainedForest
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.routing import CELLS_PER_CHUNK, corrected, leaves_in_chunks

STEPS_BETWEEN_SWEEPS = 3  # Setting finished paths aside costs about as much as a step.


def step_down(
    trees: Forest, nodes: Integers, rows: Integers, codes: Codes
) -> tuple[Integers, Integers]:
    """For pairs of an inner node and a row: the column tested, and the child reached."""
    tests = trees.test[nodes]
    columns = trees.test_column[tests]
    goes_left = trees.goes_left[tests, codes[rows, columns]]
    return columns, np.where(goes_left, trees.left[nodes], trees.right[nodes])


class NodeTables:
    """A forest laid out for many look-ups. A leaf leads to itself."""

    def __init__(self, trees: Forest) -> None:
        self._trees = trees
        self._inner = trees.test != LEAF
        stay = np.arange(len(self._inner))
        sides = [np.where(self._inner, side, stay) for side in (trees.right, trees.left)]
        self._children = np.column_stack(sides).ravel()
        self._test_start = np.maximum(trees.test, 0) * trees.goes_left.shape[1]
        self._goes_left = trees.goes_left.ravel()
        self.column: Integers = np.append(trees.test_column, 0)[trees.test]

    def levels(self, roots: Integers) -> Iterator[tuple[Integers, Integers]]:
        """From the top, each level's nodes with their parents, as (parents, children)."""
        level = roots
        while (inner := level[self._inner[level]]).size:
            level = np.concatenate([self._trees.left[inner], self._trees.right[inner]])
            yield np.concatenate([inner, inner]), level

    def descend(self, nodes: Integers, rows: Integers, codes: Codes) -> Integers:
        """The leaf that each pair of a node and a row of `codes` ends in."""
        leaves, pending = nodes.copy(), np.arange(len(nodes))
        cells, row_start = codes.ravel(), rows * codes.shape[1]
        while (inner := self._inner.take(nodes)).any():
            if np.count_nonzero(inner) < 0.6 * len(inner):
                leaves[pending] = nodes
                going = np.flatnonzero(inner)
                nodes, row_start, pending = (a.take(going) for a in (nodes, row_start, pending))
            for _ in range(STEPS_BETWEEN_SWEEPS):
                code = cells.take(self.column.take(nodes) + row_start)
                goes_left = self._goes_left.take(self._test_start.take(nodes) + code)
                nodes = self._children.take(2 * nodes + goes_left)
        leaves[pending] = nodes
        return leaves


class AlteredOutputs:
    """The forest's outputs for fixed rows when one of their columns is replaced.

    A path changes only below its first test of that column, and most paths have none.
    """

    def __init__(self, forest: TrainedForest, codes: Codes, progress: Progress) -> None:
        trees = forest.trees
        self._forest, self._codes, self._progress = forest, codes, progress
        self._tables = NodeTables(trees)
        self._levels = list(self._tables.levels(trees.roots))
        self._values = np.ascontiguousarray(trees.value.T)
        self._leaves = np.empty((trees.n_trees, len(codes)), dtype=np.int32)
        self._sums = np.empty((len(self._values), len(codes)))
        for rows, leaves in leaves_in_chunks(trees, codes):
            progress.raise_if_cancelled()
            self._leaves[:, rows] = leaves
            self._sums[:, rows] = self._values.take(leaves, axis=1).sum(axis=1)

    def unaltered(self) -> Numbers:
        return self._outputs(self._sums)

    def with_column(self, column: int, replacements: Iterable[Codes]) -> Iterator[Numbers]:
        """Rows x outputs for each replacement, which holds a code for every row."""
        detours = list(self._detours(column))
        codes, n_rows = self._codes.copy(), len(self._codes)
        for replacement in replacements:
            codes[:, column] = replacement
            changed = replacement != self._codes[:, column]
            sums = self._sums.copy()
            for detour in detours:
                self._progress.raise_if_cancelled()
                rows, forks, old = detour.compress(changed.take(detour[0]), axis=1).astype(np.int64)
                new = self._tables.descend(forks, rows, codes)
                for total, values in zip(sums, self._values, strict=True):
                    total += np.bincount(rows, values.take(new) - values.take(old), n_rows)
            yield self._outputs(sums)

    def _detours(self, column: int) -> Iterator[np.ndarray]:
        """Batches of the paths that test the column: their rows, first such nodes and leaves."""
        fork = np.full(self._values.shape[1], LEAF, dtype=np.int32)
        for parents, children in self._levels:
            above = fork[parents]
            is_first = (above == LEAF) & (self._tables.column[parents] == column)
            fork[children] = np.where(is_first, parents, above)
        n_rows = len(self._codes)
        size = max(CELLS_PER_CHUNK // n_rows, 1)
        for start in range(0, len(self._leaves), size):
            leaves = self._leaves[start : start + size].ravel()
            forks = fork.take(leaves)
            hit = np.flatnonzero(forks != LEAF)
            yield np.array([hit % n_rows, forks[hit], leaves[hit]], dtype=np.int32)

    def _outputs(self, sums: Numbers) -> Numbers:
        dataset = self._forest.dataset
        outputs = corrected(sums.T / self._forest.trees.n_trees, dataset)
        # Equal probabilities must stay tied, in whichever order their trees were added up.
        return outputs.round(12) if dataset.classes else outputs
