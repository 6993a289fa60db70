from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from rulegrove.gui.pages.cases.waterfall import WaterfallView
from rulegrove.models.dictionary import Entry
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Role, Settings
from rulegrove.services.projects.grove import open_project, save_project
from tests.explaining.forests import loans, trained


def project_of(task, table=None):
    table, forest = trained(task, table)
    return Project(table, Settings(data=forest.dataset.settings, forest=forest.settings), forest)


def open_tab(app, page, view):
    page.tabs.setCurrentIndex(page.views.index(view))
    app.settle()
    return view


def cells(table):
    return table.rows.frame(table.rows.order)


@pytest.mark.parametrize("task", ["two classes", "many classes", "number"])
def test_each_view_appears_when_its_tab_is_opened(app, task):
    page = app.open(project_of(task), "Explain")
    assert cells(page.importance.table)["Column"][0] == "debt"
    listed = cells(open_tab(app, page, page.confidence).table)["Row"]
    assert sorted(listed) == list(app.session.project.forest.dataset.test_rows + 1)
    view = open_tab(app, page, page.dependence)
    assert view.isVisible() and view.plots.curve.title.text().endswith("by debt")
    assert view.classes.isVisible() == (task == "many classes")
    for column, label in (("home", "rent"), ("income", "missing")):
        view.column.setCurrentText(column)
        app.settle()
        assert label in list(cells(view.table)["Value"])
    open_tab(app, page, page.disagreement)
    assert page.hint.button.text() == "Build rules"


def test_without_a_forest_one_click_trains_and_explains(app):
    page = app.open(replace(project_of("number"), forest=None), "Explain")
    app.click(page.empty.button)
    assert page.importance.isVisible() and app.session.project.forest.trees.n_trees == 15


def test_either_forest_can_be_kept_and_undo_brings_back_the_other(app):
    page = app.open(project_of("two classes"), "Explain")
    view, before = page.importance, app.session.project
    view.form.editors["drop_threshold"].setValue(0.015)
    app.click(view.drop_button)
    dropped = app.session.project.explanations.reduction.dropped
    assert app.session.project.settings == before.settings
    assert list(cells(view.comparison)["Columns"]) == [7, 7 - len(dropped)]

    app.click(view.keep_reduced)
    after = app.session.project
    assert after.settings.data.roles == dict.fromkeys(dropped, Role.IGNORED)
    assert len(after.forest.dataset.columns) == len(cells(view.table)) == 7 - len(dropped)
    assert not page.banner.isVisible()
    app.click(view.keep_full)
    assert app.session.project.settings == before.settings
    app.session.undo_stack.undo()
    assert app.session.project is after and not view.keep_reduced.isEnabled()


def test_a_view_that_is_out_of_date_stays_but_cannot_be_exported_until_updated(app):
    page = app.open(project_of("number"), "Explain")
    view = page.importance
    app.session.change_settings(forest=app.session.project.settings.forest.changed(n_trees=9))
    assert page.banner.isVisible() and view.isVisible()
    assert not any(way.isEnabled() for way in (view.plot.save_button, *view.table.actions()))
    app.click(page.banner.button)
    assert app.session.project.explanations.importance.origin.forest.n_trees == 9
    assert not page.banner.isVisible() and view.plot.save_button.isEnabled()


def test_other_rules_put_their_curve_and_their_comparison_out_of_date(app, german_points):
    page = app.open(german_points, "Explain")
    assert "Rules" in cells(open_tab(app, page, page.dependence).table)
    open_tab(app, page, page.disagreement)
    app.session.update("Choose", chosen=german_points.chosen - 1)
    for view, is_outdated in zip(page.views, (False, False, True, True), strict=True):
        open_tab(app, page, view)
        assert page.banner.isVisible() == is_outdated


def test_cancelling_changes_nothing(app):
    page = app.open(project_of("number"), "Explain")
    before = app.session.project
    page.importance.drop_button.click()
    app.session.worker.jobs[0].cancel()
    app.settle()
    assert app.session.project is before


def test_the_selected_row_opens_in_cases_however_the_table_is_sorted(app):
    page = app.open(project_of("number"), "Explain")
    view = open_tab(app, page, page.confidence)
    view.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    view.table.selectRow(0)
    app.click(view.open_button)
    cases = app.window.workspace.page("Cases")
    assert cases.isVisible() and cases.row == app.session.project.forest.dataset.test_rows.max()


def test_a_segment_narrows_the_rows_decided_differently(app, german_points):
    page = app.open(german_points, "Explain")
    view = open_tab(app, page, page.disagreement)
    found = app.session.project.explanations.disagreement
    view.segments.select_row(0)
    first = found.segments[0]
    assert len(cells(view.rows)) == round(first.rows * first.decided_differently)
    app.click(view.all_button)
    assert len(cells(view.rows)) == len(found.rows)


def test_saved_views_come_back_without_new_work_and_export(app, german_points, tmp_path):
    page = app.open(german_points, "Explain")
    app.click(page.importance.drop_button)
    said = [open_tab(app, page, view).summary.text() for view in page.views]
    save_project(app.session.project, tmp_path / "p.grove")
    page = app.open(open_project(tmp_path / "p.grove"), "Explain")
    for view, sentence in zip(page.views, said, strict=True):
        assert open_tab(app, page, view).summary.text() == sentence
        assert not page.banner.isVisible()
    assert not app.session.is_modified

    view = open_tab(app, page, page.importance)
    app.choose_file(tmp_path / "importance.csv")
    view.table.export()
    app.settle()
    assert pd.read_csv(tmp_path / "importance.csv").shape == (18, 3)
    app.choose_file(tmp_path / "importance.png")
    app.click(view.plot.save_button)
    assert QImage(str(tmp_path / "importance.png")).width() == 2 * view.plot.width()


def waterfall_of(app, project, row=0):
    view = WaterfallView(app.session)
    app.qtbot.addWidget(view)
    view.resize(750, 330)
    view.show()
    view.show_case(project.forest, project.table.frame.iloc[[row]])
    return view


def test_the_waterfall_follows_the_likeliest_class_until_one_is_chosen(app):
    project = project_of("many classes")
    view, outputs = waterfall_of(app, project), project.forest.outputs
    assert view.steps[-1].end == pytest.approx(outputs[0].max())
    view.classes.setCurrentIndex(view.classes.findData(2))
    row = int(outputs[:, 0].argmax())
    view.show_case(project.forest, project.table.frame.iloc[[row]])
    assert view.steps[-1].end == pytest.approx(outputs[row, 2])


def test_a_long_column_name_leaves_room_for_the_value_and_the_bars(app):
    name = "debt " + "as a share of the income of the whole household " * 4
    table = loans("status")
    columns = (replace(table.columns[0], name=name), *table.columns[1:])
    table = replace(table, frame=table.frame.rename(columns={"debt": name}), columns=columns)
    view = waterfall_of(app, project_of("two classes", table))
    app.qtbot.wait(1)
    labels = [text for _, text in view.item.getAxis("left")._tickLevels[0]]
    label = next(text for text in labels if text.startswith("debt"))
    assert label.endswith(f" = {table.frame[name][0]:g}") and view.item.vb.width() > 200


def test_columns_go_by_their_business_names(app):
    page = app.open(project_of("two classes"), "Explain")
    app.session.update("Describe", dictionary_entries=(Entry("debt", "Total debt"),))
    app.settle()
    assert cells(page.importance.table)["Column"][0] == "Total debt"
    assert '"Total debt"' in page.conclusion.text()
    view = open_tab(app, page, page.dependence)
    assert view.plots.curve.title.text().endswith("by Total debt")
    assert (view.column.currentText(), view.column.currentData()) == ("Total debt", "debt")
