"""The paths through the teacher's kept trees, with each test moved to the nearest condition."""

from functools import cache

import numpy as np

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.teachers.forest import LEAF
from rulegrove.services.methods.points.conditions import NONE, Candidate
from rulegrove.services.methods.points.problem import Problem

MAX_DEPTH = 12
MAX_TREES = 100
MAX_CANDIDATES = 600


class TreePaths:
    """One path per node, those that most rows take first."""

    def __init__(self, problem: Problem) -> None:
        forest, conditions, nearest = (
            problem.trees,
            problem.conditions,
            _nearest_conditions(problem),
        )
        self._conditions, trees = conditions, np.array(problem.kept[:MAX_TREES])
        nodes, steps, levels = forest.roots[trees], np.full((len(trees), MAX_DEPTH), NONE), []
        for _ in range(MAX_DEPTH):
            inner = forest.test[nodes] != LEAF
            nodes, trees = nodes[inner], np.tile(trees[inner], 2)
            latest = nearest[forest.test[nodes]].T.ravel()
            steps = np.column_stack([latest, np.tile(steps[inner, :-1], (2, 1))])
            nodes = np.concatenate([forest.left[nodes], forest.right[nodes]])
            levels.append((forest.n_rows[nodes], trees, steps))
        n_rows, trees, steps = map(np.concatenate, zip(*levels, strict=True))
        order = np.argsort(-n_rows, kind="stable")
        self._trees, self._steps = trees[order], steps[order]  # The latest step comes first.
        tested = np.zeros((len(conditions.columns) + 1, len(order)), dtype=bool)
        tested[conditions.column[self._steps].T, np.arange(len(order))] = True
        self._tested = tested[:-1]  # Columns x paths.
        self._beside, self.source_tree = cache(self._columns_beside), cache(self._source_tree)

    def candidates(self, max_length: int) -> list[Candidate]:
        """The last two, three, ... columns of the widest paths."""
        found: dict[Candidate, None] = {}
        for steps in self._steps:
            latest: dict[int, int] = {}
            for step in steps[steps != NONE].tolist():
                latest.setdefault(self._conditions.column[step], step)
                if 1 < len(latest) <= max_length:
                    found[tuple(sorted(latest.values()))] = None
            if len(found) >= MAX_CANDIDATES:
                break
        return list(found)

    def may_join(self, candidate: Candidate) -> Mask:
        """Per condition, whether some path tests its column together with all of these."""
        column = self._conditions.column
        return np.asarray(self._beside(tuple(column[list(candidate)].tolist()))[column[:-1]])

    def _columns_beside(self, columns: tuple[int, ...]) -> Mask:
        paths = self._tested[list(columns)].all(axis=0)
        beside = np.array((self._tested & paths).any(axis=1) | (not columns))
        beside[list(columns)] = False
        return beside

    def _source_tree(self, candidate: Candidate) -> int | None:
        """That of the path most like the rule. One condition has a tree only if that makes it."""
        paths = np.flatnonzero(self._tested[self._conditions.column[list(candidate)]].all(axis=0))
        steps = self._steps[paths, : 1 if len(candidate) == 1 else None]
        distance = np.sum(
            [self._conditions.differences(c)[steps].min(axis=1) for c in candidate], 0
        )
        if not paths.size or (len(candidate) == 1 and distance.min()):
            return None
        return int(self._trees[paths[distance.argmin()]])


def _nearest_conditions(problem: Problem) -> Integers:
    """Tests x (left, right). NONE for a column that the search leaves out."""
    forest, dataset, rows = problem.trees, problem.dataset, problem.sample.rows
    nearest, width = np.full((len(forest.goes_left), 2), NONE), forest.goes_left.shape[1]
    for position, column in enumerate(problem.columns):
        theirs = dataset.columns.index(column.name)
        cells = dataset.codes[problem.goal.rows[rows], theirs].astype(np.intp) * column.n_codes
        shared = np.bincount(cells + column.codes[rows], None, width * column.n_codes)
        shared, tests = shared.reshape(width, -1), np.flatnonzero(forest.test_column == theirs)
        left = forest.goes_left[tests] @ (shared / np.maximum(shared.sum(axis=0), 1))
        for branch, passing in enumerate((left, 1 - left)):
            nearest[tests, branch] = problem.conditions.nearest(position, passing)
    return nearest
