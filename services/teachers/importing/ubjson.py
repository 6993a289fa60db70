"""Universal Binary JSON, as XGBoost writes it. A count can claim no more than the file holds."""

from typing import Any

import numpy as np

from rulegrove.models.arrays import require

NUMBER_TYPES = {
    marker: np.dtype(name)
    for marker, name in zip(
        b"iUIlLdD", ("i1", "u1", ">i2", ">i4", ">i8", ">f4", ">f8"), strict=True
    )
}
CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
MAX_NESTING = 32
MAX_VALUES = 3_000_000  # A typed array counts as one.


def parse_ubjson(content: bytes) -> Any:
    return _Parser(content).value(0)


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._content, self._position, self._n_values = memoryview(content), 0, 0

    def value(self, depth: int) -> Any:
        self._n_values += 1
        require(depth < MAX_NESTING and self._n_values < MAX_VALUES, "the layout of a model")
        marker = self._take(1)[0]
        if marker in NUMBER_TYPES:
            return self._numbers(marker, 1).item()
        if marker == ord("S"):
            return self._text()
        if marker == ord("["):
            return self._array(depth + 1)
        if marker == ord("{"):
            members = {}
            while not self._skips("}"):
                name = self._text()
                members[name] = self.value(depth + 1)
            return members
        return CONSTANTS[marker]

    def _array(self, depth: int) -> Any:
        if self._skips("$"):
            marker = self._take(1)[0]
            require(self._skips("#"), "a count after a type")
            return self._numbers(marker, self._count())
        if self._skips("#"):
            return [self.value(depth) for _ in range(self._count())]
        values = []
        while not self._skips("]"):
            values.append(self.value(depth))
        return values

    def _text(self) -> str:
        return str(self._take(self._count()), "utf-8")

    def _count(self) -> int:
        return int(self._numbers(self._take(1)[0], 1).item())

    def _numbers(self, marker: int, count: int) -> Any:
        dtype = NUMBER_TYPES[marker]
        return np.frombuffer(self._take(count * dtype.itemsize), dtype)

    def _skips(self, marker: str) -> bool:
        is_next = self._content[self._position] == ord(marker)
        self._position += is_next
        return is_next

    def _take(self, size: int) -> memoryview:
        start, self._position = self._position, self._position + size
        require(size >= 0 and self._position <= len(self._content), "more bytes")
        return self._content[start : self._position]
