"""Reading a later file against the columns of a project's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from models.errors import InputError
from models.table import Kind, ReadOptions, Table, describe_columns
from services.progress import Progress
from services.reading.tables import read_table


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive rows of a later file. All three parts are indexed from 0."""

    raw: pd.DataFrame  # Every column of the file as text, "" for an empty cell.
    frame: pd.DataFrame  # Typed, under the reference's names.
    warnings: pd.Series  # Text for each row, "" if there is nothing to say.


def read_against(
    path: Path,
    reference: Table,
    required: Sequence[str],
    options: ReadOptions = ReadOptions(),
    progress: Progress | None = None,
) -> Iterator[Chunk]:
    frame = read_table(path, options, progress).frame
    for name in required:
        if name not in frame:
            raise InputError(f'{path.name} has no column "{name}".')
    typed = frame[[c.name for c in reference.columns if c.name in frame]]
    yield Chunk(frame.astype("str").fillna(""), typed, pd.Series([""] * len(frame), dtype="str"))


def append_test_file(
    table: Table, path: Path, options: ReadOptions = ReadOptions(), progress: Progress | None = None
) -> Table:
    table = without_test_file(table)
    added = [chunk.frame for chunk in read_against(path, table, (), options, progress)]
    frame = pd.concat([table.frame, *added], ignore_index=True)
    frame = frame.astype({c.name: "category" for c in table.columns if c.kind is Kind.CATEGORY})
    rows = len(frame) - len(table)
    return replace(table, frame=frame, columns=describe_columns(frame), second_file_rows=rows)


def without_test_file(table: Table) -> Table:
    frame = table.frame.iloc[: len(table) - table.second_file_rows]
    return replace(table, frame=frame, columns=describe_columns(frame), second_file_rows=0)
