"""Parquet and SAS files, which declare their columns and store numbers as numbers."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.cells import as_written
from rulegrove.services.data.reading.decoding import known_encoding
from rulegrove.services.data.reading.source import CELLS_PER_BATCH, HEAD_ROWS, Batch, Source
from rulegrove.services.data.reading.unpacking import Content
from rulegrove.services.data.reading.wording import damaged, excerpt, listed


class _TypedFile(Source):
    def _declare(self, names: Sequence[str], rows: int) -> None:
        limits.check_shape(self.name, rows, len(names))
        self.names = list(names)
        self._row_count = rows
        self.head = [self.names]
        if rows and names:
            start = (as_written(column).to_pylist() for column in next(self._columns(HEAD_ROWS)))
            self.head += map(list, zip(*start, strict=True))

    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        read = 0
        for columns in self._columns(CELLS_PER_BATCH // width) if self._row_count else ():
            rows = read + 1 + np.arange(len(columns[0]))
            read += len(rows)
            yield Batch(columns, rows, read / self._row_count)
        if read < self._row_count:
            raise InputError(damaged(self.name))

    @abstractmethod
    def _columns(self, rows: int) -> Iterator[list[pa.Array]]:
        """The whole file, so many rows at a time."""


class Parquet(_TypedFile):
    def __init__(self, content: Content) -> None:
        super().__init__(content.name)
        self._file = content.seekable()
        with pyarrow.parquet.ParquetFile(self._file) as file:
            facts, schema = file.metadata, file.schema_arrow
        groups = (facts.row_group(group) for group in range(facts.num_row_groups))
        limits.check_bytes(self.name, sum(group.total_byte_size for group in groups))
        if nested := [excerpt(f.name) for f in schema if not _is_plain(f.type)]:
            self.notes.append(f"Left out, as their cells are no single values: {listed(nested)}.")
        self._fields = {
            place: field
            for place, field in enumerate(schema)
            if _is_plain(field.type) and not field.name.startswith("__index_level_")
        }
        for place, field in enumerate(self._fields.values()):
            if pa.types.is_dictionary(field.type):
                self.kinds[place] = Kind.CATEGORY
        self._declare([field.name for field in self._fields.values()], facts.num_rows)

    def _columns(self, rows: int) -> Iterator[list[pa.Array]]:
        # A long text that every row repeats is stored once: measure it before spelling it out.
        texts = [
            f.name for f in self._fields.values() if f.type in (pa.string(), pa.large_string())
        ]
        size = 0
        with pyarrow.parquet.ParquetFile(self._file, read_dictionary=texts) as file:
            for batch in file.iter_batches(rows, use_threads=False):
                columns = [batch.column(place) for place in self._fields]
                size += sum(map(_spelled_out_size, columns))
                limits.check_bytes(self.name, size)
                yield columns


class Sas(_TypedFile):
    def __init__(self, content: Content, options: ReadOptions) -> None:
        super().__init__(content.name)
        self._content = content
        with self._reader(None) as reader:
            stated = reader.inferred_encoding
        usual = "latin-1" if stated.startswith(("unknown", "ascii")) else stated
        self.encoding = known_encoding(options.encoding or usual)
        with self._reader(self.encoding) as reader:
            names, rows = reader.column_names, reader.row_count
        self._declare(names, rows)

    @contextmanager
    def _reader(self, encoding: str | None) -> Iterator[Any]:
        try:
            with self._content.open() as file:
                yield pd.read_sas(file, format="sas7bdat", encoding=encoding, iterator=True)
        except UnicodeError:
            raise
        except (ValueError, LookupError, AttributeError, AssertionError, OverflowError) as error:
            raise InputError(damaged(self.name)) from error

    def _columns(self, rows: int) -> Iterator[list[pa.Array]]:
        with self._reader(self.encoding) as reader:
            while len(frame := reader.read(rows)):
                yield [pa.array(values, from_pandas=True) for _, values in frame.items()]


def _is_plain(stored_as: pa.DataType) -> bool:
    return not (pa.types.is_nested(stored_as) or isinstance(stored_as, pa.BaseExtensionType))


def _spelled_out_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string():
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return int(column.nbytes)
