"""Files that declare their columns and store numbers as numbers, and Parquet as one of them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import Kind
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.files.source import CELLS_PER_BATCH, HEAD_ROWS, Batch, Source
from rulegrove.services.data.reading.files.unpacking import Content
from rulegrove.services.data.reading.values.cells import as_written
from rulegrove.services.data.reading.wording import damaged, excerpt, listed

_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


class TypedFile(Source):
    def _declare(self, names: Sequence[str], rows: int | None, first: list[pa.Array]) -> None:
        """Not every file states its number of `rows`."""
        self._row_count = max(rows or 0, 0)
        limits.check_shape(self.name, self._row_count, len(names))
        self.names = list(names)
        start = (as_written(column).to_pylist() for column in first)
        self.head = [self.names, *map(list, zip(*start, strict=True))]

    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        read = 0
        for columns in self._columns():
            rows = read + 1 + np.arange(len(columns[0]))
            read += len(rows)
            limits.check_shape(self.name, read, width)
            yield Batch(columns, rows, read / max(self._row_count, read + 1))
        if read < self._row_count:
            raise InputError(damaged(self.name))

    @abstractmethod
    def _columns(self) -> Iterator[list[pa.Array]]:
        """The whole file, some rows at a time."""


class Parquet(TypedFile):
    def __init__(self, content: Content) -> None:
        super().__init__(content.name)
        self._file = content.seekable()
        with self._opened() as file:
            facts, schema = file.metadata, file.schema_arrow
        groups = [facts.row_group(group) for group in range(facts.num_row_groups)]
        limits.check_shape(self.name, facts.num_rows, len(schema))
        limits.check_bytes(self.name, sum(group.total_byte_size for group in groups))
        # A long text that every row repeats is stored once, and is measured before it is spelled
        # out. Arrow can do that for no column with a delta encoding.
        parts = [group.column(place) for group in groups for place in range(group.num_columns)]
        deltas = {p.path_in_schema for p in parts if any("DELTA" in e for e in p.encodings)}
        texts = (pa.string(), pa.large_string(), *_BYTES)
        self._texts = [f.name for f in schema if f.type in texts and f.name not in deltas]
        self._places: Sequence[int] = range(len(schema))
        first = next(self._columns(HEAD_ROWS), [pa.array([], field.type) for field in schema])
        usable = [_is_plain(column) for column in first]
        if others := [excerpt(f.name) for f, ok in zip(schema, usable, strict=True) if not ok]:
            self.notes.append(Message.NESTED_LEFT_OUT(columns=listed(others)))
        self._places = [
            place
            for place, field in enumerate(schema)
            if usable[place] and not field.name.startswith("__index_level_")
        ]
        for position, place in enumerate(self._places):
            if pa.types.is_dictionary(schema[place].type):
                self.kinds[position] = Kind.CATEGORY
        names = [schema[place].name for place in self._places]
        self._declare(names, facts.num_rows, [first[place] for place in self._places])

    def _opened(self, **options: object) -> Any:
        from pyarrow.parquet import ParquetFile  # Only now, so that other files open sooner.

        return ParquetFile(self._file, **options)

    def _columns(self, rows: int = 0) -> Iterator[list[pa.Array]]:
        size, rows = 0, rows or CELLS_PER_BATCH // max(len(self._places), 1)
        # In nanoseconds, Spark's and Hive's open end of 9999-12-31 would wrap round.
        with self._opened(read_dictionary=self._texts, coerce_int96_timestamp_unit="ms") as file:
            for batch in file.iter_batches(rows, use_threads=False):
                columns = [batch.column(place) for place in self._places]
                size += sum(map(_spelled_out_size, columns))
                limits.check_bytes(self.name, size)
                yield [_uuids_as_text(column) for column in columns]


def _is_plain(column: pa.Array) -> bool:
    """Hive and Impala store text as bytes, so bytes count as text if they can be read as such."""
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        return False
    values = column.dictionary if pa.types.is_dictionary(column.type) else column
    if values.type in _BYTES or pa.types.is_fixed_size_binary(values.type):
        try:
            values.cast(pa.string())
        except pa.ArrowInvalid:
            return False
    return True


def _uuids_as_text(column: pa.Array) -> pa.Array:
    if column.type != pa.uuid():
        return column
    return pa.array([value and str(value) for value in column.to_pylist()], pa.string())


def _spelled_out_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.binary()):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return int(column.nbytes)
