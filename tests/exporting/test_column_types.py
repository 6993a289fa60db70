"""Tables as databases really hold them, and what the query hands back."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import duckdb
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from rulegrove.models.policy.edits import SetKnockOut
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.data.reading.with_schema import read_with_schema
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.exporting.options import ExportOptions
from rulegrove.services.policy.exporting.sql.proof import prove, run_on_sqlite
from rulegrove.services.policy.exporting.sql.query import policy_sql
from rulegrove.services.runtime.progress import Progress
from tests.exporting.awkward import with_columns, with_rules

BRANCHES = ("0", "007", "10", "1", "100", "1.5", "1.05", "-2")
CODES = ("reason_code_1", "reason_code_2", "reason_code_3", "reason_code_4")


@pytest.fixture(scope="module")
def branches(german_points):
    return with_branches(german_points)


def with_branches(german_points):
    rules = (
        *(
            Rule(f"B{i}", (CategorySet("branch", (b,)),), True, i)
            for i, b in enumerate(BRANCHES, 1)
        ),
        Rule("R", (Interval("ratio", low=0.1),), True, 100),
    )
    project = with_columns(german_points, branch=pd.Categorical(BRANCHES * 125), ratio=0.1)
    return with_rules(project, RuleSet(rules, Combination.POINTS))


def on_duckdb(project, rows, **options):
    with duckdb.connect(config={"threads": 1}) as database:
        database.sql(f"CREATE TABLE applications AS {rows}")
        return database.sql(policy_sql(deployed(project), ExportOptions("duckdb", **options))).df()


@pytest.mark.parametrize("stored", ["DECIMAL(19,4)", "DECIMAL(9,3)", "DECIMAL(38,18)", "DOUBLE"])
def test_codes_and_numbers_match_in_any_type(branches, stored):
    codes = f"CAST(UNNEST({[*BRANCHES, '10.5', '11']}) AS {stored})"
    answer = on_duckdb(branches, f"SELECT {codes} AS branch, CAST(0.1 AS FLOAT) AS ratio")
    assert answer["score"].tolist() == [*range(1, 9), 0, 0]


def test_codes_that_a_file_stores_as_decimals_match(branches, tmp_path):
    decimals = [Decimal(code).quantize(Decimal("1e-8")) for code in BRANCHES]
    pd.DataFrame({"branch": decimals}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv").write_text("\n".join(["branch,n", *(f"{d:.4f},1" for d in decimals)]))
    for name in ("a.parquet", "a.csv"):
        (chunk,) = read_with_schema(tmp_path / name, branches.table, ["branch"])
        assert tuple(chunk.frame["branch"]) == BRANCHES


def test_the_proof_catches_a_query_that_misreads_decimals(branches):
    policy = deployed(branches)
    assert prove(policy, Progress()).mismatches == 0
    done = prove(
        policy, Progress(), policy_sql(policy).replace("LIKE '10.%'", "IN ('10.0', '10.00')")
    )
    assert done.mismatches and "stored as DECIMAL" in done.example


def test_a_table_may_hold_the_codes_of_value_labels(german_points):
    rule = Rule("R1", (CategorySet("housing", ("rent",)),), True, 10)
    table = replace(german_points.table, value_labels={"housing": {"1": "own", "2": "rent"}})
    project = with_rules(replace(german_points, table=table), RuleSet((rule,), Combination.POINTS))
    rows = pd.DataFrame({"housing": [1, 2, "2.0000", "Rent"]})
    assert run_on_sqlite(policy_sql(deployed(project)), rows)["score"].tolist() == [0, 10, 10, 10]


def test_only_the_tables_columns_and_the_results_come_back(branches):
    rows = pd.DataFrame({"key": [1, 2, 3, 4], "branch": ["10", None, None, "10"], "ratio": None})
    expected = ["decision", "probability", "score", "key", "branch", "ratio", *CODES]
    answer = run_on_sqlite(policy_sql(deployed(branches)), rows)
    assert list(answer) == expected and answer["score"].tolist() == [3, 0, 0, 3]
    one = "SELECT 1 AS key, '10' AS branch, 0.0 AS ratio"
    assert list(on_duckdb(branches, one)) == expected
    assert "rg1_branch" in on_duckdb(branches, one, working_columns=True)


def test_arithmetic_and_the_deepest_formula_suit_every_engine(branches):
    deep = "credit_amount"
    for level in range(11):
        deep = f"CASE WHEN ratio > {level + 1} THEN 0 ELSE {deep} END"
    formula = f"{deep} / COALESCE(duration_in_month, 1) * 100 > 55"
    project = edit_project(branches, SetKnockOut(KnockOut("K1", formula, "decline")))
    project = replace(
        project, policy=replace(project.policy, rule_set=RuleSet((), Combination.POINTS))
    )

    def depth(node):
        inner = max(map(depth, node.iter_expressions()), default=0)
        return inner + isinstance(node, exp.Case | exp.Nullif | exp.Coalesce)

    sql = policy_sql(deployed(project), ExportOptions("tsql"))
    assert depth(sqlglot.parse_one(sql, "tsql")) <= 10
    rows = "SELECT 0 AS ratio, UNNEST([55000, 55001]) AS credit_amount, 100000 AS duration_in_month"
    on_sqlite = run_on_sqlite(policy_sql(deployed(project)), duckdb.sql(rows).df())
    for answer in (on_duckdb(project, rows), on_sqlite):
        assert answer["decision"].tolist() == ["approve", "decline"]


def test_sqlites_work_grows_no_faster_than_the_rows(branches):
    def instructions(n_rows):
        rows = pd.DataFrame({"branch": "10", "ratio": range(n_rows)})
        with closing(sqlite3.connect(":memory:")) as database:
            rows.to_sql("applications", database, index=False)
            calls = []
            database.set_progress_handler(lambda: calls.append(1), 100)
            database.execute(policy_sql(deployed(branches))).fetchall()
        return len(calls)

    assert instructions(1000) < 11 * instructions(100)
