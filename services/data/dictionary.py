"""Read a data dictionary from a sheet, and lay one out as a sheet."""

import re
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import pandas as pd

from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.errors import InputError
from rulegrove.models.table import ReadOptions, Table, category_key
from rulegrove.services.data.reading.tables import preview
from rulegrove.services.data.reading.with_schema import read_with_schema
from rulegrove.services.runtime.phrases import counted, listing, quoted

FIELDS = tuple(field.name for field in fields(Entry))
HEADINGS = {  # For each field: the heading that we write, then others that banks use.
    "column": "Column|column name|variable|variable name|field|field name|feature|字段|字段名",
    "name": "Business name|label|display name|name|title|description|名称|中文名",
    "unit": "Unit or format|unit|units|format|单位",
    "code": "Reason code|code|原因码|原因代码",
    "reason": "Wording|reason wording|reason|reason text|text|sentence|拒绝原因|原因",
    "missing_reason": "Wording if missing|missing wording|missing reason",
    "neutral_reason": "Neutral wording|neutral reason",
}
WORDINGS = ("reason", "missing_reason", "neutral_reason")
MAX_LENGTHS = {"name": 200, "unit": 30, "code": 60, **dict.fromkeys(WORDINGS, 500)}
MAX_ROWS = 20_000
DEFUSED = r"^'([=@+-])"  # How text is written that a spreadsheet would take for a formula.


@dataclass(frozen=True, slots=True)
class DictionarySheet:
    entries: tuple[Entry, ...]  # Those that differ from the present ones.
    notes: tuple[str, ...]


def read_dictionary(path: Path, table: Table, present: Dictionary) -> DictionarySheet:
    """One row for each column of the table. A field that the sheet lacks stays as it is."""
    sheet = _as_text(path)
    if len(sheet) > MAX_ROWS:
        raise InputError(f"{path.name} has more than {MAX_ROWS:,} rows: it is no data dictionary.")
    headings = _headings(sheet, table, path.name)
    entries: dict[str, Entry] = {}
    unknown = []
    for cells in sheet[list(headings.values())].to_numpy():
        given = dict(zip(headings, cells, strict=True))
        name = given.pop("column")
        if (column := table.find_column(name)) is None:
            unknown += [quoted(name)] * bool(name)
            continue
        entry = tidied(replace(present.entry(column.name), **given))
        if entries.setdefault(column.name, entry) != entry:
            raise InputError(f"{path.name} describes {quoted(name)} twice. Keep one row of it.")
    notes = []
    if unknown:
        rows = counted(len(unknown), "row")
        notes.append(f"Skipped {rows} for columns not in the data: {listing(unknown, most=5)}.")
    if unused := [quoted(name) for name in sheet if name not in headings.values()]:
        notes.append(f"Not read from {path.name}: {listing(unused, most=5)}.")
    changed = (entry for entry in entries.values() if entry != present.entry(entry.column))
    return DictionarySheet(tuple(changed), tuple(notes))


def dictionary_sheet(table: Table, dictionary: Dictionary) -> pd.DataFrame:
    """Every column of the table, to be filled in and read again."""
    rows = [astuple(dictionary.entry(column.name)) for column in table.columns]
    return pd.DataFrame(rows, columns=[heading(field) for field in FIELDS], dtype="str")


def heading(field: str) -> str:
    return HEADINGS[field].partition("|")[0]


def tidied(entry: Entry) -> Entry:
    """Each field on one line, and refused if it is too long."""
    texts = {field: " ".join(getattr(entry, field).split()) for field in MAX_LENGTHS}
    for field, longest in MAX_LENGTHS.items():
        if len(texts[field]) > longest:
            raise InputError(
                f"{quoted(heading(field))} of {quoted(entry.column)} has more than {longest} "
                "characters. Shorten it."
            )
    return replace(entry, **texts)


def _as_text(path: Path) -> pd.DataFrame:
    """As written, so that the code 007 keeps its zeros, and a column called NA its name."""
    options = ReadOptions(header_row=1)
    start = preview(path, options)
    if start.table is None:
        raise InputError(start.problem)
    chunks = read_with_schema(path, start.table, (), options)
    sheet = pd.concat([chunk.raw for chunk in chunks], ignore_index=True)
    return sheet.apply(lambda cells: cells.str.strip().str.replace(DEFUSED, r"\1", regex=True))


def _headings(sheet: pd.DataFrame, table: Table, file: str) -> dict[str, str]:
    """Field: the sheet's heading. The column of raw names is the one that holds most of them."""
    known = {category_key(column.name) for column in table.columns}
    by_key = {_key(str(name)): str(name) for name in sheet}
    named = {
        field: [by_key[key] for key in map(_key, spellings.split("|")) if key in by_key]
        for field, spellings in HEADINGS.items()
    }
    hits = {n: sum(category_key(cell) in known for cell in sheet[n]) for n in by_key.values()}
    raw = max([*named["column"], *hits], key=hits.__getitem__)
    if not hits[raw]:
        raise InputError(f"{file} names no column of {table.name}. Give each column one row.")
    found = {"column": raw}
    for field in FIELDS[1:]:
        if name := next((name for name in named[field] if name != raw), None):
            found[field] = name
    if len(found) == 1:
        wanted = listing([quoted(heading(field)) for field in FIELDS[1:]], "or")
        raise InputError(f"{file} needs a heading in its first row such as {wanted}.")
    return found


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", category_key(heading))
