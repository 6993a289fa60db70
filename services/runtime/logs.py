"""A log for support, which holds no customer data.

An exception's message can quote a cell and a file's name can name a customer, so a failure is
recorded only by its type and by where in the program it happened.
"""

import faulthandler
import logging
import platform
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from typing import TextIO

from rulegrove.models.release import VERSION
from rulegrove.services.runtime.user_folders import log_folder

DAYS_KEPT = 30
MAX_LINES = 200  # Of one failure.

_log = logging.getLogger("rulegrove")
_log.setLevel(logging.INFO)
_log.addHandler(logging.NullHandler())


@contextmanager
def keeping_log() -> Iterator[None]:
    """One file a day, which running copies share. The program also runs where it cannot log."""
    with ExitStack() as closing:
        with suppress(OSError):
            file = closing.enter_context(_open_log())
            handler = logging.StreamHandler(file)
            handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(message)s"))
            _log.addHandler(handler)
            closing.callback(_log.removeHandler, handler)
            faulthandler.enable(file)  # After a hard crash: the lines that were running.
            closing.callback(faulthandler.disable)
        _log.info("RuleGrove %s started on %s %s", VERSION, platform.system(), platform.machine())
        yield
        _log.info("Closed")


def log_failure(error: BaseException) -> None:
    lines: list[str] = []
    cause: BaseException | None = error
    while cause is not None and len(lines) < MAX_LINES:
        lines.append(f"{'caused by ' * bool(lines)}{type(cause).__name__}")
        for frame, line in traceback.walk_tb(cause.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}")
        cause = cause.__cause__
    _log.error("\n".join(lines[:MAX_LINES]))


def _open_log() -> TextIO:
    folder = log_folder()
    folder.mkdir(parents=True, exist_ok=True)
    for old in sorted(folder.glob("rulegrove-*.log"))[:-DAYS_KEPT]:
        with suppress(OSError):
            old.unlink()
    return (folder / f"rulegrove-{date.today()}.log").open("a", encoding="utf-8")
