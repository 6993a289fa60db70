"""Reading a later file against the columns of a project's table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from models.errors import InputError
from models.table import Column, Kind, ReadOptions, Table, describe_columns, label_key
from services.phrases import counted
from services.progress import Progress
from services.reading import limits
from services.reading.body import Body, refuse_too_many_rows
from services.reading.cells import as_written, distinct_cells, mask
from services.reading.columns import ColumnReader, Typed
from services.reading.conventions import OPTION_OF, Conventions, evidence_of
from services.reading.formats import open_source, plain_errors
from services.reading.layout import Layout, find_layout
from services.reading.source import Batch, Source, merged
from services.reading.wording import cure, listed, quoted

_TEST_FILE = "Test file: "  # Begins each note about it.


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive rows of a later file. All three parts are indexed from 0."""

    raw: pd.DataFrame  # Every column of the file as text, "" for an empty cell.
    frame: pd.DataFrame  # Typed, under the reference's names.
    warnings: pd.Series  # Text for each row, "" if there is nothing to say.
    notes: tuple[str, ...] = ()  # About the file as a whole; each comes with one chunk only.


def read_against(
    path: Path,
    reference: Table,
    required: Sequence[str],
    options: ReadOptions = ReadOptions(),
    progress: Progress | None = None,
    *,
    also_checked: Sequence[str] = (),
) -> Iterator[Chunk]:
    """The file's rows in order, in chunks of a size that does not grow with the file.

    Warnings are about the columns that are `required` or `also_checked`; if none is, about all.
    """
    progress = progress or Progress()
    with plain_errors(path):
        source = open_source(path, options, reference.options)
        layout = _find_layout(source, reference, options)
        places = _match_columns(source.name, layout, reference, required)
        refuse_too_many_rows(source, layout, progress)
        conventions = Conventions(options, source.separator, reference.options)
        body = Body(source, layout)
        checked = {*required, *also_checked} or {column.name for column in places}
        held = None
        for batch in merged(body.batches(progress)):
            if held:
                yield held
            frame, warnings = _convert(batch, places, reference, checked, conventions)
            held = Chunk(_raw(batch, layout), frame, warnings)
        assert held is not None
        questions = [question.note for question in conventions.questions.values()]
        yield replace(held, notes=(*questions, *source.notes, *layout.notes, *body.notes()))


def append_test_file(
    table: Table,
    path: Path,
    options: ReadOptions = ReadOptions(),
    progress: Progress | None = None,
    required: Sequence[str] | None = None,
) -> Table:
    """The table with a second file's rows below its own, in place of any earlier second file."""
    table = without_test_file(table)
    required = _needed_for_testing(table) if required is None else required
    frames, warned = [], []
    notes: list[str] = []
    rows = 0
    for chunk in read_against(path, table, required, options, progress):
        frames.append(chunk.frame)
        notes += chunk.notes
        warnings = chunk.warnings[chunk.warnings != ""]
        warned += [f"data row {rows + place + 1:,} ({text})" for place, text in warnings.items()]
        rows += len(chunk.frame)
        limits.check_rows(f"{table.name} with {path.name}", len(table) + rows)
    if warned:
        notes.append(f"{counted(len(warned), 'row')} with doubtful cells: {listed(warned)}.")
    frame = pd.DataFrame({c.name: _stacked(c, table, frames) for c in table.columns}, copy=False)
    said = (f"{counted(rows, 'row')} from {path.name}.", *notes)
    return replace(
        table,
        frame=frame,
        columns=describe_columns(frame),
        notes=(*table.notes, *(_TEST_FILE + note for note in said)),
        second_file_rows=rows,
    )


def without_test_file(table: Table) -> Table:
    if not table.second_file_rows:
        return table
    frame = table.frame.iloc[: len(table) - table.second_file_rows].copy()
    for column in table.columns:
        if column.kind is Kind.CATEGORY:
            frame[column.name] = frame[column.name].cat.remove_unused_categories()
    notes = tuple(note for note in table.notes if not note.startswith(_TEST_FILE))
    columns = describe_columns(frame)
    return replace(table, frame=frame, columns=columns, notes=notes, second_file_rows=0)


def _needed_for_testing(table: Table) -> list[str]:
    """A column that a test file lacked would pass for a column of gaps, and spoil the figures."""
    return [c.name for c in table.columns if c.kind in (Kind.NUMBER, Kind.CATEGORY) and c.distinct]


def _stacked(column: Column, table: Table, frames: list[pd.DataFrame]) -> pd.Series:
    own = table.frame[column.name]
    if column.name not in frames[0]:
        return own.reindex(range(len(own) + sum(map(len, frames))))
    parts = [own, *(frame[column.name] for frame in frames)]
    if column.kind is not Kind.CATEGORY:
        return pd.concat(parts, ignore_index=True)
    # A new label may be spelled one way in one chunk and another way in the next.
    spellings: dict[str, str] = {}
    labels = [
        part.cat.rename_categories(
            pd.Index([spellings.setdefault(label_key(x), x) for x in part.cat.categories], "str")
        )
        for part in parts
    ]
    return pd.Series(union_categoricals(labels))


def _find_layout(source: Source, reference: Table, options: ReadOptions) -> Layout:
    layout = find_layout(source, options.header_row, [c.name for c in reference.columns])
    if reference.options.header_row != 0 or options.header_row is not None:
        return layout
    if any(reference.find_column(name) for name in layout.header):
        return layout
    # Like the project's own file, this one has its columns by position, under any names or none.
    if layout.header_row and not any(layout.holds_values):
        return find_layout(source, 0)
    notes = layout.notes if layout.header_row else ()
    if layout.header_row:
        notes += (f"Row {layout.header_row} was skipped as a header; columns count by position.",)
    return replace(layout, header=("",) * len(layout.header), notes=notes)


def _match_columns(
    file: str, layout: Layout, reference: Table, required: Sequence[str]
) -> dict[Column, int]:
    """Each column's place in the file: by its exact name first, then by ever looser likeness."""
    written = {i: given or layout.names[i] for i, given in enumerate(layout.header)}
    wanted = {column: _as_first_written(column.name, reference) for column in reference.columns}
    places: dict[Column, int] = {}
    for key in (str, label_key, lambda name: re.sub(r"[\s_.-]+", "", label_key(name))):
        free: dict[str, list[int]] = {}
        for place in sorted(written.keys() - places.values()):
            free.setdefault(key(written[place]), []).append(place)
        for column, name in wanted.items():
            if column not in places and free.get(key(name)):
                places[column] = free[key(name)].pop(0)
    found = {column.name for column in places}
    if missing := [quoted(name) for name in required if name not in found]:
        raise InputError(
            f"{file} lacks the column{'s' if len(missing) > 1 else ''} {listed(missing)}, which "
            f"the project needs. Add or rename it; or if the names were not found, "
            f"{cure('header_row')}."
        )
    if not places:
        raise InputError(f"{file} has none of the columns of {reference.name}. Check the file.")
    needed = {label_key(wanted[column]) for column in places if column.name in required}
    for place in written.keys() - places.values():
        if label_key(written[place]) in needed:
            raise InputError(f"{file} has two columns {quoted(written[place])}. Remove one.")
    return {column: places[column] for column in reference.columns if column in places}


def _as_first_written(name: str, reference: Table) -> str:
    """The name without the number that told it from its namesake."""
    base = re.sub(r" \(\d+\)$", "", name)
    return base if base != name and reference.find_column(base) else name


def _raw(batch: Batch, layout: Layout) -> pd.DataFrame:
    columns = enumerate(zip(layout.names, batch.columns, strict=True))
    return pd.DataFrame(
        {
            name: pd.array(as_written(column), dtype="str")
            for place, (name, column) in columns
            if place not in layout.spare
        }
    )


def _convert(
    batch: Batch,
    places: dict[Column, int],
    reference: Table,
    checked: set[str],
    conventions: Conventions,
) -> tuple[pd.DataFrame, pd.Series]:
    readers = {c: ColumnReader(c.name, distinct_cells(batch.columns[i])) for c, i in places.items()}
    evidence = {c: evidence_of(readers[c], c.kind) for c in readers if c.kind in OPTION_OF}
    for column, shown in evidence.items():
        conventions.observe(column.name, column.kind, shown)
    values = {}
    warnings = pa.repeat("", len(batch.rows))
    for column, reader in readers.items():
        choice, known = "", None
        if column in evidence:
            choice = conventions.choose(reader, column.kind, evidence[column])
        elif column.kind is Kind.CATEGORY:
            known = reference.frame[column.name].cat.categories.tolist()
        typed = reader.as_kind(column.kind, choice, known)
        values[column.name] = typed.values
        if column in evidence and column.name in checked:
            unit = reference.units.get(column.name, "")
            if doubts := _doubts(reader, column.kind, typed, unit, conventions):
                said = np.full(len(typed.unreadable), "", object)
                said[list(doubts)] = [f"; {column.name}: {text}" for text in doubts.values()]
                added = pa.array(said, pa.string()).take(reader.cells.codes)
                warnings = pc.binary_join_element_wise(warnings, added, "")
    warnings = pc.utf8_slice_codeunits(warnings, len("; "))
    return pd.DataFrame(values, copy=False), pd.Series(pd.array(warnings, dtype="str"))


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
                cases.append((numbers.readable & ~percent, "may be a fraction; the project has %"))
        else:
            cases.append((percent, "was read at face value; the project has no % here"))
        if column.has_unit_word and column.unit.rstrip("s") != unit.rstrip("s"):
            cases.append((numbers.worded, "was read without its unit"))
        if column.name in conventions.questions:
            mark = {".": "point", ",": "comma"}[conventions.questions[column.name].assumed]
            cases.append((numbers.either_way, f"is ambiguous, and was read with a decimal {mark}"))
    cases.append((typed.unreadable, f"is not a {kind}, and counts as missing"))
    doubts = {}
    for chosen, remark in cases:
        texts = column.cells.text.filter(chosen).to_pylist()
        for place, text in zip(np.flatnonzero(chosen).tolist(), texts, strict=True):
            doubts[place] = f"{quoted(text, 30)} {remark}"
    return doubts
