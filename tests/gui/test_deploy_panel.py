from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from PySide6.QtWidgets import QFileDialog

from rulegrove.models.settings.pipeline import ForestSettings
from tests.data_files import GERMAN


def opened(app, project):
    return app.open(project, "Deploy").deploy


@pytest.mark.parametrize("name", ["german_points", "german_vote"])
def test_a_file_is_scored_and_its_first_rows_shown(app, request, tmp_path, name):
    panel = opened(app, request.getfixturevalue(name))
    app.choose_file(GERMAN, target := tmp_path / "scored.csv")
    app.click(panel.score_button)
    declined = (pd.read_csv(target)["decision"] == "decline").sum()
    assert f"decline {declined}" in panel.outcome.label.text()
    assert panel.preview.model().rowCount() == 200


def test_a_file_is_scored_as_the_preview_was_told_to_read_it(app, german_points, tmp_path):
    loans, source = pd.read_csv(GERMAN), tmp_path / "in.xlsx"
    with pd.ExcelWriter(source, engine="xlsxwriter") as book:
        loans[:30].to_excel(book, sheet_name="May", index=False)
        loans[30:37].to_excel(book, sheet_name="June", index=False)
    panel = opened(app, german_points)
    panel.ask_options.setChecked(True)
    app.accept_next_import(sheet="June")
    app.choose_file(source, target := tmp_path / "scored.csv")
    app.click(panel.score_button)
    assert pd.read_csv(target)["credit_amount"].tolist() == loans["credit_amount"][30:37].tolist()


def test_a_missing_column_is_named(app, german_points, tmp_path):
    needed = german_points.working_rules.rule_set.columns[0]
    pd.read_csv(GERMAN).drop(columns=needed).to_csv(source := tmp_path / "in.csv", index=False)
    panel = opened(app, german_points)
    app.choose_file(source, tmp_path / "scored.csv")
    app.click(panel.score_button)
    assert needed in str(app.failures.pop())
    assert not panel.outcome.isVisible()


def test_a_file_in_another_unit_is_scored_only_once_confirmed(app, german_points, tmp_path):
    rows, panel = pd.read_csv(GERMAN), opened(app, german_points)
    rows.assign(duration_in_month=30 * rows.duration_in_month).to_csv(tmp_path / "in.csv")
    for choice in (None, "The values are right: score them"):
        app.answer(choice)
        app.choose_file(tmp_path / "in.csv", target := tmp_path / "scored.csv")
        app.click(panel.score_button)
        assert target.exists() == bool(choice)


def test_sql_is_exported_with_its_proof(app, german_points, tmp_path):
    panel = opened(app, german_points)
    panel.dialect.setCurrentText("SQL Server")
    panel.table_name.setText("risk.new")
    app.choose_file(target := tmp_path / "rules.sql")
    app.click(panel.export_button)
    assert "Mismatches: 0." in panel.outcome.label.text()
    assert "FROM [risk].[new]" in target.read_text(encoding="utf-8")
    assert "not run this on SQL Server" in panel.outcome.label.text()
    assert panel.exports.model().rowCount() == 1
    assert app.session.project.policy.log[-1].edit.fingerprint in target.read_text(encoding="utf-8")


def test_the_report_is_saved_in_both_forms(app, german_points, tmp_path):
    panel = opened(app, german_points)
    app.choose_file(tmp_path / "report")
    app.click(panel.pdf_button)
    app.click(panel.html_button)
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert b"Validation report" in (tmp_path / "report.html").read_bytes()


def test_nothing_leaves_a_project_that_is_out_of_date(app, german_points):
    settings = german_points.settings.changed(forest=ForestSettings(n_trees=7))
    panel = opened(app, replace(german_points, settings=settings))
    assert "out of date" in panel.blocked.label.text()
    buttons = (panel.score_button, panel.export_button, panel.pdf_button, panel.html_button)
    assert not any(button.isEnabled() for button in buttons)


@pytest.mark.parametrize(
    ("name", "stem"),
    [("loans.csv.gz", "loans"), ("loans.2024.csv", "loans.2024"), ("loans.2024.ZIP", "loans.2024")],
)
def test_an_export_is_named_after_the_data(app, german_points, monkeypatch, name, stem):
    panel = opened(app, replace(german_points, table=replace(german_points.table, name=name)))
    offered = []

    def cancel(parent, title, suggested, filters):
        offered.append(Path(suggested).name)
        return "", ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", cancel)
    app.click(panel.export_button)
    assert offered == [f"{stem} rules.sql"]
