"""The target column as numbers to learn."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import RowExclusion
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Task
from rulegrove.models.table import (
    Column,
    Kind,
    Table,
    as_categories,
    category_key,
    kind_of,
    number_label,
)
from rulegrove.services.data.reading.values.categories import without_zero_decimals
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.runtime.phrases import listing, quoted

TWO_CLASSES = ("good", "bad")
MAX_CLASSES = 50
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
COMPARISONS |= {"≥": operator.ge, "≤": operator.le}


@dataclass(frozen=True, eq=False)
class Outcome:
    task: Task
    classes: tuple[str, ...]
    values: Numbers  # NaN for a row that is left out.
    left_out: tuple[RowExclusion, ...]


def require_column(table: Table, name: str) -> Column:
    # A file without a header has only numbered columns.
    column = table.find_column(name) or table.find_column(f"column {name}")
    if column is None:
        known = listing([quoted(c.name) for c in table.columns], "and", most=12)
        raise InputError(f"There is no column {quoted(name)}. The columns are {known}.")
    return column


def read_outcome(table: Table, settings: DataSettings) -> Outcome:
    if settings.target is None:
        raise InputError("Choose the outcome column first.")
    column = require_column(table, settings.target)
    values, name = table.frame[column.name], quoted(column.name)
    if column.distinct < 2:
        if column.distinct == 0:
            raise InputError(f"The outcome column {name} is empty; it needs at least two classes.")
        problem = f"The outcome column {name} holds only one value; it needs at least two classes."
        hint = "An empty cell is an unknown outcome, so write the other class out."
        raise InputError(f"{problem} {hint}" if column.missing else problem)
    is_empty = Message.CELL_EMPTY(column=column.name)
    missing_values = (RowExclusion(column.missing, is_empty),) if column.missing else ()
    if settings.bad:
        return _two_classes(values, settings, missing_values)
    if settings.good:
        raise InputError(f"Mark at least one value of {name} as bad.")
    if column.kind is Kind.NUMBER and not settings.target_as_classes:
        if np.isinf(values).any():
            raise InputError(
                f"{name} holds infinite values, which cannot be predicted. Empty them."
            )
        return Outcome(Task.REGRESSION, (), values.to_numpy(), missing_values)
    if column.distinct > MAX_CLASSES:
        raise InputError(
            f"The outcome column {name} has {column.distinct:,} different values, and at most "
            f"{MAX_CLASSES} classes are possible. Choose another, or name its bad values."
        )
    labels = as_categories(values)
    labels = labels.remove_unused_categories()
    labels = labels.reorder_categories(sorted(labels.categories, key=category_key))
    positions = np.where(labels.codes < 0, np.nan, labels.codes)
    return Outcome(Task.MANY_CLASSES, tuple(labels.categories), positions, missing_values)


def value_counts(values: pd.Series) -> dict[str, int]:
    """Rows per label, commonest first."""
    counts = as_categories(values).value_counts().sort_values(ascending=False, kind="stable")
    return {str(label): int(rows) for label, rows in counts.items() if rows}


def bad_or_good(values: pd.Series, settings: DataSettings) -> Numbers:
    """1 for bad, 0 for good, and NaN for a missing value or a value that is neither."""
    labels = as_categories(values)
    bad, good = _keys(settings.bad, values), _keys(settings.good, values)
    keys = [category_key(label) for label in labels.categories]
    classes = [1.0 if key in bad else 0.0 if key in good or not good else np.nan for key in keys]
    return np.array([*classes, np.nan])[labels.codes]


def _keys(labels: Sequence[str], values: pd.Series) -> set[str]:
    if kind_of(values) is not Kind.NUMBER:
        keys = set(map(category_key, labels))
        # The reader makes one label of 1 and 1.0, unless the column is free text.
        return set(map(without_zero_decimals, keys)) if kind_of(values) is Kind.CATEGORY else keys
    return {number_label(number) for label in labels for number in _numbers_named(label, values)}


def _numbers_named(label: str, values: pd.Series) -> list[float]:
    """A number names itself, and a comparison such as "> 90" all values that meet it."""
    sign, rest = split_comparison(label)
    number = float(pd.to_numeric(rest, errors="coerce"))
    if not sign:
        return [number]
    return values[COMPARISONS[sign](values, number)].unique().tolist() or [np.nan]


def split_comparison(label: str) -> tuple[str, str]:
    sign = next((sign for sign in COMPARISONS if label.strip().startswith(sign)), "")
    return sign, label.strip().removeprefix(sign).strip()


def _two_classes(
    values: pd.Series, settings: DataSettings, missing_values: tuple[RowExclusion, ...]
) -> Outcome:
    name, counts = quoted(str(values.name)), value_counts(values)
    occurring = {category_key(label) for label in counts}
    bad, good = _keys(settings.bad, values), _keys(settings.good, values)
    for label in (*settings.bad, *settings.good):
        key = _keys([label], values)
        if not key <= occurring:
            sign, limit = split_comparison(label)
            if sign and kind_of(values) is Kind.NUMBER:
                typed_number(limit, str(values.name))  # Says how to write it, if that is the cause.
            known = listing([quoted(value) for value in counts], "and", most=12)
            raise InputError(f"{quoted(label)} does not occur in {name}. Its values are {known}.")
        if key & bad & good:
            raise InputError(f"{quoted(label)} is marked both bad and good.")
    if occurring <= bad:
        raise InputError(f"Every value of {name} is marked bad; at least one must be good.")
    marked = bad | good if good else occurring
    column = str(values.name)
    neither = tuple(
        RowExclusion(rows, Message.OUTCOME_UNMARKED(column=column, value=text))
        for text, rows in counts.items()
        if category_key(text) not in marked
    )
    if len(neither) > MAX_CLASSES:
        rows = sum(exclusion.rows for exclusion in neither)
        neither = (RowExclusion(rows, Message.OUTCOMES_UNMARKED(column=column)),)
    return Outcome(
        Task.TWO_CLASSES, TWO_CLASSES, bad_or_good(values, settings), missing_values + neither
    )
