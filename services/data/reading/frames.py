"""A caller's data frame as a typed table. Text is read as it would be in a file."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import Kind, ReadOptions, Table, category_key, describe_columns
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.values.cells import distinct_cells
from rulegrove.services.data.reading.values.columns import ColumnReader
from rulegrove.services.data.reading.values.conventions import OPTION_OF, Conventions, evidence_of
from rulegrove.services.runtime.phrases import quoted


def table_of_frame(frame: pd.DataFrame, name: str) -> Table:
    limits.check_shape(name, *frame.shape)
    if len(set(map(category_key, frame.columns))) < frame.shape[1]:
        raise InputError("Two columns have the same name, or differ only in letter case.")
    conventions, notes = Conventions(ReadOptions(), None), list[str]()
    typed = pd.DataFrame(
        {column: _typed(frame[column], None, None, conventions, notes) for column in frame}
    )
    notes += [question.note for question in conventions.questions.values()]
    options = ReadOptions().changed(
        decimal=conventions.understood(Kind.NUMBER), date_order=conventions.understood(Kind.DATE)
    )
    return Table(name, typed, describe_columns(typed), options, tuple(notes), reads_days=True)


def frame_like(frame: pd.DataFrame, reference: Table) -> tuple[pd.DataFrame, list[str]]:
    """The columns that the reference has too, as its kinds, and notes on doubtful values."""
    conventions, notes = Conventions(ReadOptions(), None, reference.options), list[str]()
    typed = {}
    for given, values in frame.items():
        if column := reference.find_column(str(given)):
            own = reference.frame[column.name]
            known = own.cat.categories.tolist() if column.kind is Kind.CATEGORY else None
            typed[column.name] = _typed(values, column.kind, known, conventions, notes)
    notes += [question.note for question in conventions.questions.values()]
    return pd.DataFrame(typed, index=range(len(frame))), notes


def _as_written(numbers: pd.Series) -> pd.Series:
    """A float32 of 0.8 is 0.8, and not the 0.80000001 that would pass a threshold at 0.8."""
    if not types.is_float_dtype(numbers) or numbers.dtype.itemsize >= 8:
        return numbers.astype("float64")
    codes, distinct = pd.factorize(numbers.to_numpy(f"f{numbers.dtype.itemsize}", na_value=np.nan))
    return pd.Series(np.append(distinct.astype(str).astype(float), np.nan)[codes])


def _typed(
    values: pd.Series,
    kind: Kind | None,
    known: list[str] | None,
    conventions: Conventions,
    notes: list[str],
) -> pd.Series:
    name, values = str(values.name), values.reset_index(drop=True).infer_objects()
    if types.is_complex_dtype(values):
        raise InputError(f"{quoted(name)} holds complex numbers, which rules cannot order.")
    is_number = types.is_numeric_dtype(values) and not types.is_bool_dtype(values)
    if is_number and kind in (None, Kind.NUMBER):
        return _as_written(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        kind = kind or Kind.CATEGORY
        if isinstance(values.cat.categories, pd.IntervalIndex):
            values = values.cat.rename_categories(str)
    plain = values.astype("str") if types.is_object_dtype(values) else values
    column = ColumnReader(name, distinct_cells(pa.array(plain, from_pandas=True)))
    kind, choice = kind or column.kind(), ""
    if kind in OPTION_OF:
        evidence = evidence_of(column, kind)
        conventions.observe(name, kind, evidence)
        choice = conventions.choose(column, kind, evidence)
    typed = column.as_kind(kind, choice, known)
    if typed.unreadable.any():
        example = column.cells.text.filter(typed.unreadable)[0].as_py()
        notes.append(Message.COUNT_AS_MISSING(example=example, column=name))
    return typed.values
