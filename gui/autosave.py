"""Keep a copy of unsaved work, and find the copies that a crash left behind."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

from PySide6.QtCore import QLockFile, QObject, QSettings, QTimer

from rulegrove.gui.session import Session
from rulegrove.gui.worker import Job
from rulegrove.models.project import Project
from rulegrove.services.projects.recovery import Origin, Slot, all_slots, new_slot
from rulegrove.services.runtime.logs import log_failure
from rulegrove.services.runtime.progress import Progress

AUTOSAVE = "autosave"
MILLISECONDS_AFTER_CHANGE = 3000
MILLISECONDS_OF_PATIENCE = 250  # How long the user's own job may wait for an autosave.
MILLISECONDS_AFTER_FAILURE = 60_000
REST_PER_SECOND_OF_SAVING = 10  # A large project is copied less often.


@dataclass(frozen=True)
class HeldSlot:
    slot: Slot
    lock: QLockFile

    def give_up(self) -> None:
        self.slot.clear()
        self.lock.unlock()


def _hold(slot: Slot) -> HeldSlot | None:
    """None while another running program holds it. Qt breaks the lock of one that has died."""
    lock = QLockFile(str(slot.lock_path))
    lock.setStaleLockTime(0)  # Age alone proves nothing: a window can stay open for weeks.
    return HeldSlot(slot, lock) if lock.tryLock(0) else None


def hold_abandoned() -> list[HeldSlot]:
    """The copies that no running program owns, newest first."""
    found = []
    with suppress(OSError):
        for held in filter(None, map(_hold, all_slots())):
            if held.slot.copy_path.exists():
                found.append(held)
            else:
                held.give_up()
    return sorted(found, key=lambda held: held.slot.saved_at, reverse=True)


def is_autosave_on() -> bool:
    return bool(QSettings().value(AUTOSAVE, True, bool))


class Autosave(QObject):
    def __init__(self, session: Session, origin: Callable[[], Origin], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._origin = session, origin
        self._held: HeldSlot | None = None
        self._kept: Project | None = None
        self._job: Job | None = None
        self._is_writing = Event()
        self._given_up: list[HeldSlot] = []  # To clear once the worker has left them.
        self._rest = MILLISECONDS_AFTER_CHANGE
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self.save_now)
        self._patience = QTimer(self, singleShot=True, interval=MILLISECONDS_OF_PATIENCE)
        self._patience.timeout.connect(self._give_way)
        session.started.connect(self._forget)
        session.changed.connect(self._follow)
        session.worker.jobs_changed.connect(self._watch_queue)

    def switch(self, on: bool) -> None:
        QSettings().setValue(AUTOSAVE, on)
        self._follow()

    def take_over(self, held: HeldSlot) -> None:
        """The recovered copy stays where it is, in case of a second crash."""
        self._forget()
        self._held, self._kept = held, self._session.project

    def save_now(self) -> None:
        if not self._is_wanted or self._session.project is self._kept:
            return
        self.timer.start(self._rest)  # To look again, whether the job ends or is dropped.
        if self._job is not None and not self._job.is_dropped:
            return
        try:
            self._held = self._held or _hold(new_slot())
            if self._held is None:
                raise PermissionError
        except OSError as error:
            self._fail(error)
            return
        slot, project, origin = self._held.slot, self._session.project, self._origin()

        def keep(progress: Progress) -> float:
            start = time.monotonic()
            self._is_writing.set()
            try:
                slot.keep(project, origin, progress)
            finally:
                self._is_writing.clear()
            return time.monotonic() - start

        def finish(seconds: float) -> None:
            self._job, self._kept = None, project
            rest = round(1000 * seconds * REST_PER_SECOND_OF_SAVING)
            self._rest = max(MILLISECONDS_AFTER_CHANGE, rest)

        self._job = self._session.run(
            "Autosaving", keep, finish, on_failed=self._fail, is_quiet=True
        )

    def close(self) -> None:
        """Call once the worker has stopped."""
        self._job = None
        self._forget()
        for held in self._given_up:
            held.give_up()

    @property
    def _is_wanted(self) -> bool:
        return self._session.has_project and self._session.is_modified and is_autosave_on()

    def _follow(self) -> None:
        if not self._is_wanted:
            self._forget()
        elif not self.timer.isActive():
            self.timer.start(self._rest)

    def _forget(self) -> None:
        held, job = self._held, self._job
        self._held = self._kept = self._job = None
        self.timer.stop()
        if job:
            job.drop()
        if held:
            self._given_up.append(held)
            # Deleting can be slow, and an autosave may be writing in that folder now.
            self._session.run(
                "Autosaving",
                lambda _: held.slot.clear(),
                lambda _: held.lock.unlock(),
                is_quiet=True,
                is_precious=True,
            )

    def _watch_queue(self) -> None:
        if self._job and self._session.is_busy and not self._patience.isActive():
            self._patience.start()

    def _give_way(self) -> None:
        if self._job and self._is_writing.is_set() and self._session.is_busy:
            self._job.drop()

    def _fail(self, error: Exception) -> None:
        self._job = None
        log_failure(error)
        self._session.announced.emit("Autosave could not write its copy. Save your work yourself.")
        self.timer.start(MILLISECONDS_AFTER_FAILURE)
