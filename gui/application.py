"""Start the window."""

import ctypes
import gc
import os
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from rulegrove.gui.splash import show_splash
from rulegrove.services.runtime.embedded import RESOURCES
from rulegrove.services.runtime.logs import keeping_log
from rulegrove.services.runtime.user_folders import settings_folder

SWITCH_SECONDS = 0.0002
NO_DISPLAY = "rulegrove: There is no display for the window. For commands, see: rulegrove --help"


def create_application() -> QApplication:
    if _is_wine():
        QApplication.setDesktopSettingsAware(False)  # Wine lacks what Qt asks about the theme.
    application = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(application, QApplication)
    application.setOrganizationName("RuleGrove")
    application.setApplicationName("RuleGrove")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    # Painting a table calls Python hundreds of times, and each call waits for the worker this long.
    sys.setswitchinterval(SWITCH_SECONDS)
    return application


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def keep_settings_in_user_folder() -> None:
    folder = str(settings_folder())
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)


def run_window(path: Path | None) -> int:
    if not has_display():
        print(NO_DISPLAY, file=sys.stderr)
        return 2
    with keeping_log():
        application = create_application()
        keep_settings_in_user_folder()
        splash = show_splash(application)
        gc.disable()  # The libraries load faster so, and the window collects for itself.

        from rulegrove.gui.main_window import MainWindow

        window = MainWindow()

        def show_uncaught(kind: type, error: BaseException, trace: TracebackType | None) -> None:
            window.session.worker.failed.emit(error)

        sys.excepthook = show_uncaught
        window.show()
        splash.close()
        if path:
            QTimer.singleShot(0, window, lambda: window.files.open_any(path))
        return application.exec()


def _is_wine() -> bool:
    return sys.platform == "win32" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
