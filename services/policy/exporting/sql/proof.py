"""Run the exported SQL on SQLite, and count the rows on which it differs from RuleGrove."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.arrays import Mask
from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind
from rulegrove.services.data.derived import with_derived_values
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.scorers import decided, predicted
from rulegrove.services.policy.exporting.calculation.categories import as_read
from rulegrove.services.policy.exporting.calculation.steps import result_names
from rulegrove.services.policy.exporting.options import USUAL
from rulegrove.services.policy.exporting.sql.made_up_rows import COLUMN_TYPES, edge_rows, stored_as
from rulegrove.services.policy.exporting.sql.query import policy_sql, source_columns
from rulegrove.services.rules.wording import describe_value
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress

CONDITION_TESTS_PER_BATCH = 250_000  # Rows x conditions between two looks at Cancel.
TOLERANCE, RELATIVE_TOLERANCE = 1e-9, 1e-11  # The second is for large outputs.


@dataclass(frozen=True, slots=True)
class Proof:
    project_rows: int
    edge_rows: int
    mismatches: int  # Rows with another value in any result column.
    example: str = ""  # The first mismatch, with the column and value behind it.

    @property
    def summary(self) -> str:
        return (
            f"Mismatches: {self.mismatches:,}. The SQLite form ran on "
            f"{counted(self.project_rows, 'row')} of the project and {self.edge_rows:,} made-up "
            "rows with boundary values, missing values, unseen categories and other spellings, "
            "stored as text, integers, floats and decimals. "
            f"{self.example}"
        ).strip()


def prove(policy: Deployed, progress: Progress, sql: str | None = None) -> Proof:
    """`sql` is a SQLite query over `applications`; by default the policy's own."""
    sql, edges = sql or policy_sql(policy), edge_rows(policy)
    rows = policy.project.table.frame[list(edges)]
    columns = list(dict.fromkeys([*source_columns(policy), *edges])) or ["row"]
    size = min(CONDITION_TESTS_PER_BATCH // (policy.rule_set.n_conditions + 1) + 200, 20_000)
    parts = [(rows, None), (edges, None), *((edges, kind) for kind in COLUMN_TYPES)]
    batches = [(p.iloc[i : i + size], kind) for p, kind in parts for i in range(0, len(p), size)]
    mismatches, example = 0, ""
    for done, (batch, kind) in enumerate(batches):
        progress.report("Checking the SQL against RuleGrove", done, len(batches))
        answer = _answer(sql, stored_as(policy, batch, kind), columns)
        differs = _differences(policy, batch, answer).any(axis=1).to_numpy()
        mismatches += int(differs.sum())
        if differs.any() and not example:
            example = _explained(policy, sql, batch[differs].head(1), columns, kind)
    return Proof(len(rows), len(edges) * (1 + len(COLUMN_TYPES)), mismatches, example)


def count_mismatches(policy: Deployed, stored: pd.DataFrame, answer: pd.DataFrame) -> int:
    """Compare an engine's answer for rows as a database stores them, in the same order."""
    return int(_differences(policy, stored, answer).any(axis=1).sum())


def run_on_sqlite(sql: str, rows: pd.DataFrame) -> pd.DataFrame:
    names = ", ".join(exp.to_identifier(name, quoted=True).sql("sqlite") for name in rows)
    table = USUAL.table
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("datetime"), "str"))
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA temp_store = MEMORY")  # No customer rows in a temporary file.
        database.execute(f"CREATE TABLE {table} ({names})")
        database.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * rows.shape[1])})", cells
        )
        return pd.read_sql_query(sql, database)


def _answer(sql: str, rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    try:
        return run_on_sqlite(sql, rows.reindex(columns=columns))
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(f"SQLite cannot run these rules: {error.__cause__ or error}.") from error


def _scored(policy: Deployed, stored: pd.DataFrame) -> pd.DataFrame:
    """What the score command gives for these rows."""
    table, frame = policy.project.table, stored.reset_index(drop=True)
    for column in table.columns:
        if column.name in frame and column.kind in (Kind.CATEGORY, Kind.TEXT):
            frame[column.name] = as_read(policy, column.name, frame[column.name])
    frame, rule_set = with_derived_values(table, frame), policy.rule_set
    added = decided(policy, frame) if rule_set.decides else predicted(rule_set, frame)
    return added[[name for name in result_names(policy) if name in added]]


def _differences(policy: Deployed, stored: pd.DataFrame, answer: pd.DataFrame) -> pd.DataFrame:
    wanted = _scored(policy, stored)
    return pd.DataFrame({name: _differ(wanted[name], answer[name]) for name in wanted})


def _differ(wanted: pd.Series, given: pd.Series) -> Mask:
    if wanted.dtype.kind in "fi":
        return ~np.isclose(
            given.to_numpy(float),
            wanted.to_numpy(),
            rtol=RELATIVE_TOLERANCE,
            atol=TOLERANCE,
            equal_nan=True,
        )
    return np.asarray(given.to_numpy(object, na_value="") != wanted.to_numpy(object))


def _explained(
    policy: Deployed, sql: str, row: pd.DataFrame, columns: list[str], kind: str | None
) -> str:
    """The cause is a column without whose value the two agree."""
    trials = row.iloc[[0] * (row.shape[1] + 1)].reset_index(drop=True)
    for position, name in enumerate(row, start=1):
        trials[name] = trials[name].where(trials.index != position)
    answer = _answer(sql, stored_as(policy, trials, kind), columns)
    differs = _differences(policy, trials, answer)
    causes = row.columns[~differs.any(axis=1).to_numpy()[1:]].tolist() or list(row)
    values = [f"{quoted(name)} is {_shown(row[name].iloc[0])}" for name in causes]
    values += [f"numbers are stored as {kind}"] if kind else []
    result = differs.iloc[0].idxmax()
    return (
        f"Where {listing(values, most=6) or 'no column is read'}, SQL gives the {result} "
        f"{_shown(answer[result][0])} and RuleGrove {_shown(_scored(policy, row)[result][0])}."
    )


def _shown(value: object) -> str:
    """Text with its invisible signs spelt out."""
    return repr(value) if isinstance(value, str) else describe_value(value)
