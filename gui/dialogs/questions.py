"""Questions and error boxes, in plain text."""

import traceback

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from rulegrove.models.errors import InputError
from rulegrove.services.runtime.failures import explain_failure


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer chosen, or None for Cancel. The first is the default."""
    box = _box(parent, QMessageBox.Icon.Question, question)
    buttons = {box.addButton(text, QMessageBox.ButtonRole.AcceptRole): text for text in answers}
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(next(iter(buttons)))
    box.exec()
    box.deleteLater()
    return next((text for pushed, text in buttons.items() if pushed is box.clickedButton()), None)


def confirm(parent: QWidget, question: str, answer: str) -> bool:
    return ask(parent, question, answer) is not None


def tell(parent: QWidget, text: str) -> None:
    box = _box(parent, QMessageBox.Icon.Information, text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def show_failure(parent: QWidget, error: BaseException) -> None:
    box = _box(parent, QMessageBox.Icon.Warning, explain_failure(error))
    if not isinstance(error, InputError) or error.__cause__:
        box.setDetailedText("".join(traceback.format_exception(error)))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def _box(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "RuleGrove", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box
