"""Start the window."""

import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

SWITCH_SECONDS = 0.0002


def create_application() -> QApplication:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    application.setOrganizationName("RuleGrove")
    application.setApplicationName("RuleGrove")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    # Painting a table calls Python hundreds of times, and each call waits for the worker this long.
    sys.setswitchinterval(SWITCH_SECONDS)
    return application


def run_window(path: Path | None) -> int:
    application = create_application()

    from gui.main_window import MainWindow

    window = MainWindow()

    def show_uncaught(kind: type, error: BaseException, trace: TracebackType | None) -> None:
        window.session.worker.failed.emit(error)

    sys.excepthook = show_uncaught
    window.show()
    if path:
        window.files.open_any(path)
    return application.exec()
