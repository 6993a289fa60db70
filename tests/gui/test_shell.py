from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox

from rulegrove.gui.main_window import MainWindow
from rulegrove.gui.page_list import PAGES, PageId
from rulegrove.gui.widgets.fields import SpinBox
from rulegrove.models.steps import Step, StepState
from tests.data_files import GERMAN


def turn_wheel(field):
    place, notch = QPointF(5, 5), QPoint(0, -120)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    event = QWheelEvent(place, place, QPoint(), notch, *keys, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(field, event)
    return event.isAccepted()


def test_no_field_on_any_page_takes_the_wheel_in_passing(app, german_points):
    app.open(german_points)
    pages = [app.go_to(page) for page in PAGES]
    fields = [
        f for p in pages for kind in (QAbstractSpinBox, QComboBox) for f in p.findChildren(kind)
    ]
    before = app.session.project
    passed = [field for field in fields if not field.hasFocus()]
    assert len(passed) > 30
    assert [field for field in passed if field.focusPolicy() == Qt.FocusPolicy.WheelFocus] == []
    assert [field for field in passed if field.isEnabled() and turn_wheel(field)] == []
    assert app.session.project is before


def test_a_field_with_the_focus_takes_the_wheel(qtbot):
    field = SpinBox(value=5)
    qtbot.addWidget(field)
    field.show()
    qtbot.waitUntil(field.hasFocus)
    assert turn_wheel(field) and field.value() == 4


def test_the_side_bar_shows_what_is_done_out_of_date_and_next(app, german, german_points):
    def marked(state):
        states = app.window.workspace.navigation.states
        return [step for step in Step if states[step] is state]

    app.open(german)
    assert (marked(StepState.DONE), marked(StepState.NEXT)) == ([Step.DATA], [Step.MODEL])
    app.open(german_points)
    assert marked(StepState.NEXT) == [Step.POLICY]
    fewer = german_points.settings.changed(rules=german_points.settings.rules.changed(max_rules=3))
    app.session.apply(replace(german_points, settings=fewer), "Change")
    assert (marked(StepState.OUT_OF_DATE), marked(StepState.NEXT)) == ([Step.RULES], [])


def test_the_file_menu_scores_a_file(app, german_points, tmp_path):
    app.open(german_points)
    app.choose_file(GERMAN, tmp_path / "scored.csv")
    next(a for a in app.window.findChildren(QAction) if a.text() == "Score a &file…").trigger()
    app.settle()
    assert len((tmp_path / "scored.csv").read_bytes().splitlines()) == 1001


def test_the_first_window_fits_the_screen_and_the_next_is_as_the_last_was_left(app, qtbot):
    first = MainWindow()
    room = first.screen().availableSize()
    assert first.width() < room.width() and first.height() < room.height()
    for is_maximised in (False, True):
        first.showMaximized() if is_maximised else first.showNormal()
        first.close_unasked()
        first.deleteLater()
        first = MainWindow()
        assert first.isMaximized() == is_maximised
    first.close_unasked()
    first.deleteLater()


def test_looking_at_every_page_changes_nothing(app, german_points):
    app.open(german_points)
    for page in PageId:
        app.go_to(page)
    assert app.session.project.explanations.importance is not None
    assert not app.session.is_modified and not app.session.undo_stack.canUndo()


def test_opening_a_project_does_not_cut_the_warming_up_short(app, german):
    (warming,) = app.session.worker.jobs
    app.open(german)
    assert not warming.progress.is_cancelled
