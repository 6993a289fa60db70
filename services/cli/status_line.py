"""One line on a terminal that says how far a command is. A file or a pipe gets none."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from threading import Lock
from typing import Any, TextIO, cast

from rulegrove.services.runtime.progress import reporting_to

SECONDS_BETWEEN_UPDATES = 0.2


@contextmanager
def status_line() -> Iterator[None]:
    if not (sys.stderr and sys.stdout and sys.stderr.isatty()):
        yield
        return
    line = _StatusLine(sys.stderr)
    out, errors = (cast(TextIO, _Clearing(stream, line)) for stream in (sys.stdout, sys.stderr))
    try:
        with reporting_to(line.show), redirect_stdout(out), redirect_stderr(errors):
            yield
    finally:
        line.clear()


class _StatusLine:
    """Rewritten with carriage returns and spaces, which every Windows console understands."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal, self._lock = terminal, Lock()
        self._width, self._shown_at, self._activity = 0, time.monotonic(), ""

    def show(self, activity: str, done: int, total: int) -> None:
        is_recent = time.monotonic() - self._shown_at < SECONDS_BETWEEN_UPDATES
        if is_recent and (total or activity == self._activity):  # Others may not report again.
            return
        self._shown_at, self._activity = time.monotonic(), activity
        text = (f"{done / total:4.0%}  " if total else "") + "".join(
            filter(str.isprintable, activity)
        )
        # A sign beyond ASCII may take two cells.
        room = shutil.get_terminal_size().columns - 1 - sum(not sign.isascii() for sign in text)
        self._write(text[: max(room, 0)])

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, text: str) -> None:
        with self._lock:
            self._terminal.write(f"\r{' ' * self._width}\r{text}")
            self._terminal.flush()
            self._width = len(text) + sum(not sign.isascii() for sign in text)


class _Clearing:
    """A stream that takes the status line away before anything is printed."""

    def __init__(self, stream: TextIO, line: _StatusLine) -> None:
        self._stream, self._line = stream, line

    def write(self, text: str) -> int:
        self._line.clear()
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
