"""What every file format offers: its first rows, and then all rows in batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from rulegrove.models.arrays import Integers
from rulegrove.models.table import Kind
from rulegrove.services.runtime.progress import Progress

HEAD_ROWS = 200
CELLS_PER_BATCH = 250_000
MERGED_ROWS = 125_000
MERGED_BYTES = 24 << 20


@dataclass(frozen=True, eq=False)
class Batch:
    columns: list[pa.Array]
    rows: Integers  # Each row's number in the file, from 1, as a spreadsheet would show it.
    done: float = 0.0  # The share of the file read so far.
    misfits: dict[int, list[str]] = field(default_factory=dict)  # Rows of another length, by place.
    text: tuple[bytes, ...] = ()  # Its lines in UTF-8, if they are just its cells between commas.


class Source(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.head: list[list[str]] = []  # The first rows as they stand, any title included.
        self.names: list[str] | None = None  # Set by formats that declare their columns.
        self.kinds: dict[int, Kind] = {}  # Declared kinds, by position.
        self.column_labels: dict[str, str] = {}
        self.value_labels: dict[str, dict[str, str]] = {}  # As declared. The cells hold the codes.
        self.sheets: tuple[str, ...] = ()
        self.sheet: str | None = None
        self.encoding: str | None = None
        self.separator: str | None = None
        self.notes: list[str] = []

    @abstractmethod
    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        """The rows after the first `skip`. A sound row has one of `lengths`, the first usually."""

    def may_pass_row_limit(self, progress: Progress) -> bool:
        """True if only counting the rows can tell. Refuses a file that unpacks to too much."""
        return False


def batch_of_rows(
    rows: list[list[str]], first: int, width: int, lengths: Sequence[int], done: float
) -> Batch:
    misfits = {}
    for place, row in enumerate(rows):
        if len(row) not in lengths or any(cell.strip() for cell in row[width:]):
            misfits[place] = row
        if len(row) != width:
            rows[place] = (row + [""] * width)[:width]
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    return Batch(columns, first + np.arange(len(rows)), done, misfits)


def merged(batches: Iterator[Batch]) -> Iterator[tuple[Batch, bool]]:
    """Longer batches, since converting a column costs much the same for few rows as for many.

    Each comes with whether it is the last. There must be one.
    """
    waiting: list[Batch] = []
    rows = size = 0
    for batch in batches:
        if rows >= MERGED_ROWS or size >= MERGED_BYTES:
            joined, waiting, rows, size = _joined(waiting), [], 0, 0
            yield joined, False
        waiting.append(batch)
        rows += len(batch.rows)
        size += sum(column.nbytes for column in batch.columns)
    yield _joined(waiting), True


def _joined(batches: list[Batch]) -> Batch:
    columns = zip(*(batch.columns for batch in batches), strict=True)
    rows = np.concatenate([batch.rows for batch in batches])
    texts = [batch.text for batch in batches]
    text = sum(texts, ()) if all(texts) else ()
    return Batch([*map(pa.chunked_array, columns)], rows, batches[-1].done, text=text)
