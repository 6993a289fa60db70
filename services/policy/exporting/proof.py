"""Run the exported SQL on SQLite, and count the rows on which it differs from RuleGrove."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Condition, Interval
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.exporting.categories import (
    OUTER_SPACES,
    as_read,
    listed_keys,
    spellings,
)
from rulegrove.services.policy.exporting.options import USUAL
from rulegrove.services.policy.exporting.sql import policy_sql, source_columns
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress

CONDITION_TESTS_PER_BATCH = 1_000_000  # Rows x conditions between two looks at Cancel.
TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Proof:
    project_rows: int
    edge_rows: int
    mismatches: int  # Rows with another score, probability or decision.

    @property
    def summary(self) -> str:
        return (
            f"Mismatches: {self.mismatches:,}. The SQLite form ran on "
            f"{counted(self.project_rows, 'row')} of the project and {self.edge_rows:,} made-up "
            "rows with boundary values, missing values, unseen labels and other spellings."
        )


def prove(policy: Deployed, progress: Progress, sql: str | None = None) -> Proof:
    """`sql` is a SQLite query over `applications`; by default the policy's own."""
    sql = sql or policy_sql(policy)
    columns = list(dict.fromkeys([*source_columns(policy), *policy.conditions]))
    rows, edges = policy.project.table.frame[list(policy.conditions)], edge_rows(policy)
    size = min(CONDITION_TESTS_PER_BATCH // (policy.rule_set.n_conditions + 1) + 1, 20_000)
    batches = [part.iloc[i : i + size] for part in (rows, edges) for i in range(0, len(part), size)]
    mismatches = 0
    for done, batch in enumerate(batches):
        progress.report("Checking the SQL against RuleGrove", done, len(batches))
        try:
            answer = run_on_sqlite(sql, batch.reindex(columns=columns or ["row"]))
        except (sqlite3.Error, pd.errors.DatabaseError) as error:
            raise InputError(
                f"SQLite cannot run these rules: {error.__cause__ or error}."
            ) from error
        mismatches += count_mismatches(policy, batch, answer)
    return Proof(len(rows), len(edges), mismatches)


def edge_rows(policy: Deployed) -> pd.DataFrame:
    """For each condition, its critical values in a row that meets the rest of its rule.

    Only there does the condition decide the score. The last row has nothing but missing values.
    """
    rows: list[dict[str, object]] = []
    for rule in policy.rules:
        meeting = {condition.column: _passing_value(condition) for condition in rule.conditions}
        for condition in rule.conditions:
            rows += [meeting | {condition.column: value} for value in _trials(policy, condition)]
    kinds = {
        column: "float64" if isinstance(tests[0], Interval) else "str"
        for column, tests in policy.conditions.items()
    }
    return pd.DataFrame([*rows, {}], columns=list(kinds)).astype(kinds)


def count_mismatches(policy: Deployed, stored: pd.DataFrame, answer: pd.DataFrame) -> int:
    """Compare an engine's answer for rows as a database stores them, in the same order."""
    active = replace(policy.rule_set, rules=policy.rules)
    score = score_rows(active, _as_read(policy, stored)).score
    wanted = {"score": score} | ({"probability": probability(score)} if policy.is_points else {})
    alike = answer["decision"].to_numpy() == np.asarray(decide(score, policy.cutoffs))
    for name, values in wanted.items():
        alike &= np.isclose(answer[name].to_numpy(float), values, rtol=0, atol=TOLERANCE)
    return int(np.count_nonzero(~alike))


def run_on_sqlite(sql: str, rows: pd.DataFrame) -> pd.DataFrame:
    names = ", ".join(exp.to_identifier(name, quoted=True).sql("sqlite") for name in rows)
    table = USUAL.table
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {table} ({names})")
        database.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * rows.shape[1])})", cells
        )
        return pd.read_sql_query(sql, database)


def _passing_value(condition: Condition) -> object:
    values = edge_values([condition])
    return next(iter(values[condition.covers(values)]), None)


def _trials(policy: Deployed, condition: Condition) -> list[object]:
    values = edge_values([condition]).tolist()
    if isinstance(condition, Interval):
        return list(values)
    known = spellings(policy, condition.column)
    respelt = [f"{OUTER_SPACES}{label.upper()}{OUTER_SPACES}" for label in condition.labels]
    keys = listed_keys(condition)
    return [
        *values,
        *respelt,
        *keys,
        *known.codes,
        *(f" {missing.upper()}" for missing in known.missing_values),
    ]


def _as_read(policy: Deployed, stored: pd.DataFrame) -> pd.DataFrame:
    frame = stored.copy()
    for column, tests in policy.conditions.items():
        if not isinstance(tests[0], Interval):
            frame[column] = as_read(policy, column, stored[column])
    return frame
