import sqlite3
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import SetKnockOut, SetScale
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.data.derived import derive_columns
from rulegrove.services.deploying.formats import export_policy
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.exporting.options import DIALECTS, ExportOptions, find_dialect
from rulegrove.services.policy.exporting.sql import proof
from rulegrove.services.policy.exporting.sql.inputs import text
from rulegrove.services.policy.exporting.sql.names import table
from rulegrove.services.policy.exporting.sql.proof import count_mismatches, prove, run_on_sqlite
from rulegrove.services.policy.exporting.sql.query import policy_sql
from rulegrove.services.runtime.progress import Progress
from tests.exporting.awkward import awkward_project, full_project, trial, with_columns, with_rules

AMOUNT = RuleSet(
    (Rule("R1", (Interval("credit_amount", high=900),), True, 10),), Combination.POINTS
)


def run_on_duckdb(policy, rows):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("applications", rows)
        return database.sql(policy_sql(policy, ExportOptions("duckdb"))).df()


def test_sqlite_gives_the_same_answers(policy_and_rows):
    policy, rows = policy_and_rows
    assert count_mismatches(policy, rows, run_on_sqlite(policy_sql(policy), rows)) == 0


def test_duckdb_gives_the_same_answers(policy_and_rows):
    policy, rows = policy_and_rows
    assert count_mismatches(policy, rows, run_on_duckdb(policy, rows)) == 0


@pytest.fixture(scope="module")
def full_policy(german_points):
    return deployed(full_project(german_points))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_as_one_select(full_policy, dialect):
    sql = policy_sql(full_policy, ExportOptions(dialect, "risk.new"))
    # A column's name holds an ampersand.
    assert sql.startswith("SET DEFINE OFF;\n") == (dialect == "oracle")
    (query,) = sqlglot.parse(sql.removeprefix("SET DEFINE OFF;"), read=dialect)
    assert isinstance(query, exp.Select)
    assert {t.name.lower() for t in query.find_all(exp.Table) if t.db.lower() == "risk"} == {"new"}
    if dialect in ("tsql", "oracle", "mysql", "hive"):
        assert all(node.name.isascii() for node in query.find_all(exp.Literal, exp.National))
    if dialect == "oracle":
        assert "AS BINARY_DOUBLE" in sql and "DOUBLE PRECISION" not in sql


@pytest.mark.parametrize(
    ("dialect", "value", "written"),
    [
        (
            "tsql",
            "l'aé𠮷$(x)",
            "N'l''a' + NCHAR(233) + NCHAR(55362) + NCHAR(57271) + NCHAR(36) + N'(x)'",
        ),
        ("oracle", "r&d\\é𠮷", r"UNISTR('r\0026d\005C\00E9\D842\DFB7')"),
        ("oracle", "plain", "'plain'"),
    ],
)
def test_text_is_written_so_that_no_client_can_alter_it(dialect, value, written):
    assert text(value, dialect).sql(dialect) == written


@pytest.mark.parametrize(
    ("typed", "dialect", "written"),
    [
        ("[dbo].[apps]", "tsql", "[dbo].[apps]"),
        ("risk . [a.b]]c]", "tsql", "[risk].[a.b]]c]"),
        ('risk."apps"', "oracle", '"RISK"."apps"'),
        ("`my db`.new apps", "mysql", "`my db`.`new apps`"),
    ],
)
def test_a_table_may_be_typed_with_its_quotes(typed, dialect, written):
    assert table(typed, dialect).sql(dialect) == written


@pytest.mark.parametrize("typed", ["", "a..b", "a.b.c.d", "[dbo.apps"])
def test_what_is_no_table_name_is_refused(typed):
    with pytest.raises(InputError, match="no table name"):
        table(typed, "tsql")


def test_knock_outs_reasons_and_a_derived_column_in_a_worked_example(german_points):
    ratio = DerivedColumn(name="ratio", formula="credit_amount / duration_in_month")
    project = replace(german_points, table=derive_columns(german_points.table, [ratio]))
    rules = (
        Rule("R1", (Interval("ratio", low=500),), True, 40),
        Rule("R2", (Interval("age_in_years", high=20),), True, 60),
    )
    project = with_rules(project, RuleSet(rules, Combination.POINTS, base=-20, cutoff=0))
    project = edit_project(project, SetKnockOut(KnockOut("K1", "ratio IS NULL", "refer", code="X")))
    policy = deployed(edit_project(project, SetScale(Scale(600, 4, 20))))
    rows = pd.DataFrame(
        [[1000, 10, 30], [1001, 2, 20], [1000, 0, 30], [1000, 0, 20]],
        columns=["credit_amount", "duration_in_month", "age_in_years"],
    )
    age = policy.dictionary.code("age_in_years")
    for answer in (run_on_sqlite(policy_sql(policy), rows), run_on_duckdb(policy, rows)):
        assert answer["scaled_score"].tolist() == [580, 480, 580, 520]
        assert answer["decision"].tolist() == ["approve", "decline", "refer", "decline"]
        assert answer["reason_code_1"].fillna("").tolist() == ["", age, "X", "X"]
        assert answer["reason_code_2"].fillna("").tolist() == ["", "ratio", "", age]


def test_turkish_categories_pass_the_proof(german_points):
    jobs = ("İşçi", "Çalışan", "IŞIK", "Diğer İş")
    project = with_columns(german_points, job=pd.Categorical(jobs * 250))
    rules = tuple(
        Rule(job, (CategorySet("job", (job,)),), True, 2**i) for i, job in enumerate(jobs)
    )
    assert not prove(
        deployed(with_rules(project, replace(AMOUNT, rules=rules))), Progress()
    ).mismatches


def test_a_failed_proof_names_the_column_and_the_value(german_points):
    rules = (*AMOUNT.rules, Rule("R2", (Interval("age_in_years"),), True, 1))
    policy = deployed(with_rules(german_points, replace(AMOUNT, rules=rules)))
    done = prove(policy, Progress(), policy_sql(policy).replace("<= 900", "< 900"))
    assert done.example == 'Where "credit_amount" is 900, SQL gives the score 1 and RuleGrove 11.'


def test_a_worked_example(german_points):
    rules = (
        Rule("R1", (CategorySet("who", ("École",)),), True, 20),
        Rule("R2", (CategorySet("who", ("École",), negated=True),), False, -20),
    )
    project = with_columns(german_points, who=pd.Categorical(["École", "other"] * 500))
    project = with_rules(project, RuleSet(rules, Combination.POINTS, cutoff=0))
    rows = pd.DataFrame({"who": ["\tÉCOLE ", "écOle", "new", " N/A ", "", None]})
    answer = run_on_sqlite(policy_sql(deployed(project)), rows)
    assert answer["score"].tolist() == [20, 20, -20, 0, 0, 0]
    assert answer["probability"].tolist() == pytest.approx([2 / 3, 2 / 3, 1 / 3, 0.5, 0.5, 0.5])
    assert answer["decision"].tolist() == ["decline"] * 2 + ["approve"] * 4


def test_numbers_that_sqlite_imported_as_text_are_read_as_numbers(german_points):
    rows = pd.DataFrame({"credit_amount": ["1000", "95", "", "n/a"]})
    answer = run_on_sqlite(policy_sql(deployed(with_rules(german_points, AMOUNT))), rows)
    assert answer["score"].tolist() == [0, 10, 0, 0]


def test_yes_and_no_that_a_database_loaded_as_booleans_still_match(german_points):
    rule = Rule("R1", (CategorySet("foreign_worker", ("yes",)),), True, 10)
    policy = deployed(with_rules(german_points, replace(AMOUNT, rules=(rule,))))
    rows = pd.DataFrame({"foreign_worker": [True, False]})
    assert run_on_duckdb(policy, rows)["score"].tolist() == [10, 0]
    assert run_on_sqlite(policy_sql(policy), rows)["score"].tolist() == [10, 0]


def test_an_absent_column_is_an_error_in_sqlite(german_points):
    sql = policy_sql(deployed(with_rules(german_points, AMOUNT)))
    with pytest.raises((sqlite3.Error, pd.errors.DatabaseError), match="no such column"):
        run_on_sqlite(sql, pd.DataFrame({"other": [1]}))


def test_a_column_named_score_does_not_hide_the_result(german_points):
    rule = Rule("R1", (Interval("Score", high=600),), True, 10)
    project = with_columns(german_points, Score=np.linspace(300, 850, 1000))
    policy, rows = trial(with_rules(project, replace(AMOUNT, rules=(rule,))))
    answer = run_on_duckdb(policy, rows)
    assert count_mismatches(policy, rows, answer) == 0
    assert answer["input_Score"][0] == 300
    assert prove(policy, Progress()).mismatches == 0


def test_more_rules_than_sqlite_can_add_in_one_chain(german_points):
    rules = tuple(Rule(f"R{i}", (Interval("credit_amount", high=i),), True) for i in range(1100))
    policy = deployed(with_rules(german_points, RuleSet(rules, Combination.VOTE)))
    answer = run_on_sqlite(policy_sql(policy), pd.DataFrame({"credit_amount": [100.0]}))
    assert answer["bad_votes"].tolist() == [1000]


def test_a_policy_with_every_rule_off_still_exports(german_points, tmp_path):
    rule_set = replace(AMOUNT, rules=(replace(AMOUNT.rules[0], enabled=False),))
    done = export_policy(with_rules(german_points, rule_set), "sql", tmp_path / "p.sql", Progress())
    assert (done.project_rows, done.mismatches) == (1000, 0)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("<= 3900", "< 3900"), (" IS NULL", " IS 'x'"), ("LOWER(", "("), ("'n/a'", "'?!'")],
)
def test_the_proof_catches_a_planted_fault(german_points, right, wrong):
    policy = deployed(awkward_project(german_points))
    sql = policy_sql(policy)
    assert prove(policy, Progress(), sql).mismatches == 0
    assert prove(policy, Progress(), sql.replace(right, wrong)).mismatches > 0


def test_sql_that_fails_its_proof_is_not_written(german_points, tmp_path, monkeypatch):
    faulty = policy_sql(deployed(german_points)).replace("'approve'", "'refer'")
    monkeypatch.setattr(proof, "policy_sql", lambda policy: faulty)
    with pytest.raises(InputError, match="failed its proof"):
        export_policy(german_points, "sql", tmp_path / "p.sql", Progress())
    assert not list(tmp_path.iterdir())


def test_dialects_are_found_by_their_usual_names():
    names = ["PostgreSQL", "SQL Server", "sqlserver", "mssql", "Spark"]
    assert [*map(find_dialect, names)] == ["postgres", "tsql", "tsql", "tsql", "spark"]
    with pytest.raises(InputError, match="db2"):
        find_dialect("db2")
