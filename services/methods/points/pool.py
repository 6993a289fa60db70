"""The candidate rules, with the sums that give any subset's loss without touching a row."""

from collections.abc import Iterable, Sequence

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.methods.points.limits import Limits
from rulegrove.services.methods.points.target import LeastSquares
from rulegrove.services.rules.boxes import Box
from rulegrove.services.rules.row_bits import Bits
from rulegrove.services.runtime.progress import Progress

CELLS_PER_CHUNK = 500_000


class Pool:
    """Candidates that keep the user's limits, no two with the same or the opposite rows.

    The Gram matrix holds the weighted products of their centred columns, with the ridge on its
    diagonal. Only the parts asked for are computed.
    """

    def __init__(
        self, problem: LeastSquares, limits: Limits, ridge: float, progress: Progress
    ) -> None:
        self.problem, self.limits, self._ridge, self._progress = problem, limits, ridge, progress
        self.boxes: list[Box] = []
        self.signs = np.empty(0)
        self.lengths = np.empty(0, dtype=np.int64)
        self.category_penalties = np.empty(0)
        self.weight_sums = np.empty(0)  # The weight of a candidate's rows.
        self.gradient_sums = np.empty(0)  # Their weighted response.
        self._store: Bits = np.empty((0, len(problem.word_weights)), dtype=np.uint64)
        self._row_gradients = (problem.weights * problem.response).astype(np.float32)
        self._gram_rows: dict[int, Numbers] = {}
        self._by_box: dict[Box, int | None] = {}
        self._by_rows: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def bits(self) -> Bits:
        return self._store[: len(self)]

    @property
    def gram_diagonal(self) -> Numbers:
        """The diagonal of the Gram matrix."""
        return self.weight_sums * (1 - self.weight_sums / self.problem.total_weight) + self._ridge

    def add(self, boxes: Iterable[Box]) -> list[int]:
        """The positions of those that are allowed. Of equivalent boxes the shortest is kept."""
        tidy = set(map(self.limits.tidy, boxes))
        rows, new_bits, new_signs = self.problem.rows, [], []
        for box in sorted(tidy.difference(self._by_box), key=lambda box: (len(box), box)):
            self._progress.raise_if_cancelled()
            self._by_box[box] = None
            spelling, sign = self.limits.signed(box)
            if not sign:
                continue
            bits = rows.of(spelling)
            risky_rows = (bits if sign > 0 else bits ^ rows.everyone).tobytes()
            position = self._by_box[box] = self._by_rows.setdefault(risky_rows, len(self))
            if position == len(self):
                self.boxes.append(spelling)
                new_bits.append(bits)
                new_signs.append(sign)
            elif len(spelling) < len(self.boxes[position]):
                self._shorten(position, spelling, sign)
        if new_bits:
            self._extend(np.array(new_bits), new_signs)
        return sorted({found for box in tidy if (found := self._by_box[box]) is not None})

    def position(self, box: Box) -> int | None:
        """Of a box that was offered to `add`; None if it was refused."""
        return self._by_box[self.limits.tidy(box)]

    def gram_rows(self, rules: Sequence[int]) -> Numbers:
        """These rules against every candidate."""
        rows = np.empty((len(rules), len(self)))
        for row, rule in zip(rows, rules, strict=True):
            known = self._gram_rows.get(rule, np.empty(0))
            if len(known) < len(self):
                rest = slice(len(known), len(self))
                products = self._products(rule, self._store[rest], self.weight_sums[rest])
                known = self._gram_rows[rule] = np.concatenate([known, products])
            row[:] = known
            row[rule] += self._ridge
        return rows

    def gram(self, rules: list[int]) -> Numbers:
        """These rules against each other."""
        bits, weight_sums, lower = (
            self._store[rules],
            self.weight_sums[rules],
            np.zeros((len(rules),) * 2),
        )
        for row, rule in enumerate(rules):
            lower[row, :row] = self._products(rule, bits[:row], weight_sums[:row])
        return lower + lower.T + np.diag(self.gram_diagonal[rules])

    def _shorten(self, position: int, box: Box, sign: int) -> None:
        if sign == self.signs[position]:
            self.boxes[position], self.lengths[position] = box, len(box)
            self.category_penalties[position] = self._category_penalty(box)

    def _category_penalty(self, box: Box) -> float:
        return float(sum(self.problem.category_penalties[column] for column, _ in box))

    def _products(self, rule: int, bits: Bits, weight_sums: Numbers) -> Numbers:
        self._progress.raise_if_cancelled()
        shared = np.bitwise_count(bits & self._store[rule]) @ self.problem.word_weights
        return np.asarray(shared - self.weight_sums[rule] * weight_sums / self.problem.total_weight)

    def _extend(self, bits: Bits, signs: list[int]) -> None:
        gradient_sums, n_old = [], len(self.signs)
        step = max(CELLS_PER_CHUNK // len(self._row_gradients), 1)
        for start in range(0, len(bits), step):
            self._progress.raise_if_cancelled()
            gradient_sums.append(
                self.problem.rows.masks(bits[start : start + step]) @ self._row_gradients
            )
        self.gradient_sums = np.concatenate([self.gradient_sums, *gradient_sums])
        self.weight_sums = np.append(
            self.weight_sums, np.bitwise_count(bits) @ self.problem.word_weights
        )
        self.signs = np.append(self.signs, signs)
        new = self.boxes[n_old:]
        self.lengths = np.append(self.lengths, [len(box) for box in new])
        self.category_penalties = np.append(
            self.category_penalties, [self._category_penalty(box) for box in new]
        )
        if len(self) > len(self._store):
            self._store = np.pad(self._store, ((0, len(self)), (0, 0)))
        self._store[n_old : len(self)] = bits
