"""Read a file of outcomes against the project's columns."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Kind, ReadOptions, Table, category_key, number_label
from rulegrove.services.data.preparing.outcome import bad_or_good, value_counts
from rulegrove.services.data.reading.matching import NAME_KEYS, loose_key
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.data.reading.tables import preview, read_table
from rulegrove.services.data.reading.values.categories import without_zero_decimals
from rulegrove.services.data.reading.with_schema import read_with_schema
from rulegrove.services.data.reading.wording import excerpt
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress

MOST_CASES = 2_000_000


@dataclass(frozen=True, eq=False)
class OutcomeFile:
    path: Path
    options: ReadOptions
    checksum: str
    raw: pd.DataFrame  # Every column as text.
    frame: pd.DataFrame  # Typed, those that the project has too.
    notes: tuple[str, ...]

    def find_column(self, name: str) -> str | None:
        names = [str(column) for column in self.raw]
        return next((own for key in NAME_KEYS for own in names if key(own) == key(name)), None)

    def text(self, name: str) -> pd.Series:
        found = self.find_column(name)
        if found is None:
            known = listing([quoted(str(column)) for column in self.raw], most=12)
            raise InputError(f"{self.path.name} has no column {quoted(name)}. It has {known}.")
        return self.raw[found].str.strip()


def read_outcome_file(
    path: Path, table: Table, options: ReadOptions = ReadOptions(), progress: Progress | None = None
) -> OutcomeFile:
    start = preview(path, options).table
    # A list of identifiers and outcomes may share no column name with the project.
    if start is not None and not _loose_names(start) & _loose_names(table):
        table = start
    chunks, rows = [], 0
    for chunk in read_with_schema(path, table, (), options, progress):
        chunks.append(chunk)
        rows += len(chunk.raw)
        if rows > MOST_CASES:
            raise InputError(f"{path.name} has over {MOST_CASES:,} rows. Import it in parts.")
    notes = [note for chunk in chunks for note in chunk.notes]
    warnings = pd.concat([chunk.warnings for chunk in chunks])
    if len(doubts := warnings[warnings != ""]):
        notes.append(
            f"{counted(len(doubts), 'row')} read with a warning, such as: {doubts.iloc[0]}"
        )
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    raw = pd.concat([chunk.raw for chunk in chunks], ignore_index=True)
    frame = stacked([chunk.frame for chunk in chunks])
    return OutcomeFile(path, options, checksum, raw, frame, tuple(notes))


def statuses(file: OutcomeFile, column: str) -> dict[str, int]:
    """Rows per value of the outcome column, commonest first."""
    return value_counts(_status_values(file, column))


def usual_statuses(table: Table, settings: DataSettings) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The values that meant bad, and those that meant good, when the rules were learnt.

    "Every other value is good" held for that table only: a new status, such as a loan that is
    still running, is no good outcome.
    """
    bad = {status_key(label) for label in settings.bad}
    seen = value_counts(table.frame[settings.target])
    return settings.bad, settings.good or tuple(v for v in seen if status_key(v) not in bad)


def status_key(label: str) -> str:
    """1 and 1.0 are one status, as are Bad and bad."""
    try:
        return number_label(float(without_zero_decimals(label)))
    except ValueError:
        return category_key(label)


def outcomes(file: OutcomeFile, column: str, bad: Sequence[str], good: Sequence[str]) -> Numbers:
    """1 for bad, 0 for good, and NaN for anything else."""
    bad_keys, good_keys = (tuple(map(status_key, labels)) for labels in (bad, good))
    if both := set(bad_keys) & set(good_keys):
        raise InputError(f"{quoted(min(both))} is marked both bad and good.")
    values = _status_values(file, column)
    keys = values.map({label: status_key(label) for label in values.dropna().unique()})
    found = bad_or_good(keys.astype("str"), DataSettings(bad=bad_keys, good=good_keys))
    return found if good_keys else np.where(found == 1, 1.0, np.nan)


def dates(file: OutcomeFile, column: str, progress: Progress) -> tuple[pd.Series, list[str]]:
    """The dates, and what was assumed about them beyond the file's own notes."""
    file.text(column)
    name = file.find_column(column) or column
    for known, values in file.frame.items():
        if loose_key(str(known)) == loose_key(name) and values.dtype.kind == "M":
            return values, []
    # The project has no such date column, so the file alone must show how it writes dates.
    options = file.options.changed(kinds={**file.options.kinds, name: Kind.DATE})
    table = read_table(file.path, options, progress)
    values = table.frame[name]
    if values.dtype.kind != "M" or values.isna().all() or len(values) != len(file.raw):
        raise InputError(f"{quoted(name)} in {file.path.name} does not hold dates.")
    return values, [note for note in table.notes if excerpt(name) in note]


def _status_values(file: OutcomeFile, column: str) -> pd.Series:
    text = file.text(column)
    return text.where(text != "")


def _loose_names(table: Table) -> set[str]:
    return {loose_key(column.name) for column in table.columns}
