"""Knock-outs, the scale, profit and the dictionary on the Policy page."""

import math

import pandas as pd
from PySide6.QtCore import Qt

from rulegrove.models.policy.edits import SetScale
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.scorers import decided
from tests.data_files import GERMAN
from tests.gui.gestures import choose, column, edit, type_in
from tests.gui.test_policy_page import feed


def open_tab(app, project, title):
    page = app.open(project, "Policy")
    page.go_to(title)
    app.settle()
    return page


def training_rows(project):
    return project.table.frame.iloc[project.front.dataset.development_rows]


def test_a_knock_out_is_built_from_choosers_counted_switched_and_undone(app, german_points):
    tab, rows = (
        open_tab(app, german_points, "Knock-outs").tab("Knock-outs"),
        training_rows(german_points),
    )
    app.click(tab.add_button)
    dialog = tab.dialog
    choose(dialog.column, "Loan term")
    type_in(dialog.value, "1,000", enter=False)
    app.click(dialog.ok_button)
    assert dialog.problem.isVisible() and app.session.project is german_points
    type_in(dialog.value, "36", enter=False)
    app.click(dialog.more_button)
    choose(dialog.column, "Housing")
    choose(dialog.test, "is not")
    type_in(dialog.value, "own", enter=False)
    app.click(dialog.ok_button)
    stopped = rows[(rows["duration_in_month"] > 36) & (rows["housing"] != "own")]
    assert column(tab.table, "IF") == ['Loan term > 36 months AND Housing is not "own"']
    assert column(tab.steps, "Stops")[0] == len(stopped) and sum(column(tab.steps, "Stops")) == 750
    assert column(tab.steps, "Bad rate")[0] == (stopped["creditability"] == "bad").mean()

    app.click(tab.missing_button)
    next(one for one in tab.missing_menu.actions() if one.text() == "Savings").trigger()
    tab.missing_menu.close()
    assert column(tab.table, "IF")[1] == "Savings is missing"
    edit(tab.table, 0, "On", Qt.CheckState.Unchecked, Qt.ItemDataRole.CheckStateRole)
    assert "Knock-out K1" not in column(tab.steps, "Step")
    for _ in range(3):
        app.session.undo_stack.undo()
    assert app.session.project is german_points and not column(tab.table, "IF")


def test_a_probability_is_typed_in_per_cent_and_never_above_one(app, german_points):
    tab = open_tab(app, german_points, "Knock-outs").tab("Knock-outs")
    app.click(tab.add_button)
    choose(tab.dialog.column, "The probability of bad")
    type_in(tab.dialog.value, "20", enter=False)
    app.click(tab.dialog.ok_button)
    assert "between 0 and 1" in tab.dialog.problem.label.text()
    type_in(tab.dialog.value, "20.5 %", enter=False)
    app.click(tab.dialog.ok_button)
    assert [k.formula for k in app.session.project.policy.knock_outs] == ["probability > 0.205"]


def test_cutoffs_are_set_by_share_and_typed_on_the_scale(app, german_points):
    page = open_tab(app, german_points, "Cut-offs")
    tab, rows = page.tab("Cut-offs"), training_rows(german_points)
    app.click(tab.scale_button)
    app.click(tab.dialog.ok_button)
    app.click(tab.target.set_button)
    found = decided(deployed(app.session.project), rows)
    approved = found["decision"] == "approve"
    assert abs(approved.mean() - 0.8) < 0.03 and f"{approved.mean():.1%}" in page.conclusion.text()
    assert (approved == (found["scaled_score"] >= tab.boxes["decline_above"].value())).all()

    type_in(tab.boxes["refer_above"], "540")
    found = decided(deployed(app.session.project), rows)
    approved = (found["decision"] == "approve").to_numpy()
    assert (approved == (found["scaled_score"] >= 540)).all()

    app.click(tab.profit_button)
    app.click(tab.dialog.ok_button)
    assert app.session.project.policy.economics == Economics(0.6, 0.15)
    earned = (rows["creditability"][approved] == "good").map({True: 0.15, False: -0.6}).sum()
    assert tab.profit.isVisible() and f"{100 * earned / 750:.2f} per" in tab.profit.title.text()


def test_on_a_scale_a_risky_rule_takes_points_away(app, german_points):
    page = open_tab(app, edit_project(german_points, SetScale(Scale(600, 50, 40))), "Rules")
    first = german_points.chosen_rules.rule_set.rules[0]
    assert column(page.tab("Rules").table, "THEN points")[0] == -2 * first.weight
    page.tab("Rules").table.select_row(0)
    app.click(page.tab("Rules").edit_button)
    page.tab("Rules").dialog.points.setValue(-math.copysign(100, first.weight))
    app.click(page.tab("Rules").dialog.ok_button)
    assert app.session.project.policy.rule_set.rules[0].weight == math.copysign(50, first.weight)


def test_the_dictionary_is_typed_exported_and_imported(app, german_points, tmp_path):
    page = open_tab(app, german_points, "Reasons")
    tab, name = page.tab("Reasons"), page.tab("Reasons").names[0]
    edit(tab.table, 0, "Business name", "<b>Ours</b>")
    edit(tab.table, 0, "Reason code", "007")
    typed = app.session.project.dictionary
    app.choose_file(sheet := tmp_path / "terms.xlsx")
    app.click(tab.export_button)
    assert len(pd.read_excel(sheet, engine="calamine")) == len(german_points.table.columns)
    page = open_tab(app, german_points, "Reasons")
    app.click(page.tab("Reasons").import_button)
    assert app.session.project.dictionary == typed and typed.code(name) == "007"
    page.go_to("Rules")
    assert "<b>Ours</b>" in column(page.tab("Rules").table, "IF")[0]


def test_the_rules_page_shows_the_policys_scale(app, german_points):
    page = app.open(edit_project(german_points, SetScale(Scale(600, 50, 40))), "Rules")
    rules = german_points.chosen_rules.rule_set.rules
    assert column(page.listing.table, "THEN points") == [-2 * rule.weight for rule in rules]
    assert "Higher is safer" in page.listing.sheet.use.text()


def test_the_performance_window_is_typed_logged_and_undone(app, german_points, tmp_path):
    loans = pd.read_csv(GERMAN).assign(decided=["2020-01-15", "2021-01-15"] * 500)
    loans.to_csv(tmp_path / "outcomes.csv", index=False)
    app.open(german_points, "Policy")
    tab = feed(app, tmp_path / "outcomes.csv", "decided").monitor
    app.click(tab.window_button)
    tab.dialog.months.setValue(18)
    tab.dialog.as_of.setText("2021-12")
    app.click(tab.dialog.ok_button)
    assert [period.mature_share for period in tab.record.periods] == [1, 0]
    assert "500 of the 1,000 outcomes are set aside" in tab.warnings.label.text()
    app.session.undo_stack.undo()
    app.settle()
    assert tab.record.total.mature_share == 1
