import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from rulegrove.gui import project_files
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.table import ReadOptions, describe_columns
from rulegrove.services.presenting.fields import Field
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN
from tests.gui.gestures import cells, choose, edit
from tests.tables import table_of


def start_long_search(app, german_points):
    rules = german_points.settings.rules
    rules = rules.changed(points=rules.points.changed(generations=100_000))
    page = app.open(
        replace(german_points, settings=german_points.settings.changed(rules=rules)), "Rules"
    )
    page.build_button.click()
    app.qtbot.waitUntil(lambda: page.plot.generation is not None, timeout=60_000)
    return page


def test_from_the_sample_to_a_reopened_project(app, tmp_path):
    app.click(app.window.start_page.sample_button)
    app.click(app.window.workspace.page("Data").build_button)
    rules = app.window.workspace.page("Rules")
    assert rules.isVisible()
    assert rules.plot.generation.number > 0

    assert rules.listing.sheet.isVisible()
    rules.tabs.setCurrentWidget(rules.front_tab)
    app.settle()
    spot = rules.plot.members.points()[2]
    where = rules.plot.view.mapFromScene(rules.plot.item.vb.mapViewToScene(spot.pos()))
    app.qtbot.mouseClick(rules.plot.view.viewport(), Qt.MouseButton.LeftButton, pos=where)
    app.qtbot.waitUntil(lambda: app.session.project.chosen == 2)
    project, listed = app.session.project, cells(rules.listing.table)
    assert len(listed) == len(project.front.members[2].rule_set.rules)

    app.choose_file(tmp_path / "loans.grove")
    app.window.files.save()
    app.settle()
    assert not app.session.is_modified
    app.window.files.close_project()
    assert app.window.start_page.recent.item(0).text().startswith("loans.grove")
    app.window.files.ask_and_open_project()
    app.settle()
    assert app.session.project.front.members == project.front.members
    assert np.array_equal(app.session.project.forest.outputs, project.forest.outputs)
    assert cells(app.go_to("Rules").listing.table) == listed


def test_the_rule_table_sorts_filters_copies_and_shows_rows(app, german_points):
    page = app.open(german_points, "Rules").listing
    rules, frame = german_points.chosen_rules.rule_set.rules, german_points.table.frame
    page.table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.DescendingOrder)
    points = [float(row[2].split()[0]) for row in cells(page.table)]
    assert points == sorted((rule.weight for rule in rules), reverse=True)
    page.table.select_row(1)
    assert page.details.table.rows.order.tolist() == np.flatnonzero(rules[1].covers(frame)).tolist()
    page.table.copy()
    assert QApplication.clipboard().text().splitlines()[1].startswith("R2\t")
    page.filter.setText("LOAN TERM")
    wanted = [r.id for r in rules if any("duration" in c.column for c in r.conditions)]
    assert sorted(row[0] for row in cells(page.table)) == sorted(wanted) != []


def test_changed_settings_mark_results_out_of_date_until_undone(app, german_points):
    forest = app.open(german_points, "Model")
    forest.panel.forest_form.editors["n_trees"].setValue(30)
    assert forest.banner.isVisible()
    rules = app.go_to("Rules")
    assert "Out of date" in rules.banner.label.text() and cells(rules.listing.table)
    app.session.undo_stack.undo()
    assert "Out of date" not in rules.banner.label.text()
    assert not app.session.is_modified


def test_stop_keeps_the_front_so_far(app, german_points):
    page = start_long_search(app, german_points)
    app.click(page.stop_button)
    assert app.session.project.front.stopped_early
    assert "stopped" in page.banner.label.text() and page.listing.sheet.isVisible()


def test_cancel_changes_nothing(app, german_points):
    page = start_long_search(app, german_points)
    app.click(app.window.status.cancel_button)
    assert app.session.project.front is german_points.front
    assert page.listing.sheet.isVisible() and page.build_button.isEnabled()


def test_closing_in_mid_run_ends_the_worker(app, german_points):
    start_long_search(app, german_points)
    assert app.window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("worker")]


def test_a_failure_names_its_cause_and_changes_nothing(app, german):
    settings = Settings(data=german.settings.data.changed(bad=("awful",)))
    project = replace(german, settings=settings)
    app.click(app.open(project, "Rules").build_button)
    assert '"awful" does not occur' in str(app.failures.pop())
    assert app.session.project is project


@pytest.mark.parametrize(
    ("answer", "stays_open"), [(None, True), ("Discard", False), ("Save", False)]
)
def test_unsaved_changes_are_asked_about(app, german_points, tmp_path, answer, stays_open):
    app.open(german_points, "Rules").choose(0)
    app.answer(answer)
    app.choose_file(tmp_path / "kept.grove")
    app.window.close()
    app.qtbot.waitUntil(lambda: bool(app.questions))
    app.settle()
    assert app.window.isVisible() == stays_open
    assert (tmp_path / "kept.grove").exists() == (answer == "Save")


@pytest.mark.parametrize("built", ["german_points", "german_vote"])
def test_a_case_shows_the_rules_that_fired_and_a_path(app, request, built):
    project = request.getfixturevalue(built)
    rule_set, page = project.chosen_rules.rule_set, app.open(project, "Cases")
    scores = score_rows(rule_set, project.table.frame)
    choose(page.list.filter, "Wrong")
    wrong = scores.flagged != (project.table.frame["creditability"] == "bad")
    assert page.list.table.rows.order.tolist() == np.flatnonzero(wrong).tolist()
    row = int(np.flatnonzero(wrong & scores.flagged)[0])
    page.list.table.select_row(row)
    fired = [
        rule.id for rule, hit in zip(rule_set.rules, scores.matches[:, row], strict=True) if hit
    ]
    assert [line[0] for line in cells(page.fired.table)] == fired
    assert page.verdict.decision.text() == "✕ Decline"
    page.tabs.setCurrentWidget(page.path)
    choose(page.path.scope, "Whole forest (100)")
    choose(page.path.tree, "Tree 100")
    assert page.path.diagram.title.text().startswith("Tree 100 says")
    assert "This row" in page.path.diagram.root.children[0].text


def test_a_rule_gets_the_height_that_its_wrapped_conditions_need(app, german_points):
    page = app.open(german_points, "Rules")
    table = page.listing.table
    line = table.fontMetrics().height()
    table.show_fields([Field("IF", ["a\nb", "a\n" + "long " * 200], wraps=True)])
    page.tabs.setCurrentWidget(page.listing.table_tab)
    app.settle()
    assert 2 * line <= table.rowHeight(0) < 3 * line
    needed = table.fontMetrics().horizontalAdvance("long " * 200) / table.columnWidth(0)
    assert table.rowHeight(1) > (1 + needed) * line


def test_what_if_rescores_without_touching_the_data(app, german_points):
    page = app.open(german_points, "Cases")
    page.list.search.setText("1169")
    wanted = np.flatnonzero(german_points.table.frame["credit_amount"] == 1169)
    assert page.list.table.rows.order.tolist() == wanted.tolist()
    page.show_row(0)
    edit(page.editor.table, page.editor.names.index("duration_in_month"), "Value", "60")
    changed = german_points.table.frame.iloc[[0]].assign(duration_in_month=60.0)
    expected = score_rows(german_points.chosen_rules.rule_set, changed).score[0]
    assert page.cards.cards[0].value == f"{expected:.0f}"
    assert german_points.table.frame["duration_in_month"][0] == 6
    edit(page.editor.table, page.editor.names.index("credit_amount"), "Value", "1,500")
    assert "plain number" in str(app.failures.pop())
    app.click(page.new_button)
    assert page.title.text() == "New applicant"


def test_outcome_roles_and_special_codes_are_set_on_the_data_page(app, monkeypatch):
    monkeypatch.setattr(project_files, "ask_read_options", lambda *_: ReadOptions())
    app.window.files.open_any(GERMAN)
    app.settle()
    page = app.go_to("Data")
    assert not page.build_button.isEnabled()
    choose(page.outcome.target, "creditability")
    edit(page.outcome.values, 0, "Counts as", "bad")
    edit(page.columns.table, 12, "Role", "protected")
    edit(page.columns.table, 1, "Special\ncodes", "72; -9")
    edit(
        page.columns.table, 3, "Use", Qt.CheckState.Unchecked.value, Qt.ItemDataRole.CheckStateRole
    )
    assert app.session.project.settings.data == DataSettings(
        target="creditability",
        bad=("good",),
        roles={"age_in_years": "protected", "purpose": "ignored"},
        special_codes={"duration_in_month": (-9, 72)},
    )
    page.tabs.setCurrentWidget(page.exclusions)
    assert ["Column purpose", "you marked it as ignored"] in cells(page.exclusions.table)


def test_a_second_file_becomes_the_test_rows(app, german):
    page = app.open(german)
    app.choose_file(GERMAN)
    app.accept_next_import()
    page.split.basic.editors["split"].setCurrentText("A second file")
    app.settle()
    assert page.summary.text().startswith("1,000 training rows (30.0% bad) and 1,000 test rows")
    page.split.basic.editors["split"].setCurrentText("At random")
    assert len(app.session.project.table) == 1000


@pytest.fixture
def leaking(german):
    frame = german.table.frame.assign(later=(german.table.frame["creditability"] == "bad") * 1.0)
    table = replace(german.table, frame=frame, columns=describe_columns(frame))
    return Project(table, german.settings.changed(forest=ForestSettings(n_trees=10)))


def test_training_from_the_explain_page_sets_leaks_aside_too(app, leaking):
    app.click(app.open(leaking, "Explain").empty.button)
    assert "later" not in app.session.project.forest.dataset.columns


def test_an_evident_leak_is_set_aside_without_a_question(app, leaking):
    page = app.open(leaking)
    assert "later" in page.banner.label.text()
    app.answer(None)
    app.click(page.build_button)
    assert not app.questions and "later" not in app.session.project.front.dataset.columns


def test_the_window_asks_about_weights_and_a_very_strong_column(app):
    rng = np.random.default_rng(0)
    bad = rng.random(800) < 0.3
    score, debt = (shift * bad + rng.normal(size=800) for shift in (2.4, 1))
    table = table_of(score=score, debt=debt, k=np.where(bad, 1, 8), bad=bad)
    settings = Settings(
        data=DataSettings(target="bad", bad=("1",)), forest=ForestSettings(n_trees=5)
    )
    page = app.open(Project(table, settings))
    app.answer("It holds weights")
    app.click(page.banner.button)
    app.answer(None)
    app.click(page.build_button)
    assert '"score"' in app.questions[-1] and app.session.project.front is None
    app.answer("Set aside")
    app.click(app.go_to("Data").build_button)
    dataset = app.session.project.front.dataset
    assert dataset.columns == ("debt",) and dataset.weights.max() == 8


def test_a_project_without_rows_still_shows_rules_and_scores_an_applicant(app, german_without_rare):
    listed = cells(app.open(german_without_rare, "Rules").listing.table)
    bare = without_customer_data(german_without_rare, Progress())
    assert cells(app.open(bare, "Rules").listing.table) == listed
    for title in ("Data", "Model", "Explain", "Policy", "Experiments"):
        app.go_to(title)
    assert app.go_to("Cases").title.text() == "New applicant"


def test_markup_in_the_data_stays_text(app):
    name = "<img src=x><b>job"
    table = table_of(**{name: ["<i>a", "=1+1"] * 20}, status=["bad", "good", "good", "good"] * 10)
    page = app.open(Project(table, Settings(data=DataSettings(target="status", bad=("bad",)))))
    assert page.columns.histogram.title.textFormat() == Qt.TextFormat.PlainText
    model = page.columns.table.rows
    assert "&lt;img" in model.data(model.index(0, 1), Qt.ItemDataRole.ToolTipRole)
    page.tabs.setCurrentWidget(page.rows)
    page.rows.copy()
    assert "\t'=1+1\t" in QApplication.clipboard().text()


def test_a_blank_can_be_declared_to_mean_never(app):
    table = table_of(gap=[1, None, 3] * 20, bad=[0, 1] * 30)
    page = app.open(Project(table, Settings(data=DataSettings(target="bad", bad=("1",)))))
    edit(page.columns.table, 0, "Blank\nmeans", "never")
    app.settle()
    assert app.session.project.settings.data.blank_means_never == {"gap": True}
