"""Stands in for the user: presses the window's buttons, names files and waits for the work."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from PySide6.QtCore import QEventLoop, QSettings, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog

from rulegrove.gui.application import create_application, has_display, keep_settings_in_user_folder
from rulegrove.gui.import_dialog import ImportDialog
from rulegrove.gui.main_window import MainWindow

MILLISECONDS_BETWEEN_LOOKS = 20
MOST_SECONDS = 600  # For any one wait.


class CheckError(Exception):
    """The program did something else than it should."""


def expect(holds: object, what: str) -> None:
    if not holds:
        raise CheckError(f"Expected {what}.")


class Robot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.window = MainWindow()
        self.session = self.window.session
        self.failures: list[BaseException] = []
        self.paths: list[Path] = []  # The answers to the next file dialogs.
        self.session.worker.failed.disconnect()
        self.session.worker.failed.connect(self.failures.append)
        watch = QTimer(self.window, interval=MILLISECONDS_BETWEEN_LOOKS)
        watch.timeout.connect(self._answer_dialog)
        watch.start()
        self.window.show()

    def go_to(self, title: str) -> Any:
        workspace = self.window.workspace
        expect(workspace, "an open project")
        page = workspace and workspace.go_to(title)
        self.wait()
        return page

    def click(self, button: QAbstractButton, *paths: Path) -> None:
        expect(button.isVisible() and button.isEnabled(), f"the button '{button.text()}'")
        self.do(button.click, *paths)

    def do(self, action: Callable[[], object], *paths: Path) -> None:
        self.paths = list(paths)
        action()
        self.wait()
        expect(not self.paths, "to be asked for a file")

    def wait(self, until: Callable[[], object] = lambda: True) -> None:
        """Until the work is done and drawn. Raises whatever went wrong meanwhile."""
        deadline, quiet_looks = time.monotonic() + MOST_SECONDS, 0
        while quiet_looks < 2 and not self.failures:
            expect(time.monotonic() < deadline, f"an end within {MOST_SECONDS} seconds")
            pause = QEventLoop()
            QTimer.singleShot(MILLISECONDS_BETWEEN_LOOKS, pause.quit)
            pause.exec()
            quiet_looks = quiet_looks + 1 if until() and self.session.is_at_rest else 0
        if self.failures:
            raise self.failures.pop(0)

    def answer_file_dialog(self, *_: object) -> tuple[str, str]:
        expect(self.paths, "no question for a file")
        return str(self.paths.pop(0)), ""

    def _answer_dialog(self) -> None:
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QDialog) or self.session.is_busy:
            return
        if isinstance(dialog, ImportDialog) and dialog.open_button.isEnabled():
            dialog.open_button.click()
            return
        said = dialog.problem.label.text() if isinstance(dialog, ImportDialog) else ""
        said = said or dialog.property("text") or dialog.windowTitle()
        self.failures.append(CheckError(f"The window asked: {said}"))
        dialog.reject()


@contextmanager
def robot_at_window(folder: Path) -> Iterator[Robot]:
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        qInstallMessageHandler(lambda *_: None)  # That platform remarks on every window.
    create_application()
    keep_settings_in_user_folder()
    robot = Robot(folder)
    try:
        with (
            patch.object(QFileDialog, "getOpenFileName", robot.answer_file_dialog),
            patch.object(QFileDialog, "getSaveFileName", robot.answer_file_dialog),
            patch.object(sys, "excepthook", lambda _, error, __: robot.failures.append(error)),
        ):
            yield robot
    finally:
        robot.window.close_unasked()
        QSettings().sync()  # Now, or it would make the temporary folder anew at exit.
