"""The one background thread. Jobs take immutable values and return one."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from rulegrove.gui.turns import Turns
from rulegrove.services.runtime.progress import Cancelled, Progress

SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(eq=False)
class Job:
    """Only `work` runs on the worker; it must touch no widget. The rest runs in the window."""

    title: str
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], None]
    on_partial: Callable[[Any], None] | None = None
    on_cancelled: Callable[[], None] | None = None
    on_failed: Callable[[Exception], None] | None = None  # Replaces the error box.
    keeps_result_on_cancel: bool = False  # For work that answers Cancel with what it has so far.
    is_precious: bool = False  # A save: closing or opening another project lets it finish.
    outlives_project: bool = False  # Warming up: only closing the window drops it.
    is_quiet: bool = False  # An autosave: it shows no progress, and does not count as busy.
    progress: Progress = field(default_factory=Progress)
    is_dropped: bool = False

    def cancel(self) -> None:
        self.progress.cancel()

    def drop(self) -> None:
        """Cancel, and hear no more of it: its answer is no longer wanted."""
        self.is_dropped = True
        if not self.is_precious:
            self.cancel()


class Worker(QObject):
    reported = Signal(str, int, int)
    failed = Signal(object)
    jobs_changed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "worker")
        self._jobs: list[Job] = []
        self._last_report = ("", 0.0)
        self._is_closed = False
        self.turns = Turns(self)
        self._posted.connect(self.turns.add, Qt.ConnectionType.QueuedConnection)

    @property
    def jobs(self) -> tuple[Job, ...]:
        """The running job, then those that wait."""
        return tuple(job for job in self._jobs if not job.is_quiet)

    def submit(self, job: Job) -> Job:
        if not self._is_closed:
            job.progress = Progress(partial(self._report, job), partial(self._publish, job))
            self._jobs.append(job)
            self._thread.submit(self._run, job)
            self._announce(job)
        return job

    def drop_all(self) -> None:
        for job in self._jobs:
            if self._is_closed or not job.outlives_project:
                job.drop()

    def close(self) -> None:
        self._is_closed = True
        self.drop_all()
        self._thread.shutdown(wait=True)

    def _run(self, job: Job) -> None:
        result, failure = None, None
        try:
            job.progress.raise_if_cancelled()
            result = job.work(job.progress)
        except Exception as error:
            failure = error
        self._posted.emit(partial(self._finish, job, result, failure))

    def _report(self, job: Job, activity: str, done: int, total: int) -> None:
        if job.is_quiet:
            return
        last_activity, last_time = self._last_report
        now = time.monotonic()
        if activity[:12] != last_activity[:12] or now - last_time >= SECONDS_BETWEEN_REPORTS:
            self._last_report = (activity, now)
            # In thousandths, as a Qt signal's int cannot hold a count of bytes.
            share = (round(1000 * done / total), 1000) if total else (0, 0)
            self._posted.emit(partial(self._deliver, job, self.reported.emit, activity, *share))

    def _publish(self, job: Job, value: object) -> None:
        if job.on_partial:
            self._posted.emit(partial(self._deliver, job, job.on_partial, value))

    @staticmethod
    def _deliver(job: Job, callback: Callable[..., None], *values: object) -> None:
        if not job.is_dropped:
            callback(*values)

    def _finish(self, job: Job, result: object, failure: Exception | None) -> None:
        self._jobs.remove(job)
        try:
            if job.is_dropped:
                return
            unwanted = job.progress.is_cancelled and not job.keeps_result_on_cancel
            if isinstance(failure, Cancelled) or unwanted:
                if job.on_cancelled:
                    job.on_cancelled()
            elif failure is not None:
                (job.on_failed or self.failed.emit)(failure)
            else:
                job.on_done(result)
        finally:
            self._announce(job)

    def _announce(self, job: Job) -> None:
        if not self._is_closed and not job.is_quiet:
            self.jobs_changed.emit()
