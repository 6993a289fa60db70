"""The candidates that the teacher's trees hold, and the way back from a rule to its tree."""

from collections import Counter

import numpy as np

from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.rules.boxes import Box, node_boxes
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.candidate_trees import candidate_trees

MOST_BOXES = 10_000  # Beyond these, the later trees of the pruner's order are not read.
MOST_COLUMNS = 40


class ForestCandidates:
    """Adds to an empty pool the way to every node, and each of its tests alone."""

    def __init__(self, teacher: Teacher, pool: Pool, progress: Progress) -> None:
        (forest, kept), trees, self._pool = candidate_trees(teacher), dict[Box, int](), pool
        for found in node_boxes(forest, teacher.dataset.bins, kept, pool.limits.max_length):
            progress.raise_if_cancelled()
            trees.setdefault(found.box, found.tree)
            trees.setdefault(found.steps[-1:], found.tree)
            if len(trees) >= MOST_BOXES:
                break
        pool.add(trees)
        self._trees = np.zeros(len(pool), dtype=np.int64)
        for box, tree in reversed(trees.items()):
            if (position := pool.position(box)) is not None:
                self._trees[position] = tree
        uses = Counter(column for box in trees for column, _ in box)
        self.columns = sorted(column for column, _ in uses.most_common(MOST_COLUMNS))

    def __len__(self) -> int:
        return len(self._trees)

    def source_tree(self, rule: int) -> int:
        """The tree that holds the rule or, for a refined rule, the node most like it."""
        if rule < len(self):
            return int(self._trees[rule])
        likeness = self._pool.gram_rows([rule])[0] ** 2 / self._pool.gram_diagonal
        return int(self._trees[likeness[: len(self)].argmax()])
