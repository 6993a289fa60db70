"""Reading a file into a typed table, or its first rows into a preview."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegrove.models.arrays import Integers
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import Kind, ReadOptions, Table, category_key, describe_columns
from rulegrove.services.data.reading.body import Body, refuse_too_many_rows
from rulegrove.services.data.reading.files.formats import open_source, plain_errors
from rulegrove.services.data.reading.files.source import Batch, Source
from rulegrove.services.data.reading.files.unpacking import BLOCK_BYTES
from rulegrove.services.data.reading.layout import Layout, find_layout
from rulegrove.services.data.reading.values.cells import DAYS, STORED, distinct_cells
from rulegrove.services.data.reading.values.column_notes import ColumnNotes
from rulegrove.services.data.reading.values.columns import ColumnReader
from rulegrove.services.data.reading.values.conventions import (
    OPTION_OF,
    Conventions,
    Evidence,
    Question,
    evidence_of,
    refuse_guesses,
)
from rulegrove.services.data.reading.values.numbers import is_lettered
from rulegrove.services.data.reading.values.value_labels import is_coded, with_labels
from rulegrove.services.data.reading.wording import excerpt, listed
from rulegrove.services.runtime.progress import Progress

FILE_PATTERNS = (
    *("*.csv", "*.tsv", "*.txt", "*.dat", "*.data", "*.gz", "*.zip"),
    *("*.xlsx", "*.xlsm", "*.xlsb", "*.xls", "*.ods", "*.parquet", "*.arff"),
    *("*.sas7bdat", "*.xpt", "*.sav", "*.zsav", "*.dta"),
)


@dataclass(frozen=True, eq=False)
class Preview:
    """The start of a file. Kinds are judged by these rows, so the whole file may differ."""

    raw: tuple[tuple[str, ...], ...]  # The first rows as they stand, any title included.
    table: Table | None  # With the options as understood, and the notes. None if unreadable.
    options: ReadOptions
    sheets: tuple[str, ...]
    questions: tuple[Question, ...] = ()
    problem: str = ""  # Why there is no table; other options may mend it.
    is_whole_file: bool = False


def read_table(
    path: Path,
    options: ReadOptions = ReadOptions(),
    progress: Progress | None = None,
    must_settle: Callable[[Question], bool] | None = None,
) -> Table:
    """`must_settle` picks the questions that may not be guessed, where nobody sees a preview."""
    progress = progress or Progress()
    progress.report(f"Opening {path.name}")
    with plain_errors(path):
        source = open_source(path, options)
        layout = find_layout(source, options.header_row)
        refuse_too_many_rows(source, layout, progress)
        body = Body(source, layout)
        batches = [replace(batch, text=()) for batch in body.batches(progress)]
        table, questions = _typed_table(source, body, batches, options, progress)
        pa.default_memory_pool().release_unused()  # The text took several times the table's size.
        if must_settle:
            refuse_guesses(filter(must_settle, questions))
        notes = (*_question_notes(questions), *table.notes)
        return replace(table, notes=notes, checksum=_checksum(path, progress))


def preview(path: Path, options: ReadOptions = ReadOptions()) -> Preview:
    """Raises InputError only if there is nothing at all to show."""
    with plain_errors(path):
        source = open_source(path, options)
    raw = tuple(tuple(cell.removeprefix(STORED) for cell in row) for row in source.head)
    try:
        with plain_errors(path):
            body = Body(source, find_layout(source, options.header_row))
            batches = body.batches(Progress())
            first = next(batches)
            batches.close()
            table, questions = _typed_table(source, body, [first], options, Progress())
    except InputError as error:
        return Preview(raw, None, _as_opened(source, options), source.sheets, problem=str(error))
    return Preview(raw, table, table.options, source.sheets, questions, "", body.is_finished)


def _typed_table(
    source: Source, body: Body, batches: list[Batch], options: ReadOptions, progress: Progress
) -> tuple[Table, tuple[Question, ...]]:
    """Empties `batches`, so that the text of each column can go once it is converted."""
    layout = body.layout
    rows = np.concatenate([batch.rows for batch in batches])
    chunks = [list(column) for column in zip(*(batch.columns for batch in batches), strict=True)]
    batches.clear()
    names = layout.names
    given = _given_kinds(source.name, names, options)
    conventions = Conventions(options, source.separator)
    notes = ColumnNotes()
    values: dict[str, pd.Series] = {}
    units: dict[str, str] = {}
    value_labels: dict[str, dict[str, str]] = {}

    def convert(column: ColumnReader, kind: Kind, evidence: Evidence | None) -> None:
        progress.raise_if_cancelled()
        typed = conventions.read(column, kind, evidence)
        values[column.name] = typed.values
        notes.add(column, kind, typed, rows)
        if kind is Kind.NUMBER and (
            column.unit == "%" or column.has_unit_word or is_lettered(column.unit)
        ):
            units[column.name] = column.unit

    ambiguous = []
    for place, name in enumerate(names):
        progress.report(f"Reading the columns of {source.name}", place, len(names))
        cells, declared = distinct_cells(pa.chunked_array(chunks[place])), source.kinds.get(place)
        if (labels := source.value_labels.get(name)) and given.get(name) is not Kind.NUMBER:
            if is_coded(cells, labels):
                cells, declared = (
                    replace(cells, text=with_labels(cells.text, labels)),
                    Kind.CATEGORY,
                )
                value_labels[name] = labels
        elif pa.types.is_duration(chunks[place][0].type):
            declared, units[name] = Kind.NUMBER, DAYS
        column = ColumnReader(name, cells)
        chunks[place] = []
        progress.raise_if_cancelled()  # Each step is slow for a million identifiers.
        if place in layout.spare and not column.filled.any():
            continue
        kind = given.get(name) or declared or column.kind()
        evidence = evidence_of(column, kind) if kind in OPTION_OF else None
        if evidence:
            conventions.observe(name, kind, evidence)
        if evidence and evidence.example is not None:
            ambiguous.append((column, kind, evidence))  # The other columns may settle it.
        else:
            convert(column, kind, evidence)
    for waiting in ambiguous:
        convert(*waiting)

    frame = pd.DataFrame({name: values[name] for name in names if name in values}, copy=False)
    frame, sums = _without_sums(frame, rows)
    understood = _as_opened(source, options).changed(
        header_row=layout.header_row,
        decimal=conventions.understood(Kind.NUMBER),
        date_order=conventions.understood(Kind.DATE),
        kinds=given,
        day_count=conventions.day_count,
    )
    coded = [Message.VALUE_LABELS(columns=listed([*map(excerpt, value_labels)]))] * bool(
        value_labels
    )
    said = (*source.notes, *coded, *layout.notes, *_renamed(layout), *body.notes(), *sums)
    table = Table(
        source.name,
        frame,
        describe_columns(frame),
        understood,
        (*said, *notes.all()),
        units=units,
        column_labels={n: text for n, text in source.column_labels.items() if n in frame},
        value_labels=value_labels,
        reads_infinity=True,
        reads_days=True,
    )
    return table, tuple(conventions.questions.values())


def _as_opened(source: Source, options: ReadOptions) -> ReadOptions:
    separator = source.separator if source.names is None else None
    return options.changed(encoding=source.encoding, separator=separator, sheet=source.sheet)


def _given_kinds(file: str, names: list[str], options: ReadOptions) -> dict[str, Kind]:
    by_key = {category_key(name): name for name in names}
    for name in options.kinds:
        if category_key(name) not in by_key:
            raise InputError(
                f"{file} has no column {excerpt(name)} to set the kind of. "
                f"It has {listed([excerpt(name) for name in names])}."
            )
    return {by_key[category_key(name)]: kind for name, kind in options.kinds.items()}


def _renamed(layout: Layout) -> list[str]:
    pairs = zip(layout.header, layout.names, strict=True)
    renamed = [excerpt(name) for written, name in pairs if written and written != name]
    return [Message.NAMES_NUMBERED(columns=listed(renamed))] if renamed else []


def _without_sums(frame: pd.DataFrame, rows: Integers) -> tuple[pd.DataFrame, list[str]]:
    """A last row without labels, whose numbers are the sums of their columns, is no loan."""
    last = frame.iloc[-1].dropna()
    if len(frame) < 5 or not 0 < len(last) < frame.shape[1]:
        return frame, []
    if any(frame[name].dtype != np.float64 for name in last.index):
        return frame, []
    above = frame[last.index].iloc[:-1]
    sums = np.isclose(above.sum(), last.astype(float), rtol=1e-6) & ((above != 0).sum() > 3)
    if sums.sum() < len(last) / 2:
        return frame, []
    return frame.iloc[:-1], [Message.SKIPPED_SUMS(row=rows[-1])]


def _question_notes(questions: tuple[Question, ...]) -> list[str]:
    """One note for each option and answer, since one choice settles all its columns."""
    first = {(question.option, question.assumed): question for question in reversed(questions)}
    return [question.note for question in first.values()]


def _checksum(path: Path, progress: Progress) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            progress.raise_if_cancelled()
            digest.update(block)
    return digest.hexdigest()
