"""Which rows a box matches, as one bit a row, so that counting is 64 rows to a step."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rulegrove.models.arrays import Codes, Integers, Mask
from rulegrove.services.rules.boxes import Box, Side

Bits = NDArray[np.uint64]
ROWS_PER_WORD = 64


def pack(mask: Mask) -> Bits:
    padded = np.zeros(-(-len(mask) // ROWS_PER_WORD) * 8, dtype=np.uint8)
    padded[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return padded.view(np.uint64)


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


class RowBits:
    """Some rows of a table of codes."""

    def __init__(self, codes: Codes, rows: Integers) -> None:
        self._codes, self._rows = codes, rows
        self._columns: dict[int, Codes] = {}
        self._from_code: dict[tuple[int, int], Bits] = {}
        self.everyone = pack(np.ones(len(rows), dtype=bool))

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, column: int) -> Codes:
        if column not in self._columns:
            self._columns[column] = self._codes[self._rows, column]
        return self._columns[column]

    def of(self, box: Box) -> Bits:
        bits = self.everyone
        for side in box:
            bits = bits & self._of_side(side)
        return bits

    def masks(self, bits: Bits | Codes | Sequence[Bits]) -> Mask:
        """One mask, or one for each run of bits."""
        packed = np.asarray(bits).view(np.uint8)
        return np.unpackbits(packed, axis=-1, count=len(self), bitorder="little").view(bool)

    def _of_side(self, side: Side) -> Bits:
        """Passing flips wherever a run of allowed codes starts or ends."""
        column, allowed = side
        flips, bits = allowed ^ (allowed << 1), None
        while flips:
            code = flips.bit_length() - 1
            flips ^= 1 << code
            if (column, code) not in self._from_code:
                self._from_code[column, code] = pack(self.column(column) >= code)
            bits = (
                self._from_code[column, code]
                if bits is None
                else bits ^ self._from_code[column, code]
            )
        return np.zeros_like(self.everyone) if bits is None else bits
