"""The window: menus, the start page or a project's workspace, and the status bar."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from rulegrove.gui.dialogs.questions import show_failure
from rulegrove.gui.garbage import GarbageCollector
from rulegrove.gui.help.actions import Help
from rulegrove.gui.menus import THEME, build_menus
from rulegrove.gui.page_list import PageId
from rulegrove.gui.project_files import ProjectFiles
from rulegrove.gui.recovery_offer import RecoveryOffer
from rulegrove.gui.session import Session
from rulegrove.gui.start_page import StartPage
from rulegrove.gui.status_bar import StatusBar
from rulegrove.gui.theme import apply_theme
from rulegrove.gui.warming_up import warm_up
from rulegrove.gui.widgets.layouts import column
from rulegrove.models.project import Project
from rulegrove.services.runtime.logs import log_failure

if TYPE_CHECKING:
    from rulegrove.gui.workspace import Workspace

GEOMETRY = "geometry"
FIRST_SIZE = QSize(1440, 900)
FRAME = QSize(16, 64)  # Room for a title bar and borders, which Qt cannot know in advance.


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._follow_theme()
        GarbageCollector(self)
        self.session = Session(self)
        self.files = ProjectFiles(self.session, self)
        self.start_page = StartPage(self.files)
        self.workspace: Workspace | None = None
        self._may_close = False
        self.help = Help(self)
        self.recovery = RecoveryOffer(self.files)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start_page)
        self.setCentralWidget(column(self.recovery, (self._stack, 1)))
        self.status = StatusBar(self.session)
        self.setStatusBar(self.status)
        build_menus(self, self.session, self.files, self.help)
        self.session.started.connect(self._show_project)
        self.session.changed.connect(self._show_title)
        self.session.worker.failed.connect(self._show_failure)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        self._show_title()
        self._restore_geometry()
        warm_up(self.session)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or not self.session.is_modified:
            QSettings().setValue(GEOMETRY, self.saveGeometry())
            self.session.worker.close()
            self.files.autosave.close()
            self.recovery.leave_for_next_time()
            event.accept()
        else:
            event.ignore()
            QTimer.singleShot(0, self, lambda: self.files.when_work_is_safe(self.close_unasked))

    def close_unasked(self) -> None:
        self._may_close = True
        self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        # Later, or the file manager would hang for as long as our dialog is open.
        QTimer.singleShot(0, self, lambda: self.files.open_any(path))

    def _restore_geometry(self) -> None:
        """As the window was left. The first time, it fills a small screen."""
        if self.restoreGeometry(QSettings().value(GEOMETRY, QByteArray())):  # type: ignore[arg-type]
            return
        self.resize((self.screen().availableSize() - FRAME).boundedTo(FIRST_SIZE))
        if self.size() != FIRST_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_project(self) -> None:
        from rulegrove.gui.workspace import Workspace

        if self.workspace is not None:
            self._stack.removeWidget(self.workspace)
            self.workspace.close_down()
            self.workspace = None
        if self.session.has_project:
            self.workspace = Workspace(self.session)
            self._stack.addWidget(self.workspace)
            self.workspace.navigation.choose(_first_page(self.session.project))
            self._stack.setCurrentWidget(self.workspace)

    def _show_title(self) -> None:
        name = f"{self.files.project_name} – " if self.session.has_project else ""
        self.setWindowTitle(f"{'*' * self.session.is_modified}{name}RuleGrove")

    def _show_failure(self, error: BaseException) -> None:
        log_failure(error)
        show_failure(self, error)

    def _follow_theme(self) -> None:
        apply_theme(str(QSettings().value(THEME, "system")))


def _first_page(project: Project) -> PageId:
    if project.policy is not None:
        return PageId.POLICY
    return PageId.RULES if project.front else PageId.DATA
