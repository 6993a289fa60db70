"""Grades, a limit, the matrix, a fairer alternative and a recalibration, from the window."""

from PySide6.QtCore import Qt

from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.scorers import decided
from rulegrove.services.presenting.report.document import report_html
from rulegrove.services.runtime.progress import Progress
from tests.gui.gestures import choose, column, type_in
from tests.simulated_books import with_live_cases


def scored(app):
    return decided(deployed(app.session.project), app.session.project.table.frame)


def test_grades_get_limits_cells_are_declined_and_outcomes_recalibrate(app, german_points):
    page = app.open(edit_project(german_points, edits.SetCutoffs(Cutoffs(999, 999))), "Policy")
    page.go_to("Grades")
    tab = page.tab("Grades")
    app.click(tab.grades_button)
    tab.dialog.scale.setPlainText("Low\t20%\nMid\t45%\nHigh\t100%")
    app.click(tab.dialog.ok_button)
    app.click(tab.add_button)
    type_in(tab.dialog.name, "limit", enter=False)
    for field, value in zip(tab.dialog.by_grade.values(), ("900", "500", "0"), strict=True):
        type_in(field, value, enter=False)
    app.click(tab.dialog.ok_button)
    rows = scored(app)
    assert (
        rows["limit"].tolist()
        == rows["risk_grade"].map({"Low": 900, "Mid": 500, "High": 0}).tolist()
    )
    tab.outputs.select_row(0)
    app.click(tab.edit_button)
    assert tab.dialog.by_grade["Mid"].text() == "500"
    tab.dialog.reject()

    page.go_to("Matrix")
    tab, frame = page.tab("Matrix"), german_points.table.frame
    choose(tab.column, german_points.dictionary.name("housing"))
    band = [band.name for band in tab.map.matrix.bands].index("rent")
    cell = tab.map.visualRect(tab.map.model().index(band, 2))
    app.qtbot.mouseClick(tab.map.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
    app.click(tab.decline_button)
    wanted = (frame["housing"] == "rent") & (rows["risk_grade"] == "Mid")
    assert (scored(app)["decision"] == "decline").equals(wanted) and wanted.any()
    assert "riskier High" in tab.caution.label.text()
    app.click(page.undo_button)
    assert not app.session.project.policy.knock_outs

    is_bad = (frame["creditability"] == "bad") | (frame.index % 4 == 0)
    app.session.apply(
        with_live_cases(app.session.project, frame.assign(bad=1.0 * is_bad), [""] * 1000), "Import"
    )
    tab = app.go_to("Monitor").monitor
    assert "riskier than predicted" in column(tab.grades, "Test")
    app.click(tab.recalibrate_button)
    app.click(tab.dialog.accept_button)
    assert abs(scored(app)["probability"].mean() - is_bad.mean()) < 0.01
    report = report_html(app.session.project, Progress())
    assert all(words in report for words in ("Grades and outputs", "By grade", "Recalibrated on"))


def test_a_knock_out_that_parts_two_groups_is_found_and_switched_off(app, german_points):
    proxy = KnockOut(
        "K1",
        "number_of_people_being_liable_to_provide_maintenance_for = 1 AND housing <> 'own'",
        "decline",
    )
    project = edit_project(german_points, edits.SetKnockOut(proxy))
    page = app.open(project, "Policy")
    page.go_to("Groups")
    app.settle()
    tab = page.tab("Groups")
    app.click(tab.gap.button)
    assert column(tab.dialog.causes, "Rule")[0] == "K1"
    listed = column(tab.dialog.removals, "Without")
    tab.dialog.removals.select_row([name[:2] for name in listed].index("K1"))
    app.click(tab.dialog.adopt_button)
    assert not app.session.project.policy.knock_outs[0].enabled and not tab.gap.isVisible()
