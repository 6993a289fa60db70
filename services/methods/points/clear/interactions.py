"""The candidate rules of several conditions: those whose interaction is real.

Two tests split the rows into four cells. If their effects only add up, the residuals of the
additive model show no contrast between the diagonals. The same holds for three tests and eight
cells, and so on. An AND is a candidate only if its contrast is far beyond chance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.clear.candidates import Candidate, Test
from rulegrove.services.methods.points.clear.columns import Column
from rulegrove.services.methods.points.clear.sample import Sample
from rulegrove.services.methods.points.clear.smoothing import Linearised
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.candidate_trees import candidate_trees

REAL_CHI_SQUARE = 22.0  # High, because thousands of pairs of tests are tried.
NEARLY = 0.7  # Of that: enough for other thresholds of the same columns, and on a resample.
MOST_COLUMNS = 16
MOST_FAMILIES = 12
MOST_EXTENDED = 4
VARIANTS = 6
GENERATIONS_APART = 3

Family = tuple[float, list[Candidate]]  # ANDs on the same columns, and their highest chi-square.


@dataclass(frozen=True, eq=False)
class Interaction:
    candidate: Candidate
    leads: bool  # It has the strongest thresholds for its columns.
    cells: Numbers  # Parts x (curvature, residual) x cells.

    def chi_square(self, parts: Sequence[int]) -> float:
        """On these parts of the sample. Negative if it speaks against the rule."""
        curvature, residual = self.cells[list(parts)].sum(axis=0)
        return float(
            _toward(
                self.candidate.is_risky,
                _signed_chi_square(curvature, residual),
                len(self.candidate.tests),
            )
        )


def columns_tested_together(teacher: Teacher, columns: Sequence[Column]) -> Mask:
    """Columns x columns: whether a kept tree tests one shortly after the other."""
    trees, kept = candidate_trees(teacher)
    together = np.zeros((len(teacher.dataset.bins),) * 2, dtype=bool)
    nodes, above = trees.roots[list(kept)], list[Integers]()
    while nodes.size:
        inner = trees.test[nodes] != LEAF
        nodes, above = nodes[inner], [earlier[inner] for earlier in above]
        tested = trees.test_column[trees.test[nodes]]
        for earlier in above:
            together[earlier, tested] = True
        above = [np.tile(earlier, 2) for earlier in [*above, tested][-GENERATIONS_APART:]]
        nodes = np.concatenate([trees.left[nodes], trees.right[nodes]])
    own = [teacher.dataset.columns.index(column.name) for column in columns]
    return np.asarray((together | together.T)[np.ix_(own, own)])


class InteractionFinder:
    """`tests` holds those of each column that may be used, strongest column first."""

    def __init__(
        self,
        columns: Sequence[Column],
        tests: Sequence[Sequence[Test]],
        sample: Sample,
        model: Linearised,
        least_chi_square: float,
    ) -> None:
        usable = ([test for test in own if test.may_combine] for own in tests)
        self._tests = {own[0].column: own for own in list(filter(None, usable))[:MOST_COLUMNS]}
        self._codes = {c: columns[c].codes[sample.rows].astype(np.intp) for c in self._tests}
        self._sides = {
            column: np.array([[~test.risky for test in own], [test.risky for test in own]], float)
            for column, own in self._tests.items()
        }
        self._per_row = (model.curvature, model.curvature * (model.response - model.log_odds))
        self._sample, self._least = sample, least_chi_square

    def find(self, together: Mask, max_length: int, progress: Progress) -> list[Interaction]:
        families: list[Family] = []
        found: list[Interaction] = []
        for one, other in combinations(sorted(self._tests), 2):
            progress.raise_if_cancelled()
            if max_length > 1 and together[one, other]:
                families += self._families((), one, other)
        for length in range(2, max_length + 1):
            families.sort(key=lambda family: -family[0])
            best = [variants for _, variants in families[: MOST_FAMILIES // (length - 1)]]
            found += [self._measured(c, c is variants[0]) for variants in best for c in variants]
            longer: dict[frozenset[int], Family] = {}
            for lead, *_ in best[: MOST_EXTENDED * (length < max_length)]:
                used = [test.column for test in lead.tests]
                for column in sorted(set(self._tests) - set(used)):
                    progress.raise_if_cancelled()
                    for family in self._families(lead.tests[:-1], used[-1], column):
                        if together[column, used].any():
                            longer.setdefault(frozenset([*used, column]), family)
            families = list(longer.values())
        return found

    def _families(self, fixed: tuple[Test, ...], one: int, other: int) -> Iterator[Family]:
        """The best thresholds of two more columns, if they interact with the fixed tests."""
        sides = (self._sides[one], self._sides[other])
        shape = (2 ** len(fixed), sides[0].shape[2], sides[1].shape[2])
        cell = self._codes[one] * shape[2] + self._codes[other]
        if fixed:
            cell += self._pattern(fixed) * (shape[1] * shape[2])
        tables = []
        for values in self._per_row:
            table = np.bincount(cell, values, np.prod(shape)).reshape(shape)
            by_tests = sides[0][:, None] @ table[:, None, None] @ sides[1].transpose(0, 2, 1)
            tables.append(by_tests.reshape(-1, *by_tests.shape[-2:]))
        signed = _signed_chi_square(*tables)
        for is_risky in (True, False):
            strength = _toward(is_risky, signed, len(fixed) + 2)
            if (most := float(strength.max())) >= self._least:
                best = np.argsort(-strength.round(6), axis=None, kind="stable")[:VARIANTS]
                pairs = zip(*np.unravel_index(best, strength.shape), strict=True)
                yield (
                    most,
                    [
                        Candidate((*fixed, self._tests[one][i], self._tests[other][j]), is_risky)
                        for i, j in pairs
                        if strength[i, j] >= max(NEARLY * self._least, most / 2)
                    ],
                )

    def _pattern(self, tests: Sequence[Test]) -> Integers:
        pattern = np.zeros(len(self._sample.rows), dtype=np.int64)
        for test in tests:
            pattern += pattern + test.risky.take(self._codes[test.column])
        return pattern

    def _measured(self, candidate: Candidate, leads: bool) -> Interaction:
        pattern, n_cells = self._pattern(candidate.tests), 2 ** len(candidate.tests)
        cells = [
            [np.bincount(pattern[part], values[part], n_cells) for values in self._per_row]
            for part in self._sample.parts
        ]
        return Interaction(candidate, leads, np.array(cells))


def _signed_chi_square(curvature: Numbers, residual: Numbers) -> Numbers:
    """The first axis runs over cells, with a bit per test that is 1 on its risky side."""
    n_safe = np.bitwise_count(np.arange(len(curvature))[::-1]).astype(np.int64)
    curvature = curvature + 1e-9
    contrast = np.tensordot((-1.0) ** n_safe, residual / curvature, 1)
    return np.asarray(contrast * np.abs(contrast) / (1 / curvature).sum(axis=0))


def _toward(is_risky: bool, signed: Numbers, length: int) -> Numbers:
    """Points off for the cell that is safe in every test give the contrast -(-1)^length."""
    return signed if is_risky or length % 2 else -signed
