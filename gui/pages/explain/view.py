"""What the tabs of the Explain page have in common."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.models.project import Project
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.runtime.progress import Progress

# Runs on the worker with an up-to-date model, and gives fields of Explanations.
Work = Callable[[Project, Model, Progress], dict[str, Any]]


class View(QWidget):
    """Shows the field of the project's explanations that `field` names."""

    field: str
    title: str
    question: str  # What the view answers, shown until there is an answer.
    action: str  # On the button that works it out.

    outdated = Signal()  # A setting has changed, so the view wants working out again.
    requested = Signal(str, object, object)  # Other work: its title, Work and new data settings.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.summary = label()
        self.settings = QWidget()  # For the side panel, like `buttons`.
        self.buttons: list[QPushButton] = []

    def work(self) -> Work:
        """What to run, with the settings as they are now."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def follow(self, project: Project, forest: Model) -> None:
        """Offer the choices that this model allows."""

    def show_extras(self, project: Project) -> None:
        """Show whatever goes with the result but can change without it."""

    def is_current(self, result: Any, project: Project) -> bool:
        return bool(result.origin.is_current(project.settings))


def allow_export(parent: QWidget, allowed: bool) -> None:
    """What is out of date stays in sight, but does not leave the program."""
    for plot in parent.findChildren(Plot):
        plot.save_button.setEnabled(allowed)
    for table in parent.findChildren(Table):
        for action in table.actions():
            action.setEnabled(allowed)
