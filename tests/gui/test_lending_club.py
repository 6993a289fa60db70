"""A year in the life of a policy, on a lender's raw file and from the window alone."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from rulegrove.models.dataset import Part
from rulegrove.models.rules import Interval
from tests.data_files import data_file
from tests.gui.gestures import choose, column, drag, edit, type_in

SET_AT_FUNDING = ("funded_amnt", "funded_amnt_inv")
KNOWN_LATER = (
    "total_",
    "out_prncp",
    "last_",
    "next_",
    "debt_settlement",
    "settlement_",
    "collection_r",
)


def build_up_to_2010(app, path):
    app.choose_file(path)
    app.accept_next_import()
    app.click(app.window.start_page.data_button)
    page = app.go_to("Data")
    choose(page.outcome.target, "loan_status")
    app.settle()
    choose(page.split.basic.editors["split"], "By date (out of time)")
    choose(page.split.date_column, "issue_d")
    type_in(page.split.test_from, "2011-01-01")
    app.settle()
    assert "leak" in page.banner.label.text()
    app.click(page.banner.button)
    names = column(page.columns.table, "Column")
    for name in SET_AT_FUNDING:
        edit(page.columns.table, names.index(name), "Role", "ignored")
        app.settle()
    app.click(page.build_button)
    return app.session.project


def move_a_threshold(app, page):
    rules = page.controller.policy.rule_set.rules
    position, rule = next(
        (position, rule)
        for position, rule in enumerate(rules)
        if isinstance(first := rule.conditions[0], Interval) and 0 < first.high < float("inf")
    )
    page.rules.table.select_row(position)
    app.click(page.rules.edit_button)
    type_in(page.rules.dialog.editors[0].up_to, f"{rule.conditions[0].high + 1:g}", enter=False)
    type_in(page.rules.dialog.why, "Asked for by the committee", enter=False)
    app.click(page.rules.dialog.ok_button)
    moved = page.controller.policy.rule_set.rules[position].conditions[0]
    assert moved.high == pytest.approx(rule.conditions[0].high + 1)


def test_rules_from_2010_are_edited_deployed_and_monitored_on_2011(app, tmp_path):
    path = data_file("credit/lending_club_2007_2011.csv.gz")
    raw = pd.read_csv(path, dtype=str, keep_default_na=False)
    is_2011 = raw["issue_d"].str.endswith("2011")
    raw[is_2011].to_csv(loans := tmp_path / "2011.csv", index=False)

    project = build_up_to_2010(app, path)
    dataset = project.front.dataset
    assert ((dataset.parts == Part.TRAINING) == ~is_2011).all()
    leaks = [n for n in dataset.columns if n.startswith(KNOWN_LATER) or n == "recoveries"]
    assert leaks == ["total_acc"]  # The number of accounts, known at application.

    page = app.go_to("Policy")
    move_a_threshold(app, page)
    page.go_to("Cut-offs")
    app.settle()
    drag(app, page.cutoffs, "decline_above", 70)

    page = app.go_to("Deploy")
    app.choose_file(loans, save_as=(scored := tmp_path / "2011 scored.csv"))
    app.click(page.deploy.score_button)
    rows = pd.read_csv(scored, low_memory=False)
    assert len(rows) == is_2011.sum()
    assert set(rows["decision"]) == {"approve", "refer", "decline"}

    page = app.go_to("Monitor")
    app.choose_file(scored)
    app.accept_next_import()
    app.click(page.monitor.empty.button)
    choose(page.monitor.dialog.date, "issue_d")
    app.click(page.monitor.dialog.ok_button)
    record, is_bad = page.monitor.record, rows["loan_status"].str.endswith("Charged Off")
    pairs = mannwhitneyu(rows["score"][is_bad], rows["score"][~is_bad]).statistic
    assert (record.total.known, record.total.bad) == (len(rows), is_bad.sum())
    assert record.total.auc == pytest.approx(pairs / is_bad.sum() / (~is_bad).sum())
    assert 0.64 < record.total.auc < 0.75  # Any higher would be a leak.
    assert len(record.periods) == 12

    page = app.go_to("Deploy")
    choose(page.deploy.dialect, "SQLite")
    app.choose_file(sql := tmp_path / "rules.sql")
    app.click(page.deploy.export_button)
    assert "Mismatches: 0." in page.deploy.outcome.label.text()
    with closing(sqlite3.connect(":memory:")) as database:
        tested = list(app.session.project.policy.rule_set.columns)
        project.table.frame.loc[is_2011, tested].to_sql("applications", database, index=False)
        answer = pd.read_sql(sql.read_text(encoding="utf-8"), database)
    assert answer["score"].tolist() == rows["score"].tolist()
    assert answer["decision"].tolist() == rows["decision"].tolist()

    app.choose_file(report := tmp_path / "report.pdf")
    app.click(page.deploy.pdf_button)
    assert report.read_bytes().rstrip().endswith(b"%%EOF")
