import sqlite3
from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import SwitchRule
from rulegrove.models.policy.live import MONTH
from rulegrove.models.rules import CategorySet, Interval
from rulegrove.models.settings.pipeline import ForestSettings, Role
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.projects.grove import open_project
from rulegrove.services.projects.stripping import save_without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN
from tests.gui.gestures import column, drag, edit

TABS = ("Rules", "Knock-outs", "Cut-offs", "Mine rules", "Reasons", "Swap set", "Groups", "History")


@pytest.fixture(params=["german_points", "german_vote"])
def project(request):
    return request.getfixturevalue(request.param)


def switch(table, row, on):
    state = Qt.CheckState.Checked if on else Qt.CheckState.Unchecked
    table.rows.setData(table.rows.index(row, 0), state, Qt.ItemDataRole.CheckStateRole)


def card(tab, title):
    return next(card.value for card in tab.cards.cards if card.title.startswith(title))


def feed(app, path, date=None, **read_options):
    page = app.go_to("Monitor")
    app.choose_file(path)
    app.accept_next_import(**read_options)
    app.click(
        page.monitor.empty.button if page.monitor.empty.isVisible() else page.monitor.feed_button
    )
    if date:
        page.monitor.dialog.date.setCurrentText(date)
    app.qtbot.keyClick(page.monitor.dialog, Qt.Key.Key_Return)  # Import is the default.
    app.settle()
    return page


def test_from_rules_to_a_monitored_exported_and_reported_policy(app, project, tmp_path):
    page = app.open(project, "Policy")
    page.tab("Rules").table.select_row(0)
    app.click(page.tab("Rules").edit_button)
    dialog = page.tab("Rules").dialog
    dialog.wording.setText("Too little on the account")
    dialog.why.setText("Plainer words")
    app.click(dialog.ok_button)

    page.go_to("Cut-offs")
    app.settle()
    drag(app, page.tab("Cut-offs"), "decline_above", 25)
    cutoffs = app.session.project.policy.cutoffs
    assert cutoffs.refer_above < cutoffs.decline_above

    page = app.go_to("Deploy")
    scored, paths = tmp_path / "scored.csv", iter([GERMAN, tmp_path / "scored.csv"])
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ask_open_path", "ask_save_path"):
            patch.setattr(f"rulegrove.gui.dialogs.files.{name}", lambda *_: next(paths))
        app.click(page.deploy.score_button)
    rows = pd.read_csv(scored)
    assert set(rows["decision"]) == {"approve", "refer", "decline"}

    page = feed(app, scored)
    assert page.monitor.record.total.bad == 300
    fed = app.session.project
    page = feed(app, scored)
    assert app.session.project is fed and "Nothing changed" in page.monitor.message.label.text()

    page = app.go_to("Deploy")
    page.deploy.dialect.setCurrentIndex(page.deploy.dialect.findData("sqlite"))
    app.choose_file(tmp_path / "rules.sql")
    app.click(page.deploy.export_button)
    database = sqlite3.connect(":memory:")
    pd.read_csv(GERMAN).to_sql("applications", database, index=False)
    answer = pd.read_sql((tmp_path / "rules.sql").read_text(encoding="utf-8"), database)
    database.close()
    assert answer["decision"].tolist() == rows["decision"].tolist()
    app.choose_file(tmp_path / "report.html")
    app.click(page.deploy.html_button)
    assert "Plainer words" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_switch_updates_the_figures_is_logged_and_can_be_undone(app, project):
    page = app.open(project, "Policy")
    before, promised = (
        card(page.tab("Rules"), "AUC"),
        column(page.tab("Rules").table, "AUC without it")[0],
    )
    assert app.session.project.policy is None
    page.controller.reason.setText("<b>Audit</b>")
    switch(page.tab("Rules").table, 0, False)
    assert card(page.tab("Rules"), "AUC") == f"{promised:.3f}" != before
    page.controller.rows.setCurrentIndex(1)
    switch(page.tab("Rules").table, 1, False)
    first, second = app.session.project.policy.log[1:]
    assert (first.reason, first.test_visible) == ("<b>Audit</b>", False)
    assert (second.reason, second.test_visible) == ("", True)
    page.controller.rows.setCurrentIndex(0)
    app.click(page.undo_button)
    app.click(page.undo_button)
    assert app.session.project is project and card(page.tab("Rules"), "AUC") == before
    app.click(page.redo_button)
    assert column(page.tab("Rules").table, "On")[:2] == [False, True]


def test_the_builder_makes_the_rule_that_was_typed(app, german_points):
    page = app.open(german_points, "Policy")
    app.click(page.tab("Rules").add_button)
    dialog = page.tab("Rules").dialog
    app.click(dialog.more_button)
    number, labels = dialog.editors
    assert number.column.findData("creditability") < 0
    labels.column.setCurrentText("Housing")
    labels.test.setCurrentText("is none of")
    labels.labels.findItems("own", Qt.MatchFlag.MatchExactly)[0].setCheckState(
        Qt.CheckState.Checked
    )
    number.column.setCurrentText("Loan amount")
    number.above.setText("7,500")
    app.click(dialog.ok_button)
    assert "plain number" in dialog.problem.label.text() and app.session.project.policy is None
    number.above.setText("7500.5")
    number.missing.setChecked(True)
    app.click(dialog.ok_button)
    assert app.session.project.policy.rule_set.rules[-1].conditions == (
        Interval("credit_amount", 7500.5, includes_missing=True),
        CategorySet("housing", ("own",), negated=True),
    )
    app.answer("Keep them, refit the others")
    app.click(page.tab("Rules").refit_button)
    assert app.session.project.policy.log[-1].text.endswith("kept as set by hand: U1")
    assert app.session.project.policy.rule_set.rules[-1].weight == 10


def test_points_typed_into_a_band_change_that_band_alone(app, german_points):
    tab = app.open(german_points, "Policy").tab("Rules")
    frame, before = german_points.table.frame, german_points.chosen_rules.rule_set
    assert tab.sheet.isVisible() and not tab.table.isVisible()
    bands = [line for line in tab.sheet.lines if line.conditions[0].column == "duration_in_month"]
    bands = [line for line in bands if line.is_band]
    expected = score_rows(before, frame).score
    for line in (bands[1], bands[-1], bands[1]):  # Its rules are shared, are not, and are both.
        position = [other.conditions for other in tab.sheet.lines].index(line.conditions)
        tab.sheet.table.select_row(position)
        typed = column(tab.sheet.table, "Points")[position] + 5
        edit(tab.sheet.table, position, "Points", f"{typed:+g}")
        expected += 5 * line.conditions[0].covers(frame["duration_in_month"])
        rule_set = app.session.project.policy.rule_set
        assert score_rows(rule_set, frame).score.tolist() == expected.tolist()
    assert len(rule_set.rules) == len(before.rules) + 1
    app.click(tab.edit_button)
    assert tab.dialog.windowTitle() == "Edit rule U1"
    tab.dialog.reject()
    tab.views.setCurrentIndex(1)
    assert len(tab.table.rows.order) == len(rule_set.rules) and not tab.sheet.isVisible()


def test_saving_any_rule_untouched_changes_nothing(app, project):
    page = app.open(project, "Policy")
    for position in range(min(len(project.chosen_rules.rule_set.rules), 8)):
        page.tab("Rules").table.select_row(position)
        app.click(page.tab("Rules").edit_button)
        app.click(page.tab("Rules").dialog.ok_button)
    assert app.session.project is project


def test_stepping_a_cutoff_makes_one_change_and_pushes_the_other(app, german_points):
    page = app.open(german_points, "Policy")
    page.go_to("Cut-offs")
    box, start = (
        page.tab("Cut-offs").boxes["refer_above"],
        german_points.chosen_rules.rule_set.cutoff,
    )
    for key in (Qt.Key.Key_Up,) * 5 + (Qt.Key.Key_Return,):
        app.qtbot.keyClick(box, key)
    policy = app.session.project.policy
    assert policy.cutoffs == Cutoffs(start + 5, start + 5) and len(policy.log) == 2


def test_versions_are_saved_compared_and_restored(app, german_points):
    page = app.open(german_points, "Policy")
    page.go_to("History")
    page.tab("History").name.setText("Signed off")
    app.click(page.tab("History").save_button)
    page.go_to("Rules")
    switch(page.tab("Rules").table, 0, False)
    page.go_to("History")
    page.tab("History").versions.select_row(0)
    app.click(page.tab("History").compare_button)
    assert column(page.tab("Swap set").changes, "Change") == ["switched off"]
    moved = column(page.tab("Swap set").swaps.groups, "Rows")[:3]
    assert sum(moved) > 0 and page.tab("Swap set").swaps.members.rows.rowCount() == next(
        filter(None, moved)
    )
    assert page.tab("Swap set").before.count() == 2  # No column of the sample holds decisions.
    page.go_to("History")
    app.click(page.tab("History").restore_button)
    policy = app.session.project.policy
    assert policy.rule_set == german_points.chosen_rules.rule_set and len(policy.versions) == 2


def test_exported_rules_import_again(app, german_points, tmp_path):
    page = app.open(edit_project(german_points, SwitchRule("R1", False)), "Policy")
    exported = app.session.project.policy.rule_set
    page = app.go_to("Deploy")
    page.deploy.format.setCurrentIndex(page.deploy.format.findData("json"))
    app.choose_file(tmp_path / "rules.json")
    app.click(page.deploy.export_button)
    page = app.open(german_points, "Policy")
    page.go_to("History")
    app.click(page.tab("History").import_button)
    assert app.session.project.policy.rule_set == exported and page.banner.isVisible()


def test_another_choice_on_the_rules_page_is_offered_for_adoption(app, german_points):
    page = app.open(edit_project(german_points, SwitchRule("R1", False)), "Policy")
    assert not page.banner.isVisible()
    app.session.update("Choose", chosen=0)
    app.click(page.banner.button)
    assert len(column(page.tab("Rules").table, "On")) == 1 and not page.banner.isVisible()


def test_an_update_is_shown_first_and_then_replays(app, german, tmp_path):
    rules = RuleSettings(points=PointsSettings(population=20, generations=8))
    quick = german.settings.changed(forest=ForestSettings(n_trees=20), rules=rules)
    page = app.open(build_rules(replace(german, settings=quick), Progress()), "Policy")
    rows = pd.read_csv(GERMAN).iloc[:400]
    rows.loc[rows["telephone"] != "none", "creditability"] = "bad"
    rows.assign(credit_amount=rows["credit_amount"] + 1).to_csv(tmp_path / "new.csv", index=False)
    page = feed(app, tmp_path / "new.csv")
    fed = app.session.project
    app.click(page.monitor.update_button)
    dialog = page.monitor.dialog
    left, *taken = column(dialog.table, "Rule")
    assert app.session.project is fed and taken
    edit(dialog.table, 0, "Take", Qt.CheckState.Unchecked, Qt.ItemDataRole.CheckStateRole)
    app.settle()
    dialog.half_life.setValue(6)
    assert dialog.again_button.isEnabled() and not dialog.accept_button.isEnabled()
    dialog.half_life.setValue(0)
    app.click(dialog.accept_button)
    before, after = ({r.id: r for r in p.policy.rule_set.rules} for p in (fed, app.session.project))
    assert [name for name in after if after[name] != before.get(name)] == taken
    assert f"not taken: {left}" in app.session.project.policy.log[-2].text
    switch(page.monitor.batches, 0, False)
    assert page.monitor.record is None
    page = app.go_to("Policy")
    page.go_to("History")
    app.click(page.tab("History").replay_button)
    assert page.tab("History").dialog.verdict.text().startswith("Every figure is reproduced")


def test_no_tab_calls_a_vote_share_a_probability(app, german_vote):
    data = german_vote.settings.data.changed(roles={"age_in_years": Role.PROTECTED})
    page = app.open(
        replace(german_vote, settings=german_vote.settings.changed(data=data)), "Policy"
    )
    for title in TABS:
        page.go_to(title)
        app.settle()
        texts = [label.text().lower() for label in page.findChildren(QLabel) if label.isVisible()]
        assert not [text for text in texts if "probab" in text or "predicted" in text]
    assert sum(column(page.tab("Groups").table, "Rows")) == 750


def test_without_customer_data_rules_can_still_be_switched(app, german_points, tmp_path):
    app.open(german_points)
    feed(app, GERMAN)
    save_without_customer_data(app.session.project, tmp_path / "p.grove", Progress())
    page = app.open(open_project(tmp_path / "p.grove"), "Policy")
    switch(page.tab("Rules").table, 0, False)
    assert not app.session.project.policy.rule_set.rules[0].enabled
    for title in TABS:
        page.go_to(title)
        app.settle()
        assert not page.tab("Swap set").isVisible()
    assert not app.go_to("Monitor").monitor.isVisible()


def test_without_rules_the_page_says_what_to_do(app, german):
    assert app.open(german, "Policy").empty.button.text() == "Build rules"


def test_a_forest_without_rules_can_still_score(app, german_points):
    page = app.open(replace(german_points, front=None, chosen=0), "Deploy")
    assert page.deploy.score_button.isVisible() and page.deploy.score_button.isEnabled()
    assert not page.deploy.export_button.isEnabled()


@pytest.mark.parametrize(
    ("order", "months"), [("dmy", {"2024-03", "2024-04"}), ("mdy", {"2024-01"}), (None, None)]
)
def test_ambiguous_dates_of_outcomes_are_chosen_or_named(
    app, german_points, tmp_path, order, months
):
    loans = pd.read_csv(GERMAN).assign(decided=["01/03/2024", "01/04/2024"] * 500)
    loans.to_csv(tmp_path / "outcomes.csv", index=False)
    page = app.open(german_points, "Policy")
    page = feed(app, tmp_path / "outcomes.csv", "decided", date_order=order)
    is_named = 'in column "decided" is ambiguous' in page.monitor.message.label.text()
    assert is_named == (order is None)
    if order:
        assert set(app.session.project.policy.live.batches[0].cases[MONTH]) == months
