"""Load the libraries while the user reads the start page, so that the first click is quick."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from operator import call
from threading import Event

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit

from rulegrove.gui.page_list import PAGES
from rulegrove.gui.session import Session
from rulegrove.services.runtime.progress import Progress

SECONDS_BETWEEN_LOOKS = 0.05
ON_THE_WORKER = (
    "rulegrove.services.pipeline",
    "rulegrove.services.research.experiments.catalogue",
    "rulegrove.services.deploying.formats",
    "rulegrove.services.presenting.report.document",
    "rulegrove.services.data.tables_out",
)
# These make Qt objects as they load.
IN_THE_WINDOW = (
    *("qtpy.QtCore", "qtpy.QtGui", "qtpy.QtWidgets"),  # Most of qtawesome's time, in parts.
    "qtawesome",
    "pyqtgraph",
    "rulegrove.gui.workspace",
    *(entry.module for entry in PAGES.values()),
)


def warm_up(session: Session) -> None:
    """A file that is opened meanwhile waits its turn, so that no page loads libraries itself."""

    def finish(_: None) -> None:
        if not session.has_project and not gc.get_freeze_count():
            gc.freeze()  # Or each full collection would walk through all the libraries.

    session.run("Getting ready", _load, finish, on_partial=call, outlives_project=True)


def _load(progress: Progress) -> None:
    for module in ON_THE_WORKER:
        progress.raise_if_cancelled()
        import_module(module)
    import_module("rulegrove.services.projects.grove").project_adapter()  # For the first autosave.
    for module in IN_THE_WINDOW:
        if module not in sys.modules:
            _in_the_window(partial(import_module, module), progress)
    _in_the_window(_load_icons, progress)


def _in_the_window(step: Callable[[], object], progress: Progress) -> None:
    """One step at a time, so that the window answers in between."""
    taken = Event()

    def take() -> None:
        try:
            step()
        finally:
            QTimer.singleShot(0, taken.set)

    progress.publish(take)
    while not taken.wait(SECONDS_BETWEEN_LOOKS):
        progress.raise_if_cancelled()


def _load_icons() -> None:
    """The first icon loads the icon fonts, and the first clear button Qt's image plugins."""
    import_module("qtawesome").icon("mdi6.table")
    QLineEdit(clearButtonEnabled=True).deleteLater()
