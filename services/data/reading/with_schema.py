"""Reading a later file against the columns of a project's table."""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.messages import Message
from rulegrove.models.table import Column, Kind, ReadOptions, Table, describe_columns, kind_of
from rulegrove.services.data.derived import raw_columns, with_derived_values, without_derived
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.body import Body, refuse_too_many_rows
from rulegrove.services.data.reading.files.formats import open_source, plain_errors
from rulegrove.services.data.reading.files.source import Batch, merged
from rulegrove.services.data.reading.layout import Layout
from rulegrove.services.data.reading.matching import later_layout, match_columns
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.data.reading.values.categories import with_value_labels
from rulegrove.services.data.reading.values.cells import Cells, as_written, distinct_cells, mask
from rulegrove.services.data.reading.values.columns import ColumnReader, Typed
from rulegrove.services.data.reading.values.conventions import (
    OPTION_OF,
    Conventions,
    evidence_of,
    refuse_guesses,
)
from rulegrove.services.data.reading.values.value_labels import is_coded, suits, with_labels
from rulegrove.services.data.reading.wording import excerpt, listed
from rulegrove.services.runtime.progress import Progress

_READ_WITH_MARK = {
    ".": "{} is ambiguous, and was read with a decimal point",
    ",": "{} is ambiguous, and was read with a decimal comma",
}


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive rows of a later file. All parts are indexed from 0."""

    columns: dict[str, pa.ChunkedArray]  # Every column of the file, as it was read.
    frame: pd.DataFrame  # Typed, under the reference's names.
    warnings: pd.Series  # Text for each row, "" if there is nothing to say.
    notes: tuple[str, ...] = ()  # About the file as a whole; each comes with one chunk only.
    known: dict[str, Column] = field(default_factory=dict)  # By their names in the file.
    decimal: str = "."  # The file's decimal mark, as far as it has shown one.
    text: tuple[bytes, ...] = ()  # As in a Batch.

    @cached_property
    def raw(self) -> pd.DataFrame:
        """The columns as text, "" for an empty cell."""
        cells = {name: as_written(cells.combine_chunks()) for name, cells in self.columns.items()}
        return pd.DataFrame(
            {name: pd.array(text, "str") for name, text in cells.items()}, copy=False
        )


def read_with_schema(
    path: Path,
    reference: Table,
    required: Sequence[str],
    options: ReadOptions = ReadOptions(),
    progress: Progress | None = None,
    *,
    also_checked: Sequence[str] = (),
    unused: Collection[str] = (),
    must_settle: bool = False,
    activity: str = "Reading",
) -> Generator[Chunk, None, None]:
    """The file's rows in order, in chunks of a size that does not grow with the file.

    Warnings are about the columns that are `required` or `also_checked`; if none is, about all.
    Text columns that are `unused` stay out of the typed frame, which saves time. Derived columns
    are computed from the file's raw ones, even if it has a column of their name. With
    `must_settle`, a required column that can be read in two ways is refused.
    """
    progress = progress or Progress()
    required, also_checked = (raw_columns(reference, names) for names in (required, also_checked))
    whole, reference = reference, without_derived(reference)
    with plain_errors(path):
        source = open_source(path, options, reference.options)
        layout = later_layout(source, reference, options)
        places = match_columns(source.name, layout, reference, required)
        known = {layout.names[place]: column for column, place in places.items()}
        refuse_too_many_rows(source, layout, progress)
        conventions = Conventions(options, source.separator, reference.options)
        body = Body(source, layout)
        checked = {*required, *also_checked} or {column.name for column in places}
        skipped = set(unused) - checked
        places = {c: i for c, i in places.items() if c.kind in OPTION_OF or c.name not in skipped}
        is_like_saved = source.separator == reference.options.separator
        saved = reference.options.decimal if is_like_saved else None
        # A file's own labels replace its codes, and must not be taken for codes in their turn.
        labelled = {known[name].name for name in source.value_labels if name in known}
        for_codes = {n: to for n, to in reference.value_labels.items() if n not in labelled}
        reference = replace(reference, value_labels=for_codes)
        for batch, is_last in merged(body.batches(progress, activity)):
            batch = _as_declared(batch, layout, known, source.value_labels, reference)
            frame, warnings = _convert(batch, places, reference, checked, conventions)
            frame = with_derived_values(whole, frame)
            decimal = conventions.understood(Kind.NUMBER) or saved or "."
            notes: tuple[str, ...] = ()
            if is_last:
                questions = conventions.questions.values()
                refuse_guesses(q for q in questions if must_settle and q.column in required)
                notes = (*(q.note for q in questions), *source.notes, *layout.notes, *body.notes())
            named = enumerate(zip(layout.names, batch.columns, strict=True))
            columns = dict(column for place, column in named if place not in layout.spare)
            text = () if layout.spare else batch.text
            yield Chunk(columns, frame, warnings, notes, known, decimal, text)


def append_test_file(
    table: Table,
    path: Path,
    options: ReadOptions = ReadOptions(),
    progress: Progress | None = None,
    unused: Collection[str] = (),
) -> Table:
    """The table with a second file's rows below its own, in place of any earlier second file.

    The file may lack the columns that are `unused`.
    """
    table = without_test_file(table)
    required = [name for name in _needed_for_testing(table) if name not in unused]
    frames, warned = [], []
    notes: list[str] = []
    rows = 0
    for chunk in read_with_schema(path, table, required, options, progress):
        frames.append(chunk.frame)
        notes += chunk.notes
        warnings = chunk.warnings[chunk.warnings != ""]
        warned += [
            Message.DATA_ROW_WITH_TEXT(row=rows + place + 1, text=text)
            for place, text in warnings.items()
        ]
        rows += len(chunk.frame)
        limits.check_rows(f"{table.name} with {path.name}", len(table) + rows)
    if warned:
        notes.append(Message.DOUBTFUL_ROWS(count=len(warned), rows=listed(warned)))
    frame = stacked([table.frame, *frames])
    notes += _new_categories(table, frame, required)
    said = (Message.ROWS_FROM(rows=rows, file=path.name), *notes)
    return replace(
        table,
        frame=frame,
        columns=describe_columns(frame),
        notes=(*table.notes, *(Message.TEST_FILE_NOTE(note=note) for note in said)),
        second_file_rows=rows,
    )


def without_test_file(table: Table) -> Table:
    if not table.second_file_rows:
        return table
    frame = table.frame.iloc[: len(table) - table.second_file_rows].copy()
    for column in table.columns:
        if column.kind is Kind.CATEGORY:
            frame[column.name] = frame[column.name].cat.remove_unused_categories()
    notes = tuple(note for note in table.notes if not Message.TEST_FILE_NOTE.is_in(note))
    columns = describe_columns(frame)
    return replace(table, frame=frame, columns=columns, notes=notes, second_file_rows=0)


def _needed_for_testing(table: Table) -> list[str]:
    """A column that a test file lacked would pass for an empty one, and spoil the metrics."""
    return [c.name for c in table.columns if c.kind in (Kind.NUMBER, Kind.CATEGORY) and c.distinct]


def _new_categories(table: Table, whole: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Another spelling, above all of the outcome, would spoil the test figures unnoticed."""
    notes: list[str] = []
    for name in columns:
        if kind_of(whole[name]) is not Kind.CATEGORY:
            continue
        new = whole[name].cat.categories.difference(table.frame[name].cat.categories)
        if shown := listed([excerpt(label) for label in new]):
            notes.append(Message.NEW_LABELS(column=excerpt(name), file=table.name, labels=shown))
    return notes


def _as_declared(
    batch: Batch,
    layout: Layout,
    known: dict[str, Column],
    value_labels: dict[str, dict[str, str]],
    reference: Table,
) -> Batch:
    """The project's column says whether codes stand for their labels, not this file's few rows."""
    columns = list(batch.columns)
    for place, name in enumerate(layout.names):
        column, labels = known.get(name), value_labels.get(name)
        if column and labels and column.kind is Kind.CATEGORY:
            if suits(labels, reference.frame[column.name].cat.categories):
                columns[place] = with_labels(columns[place], labels)
        elif column is None and labels and is_coded(distinct_cells(columns[place]), labels):
            columns[place] = with_labels(columns[place], labels)
        elif pa.types.is_duration(columns[place].type) and not reference.reads_days:
            columns[place] = columns[place].cast(pa.int64())
    return replace(batch, columns=columns)


def _convert(
    batch: Batch,
    places: dict[Column, int],
    reference: Table,
    checked: set[str],
    conventions: Conventions,
) -> tuple[pd.DataFrame, pd.Series]:
    readers = {
        c: ColumnReader(c.name, _cells(batch.columns[i], c, reference), reference)
        for c, i in places.items()
    }
    evidence = {c: evidence_of(readers[c], c.kind) for c in readers if c.kind in OPTION_OF}
    for column, shown in evidence.items():
        conventions.observe(column.name, column.kind, shown)
    values = {}
    remarks = []
    for column, reader in readers.items():
        known = None
        if column.kind is Kind.CATEGORY:
            known = reference.frame[column.name].cat.categories.tolist()
        typed = conventions.read(reader, column.kind, evidence.get(column), known)
        values[column.name] = typed.values
        if column in evidence and column.name in checked:
            unit = reference.units.get(column.name, "")
            if doubts := _doubts(reader, column.kind, typed, unit, conventions):
                said = np.full(len(typed.unreadable), "", object)
                said[list(doubts)] = [f"; {column.name}: {text}" for text in doubts.values()]
                remarks.append(pa.array(said, pa.string()).take(reader.cells.codes))
    warnings = pa.repeat(pa.scalar("", pa.large_string()), len(batch.rows))
    if remarks:
        warnings = pc.utf8_slice_codeunits(pc.binary_join_element_wise(*remarks, ""), len("; "))
    frame = pd.DataFrame(values, range(len(batch.rows)), copy=False)
    return frame, pd.Series(pd.array(warnings, dtype="str"))


def _cells(written: pa.Array, column: Column, reference: Table) -> Cells:
    cells, labels = distinct_cells(written), reference.value_labels.get(column.name)
    return with_value_labels(cells, labels) if labels and column.kind is Kind.CATEGORY else cells


def _doubts(
    column: ColumnReader, kind: Kind, typed: Typed, unit: str, conventions: Conventions
) -> dict[int, str]:
    """What to say about the distinct values that may not mean what they were read as."""
    cases = []
    if kind is Kind.NUMBER:
        numbers = column.numbers
        percent = mask(pc.equal(numbers.units, "%"))
        if unit == "%":
            size = np.abs(typed.values)
            if size.max() <= 1 and (size > 0).any():
                cases.append(
                    (numbers.readable & ~percent, "{} may be a fraction; the project has %")
                )
        else:
            cases.append((percent, "{} was read at face value; the project has no % here"))
        if column.has_unit_word and column.unit.rstrip("s") != unit.rstrip("s"):
            cases.append((numbers.worded, "{} was read without its unit"))
        if column.name in conventions.questions:
            assumed = conventions.questions[column.name].assumed
            cases.append((numbers.either_way, _READ_WITH_MARK[assumed]))
    cases.append((typed.unreadable, f"{{}} is not a {kind}, and counts as missing"))
    doubts = {}
    for chosen, remark in cases:
        texts = column.cells.text.filter(chosen).to_pylist()
        for place, text in zip(np.flatnonzero(chosen).tolist(), texts, strict=True):
            doubts[place] = remark.format(excerpt(text, 30))
    return doubts
