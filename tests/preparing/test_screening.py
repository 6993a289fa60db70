"""What is set aside without being asked, and what stops a command with a question."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.derived import derive_columns
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.parsing import parse_condition
from rulegrove.services.data.metrics import share
from rulegrove.services.data.preparing.dataset import prepare, select
from rulegrove.services.data.preparing.marking import good_values, with_target
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.screening import Doubt, screen
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.projects.grove import open_project
from rulegrove.services.runtime.progress import Progress
from tests.data_files import data_file
from tests.tables import table_of

N = 2000
RNG = np.random.default_rng(0)
DEBT, LUCK = RNG.normal(size=N).round(2), RNG.random(N)
BAD = RNG.random(N) < expit(DEBT - 1)
STRONG = (RNG.normal(size=N) + 2.5 * BAD).round(2)
OUTCOME = DataSettings(target="bad", bad=("1",))


def screened(**columns):
    return screen(table_of(debt=DEBT, bad=BAD, **columns), OUTCOME, Progress())


def fit(tmp_path, *flags, **columns):
    frame = pd.DataFrame({"debt": DEBT, "bad": BAD * 1} | columns)
    frame.to_csv(tmp_path / "a.csv", index=False)
    quick = ["--method", "scorecard", "--set", "forest.n_trees=3", "--target", "bad"]
    marks = [] if "--bad" in flags else ["--bad", "1"]
    out = ["--out", str(tmp_path / "a.grove")]
    return run_command(["fit", str(tmp_path / "a.csv"), *quick, *marks, *flags, *out])


def test_traits_are_protected_and_places_set_aside_also_behind_a_formula():
    two = np.where(LUCK < 0.5, "M", "F")
    table = table_of(v1=two, city=np.where(BAD, "Lyon", "Nice"), age=np.where(BAD, "old", "young"))
    formulas = {"man": "v1 = 'M'", "south": "city = 'Nice'"}
    table = derive_columns(table, [DerivedColumn(name=n, formula=f) for n, f in formulas.items()])
    settings = DataSettings(derived=table.derived)
    roles = {name: given.role for name, given in assign_roles(table, settings).items()}
    assert roles == dict.fromkeys(("v1", "age", "man"), Role.PROTECTED) | dict.fromkeys(
        ("city", "south"), Role.IGNORED
    )
    used = settings.changed(roles={"city": Role.FEATURE})
    assert assign_roles(table, used)["south"].role is Role.FEATURE


@pytest.mark.parametrize(
    "columns",
    [
        {"recoveries": LUCK},
        {"x": np.where(BAD & (LUCK < 0.4), LUCK, np.nan)},
        {"x": np.where(BAD & (LUCK < 0.4), "chased", np.where(LUCK < 0.7, "p", "q"))},
        {"x": np.where(~BAD & (LUCK < 0.4), 0, RNG.integers(1, 500, N))},
    ],
)
def test_evidence_beyond_strength_sets_a_column_aside(columns):
    found = screened(**columns)
    assert found.settings.roles == dict.fromkeys(columns, Role.IGNORED) and not found.questions


def test_the_pure_tail_of_a_strong_score_and_earlier_write_offs_are_no_such_evidence():
    found = screened(score=STRONG, prior_write_offs=LUCK)
    assert not found.set_aside
    assert [(q.doubt, q.columns) for q in found.questions] == [(Doubt.MAY_LEAK, ("score",))]


def test_far_values_that_leak_lose_their_rows_and_the_bad_rate_stays():
    score = np.round(700 - 30 * DEBT) * np.where(BAD & (LUCK < 0.2), 10, 1)
    amount = np.where(~BAD & (LUCK < 0.15), 99999999, RNG.integers(10, 400, N) * 100)
    table = table_of(score=score, amount=amount, bad=BAD)
    chosen = select(table, screen(table, OUTCOME, Progress()).settings)
    assert chosen.inputs == ("score", "amount")
    assert np.array_equal(chosen.parts == 0, (score > 5000) | (amount > 1e6))
    assert share(BAD, chosen.weights, chosen.parts > 0) == pytest.approx(BAD.mean())


@pytest.mark.parametrize(
    ("columns", "flag", "answer"),
    [
        ({"score": STRONG}, "--drop-leaks", ["--use", "score"]),
        ({"k": np.where(BAD, 1, 8)}, "--weight", ["--weight", "k"]),
        ({"sample_weight": 1 + LUCK}, "--weight", ["--use", "sample_weight"]),
    ],
)
def test_a_command_stops_until_a_flag_answers(tmp_path, capsys, columns, flag, answer):
    assert fit(tmp_path, **columns) == 2
    assert flag in capsys.readouterr().err and not (tmp_path / "a.grove").exists()
    assert fit(tmp_path, *answer, **columns) == 0


def test_dropping_leaks_is_no_answer_about_weights(tmp_path):
    assert fit(tmp_path, "--drop-leaks", k=np.where(BAD, 1, 8)) == 2


def test_whole_weights_of_many_sizes_may_be_counts(tmp_path, capsys):
    weights = RNG.integers(1, 40, N)
    assert fit(tmp_path, "--weight", "k", k=weights) == 2
    assert "--weights-are" in capsys.readouterr().err
    assert fit(tmp_path, "--weight", "k", "--weights-are", "sampling", k=weights) == 0


def test_finding_no_rule_names_the_column_that_was_dropped(tmp_path, capsys):
    assert fit(tmp_path, "--drop-leaks", score=STRONG, debt=np.arange(N) % 2) == 2
    assert '"score" (it is a suspected leak' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("values", "good", "unclear"),
    [
        (["Fully Paid", "Current", "Late (31-120 days)"], ("Fully Paid",), ()),
        (["Pagado", "Vigente"], ("Pagado",), ()),
        (["Paid", "Closed"], (), ()),
        (["Current"], (), ()),
        (["Paid", "Sold"], ("Paid",), ("Sold",)),
        (["A", "C"], (), ("A", "C")),
    ],
)
def test_a_running_loan_is_not_good(values, good, unclear):
    table = table_of(status=["Charged Off", *values])
    settings = DataSettings(target="status", bad=("Charged Off",))
    assert good_values(table, settings) == (good, unclear)
    assert unclear or with_target(table, DataSettings(), "status").good == good


@pytest.mark.parametrize(
    ("worse", "better", "flags", "counts_as_bad"),
    [
        ("Exception: CHARGED OFF", "Exception: Fully Paid", [], True),
        ("Exception: Charged Off", "Exception: Fully Paid", ["--good", "Fully Paid"], False),
        ("Nearly Charged Off", "Fully Paid", [], False),
    ],
)
def test_a_group_does_not_lose_only_its_bad_loans(
    tmp_path, capsys, worse, better, flags, counts_as_bad
):
    usual, other = np.where(BAD, "Charged Off", "Fully Paid"), np.where(BAD, worse, better)
    status = np.where(LUCK < 0.2, other, usual)
    assert fit(tmp_path, "--bad", "Charged Off", *flags, bad=status) == 0
    assert ("also counts as bad" in capsys.readouterr().err) == counts_as_bad
    bad = open_project(tmp_path / "a.grove").settings.data.bad
    assert bad == ("Charged Off", worse)[: 1 + counts_as_bad]


def test_fit_leaves_running_loans_out_and_inspect_gives_the_roles(tmp_path, capsys):
    status = np.where(BAD, "Default", np.where(LUCK < 0.3, "Current", "Paid"))
    assert fit(tmp_path, "--bad", "Default", bad=status, recoveries=LUCK) == 0
    assert f"Left out {(status == 'Current').sum()} rows" in capsys.readouterr().out
    run_command(["inspect", str(tmp_path / "a.csv"), "--target", "bad", "--json"])
    roles = [column["role"] for column in json.loads(capsys.readouterr().out)["columns"]]
    assert roles == ["feature", "target", "ignored"]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("grade IN ('a', 'b') AND issued < '2021-01-01'", "grade IN ('a', 'b')"),
        ("(debt / \"net pay\" < 0.5 OR grade = 'a') AND bad >= 0", None),
        ("debt BETWEEN -1 AND 2 AND grade IS NOT NULL", None),
        ("year <= 2020 AND gender = 'F' AND recoveries < 2", ""),
    ],
)
def test_the_filter_on_applicants_becomes_a_formula_for_the_rest(where, kept):
    table = table_of(
        {
            "debt": np.where(LUCK < 0.1, np.nan, DEBT),
            "net pay": RNG.integers(0, 3, N),
            "grade": pd.Series(RNG.choice([*"abc"], N)).mask(LUCK > 0.9),
            "issued": pd.to_datetime(RNG.choice(["2020-03-01", "2021-03-01"], N)),
            "year": RNG.choice([2020, 2021], N),
            "gender": RNG.choice([*"FM"], N),
            "recoveries": LUCK,
            "bad": BAD,
        }
    )
    outside = prepare(table, OUTCOME.changed(where=where), Progress()).outside
    if kept == "":
        assert not outside
    else:
        inside = holds(parse_condition(kept or where, table), table.frame)
        assert np.array_equal(holds(parse_condition(outside, table), table.frame), ~inside)


@pytest.mark.parametrize(
    ("name", "target", "bad"),
    [
        ("uci/breast_wisconsin.csv", "diagnosis", "malignant"),
        ("uci/ionosphere.csv", "radar_return", "bad"),
        ("credit/hmeq.csv", "outcome", "bad"),
    ],
)
def test_easy_and_extreme_but_honest_files_pass(name, target, bad):
    settings = DataSettings(target=target, bad=(bad,), holdout=0)
    found = screen(read_table(data_file(name)), settings, Progress())
    assert not found.leaks and not found.questions
