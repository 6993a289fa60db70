"""A table as read from a file: typed columns under the user's own names."""

import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from rulegrove.models.arrays import Frame, require
from rulegrove.models.derived import DerivedColumn
from rulegrove.models.options import Options
from rulegrove.models.saved_text import Text


class Kind(StrEnum):
    NUMBER = "number"  # float64, NaN for a missing value
    CATEGORY = "category"  # pandas categorical of str, one spelling per label
    DATE = "date"  # datetime64
    TEXT = "text"  # pandas str


class ReadOptions(Options):
    """How to read a file. None means: work it out from the file."""

    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = Field(default=None, ge=0)  # Counted from 1; 0 means no header.
    sheet: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    kinds: dict[str, Kind] = Field(default_factory=dict)
    day_count: Literal["excel", "sas"] | None = None  # Days since 1900, or since 1960.


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    kind: Kind
    missing: int
    distinct: int


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: Frame  # Indexed 0..n-1, and never altered in place.
    columns: tuple[Column, ...]
    options: ReadOptions = ReadOptions()  # As understood, to read later files the same way.
    notes: tuple[Text, ...] = ()  # What was skipped, assumed or unreadable.
    checksum: str = ""  # SHA-256 of the file's bytes.
    second_file_rows: int = 0  # So many last rows come from a separate test file.
    units: dict[str, str] = field(default_factory=dict)  # What stood beside numbers, such as %.
    rows_removed: int = 0  # By saving without customer data; `columns` still describes them.
    column_labels: dict[str, str] = field(default_factory=dict)  # As SAS, SPSS and Stata keep them.
    # Per column, the category that stands for each of the file's codes.
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    # Later files are read as the table was. Formats 1 and 2 have tables that took infinity for a
    # missing value, and a length of time for its count of microseconds.
    reads_infinity: bool = False
    reads_days: bool = False
    derived: tuple[DerivedColumn, ...] = ()  # The columns that are computed, not read.

    def __post_init__(self) -> None:
        found = [(name, kind_of(values)) for name, values in self.frame.items()]
        require(found == [(c.name, c.kind) for c in self.columns], "the listed columns")
        require(0 <= self.second_file_rows <= len(self), "a test file within the table")
        require(all(column.name in self.frame for column in self.derived), "the derived columns")

    def __len__(self) -> int:
        return len(self.frame)

    def find_column(self, name: str) -> Column | None:
        """The column of that name, or failing that of that name in another letter case."""
        alike = [c for c in self.columns if category_key(c.name) == category_key(name)]
        return next((c for c in alike if c.name == name), alike[0] if alike else None)


def describe_columns(frame: pd.DataFrame) -> tuple[Column, ...]:
    return tuple(
        Column(str(name), kind_of(values), int(values.isna().sum()), values.nunique())
        for name, values in frame.items()
    )


def kind_of(values: pd.Series) -> Kind:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Kind.CATEGORY
    if pd.api.types.is_datetime64_any_dtype(values.dtype):
        return Kind.DATE
    return Kind.NUMBER if values.dtype == np.float64 else Kind.TEXT


def category_key(label: str) -> str:
    """Labels compare without regard to letter case, outer spaces or how an accent is stored."""
    return unicodedata.normalize("NFC", label.strip().lower())


def number_label(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return np.format_float_positional(value + 0.0, trim="-")


def as_categories(values: pd.Series) -> pd.Categorical:
    """Any column seen as labels, so that 0 and 1 can name an outcome as well as good and bad."""
    labels = pd.Categorical(values)
    word = number_label if kind_of(values) is Kind.NUMBER else str
    return labels.rename_categories([word(label) for label in labels.categories])
