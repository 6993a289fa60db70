"""The open project, its undo history and its worker: all that pages share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from rulegrove.gui.dialogs.files import data_stem
from rulegrove.gui.page_list import PageId
from rulegrove.gui.worker import Job, Worker
from rulegrove.models.options import Options
from rulegrove.models.project import Project, RulesInContext
from rulegrove.services.runtime.progress import Progress

T = TypeVar("T")
UNDO_STEPS = 100


class Session(QObject):
    changed = Signal()  # The project, its path or the rule set on show.
    started = Signal()  # Another project, or none, has taken the place of the last.
    announced = Signal(str)  # A line for the status bar.
    page_requested = Signal(str)  # By its PageId.
    case_requested = Signal(int)
    reasons_requested = Signal()  # The tab on which they are worded.
    build_requested = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.undo_stack = QUndoStack(self)
        self.undo_stack.setUndoLimit(UNDO_STEPS)
        self.path: Path | None = None
        self.guest: RulesInContext | None = None  # Shown in place of the project's own rules.
        self._project: Project | None = None
        self._saved: Project | None = None

    @property
    def has_project(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> Project:
        """Pages are on show only while there is one."""
        assert self._project is not None
        return self._project

    @property
    def project_name(self) -> str:
        return self.path.stem if self.path else data_stem(self.project.table.name)

    @property
    def is_modified(self) -> bool:
        return self._project is not self._saved

    @property
    def is_at_rest(self) -> bool:
        """Nothing runs, and the window shows all that has been worked out."""
        return not self.is_busy and not self.worker.turns.are_waiting

    @property
    def is_busy(self) -> bool:
        return bool(self.worker.jobs)

    def start(self, project: Project | None, path: Path | None = None, saved: bool = True) -> None:
        """`saved`: closing it as it is now would lose nothing."""
        self.worker.drop_all()
        self.undo_stack.clear()
        self._project, self.path, self.guest = project, path, None
        self._saved = project if saved else None
        self.started.emit()
        self.changed.emit()

    def mark_saved(self, project: Project, path: Path) -> None:
        self._saved, self.path = project, path
        self.changed.emit()

    def apply(self, project: Project, text: str) -> None:
        """Make this the project, as one step that Undo names by `text`."""
        if project is not self._project:
            self.undo_stack.push(_Step(self, self.project, project, text))

    def remember(self, project: Project) -> None:
        """Take in a result that nobody asked for. It is no change to save or to undo."""
        if not self.is_modified:
            self._saved = project
        self.restore(project)

    def update(self, text: str, **fields: Any) -> None:
        """Replace fields of the project as it is now, which is how a job's result comes in."""
        self.apply(replace(self.project, **fields), text)

    def change_settings(self, text: str = "Change settings", **sections: Options) -> None:
        settings = self.project.settings.changed(**sections)
        if settings != self.project.settings:
            self.update(text, settings=settings)

    def run(
        self, title: str, work: Callable[[Progress], T], on_done: Callable[[T], None], **more: Any
    ) -> Job:
        """Queue work. `more` takes the other fields of Job. A failure shows its own message."""
        return self.worker.submit(Job(title, work, on_done, **more))

    def show_case(self, row: int) -> None:
        self.case_requested.emit(row)

    def show_rules(self, guest: RulesInContext | None) -> None:
        """Put another rule set on the Rules and Cases pages; None returns to the project's."""
        self.guest = guest
        self.changed.emit()
        if guest is not None:
            self.page_requested.emit(PageId.RULES)

    def restore(self, project: Project) -> None:
        """Replace the project, and leave the undo history alone."""
        if project.table is not self.project.table:
            self.worker.drop_all()  # Their results would belong to other rows.
            self.guest = None
        self._project = project
        self.changed.emit()


class _Step(QUndoCommand):
    """Projects are immutable and share their parts, so a step can keep both whole."""

    def __init__(self, session: Session, before: Project, after: Project, text: str) -> None:
        super().__init__(text.replace("&", "&&").replace("\n", " "))
        self._session, self._before, self._after = session, before, after

    def redo(self) -> None:
        self._session.restore(self._after)

    def undo(self) -> None:
        self._session.restore(self._before)
