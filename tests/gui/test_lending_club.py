"""A year in the life of a policy, on a lender's raw file and from the window alone."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from rulegrove.models.dataset import Part
from rulegrove.models.policy.monitoring import Topic
from tests.data_files import data_file
from tests.gui.gestures import cells, choose, column, edit, type_in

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
NAMES = {
    "annual_inc": "Annual income",
    "loan_to_income": "Loan amount in relation to income",
    "inq_last_6mths": "Number of recent credit inquiries",
    "revol_util": "Use of revolving credit",
}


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
    names = column(page.columns.table, "Column")
    for name in SET_AT_FUNDING:
        edit(page.columns.table, names.index(name), "Role", "ignored")
        app.settle()
    page.tabs.setCurrentWidget(page.formulas)
    app.settle()
    app.click(page.formulas.add_button)
    type_in(page.formulas.dialog.name, "loan_to_income", enter=False)
    type_in(page.formulas.dialog.formula, "loan_amnt / annual_inc", enter=False)
    app.click(page.formulas.dialog.ok_button)
    app.click(page.build_button)
    return app.session.project


def add_two_knock_outs(app, page):
    page.go_to("Knock-outs")
    tab = page.tab("Knock-outs")
    app.click(tab.add_button)
    choose(tab.dialog.column, "loan_to_income")
    type_in(tab.dialog.value, "0.45", enter=False)
    type_in(tab.dialog.why, "Asked for by the committee", enter=False)
    app.click(tab.dialog.ok_button)
    app.click(tab.missing_button)
    next(one for one in tab.missing_menu.actions() if one.text() == "revol_util").trigger()
    tab.missing_menu.close()
    app.settle()


def approve_80_percent_on_a_600_point_scale(app, page):
    page.go_to("Cut-offs")
    app.settle()
    app.click(page.tab("Cut-offs").scale_button)
    app.click(page.tab("Cut-offs").dialog.ok_button)
    type_in(page.tab("Cut-offs").target.percent, "80")
    app.click(page.tab("Cut-offs").target.set_button)
    return page.tab("Cut-offs").boxes["decline_above"].value()


def name_the_columns(app, page, sheet):
    page.go_to("Reasons")
    app.settle()
    names = {name: f"Item {place}" for place, name in enumerate(page.tab("Reasons").names)} | NAMES
    pd.DataFrame({"Column": names.keys(), "Business name": names.values()}).to_csv(
        sheet, index=False
    )
    app.choose_file(sheet)
    app.click(page.tab("Reasons").import_button)
    return names


def test_a_policy_from_2010_is_built_deployed_and_monitored_on_2011(app, tmp_path):
    path = data_file("credit/lending_club_2007_2011.csv.gz")
    raw = pd.read_csv(path, dtype=str, keep_default_na=False)
    is_2011 = raw["issue_d"].str.endswith("2011")
    raw[is_2011].to_csv(loans := tmp_path / "2011.csv", index=False)

    project = build_up_to_2010(app, path)
    dataset = project.front.dataset
    assert ((dataset.parts == Part.TRAINING) == ~is_2011).all()
    leaks = [n for n in dataset.columns if n.startswith(KNOWN_LATER) or n == "recoveries"]
    assert leaks == ["total_acc"]  # The number of accounts, known at application.
    assert "loan_to_income" in dataset.columns

    page = app.go_to("Policy")
    add_two_knock_outs(app, page)
    cutoff = approve_80_percent_on_a_600_point_scale(app, page)
    assert float(page.tab("Cut-offs").cards.cards[0].value.rstrip("%")) == pytest.approx(
        80, abs=1.5
    )
    names = name_the_columns(app, page, tmp_path / "dictionary.csv")
    page.go_to("Knock-outs")
    app.settle()
    assert cells(page.tab("Knock-outs").table)[0][2] == "Loan amount in relation to income > 0.45"

    page = app.go_to("Deploy")
    app.choose_file(loans, save_as=(scored := tmp_path / "2011 scored.csv"))
    app.click(page.deploy.score_button)
    rows = pd.read_csv(scored, low_memory=False)
    assert len(rows) == is_2011.sum()
    too_large, unknown = rows["loan_amnt"] / rows["annual_inc"] > 0.45, rows["revol_util"].isna()
    declined = too_large | (rows["scaled_score"] < cutoff)
    wanted = np.select([declined, unknown], ["decline", "refer"], "approve")
    assert rows["decision"].tolist() == wanted.tolist() and len(set(wanted)) == 3
    assert set(rows["reason_1"][too_large]) == {"Loan amount in relation to income too high"}
    assert (rows["reason_1"].isna() == (wanted == "approve")).all()
    for code, sentence in rows[["reason_code_1", "reason_1"]].dropna().drop_duplicates().to_numpy():
        assert sentence.startswith(names[code]) and not set(sentence) & set("_≤<>")
    income_blamed = rows["reasons"].str.contains("Annual income too low", na=False)
    assert (rows["annual_inc"][income_blamed] < 200_000).all()

    choose(page.deploy.dialect, "SQLite")
    app.choose_file(sql := tmp_path / "rules.sql")
    app.click(page.deploy.export_button)
    assert "Mismatches: 0." in page.deploy.outcome.label.text()
    with closing(sqlite3.connect(":memory:")) as database:
        applications = project.table.frame[is_2011].drop(columns="loan_to_income")
        applications.to_sql("applications", database, index=False)
        answer = pd.read_sql(sql.read_text(encoding="utf-8"), database)
    for name in ("score", "scaled_score", "decision", *(f"reason_code_{n}" for n in "1234")):
        assert answer[name].fillna("").tolist() == rows[name].fillna("").tolist(), name

    app.choose_file(report := tmp_path / "report.html")
    app.click(page.deploy.html_button)
    text = report.read_text(encoding="utf-8")
    assert "Loan amount in relation to income" in text and "Asked for by the committee" in text
    assert f"{cutoff:.0f} or more" in text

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
    approvals = record.verdict.finding(Topic.APPROVAL_RATE)
    assert approvals.live == pytest.approx((wanted == "approve").mean())
    approved = record.verdict.decisions[0]
    assert approved.bad_rate == pytest.approx(is_bad[wanted == "approve"].mean())
    assert record.verdict.state == max(finding.state for finding in record.verdict.findings)
    assert record.verdict.headline in page.conclusion.text()
