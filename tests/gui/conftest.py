import threading

import pytest
from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtWidgets import QFileDialog

from rulegrove.gui.application import create_application
from rulegrove.gui.dialogs import questions
from rulegrove.gui.import_dialog import ImportDialog
from rulegrove.gui.main_window import MainWindow


class Driver:
    """The real window, with only the dialogs that wait for a person answered in advance."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self._monkeypatch = qtbot, monkeypatch
        self.window = MainWindow()
        self.session = self.window.session
        self.failures = []  # A test that expects one takes it out.
        self.questions = []
        self.session.worker.failed.disconnect()
        self.session.worker.failed.connect(self.failures.append)
        self.window.showNormal()
        self.window.resize(1366, 728)

    def open(self, project, page="Data"):
        self.session.start(project)
        return self.go_to(page)

    def go_to(self, title):
        page = self.window.workspace.go_to(title)
        self.settle()
        return page

    def settle(self):
        self.qtbot.wait(1)
        self.qtbot.waitUntil(lambda: self.session.is_at_rest, timeout=300_000)
        self.qtbot.wait(1)

    def click(self, button):
        assert button.isVisible() and button.isEnabled()
        button.click()
        self.settle()

    def choose_file(self, path, save_as=None):
        opened, saved = (str(path), ""), (str(save_as or path), "")
        self._monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: opened)
        self._monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: saved)

    def accept_next_import(self, **options):
        """Make these choices in the import preview, and go on."""

        def answer(dialog):
            dialog.show()
            self.settle()
            for option, value in options.items():
                dialog.controls[option].setCurrentIndex(dialog.controls[option].findData(value))
            self.settle()
            self.click(dialog.open_button)
            return dialog.result()

        self._monkeypatch.setattr(ImportDialog, "exec", answer)

    def answer(self, choice):
        def ask(parent, question, *answers):
            assert choice is None or choice in answers
            self.questions.append(question)
            return choice

        self._monkeypatch.setattr(questions, "ask", ask)


@pytest.fixture
def app(qtbot, monkeypatch, tmp_path):
    create_application()
    QStandardPaths.setTestModeEnabled(True)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "ini"))
    monkeypatch.setenv("RULEGROVE_HOME", str(tmp_path / "home"))
    driver = Driver(qtbot, monkeypatch)
    yield driver
    driver.window.close_unasked()
    driver.window.deleteLater()
    qtbot.wait(1)
    assert not driver.failures
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("worker")]
