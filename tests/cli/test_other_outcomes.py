import json
import re

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from rulegrove.services.cli.parser import run_command
from rulegrove.services.projects.grove import save_project
from rulegrove.services.runtime.progress import Progress
from tests.cli.test_main_job import run  # noqa: F401
from tests.other_outcomes import houses


@pytest.fixture
def saved(predicting, tmp_path):
    def saved(target):
        save_project(predicting[target], tmp_path / "p.grove", Progress())
        houses()[:60].to_csv(tmp_path / "new.csv", index=False)
        return tmp_path / "p.grove", tmp_path / "new.csv", tmp_path / "out.csv"

    return saved


def test_fit_without_bad_builds_rules_or_else_keeps_the_model(tmp_path, capsys):
    data, flags = tmp_path / "d.csv", ["--set", "forest.n_trees=10", "--max-conditions", "3"]
    houses()[["area", "street", "price"]].to_csv(data, index=False)
    fit = ["fit", str(data), "--target", "price", "--out", str(tmp_path / "p.grove"), *flags]
    assert run_command(fit) == 0
    assert "Start at" in (printed := capsys.readouterr().out) and "Mean absolute error" in printed
    pd.DataFrame({"area": [50] * 58 + [60, 70], "price": np.arange(60) % 7}).to_csv(
        data, index=False
    )
    assert run_command([*fit, "--holdout", "0"]) == 0
    assert "Only the model is kept" in capsys.readouterr().err


@pytest.mark.parametrize("target", ["price", "grade"])
def test_a_scored_file_follows_from_the_json_of_the_rules(run, saved, target):  # noqa: F811
    project, data, out = saved(target)
    run("score", project, data, "--out", out)
    scored, told = pd.read_csv(out), json.loads(run("rules", project, "--json"))
    classes = told["classes"]
    assert list(scored)[7:] == [
        *("prediction", *(f"probability_{name}" for name in classes), "warnings"),
        *("rules_prediction", *(f"rules_probability_{name}" for name in classes), "rules"),
    ]
    for _, row in scored.fillna({"rules": ""}).iterrows():
        met = [rule for rule in told["rules"] if rule["id"] in re.findall(r"R\d+", row.rules)]
        if not classes:
            assert row.rules_prediction == told["base"] + sum(rule["amount"] for rule in met)
            continue
        totals = [told["base"][c] + sum(rule["class_points"][c] for rule in met) for c in classes]
        odds = 2 ** (np.array(totals) / 20)
        assert row.filter(like="rules_probability").tolist() == pytest.approx(odds / odds.sum())
        assert row.rules_prediction == classes[odds.argmax()]


def test_exports_need_no_policy_and_a_policy_is_refused(run, saved, tmp_path):  # noqa: F811
    project = saved("grade")[0]
    before, told = project.read_bytes(), json.loads(run("rules", project, "--json"))
    assert "Mismatches: 0" in run("export", project, "--out", tmp_path / "r.sql")
    for suffix in ("json", "xlsx"):
        run("export", project, "--out", tmp_path / f"r.{suffix}")
    points = [list(rule["class_points"].values()) for rule in told["rules"]]
    exported = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))
    assert [rule["class_points"] for rule in exported["rules"]] == points
    sheet = CalamineWorkbook.from_path(tmp_path / "r.xlsx").get_sheet_by_name("Rules").to_python()
    assert [row[2:6] for row in sheet[1:]] == points and project.read_bytes() == before
    assert "bad and good" in run("policy", project, expecting=2)


@pytest.mark.parametrize(("target", "shown"), [("price", "against actual"), ("grade", "Confusion")])
def test_the_report_gives_the_figures_and_speaks_of_no_lending(run, saved, target, shown):  # noqa: F811
    project, _, out = saved(target)
    run("report", project, "--out", report := out.with_suffix(".html"))
    test = json.loads(run("rules", project, "--json"))["test"]
    body = report.read_text("utf-8").partition("<body>")[2]
    assert shown in body and f"{test.get('r2') or test['macro_auc']:.3f}" in body
    assert not re.search("applicant|bad rate|declin", body, re.IGNORECASE)
