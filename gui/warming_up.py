"""Load the libraries while the user reads the start page, so that the first click is quick."""

import gc
from collections.abc import Sequence
from importlib import import_module

from PySide6.QtCore import QTimer

from gui.session import Session
from services.progress import Progress

ON_THE_WORKER = (
    "services.pipeline",
    "services.experiments.catalogue",
    "services.exporting.formats",
    "services.reporting.report",
    "services.tables_out",
)
IN_THE_WINDOW = ("qtawesome", "pyqtgraph", "gui.workspace")  # These make Qt objects as they load.


def warm_up(session: Session) -> None:
    session.run("Getting ready", _load_services, lambda _: _load_in_turn(session, IN_THE_WINDOW))


def _load_services(progress: Progress) -> None:
    for module in ON_THE_WORKER:
        progress.raise_if_cancelled()
        import_module(module)


def _load_in_turn(session: Session, modules: Sequence[str]) -> None:
    if modules:
        import_module(modules[0])
        QTimer.singleShot(0, session, lambda: _load_in_turn(session, modules[1:]))
    elif not session.has_project and not gc.get_freeze_count():
        gc.freeze()  # Or each full collection would walk through all the libraries.
