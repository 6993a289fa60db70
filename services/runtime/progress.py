"""The one link between long work and whoever waits for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

Reporter = Callable[[str, int, int], None]
_default_reporter: ContextVar[Reporter | None] = ContextVar("default_reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    """Meanwhile, a `Progress` that this thread makes without a reporter gets this one."""
    token = _default_reporter.set(reporter)
    try:
        yield
    finally:
        _default_reporter.reset(token)


class Cancelled(Exception):  # noqa: N818 - it is no error
    """The user asked for the work to end, and wants nothing of it."""


class Progress:
    """Carries progress and partial results out, and the wish to cancel or stop in."""

    def __init__(
        self,
        on_report: Reporter | None = None,
        on_partial: Callable[[object], None] | None = None,
    ) -> None:
        self._on_report = on_report or _default_reporter.get()
        self._on_partial = on_partial
        self._cancelled = Event()
        self._stopped = Event()

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """Say what is going on; a total of 0 means unknown. Raises Cancelled if cancelled."""
        self.raise_if_cancelled()
        if self._on_report:
            self._on_report(activity, done, total)

    def publish(self, partial: object) -> None:
        """Hand out an immutable partial result, such as a generation or a finished fold."""
        if self._on_partial:
            self._on_partial(partial)

    def cancel(self) -> None:
        self._cancelled.set()

    def stop(self) -> None:
        """Ask a search to finish now with what it has."""
        self._stopped.set()

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def silent(self) -> "Progress":
        """For an inner step: cancelled together with this one, but reporting nothing."""
        inner = Progress()
        inner._on_report, inner._cancelled = None, self._cancelled
        return inner
