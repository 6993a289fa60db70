"""Write a later file's rows with results beside them, chunk by chunk."""

import codecs
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from rulegrove.services.data.reading.with_schema import Chunk
from rulegrove.services.data.tables_out import delimited, is_workbook, write_table
from rulegrove.services.data.writing.csv_lines import csv_cells, csv_lines, unchanged_lines
from rulegrove.services.data.writing.sheet_cells import sheet_cells
from rulegrove.services.data.writing.workbooks import MAX_CELL_LENGTH, check_sheet_rows
from rulegrove.services.runtime.files import replacing
from rulegrove.services.runtime.phrases import counted, quoted
from rulegrove.services.runtime.progress import Progress

# Chunks are prepared side by side. This adds one to the file, and is called in their order.
Append = Callable[[], None]


class CsvRows:
    """Written at once, so that memory stays flat."""

    notes: Sequence[str] = ()

    def __init__(self, out: BinaryIO) -> None:
        self._out = out

    def prepare(self, chunk: Chunk, names: Sequence[str], added: pd.DataFrame) -> Append:
        """`names` are for the file's own columns."""
        cells = [*(unchanged_lines(chunk) or csv_cells(chunk.raw)), *csv_cells(added)]
        return partial(self._append, [*names, *added], cells)

    def _append(self, header: Sequence[str], cells: Sequence[pa.Array]) -> None:
        out = self._out
        if not out.tell():
            out.write(codecs.BOM_UTF8 + delimited(pd.DataFrame(columns=header)).encode())
        out.writelines(csv_lines(cells))
        out.flush()
        os.fsync(out.fileno())  # While others work, and not all at the end.


class SheetRows:
    """Collected, since a workbook is written whole."""

    def __init__(self) -> None:
        self.parts: list[pd.DataFrame] = []
        self._cut: Counter[str] = Counter()

    def prepare(self, chunk: Chunk, names: Sequence[str], added: pd.DataFrame) -> Append:
        cells, too_long = sheet_cells(chunk)
        rows = pd.concat([cells.set_axis(names, axis=1), added], axis=1)
        return partial(self._append, rows, too_long)

    def _append(self, rows: pd.DataFrame, too_long: Mapping[str, int]) -> None:
        self._cut.update(too_long)
        self.parts.append(rows)
        check_sheet_rows(sum(map(len, self.parts)))

    @property
    def notes(self) -> Sequence[str]:
        return [
            f"{counted(cells, 'cell')} of {quoted(name)} had to be cut: an Excel cell holds at "
            f"most {MAX_CELL_LENGTH:,} characters. Write to CSV to keep the whole text."
            for name, cells in self._cut.items()
        ]


@contextmanager
def scored_rows(path: Path, progress: Progress) -> Iterator[CsvRows | SheetRows]:
    """A workbook if the name ends in .xlsx, else CSV. The file appears only if all goes well."""
    if is_workbook(path):
        rows = SheetRows()
        yield rows
        write_table(pd.concat(rows.parts, ignore_index=True), path, progress)
    else:
        with replacing(path) as temporary, temporary.open("wb") as out:
            yield CsvRows(out)
