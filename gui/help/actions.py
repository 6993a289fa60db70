"""What the Help menu does."""

from PySide6.QtCore import QObject, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from rulegrove.gui.help.about import AboutBox
from rulegrove.gui.help.manual_window import ManualWindow
from rulegrove.services.runtime.manual import manual_pages
from rulegrove.services.runtime.user_folders import log_folder


class Help(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._manual: ManualWindow | None = None

    def show_manual(self) -> ManualWindow:
        if self._manual is None:
            self._manual = ManualWindow(manual_pages(), self._window)
        self._manual.showNormal()
        self._manual.raise_()
        self._manual.activateWindow()
        return self._manual

    def show_about(self) -> AboutBox:
        box = AboutBox(self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
        return box

    def show_logs(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_folder()))
