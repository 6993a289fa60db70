"""The training rows that rules are judged on, as sets of bits."""

from collections.abc import Iterable

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Mask
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.data.preparing.resampling import resampled
from rulegrove.services.rules.boxes import Side, code_set
from rulegrove.services.rules.row_bits import RowBits


def search_rows(dataset: Dataset, settings: VoteSettings) -> Integers:
    """A seeded draw of the training rows: balanced if asked, and within the most rows."""
    training = resampled(dataset.training_rows, dataset)
    shuffled = np.random.default_rng(dataset.settings.seed).permutation(training)
    classes = [shuffled[dataset.outcome[shuffled] == k] for k in range(2)]
    sizes = [min(map(len, classes)) if settings.balance else len(rows) for rows in classes]
    if sum(sizes) > settings.max_rows:
        sizes = [max(size * settings.max_rows // sum(sizes), 1) for size in sizes]
    return np.sort(np.concatenate([rows[:n] for rows, n in zip(classes, sizes, strict=True)]))


class SearchRows:
    """Rows with their outcomes. A set of them is one integer, which can key a dictionary."""

    def __init__(self, codes: Codes, bad: Mask) -> None:
        self.bad = bad
        self.bad_bits = code_set(bad)
        self.every_row = (1 << len(bad)) - 1
        self._bits = RowBits(codes, np.arange(len(bad)))
        self._sides: dict[Side, int] = {}

    @classmethod
    def of(cls, dataset: Dataset, rows: Integers) -> "SearchRows":
        return cls(dataset.codes[rows], dataset.outcome[rows] == 1)

    def __len__(self) -> int:
        return len(self.bad)

    def passing(self, side: Side) -> int:
        if side not in self._sides:
            self._sides[side] = int.from_bytes(self._bits.of((side,)).tobytes(), "little")
        return self._sides[side]

    def matching(self, sides: Iterable[Side]) -> int:
        bits = self.every_row
        for side in sides:
            bits &= self.passing(side)
        return bits

    def packed(self, row_sets: Iterable[int]) -> Codes:
        """Sets x bytes, for `unpacked`."""
        width = (len(self) + 7) // 8
        joined = b"".join(bits.to_bytes(width, "little") for bits in row_sets)
        return np.frombuffer(joined, dtype=np.uint8).reshape(-1, width)

    def unpacked(self, packed: Codes) -> Codes:
        """1 where a row is in the set, else 0."""
        return self._bits.masks(packed).view(np.uint8)
