"""Rows that try a policy where an export is most likely to go wrong."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.rules import CategorySet, Condition, Interval
from rulegrove.models.table import Kind, category_key, number_label
from rulegrove.services.data.derived import raw_columns
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.edges import UNSEEN_CATEGORY, edge_values
from rulegrove.services.policy.exporting.calculation.categories import (
    OUTER_SPACES,
    decimal_form,
    formulas_of,
    spellings,
)

Row = dict[str, object]
DTYPES = {Kind.NUMBER: "float64", Kind.DATE: "M8[s]", Kind.CATEGORY: "str", Kind.TEXT: "str"}
DATES = ("2019-12-31 23:30", "2020-01-01", "2020-01-31", "2020-02-29", "2021-02-28", "2021-03-15")
MIXED_ROWS = 40  # For each formula.
# SQLite has no DECIMAL, so those come as other engines print them. Long numbers fit only there.
COLUMN_TYPES: dict[str, Callable[[str], float | str]] = {
    "INTEGER": lambda digits: int(digits) if "." not in digits and len(digits) < 16 else digits,
    "DOUBLE": lambda digits: float(digits) if len(digits) < 16 else digits,
    "DECIMAL": lambda digits: decimal_form(digits, 4),
}


def edge_rows(policy: Deployed) -> pd.DataFrame:
    """In the table's own columns, as a database would hold them. The last row is all missing."""
    table = policy.project.table
    kinds = {column.name: column.kind for column in table.columns}
    kinds = {name: kinds[name] for name in raw_columns(table, policy.all_columns)}
    rows = list(_rule_rows(policy, kinds))
    for formula in formulas_of(policy):
        rows += _formula_rows(policy, formula, kinds)
    frame = pd.DataFrame([*rows, {}], columns=list(kinds))
    return frame.astype({name: DTYPES[kind] for name, kind in kinds.items()})


def stored_as(policy: Deployed, rows: pd.DataFrame, column_type: str | None) -> pd.DataFrame:
    """With numbers, and categories that are codes, as a column of that type would give them."""
    if column_type is None:
        return rows
    convert, stored = COLUMN_TYPES[column_type], rows.astype(object)
    for name, values in rows.items():
        if values.dtype == np.float64:
            numbers = {v: number_label(v) for v in values[np.isfinite(values)].unique()}
            exact = {v: convert(n) for v, n in numbers.items() if float(convert(n)) == v}
        elif values.dtype == "str":
            by_key = {key: n for n, key in spellings(policy, str(name)).decimals.items()}
            keys = {v: category_key(v) for v in values.dropna().unique()}
            exact = {v: convert(by_key[key]) for v, key in keys.items() if key in by_key}
        else:
            continue
        stored[name] = pd.Series([exact.get(v, v) for v in values], rows.index, object)
    return stored.astype(rows.select_dtypes("datetime").dtypes)


def _rule_rows(policy: Deployed, kinds: dict[str, Kind]) -> Iterator[Row]:
    """Each condition's critical values, in a row that meets the rest of its rule."""
    other_spellings = {
        name: _other_spellings(policy, name)
        for name, kind in kinds.items()
        if DTYPES[kind] == "str"
    }
    for rule in policy.rules:
        conditions = [condition for condition in rule.conditions if condition.column in kinds]
        meeting = {condition.column: _passing_value(condition) for condition in conditions}
        for condition in conditions:
            values = edge_values([condition]).tolist()
            if isinstance(condition, CategorySet):
                values += [*_respelt(condition.labels), *other_spellings[condition.column]]
            yield from (meeting | {condition.column: value} for value in values)


def _formula_rows(policy: Deployed, formula: Formula, kinds: dict[str, Kind]) -> Iterator[Row]:
    """Each value beside ordinary ones, such as the divisor 1, and then random mixtures."""
    table, random = policy.project.table, np.random.default_rng(0)
    columns = raw_columns(table, formula.columns)
    numbers = [float(node.name) for node in formula.tree.find_all(exp.Literal) if node.is_number]
    for name, tests in policy.conditions.items():
        if name not in kinds and set(raw_columns(table, [name])) <= set(columns):
            numbers += [end for t in tests if isinstance(t, Interval) for end in (t.low, t.high)]
    trials = {name: _trials(policy, name, kinds[name], numbers) for name in columns}
    ordinary = {name: values[0] for name, values in trials.items()}
    for name, values in trials.items():
        yield from (ordinary | {name: value} for value in values)
    for _ in range(MIXED_ROWS):
        yield {name: values[random.integers(len(values))] for name, values in trials.items()}


def _trials(policy: Deployed, column: str, kind: Kind, numbers: Sequence[float]) -> list[object]:
    if kind is Kind.NUMBER:
        edges = np.unique([value for value in numbers if value and np.isfinite(value)])
        beside = [*np.nextafter(edges, -np.inf), *np.nextafter(edges, np.inf)]
        return [1.0, 0.0, -1.0, 3.0, None, *edges, *beside]
    if kind is Kind.DATE:
        # A formula holds the date 2024-01-31 as the number 20240131.
        written = [f"{value:.0f}" for value in numbers if 1e7 < value < 1e8]
        days = pd.to_datetime(written, format="%Y%m%d", errors="coerce").dropna()
        near = [day + pd.Timedelta(days=shift) for day in days for shift in (-1, 0, 1)]
        return [*map(pd.Timestamp, DATES), None, *near]
    labels = spellings(policy, column).labels
    return [*labels, UNSEEN_CATEGORY, None, *_respelt(labels), " N/A "]


def _passing_value(condition: Condition) -> object:
    values = edge_values([condition])
    return next(iter(values[condition.covers(values)]), None)


def _respelt(labels: Sequence[str]) -> list[str]:
    padded = (f"{OUTER_SPACES}{label.upper()}{OUTER_SPACES}" for label in labels)
    return [*padded, *map(category_key, labels)]


def _other_spellings(policy: Deployed, column: str) -> list[str]:
    known = spellings(policy, column)
    return [*known.codes, *(f" {word.upper()}" for word in known.missing_values)]
