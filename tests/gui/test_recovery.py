"""Unsaved work survives a crash, and a file is never overwritten unawares."""

import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from rulegrove.gui import autosave
from rulegrove.gui.main_window import MainWindow
from rulegrove.services.projects import recovery
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.runtime.logs import keeping_log
from rulegrove.services.runtime.user_folders import log_folder, recovery_folder
from tests.data_files import ROOT

# Another copy of the program: it changes a project, and says when it has kept a copy.
OTHER_COPY = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from rulegrove.gui.application import create_application, keep_settings_in_user_folder
from rulegrove.gui.main_window import MainWindow
from rulegrove.services.runtime.user_folders import recovery_folder

application = create_application()
keep_settings_in_user_folder()
window = MainWindow()
window.session.started.disconnect(window._show_project)
window.session.started.connect(lambda: window.session.update("Choose", chosen=1))
window.files.open_any(Path(sys.argv[1]))
timer = QTimer(interval=50)
is_kept = lambda: any(recovery_folder().glob("*/project.grove"))
timer.timeout.connect(lambda: is_kept() and (print("kept", flush=True), timer.stop()))
timer.start()
QTimer.singleShot(200_000, lambda: application.exit(1))
application.exec()
"""


def copies():
    return list(recovery_folder().glob("*/project.grove"))


def change_and_autosave(app, chosen=0):
    app.session.update("Choose", chosen=chosen)
    autosaving = app.window.files.autosave
    assert autosaving.timer.isActive()
    autosaving.timer.start(0)
    app.qtbot.waitUntil(
        lambda: [open_project(path).chosen for path in copies()] == [chosen], timeout=60_000
    )


def abandon(project, name="loans"):
    slot = recovery.new_slot()
    slot.keep(project, recovery.Origin(name=name), None)
    return slot


@pytest.fixture
def start_again(app):
    """Gives the window of a program that starts now."""
    windows = []

    def start():
        windows.append(MainWindow())
        windows[-1].session.worker.failed.disconnect()
        windows[-1].session.worker.failed.connect(app.failures.append)
        windows[-1].show()
        return windows[-1]

    yield start
    for window in windows:
        window.close_unasked()
        window.deleteLater()


def test_work_comes_back_after_a_kill_but_not_before(app, start_again, german_points, tmp_path):
    path = tmp_path / "贷款.grove"
    save_project(replace(german_points, chosen=0), path)
    command = [sys.executable, "-c", OTHER_COPY, path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as other:
        try:
            assert other.stdout.readline() == "kept\n"
            assert not start_again().recovery.isVisible()
            assert len(copies()) == 1
        finally:
            other.kill()

    window = start_again()
    assert window.recovery.isVisible() and "贷款" in window.recovery.label.text()
    window.recovery.recover_button.click()
    app.qtbot.waitUntil(lambda: window.session.has_project, timeout=60_000)
    assert window.session.project.chosen == 1 and window.session.is_modified
    assert not window.recovery.isVisible() and len(copies()) == 1

    app.answer(None)
    window.files.save()
    app.qtbot.waitUntil(lambda: not window.session.is_modified, timeout=60_000)
    assert open_project(path).chosen == 1 and not app.questions and not copies()


@pytest.mark.parametrize("ending", ["undo", "close project", "close window", "switch off"])
def test_the_copy_follows_the_work_and_goes_with_it(app, german_points, ending):
    app.open(german_points)
    change_and_autosave(app, 0)
    change_and_autosave(app, 1)
    app.answer("Discard")
    {
        "undo": lambda: app.session.undo_stack.setIndex(0),
        "close project": app.window.files.close_project,
        "close window": app.window.close,
        "switch off": lambda: app.window.files.autosave.switch(False),
    }[ending]()
    app.qtbot.waitUntil(lambda: not list(recovery_folder().iterdir()), timeout=60_000)


def test_a_slow_autosave_is_unseen_and_gives_way(app, german_points, monkeypatch):
    began, done = threading.Event(), []

    def save_for_ever(project, path, progress):
        began.set()
        while True:
            progress.report("Saving")
            threading.Event().wait(0.01)

    monkeypatch.setattr(recovery, "save_project", save_for_ever)
    app.open(german_points)
    app.session.update("Choose", chosen=0)
    app.window.files.autosave.save_now()
    assert began.wait(60)
    assert not app.session.is_busy and not app.window.status.cancel_button.isVisible()
    app.session.run("The user's own job", lambda _: "done", done.append)
    app.qtbot.waitUntil(lambda: done == ["done"], timeout=20_000)

    monkeypatch.setattr(recovery, "save_project", save_project)
    app.qtbot.waitUntil(lambda: len(copies()) == 1, timeout=60_000)


def test_a_failing_autosave_says_so_without_a_box(app, german_points):
    recovery_folder().parent.mkdir(exist_ok=True)
    recovery_folder().write_bytes(b"in the way")
    app.open(german_points)
    app.session.update("Choose", chosen=0)
    app.window.files.autosave.save_now()
    assert "Autosave could not" in app.window.status.text.text()


def test_each_copy_is_offered_until_it_is_discarded(app, start_again, german):
    older, _ = abandon(german, "older"), abandon(german, "newer")
    os.utime(older.copy_path, (1e9, 1e9))
    offer = start_again().recovery
    assert "newer" in offer.label.text()
    offer.later_button.click()
    assert "older" in offer.label.text()
    app.answer("Discard")
    offer.discard_button.click()
    assert not offer.isVisible()
    assert [held.slot.origin().name for held in autosave.hold_abandoned()] == ["newer"]


def test_a_damaged_copy_is_refused_and_kept(app, start_again, german):
    abandon(german).copy_path.write_bytes(b"PK")
    window = start_again()
    window.recovery.recover_button.click()
    app.qtbot.waitUntil(lambda: bool(app.failures), timeout=60_000)
    assert "damaged" in str(app.failures.pop())
    assert window.recovery.isVisible() and len(copies()) == 1


@pytest.mark.parametrize(("answer", "on_disk"), [(None, 2), ("Overwrite", 1)])
def test_a_file_that_changed_on_disk_is_not_overwritten_unasked(
    app, german_points, tmp_path, answer, on_disk
):
    path = tmp_path / "shared.grove"
    save_project(german_points, path)
    os.utime(path, (1e9, 1e9))
    app.window.files.open_any(path)
    app.settle()
    save_project(replace(german_points, chosen=2), path)
    app.session.update("Choose", chosen=1)
    app.answer(answer)
    app.window.files.save()
    app.settle()
    assert "changed on disk" in app.questions[0]
    assert open_project(path).chosen == on_disk


def test_the_log_says_where_a_failure_was_but_quotes_nothing(app):
    def read_income(_):
        try:
            return float("Wang Fang, 12 Long Street")
        except ValueError as error:
            raise KeyError("account 4711") from error

    with keeping_log():
        window = MainWindow()
        window.session.run("Reading Wang Fang.csv", read_income, print)
        app.qtbot.waitUntil(lambda: not window.session.is_busy, timeout=60_000)
        window.close()
        window.deleteLater()
    (log,) = [path.read_text("utf-8") for path in log_folder().iterdir()]
    assert "KeyError" in log and "caused by ValueError" in log and "in read_income" in log
    assert "Wang" not in log and "account" not in log
