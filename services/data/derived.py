"""Derived columns. They follow the file's own in a table, and are computed anew for later files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.errors import InputError
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.formulas.evaluation import evaluate
from rulegrove.services.data.formulas.parsing import Formula, parse_formula
from rulegrove.services.runtime.phrases import quoted

MAX_DERIVED_COLUMNS = 100
MAX_NAME_LENGTH = 100


def read_definition(text: str) -> DerivedColumn:
    """From "name = formula"."""
    parts = re.fullmatch(r'\s*(?:"([^"]+)"|([^=<>!\'"]+?))\s*=(?!=)(.*)', text, re.DOTALL)
    if parts is None:
        raise InputError(
            'A derived column is written as NAME = FORMULA, as in "ltv = loan / value", '
            f"not as {quoted(text[:60])}."
        )
    return DerivedColumn(name=(parts[1] or parts[2]).strip(), formula=parts[3].strip())


def derive_columns(table: Table, derived: Sequence[DerivedColumn]) -> Table:
    """The table with exactly these derived columns."""
    if table.derived == tuple(derived):
        return table
    if len(derived) > MAX_DERIVED_COLUMNS:
        raise InputError(f"A project can have at most {MAX_DERIVED_COLUMNS} derived columns.")
    table = without_derived(table)
    for column in derived:
        _check_name(column.name, table)
        added = evaluate(_parsed(column, table), table.frame).to_frame(column.name)
        table = replace(
            table,
            frame=pd.concat([table.frame, added], axis=1),
            columns=(*table.columns, *describe_columns(added)),
            derived=(*table.derived, column),
        )
    return table


def without_derived(table: Table) -> Table:
    if not table.derived:
        return table
    names = [column.name for column in table.derived]
    own = tuple(column for column in table.columns if column.name not in names)
    return replace(table, frame=table.frame.drop(columns=names), columns=own, derived=())


def formulas_needed(table: Table, columns: Iterable[str]) -> dict[str, Formula]:
    """The formulas behind these columns, in the order in which to compute them."""
    wanted, needed = set(columns), {}
    for column in reversed(table.derived):
        if column.name in wanted:
            needed[column.name] = _parsed(column, table)
            wanted.update(needed[column.name].columns)
    return dict(reversed(needed.items()))


def sources_of(table: Table, columns: Iterable[str]) -> tuple[str, ...]:
    """Every column, derived or not, that these are computed from."""
    formulas = formulas_needed(table, columns).values()
    return tuple(dict.fromkeys(name for formula in formulas for name in formula.columns))


def raw_columns(table: Table, columns: Iterable[str]) -> tuple[str, ...]:
    """What a file must hold to give these columns."""
    names, derived = list(columns), {column.name for column in table.derived}
    return tuple(n for n in dict.fromkeys([*names, *sources_of(table, names)]) if n not in derived)


def with_derived_values(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with each of the table's derived columns whose sources it has, computed anew."""
    for name, formula in formulas_needed(table, (c.name for c in table.derived)).items():
        if set(formula.columns) <= set(frame.columns):
            frame = frame.copy(deep=False)
            frame[name] = evaluate(formula, frame)
    return frame


def _parsed(column: DerivedColumn, table: Table) -> Formula:
    try:
        return parse_formula(column.formula, table, column.special_codes, column.language)
    except InputError as error:
        raise InputError(f"In the formula for {quoted(column.name)}: {error}") from None


def _check_name(name: str, table: Table) -> None:
    if not name.strip():
        raise InputError("Give the derived column a name.")
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"A column's name is one line of at most {MAX_NAME_LENGTH} characters.")
    if other := table.find_column(name):
        raise InputError(f"There is already a column {quoted(other.name)}. Choose another name.")
