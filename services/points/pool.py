"""The candidate rules, with the sums that give any subset's loss without touching a row."""

from collections.abc import Mapping, Sequence

import numpy as np

from models.arrays import Numbers
from services.forest.boxes import Box
from services.points.limits import Limits
from services.points.row_bits import Bits
from services.points.target import LeastSquares
from services.progress import Progress

CELLS_PER_CHUNK = 2_000_000


class Pool:
    """Candidates that keep the user's limits, no two with the same or the opposite rows."""

    def __init__(self, problem: LeastSquares, limits: Limits, progress: Progress) -> None:
        self.problem, self.limits, self._progress = problem, limits, progress
        self.boxes: list[Box] = []
        self.trees: list[int | None] = []
        self.signs = np.empty(0)
        self.lengths = np.empty(0, dtype=np.int64)
        self.bits: Bits = np.empty((0, len(problem.word_weights)), dtype=np.uint64)
        self.mass = np.empty(0)  # The weight of a candidate's rows.
        self.pull = np.empty(0)  # Their weighted response.
        self.total_mass = problem.weights.sum()
        self._by_box: dict[Box, int | None] = {}
        self._by_rows: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self.boxes)

    def add(self, boxes: Mapping[Box, int | None]) -> list[int]:
        """Takes boxes with their source trees, and gives the positions of those allowed."""
        tidy = {self.limits.tidy(box): tree for box, tree in reversed(list(boxes.items()))}
        rows, new_bits, new_signs = self.problem.rows, [], []
        for box in sorted(tidy.keys() - self._by_box.keys(), key=lambda box: (len(box), box)):
            self._progress.raise_if_cancelled()
            self._by_box[box] = None
            if not (sign := self.limits.sign(box)):
                continue
            bits = rows.of(box)
            risky_rows = (bits if sign > 0 else bits ^ rows.everyone).tobytes()
            self._by_box[box] = self._by_rows.setdefault(risky_rows, len(self.boxes))
            if self._by_box[box] == len(self.boxes):
                self.boxes.append(box)
                self.trees.append(tidy[box])
                new_bits.append(bits)
                new_signs.append(sign)
        if new_bits:
            self._extend(np.array(new_bits), new_signs)
        return sorted({found for box in tidy if (found := self._by_box[box]) is not None})

    def gram(self, some: Sequence[int], others: Sequence[int]) -> Numbers:
        """Weighted products of the candidates' centred columns."""
        bits, shared = self.bits[list(others)], np.empty((len(some), len(others)))
        for row, candidate in enumerate(some):
            self._progress.raise_if_cancelled()
            shared[row] = np.bitwise_count(bits & self.bits[candidate]) @ self.problem.word_weights
        return shared - np.outer(self.mass[list(some)], self.mass[list(others)]) / self.total_mass

    def _extend(self, bits: Bits, signs: list[int]) -> None:
        problem = self.problem
        pulls, weighted = [self.pull], problem.weights * problem.response
        step = max(CELLS_PER_CHUNK // len(weighted), 1)
        for start in range(0, len(bits), step):
            self._progress.raise_if_cancelled()
            pulls.append(problem.rows.masks(bits[start : start + step]) @ weighted)
        self.pull = np.concatenate(pulls)
        self.mass = np.append(self.mass, np.bitwise_count(bits) @ problem.word_weights)
        self.bits = np.concatenate([self.bits, bits])
        self.signs = np.append(self.signs, signs)
        self.lengths = np.array([len(box) for box in self.boxes])
