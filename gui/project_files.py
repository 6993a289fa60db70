"""Open and save, and never drop unsaved work without asking."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.autosave import Autosave, HeldSlot
from rulegrove.gui.dialogs import files, questions
from rulegrove.gui.session import Session
from rulegrove.models.project import Project
from rulegrove.models.table import ReadOptions, Table
from rulegrove.services.data.reading.tables import FILE_PATTERNS, read_table
from rulegrove.services.data.sample import sample_project
from rulegrove.services.methods.published import with_published_method
from rulegrove.services.projects.grove import SUFFIX, open_project
from rulegrove.services.projects.project_file import ProjectFile, describe_backup
from rulegrove.services.projects.recovery import Origin
from rulegrove.services.runtime.progress import Progress

T = TypeVar("T")
RECENT_FILES = "recent_files"
MAX_RECENT = 8
PROJECT_KIND = {SUFFIX.removeprefix("."): "RuleGrove project"}
SAVE, DISCARD, OVERWRITE = "Save", "Discard", "Overwrite"


def recent_files() -> list[Path]:
    names = QSettings().value(RECENT_FILES, [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def _remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    QSettings().setValue(RECENT_FILES, [str(path) for path in paths][:MAX_RECENT])


def ask_read_options(
    session: Session, path: Path, parent: QWidget, offers_kinds: bool = True
) -> ReadOptions | None:
    """A later file takes its columns' kinds from the project, so none are offered for it."""
    from rulegrove.gui.import_dialog import ImportDialog  # Tables would delay the first window.

    dialog = ImportDialog(session, path, ReadOptions(), parent)
    dialog.columns.setVisible(offers_kinds)
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    return dialog.options if accepted else None


class ProjectFiles(QObject):
    saved = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._file: ProjectFile | None = None
        self.autosave = Autosave(session, self._origin, self)

    def open_sample(self) -> None:
        self.when_work_is_safe(
            lambda: self._load(
                "Opening the sample", lambda _: sample_project(), self._session.start
            )
        )

    def open_sample_as_published(self) -> None:
        def start(sample: Project) -> None:
            self._session.start(replace(sample, settings=with_published_method(sample.settings)))
            self._session.build_requested.emit()

        self.when_work_is_safe(
            lambda: self._load("Opening the sample", lambda _: sample_project(), start)
        )

    def ask_and_open_data(self) -> None:
        if path := files.ask_open_path(self._window, "Open data", "Tables", FILE_PATTERNS):
            self.open_any(path)

    def ask_and_open_project(self) -> None:
        if path := files.ask_open_path(self._window, "Open project", "Projects", [f"*{SUFFIX}"]):
            self.open_any(path)

    def open_any(self, path: Path) -> None:
        is_project = path.suffix.lower() == SUFFIX
        self.when_work_is_safe(partial(self._open_project if is_project else self._open_data, path))

    def recover(self, held: HeldSlot, then: Callable[[], object]) -> None:
        """Open a copy that a crash left, as unsaved changes to the project that it came from."""
        origin = held.slot.origin()

        def start(project: Project) -> None:
            self._file = ProjectFile(origin.path) if origin.path else None
            if self._file:
                self._file.stamp, self._file.is_ours = origin.stamp, True
            self._session.start(project, origin.path, saved=False)
            self.autosave.take_over(held)
            self._session.announced.emit("Your work is back. It is not saved yet.")
            then()

        work = partial(open_project, held.slot.copy_path)
        self.when_work_is_safe(partial(self._load, "Recovering", work, start))

    def close_project(self) -> None:
        self.when_work_is_safe(lambda: self._session.start(None))

    def when_work_is_safe(self, proceed: Callable[[], object]) -> None:
        """Go on at once, after saving, or not at all, as the user says."""
        if not self._session.is_modified:
            proceed()
            return
        question = f"{self.project_name} has changes that are not saved."
        answer = questions.ask(self._window, question, SAVE, DISCARD)
        if answer == SAVE:
            self._session.worker.drop_all()  # Saving should not wait behind a long search.
            self.save(then=proceed)
        elif answer == DISCARD:
            proceed()

    @property
    def project_name(self) -> str:
        return self._session.project_name

    def save(self, then: Callable[[], object] | None = None) -> None:
        path = self._session.path
        if path is None:
            self.save_as(then)
            return
        answer: str | None = OVERWRITE
        if self._file_at(path).has_changed:
            question = f"{path.name} has changed on disk since it was opened or saved here."
            answer = questions.ask(self._window, question, "Save as…", OVERWRITE)
        if answer == OVERWRITE:
            self.save_to(path, then)
        elif answer:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        if path := files.ask_save_path(self._window, "Save as", self.project_name, PROJECT_KIND):
            self.save_to(path, then)

    def save_to(self, path: Path, then: Callable[[], object] | None = None) -> None:
        project = self._session.project

        file = self._file_at(path)
        if file.has_changed:  # The user has been asked, and chose to overwrite it.
            file = ProjectFile(path)

        def finish(backup: Path | None) -> None:
            self._file = file
            _remember(path)
            self._session.mark_saved(project, path)
            self._announce(path, backup)
            self.saved.emit()
            if then:
                self.when_work_is_safe(then)  # The user may have gone on working meanwhile.

        work = partial(file.save, project)
        self._session.run("Saving", work, finish, keeps_result_on_cancel=True, is_precious=True)

    def save_without_customer_data(self) -> None:
        from rulegrove.services.projects.stripping import rewording_note, without_customer_data

        name, title = f"{self.project_name} (no customer data)", "Save without customer data"
        path = files.ask_save_path(self._window, title, name, PROJECT_KIND)
        if path and path == self._session.path:
            question = f"This would remove the rows from {path.name}, the project that is open."
            path = path if questions.confirm(self._window, question, OVERWRITE) else None
        if path:
            file, project = ProjectFile(path), self._session.project

            def save(progress: Progress) -> tuple[Path | None, str]:
                stripped = without_customer_data(project, progress)
                return file.save(stripped, progress), rewording_note(project)

            def finish(saved: tuple[Path | None, str]) -> None:
                self._announce(file.path, saved[0])
                if saved[1]:
                    questions.tell(self._window, saved[1])

            self._session.run(
                "Saving",
                save,
                finish,
                is_precious=True,
            )

    def _file_at(self, path: Path) -> ProjectFile:
        is_open = self._file is not None and self._file.path == self._session.path
        return self._file.or_another(path) if self._file and is_open else ProjectFile(path)

    def _announce(self, path: Path, backup: Path | None) -> None:
        told = describe_backup(path, backup) if backup else ""
        self._session.announced.emit(f"Saved {path.name}. {told}".strip())

    def _origin(self) -> Origin:
        path = self._session.path
        stamp = self._file.stamp if self._file and path else None
        return Origin(name=self.project_name, path=path and path.absolute(), stamp=stamp)

    def _open_data(self, path: Path) -> None:
        def start(table: Table) -> None:
            _remember(path)
            self._session.start(Project(table))

        self._session.worker.drop_all()
        if (options := ask_read_options(self._session, path, self._window)) is not None:
            self._load(f"Reading {path.name}", partial(read_table, path, options), start)

    def _open_project(self, path: Path) -> None:
        file = ProjectFile(path)

        def start(project: Project) -> None:
            self._file = file
            _remember(path)
            self._session.start(project, path)

        self._load(f"Opening {path.name}", file.open, start)

    def _load(self, title: str, work: Callable[[Progress], T], start: Callable[[T], None]) -> None:
        before = self._session.project if self._session.has_project else None

        def finish(loaded: T) -> None:
            if self._session.has_project and self._session.project is not before:
                self.when_work_is_safe(lambda: start(loaded))  # Edited while the file was read.
            else:
                start(loaded)

        self._session.worker.drop_all()
        self._session.run(title, work, finish)
