"""Load the libraries while the user reads the start page, so that the first click is quick."""

import gc
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit

from rulegrove.gui.page_list import PAGES
from rulegrove.gui.session import Session
from rulegrove.services.runtime.progress import Progress

ON_THE_WORKER = (
    "rulegrove.services.pipeline",
    "rulegrove.services.research.experiments.catalogue",
    "rulegrove.services.policy.exporting.formats",
    "rulegrove.services.validation.reporting.report",
    "rulegrove.services.data.tables_out",
)
# These make Qt objects as they load.
IN_THE_WINDOW = (
    "qtawesome",
    "pyqtgraph",
    "rulegrove.gui.workspace",
    *(entry.module for entry in PAGES.values()),
)


def warm_up(session: Session) -> None:
    steps: list[Callable[[], object]] = [partial(import_module, name) for name in IN_THE_WINDOW]
    steps.append(_load_icons)
    session.run("Getting ready", _load_services, lambda _: _take_in_turn(session, steps))


def _load_services(progress: Progress) -> None:
    for module in ON_THE_WORKER:
        progress.raise_if_cancelled()
        import_module(module)


def _load_icons() -> None:
    """The first icon loads the icon fonts, and the first clear button Qt's image plugins."""
    import_module("qtawesome").icon("mdi6.table")
    QLineEdit(clearButtonEnabled=True).deleteLater()


def _take_in_turn(session: Session, steps: Sequence[Callable[[], object]]) -> None:
    if steps:
        steps[0]()
        QTimer.singleShot(0, session, lambda: _take_in_turn(session, steps[1:]))
    elif not session.has_project and not gc.get_freeze_count():
        gc.freeze()  # Or each full collection would walk through all the libraries.
