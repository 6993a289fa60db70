import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.services.cli.parser import run_command
from rulegrove.services.projects.grove import open_project
from tests.data_files import GERMAN, ROOT

FIT = ["fit", GERMAN, "--target", "creditability", "--bad", "bad"]
SMALL = ["--set", "forest.n_trees=10", "--max-rules", 4]


@pytest.fixture
def run(capsys):
    def run(*arguments, expecting=0):
        code = run_command([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert code == expecting, err
        return err if code else out

    return run


def test_demo_prints_rules_and_test_figures(run):
    printed = run("demo")
    assert "Band" in printed and "\nChecking account  " in printed
    assert "\ntest rows       250  0." in printed


def test_inspect_lists_kinds_and_gaps(run, tmp_path):
    (tmp_path / "a.csv").write_text("amount,job\n1,clerk\n,smith\n3,clerk\n", encoding="utf-8")
    found = json.loads(run("inspect", tmp_path / "a.csv", "--json"))
    assert found["rows"] == 3
    columns = [(c["name"], c["kind"], c["missing"]) for c in found["columns"]]
    assert columns == [("amount", "number", 1), ("job", "category", 0)]


@pytest.mark.parametrize("method", ["points", "vote"])
def test_the_scored_file_has_the_auc_that_rules_reports(run, tmp_path, method):
    project, scored = tmp_path / "p.grove", tmp_path / "scored.csv"
    flags = ["--method", method, "--max-rules", 6, "--protected", "AGE_IN_YEARS"]
    run(*FIT, *flags, "--set", "rules.vote.generations=10", "--out", project)
    listed = json.loads(run("rules", project, "--json"))
    assert 0 < len(listed["rules"]) <= 6
    assert all(c["column"] != "age_in_years" for r in listed["rules"] for c in r["conditions"])
    run("score", project, GERMAN, "--out", scored)
    test = pd.read_csv(scored).take(open_project(project).forest.dataset.test_rows)
    area = roc_auc_score(test["creditability"] == "bad", test["score"])
    assert listed["test"]["auc"] == pytest.approx(area)


def test_a_new_process_on_other_threads_finds_the_same_rules(tmp_path, german_points):
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = [sys.executable, ROOT / "main.py", *FIT, "--out", tmp_path / "p.grove"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | threads)
    assert open_project(tmp_path / "p.grove").front.members == german_points.front.members


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", [], "empty"),
        ("x,y\n" + "1,bad\n2,bad\n" * 9, [], "only one value"),
        ("x,y\n" + "1,bad\n2,\n" * 9, [], "An empty cell is an unknown outcome"),
        ("x,y\n" + "1,bad\n1,good\n" * 9, [], "No column is usable"),
        ("x,y\n" + "1,no\n2,yes\n" * 9, [], '"bad" does not occur'),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--holdout", "1.5"], "holdout"),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--drop", "z"], 'no column "z"'),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--max-rules", "0"], "at least 1"),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--set", "forest.trees=3"], 'no setting "trees"'),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--set", "rules.directions={"], "not valid JSON"),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--drop", "x", "--amount", "x"], "both used and left"),
        ("x,y\n" + "a,bad\nb,good\n" * 9, ["--amount", "x"], "not a number column"),
        ("x,y\n" + "1,bad\n2,good\n" * 9, ["--test-from", "1.1.2021"], "a date like"),
    ],
)
def test_bad_input_gets_one_plain_line_and_no_file(run, tmp_path, content, flags, cause):
    data, out = tmp_path / "a.csv", tmp_path / "p.grove"
    data.write_text(content, encoding="utf-8")
    message = run("fit", data, "--target", "y", "--bad", "bad", *flags, "--out", out, expecting=2)
    assert cause in message
    assert message.count("\n") == 1
    assert not out.exists()


def test_fit_never_writes_over_its_data(run, tmp_path):
    data = tmp_path / "a.csv"
    data.write_bytes(GERMAN.read_bytes())
    assert "would overwrite" in run("fit", data, *FIT[2:], "--out", data, expecting=2)
    assert data.read_bytes() == GERMAN.read_bytes()


def test_an_output_cannot_replace_a_file_of_another_kind(run, tmp_path):
    data, project = tmp_path / "other.csv", tmp_path / "other.grove"
    for path in (data, project):
        path.write_bytes(b"kept")
    assert "must end in .grove" in run(*FIT, "--out", data, expecting=2)
    assert "name of a project" in run(
        "export", "p.grove", "--format", "sql", "--out", project, expecting=2
    )
    assert data.read_bytes() == project.read_bytes() == b"kept"


def test_fit_tells_what_it_took_for_good_and_that_bad_rows_are_few(tmp_path, capsys):
    data = tmp_path / "a.csv"
    data.write_text("x,y\n" + "1,yes\n1,Y\n2,no\n3,no\n" * 16, encoding="utf-8")
    fit = ["fit", data, "--target", "y", "--bad", "yes", *SMALL, "--out", tmp_path / "p.grove"]
    assert run_command([str(argument) for argument in fit]) == 0
    warnings = capsys.readouterr().err
    assert 'Counted as good: "no" (32) and "Y" (16).' in warnings
    assert "only 12 bad rows" in warnings


def test_an_interruption_gets_one_line(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("rulegrove.services.pipeline.build_rules", interrupt)
    assert run("demo", expecting=2).startswith("rulegrove: Interrupted.")


def test_a_scored_file_is_read_back_by_its_inputs_and_not_by_its_results(run, tmp_path):
    names = {"duration_in_month": "Score", "creditability": "decision", "purpose": "=purpose"}
    loans = pd.read_csv(GERMAN)[list(names)].rename(columns=names)
    loans["=purpose"] = "=" + loans["=purpose"]
    data, project, once, twice = (tmp_path / n for n in ("a.csv", "p.grove", "1.csv", "2.csv"))
    loans.to_csv(data, index=False)
    run("fit", data, "--target", "decision", "--bad", "bad", *SMALL, "--out", project)
    run("score", project, data, "--out", once)
    run("score", project, once, "--out", twice)
    results = ["score", "forest_probability"]
    assert pd.read_csv(twice)[results].equals(pd.read_csv(once)[results])
    live = json.loads(run("feedback", project, once, "--json"))["live"]
    assert (live["known"], live["bad"]) == (1000, 300)
    area = roc_auc_score(loans["decision"] == "bad", pd.read_csv(once)["score"])
    assert live["auc"] == pytest.approx(area)
