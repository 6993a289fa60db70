"""Labels, tooltips and buttons in which users' text can never turn into markup."""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel, QPushButton, QStyleOptionComboBox

from rulegrove.gui.widgets.fields import ComboBox

ARROW_WIDTH = 24


def label(text: str = "", *, muted: bool = False, wraps: bool = True) -> QLabel:
    plain = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    if muted:
        plain.setObjectName("muted")
    return plain


def heading(text: str = "", scale: float = 1.0) -> QLabel:
    title = label(text)
    font = title.font()
    font.setBold(True)
    font.setPointSizeF(font.pointSizeF() * scale)
    title.setFont(font)
    return title


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so make it so, and escape the text."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def breakable(text: str) -> str:
    """The same to the eye, but a long_column_name may wrap instead of being cut off."""

    def loosened(word: re.Match[str]) -> str:
        return re.sub(r"(?<=[_./:])|(?<=[a-z])(?=[A-Z])", "\N{ZERO WIDTH SPACE}", word[0])

    return re.sub(r"\S{13,}", loosened, text)


def button(
    text: str, action: Callable[[], object], tip: str = "", *, primary: bool = False
) -> QPushButton:
    pushed = QPushButton(text, autoDefault=False)
    pushed.setToolTip(tooltip(tip))
    if primary:
        pushed.setObjectName("primary")
    pushed.clicked.connect(lambda: action())
    return pushed


def chooser(tip: str = "", characters: int = 12) -> QComboBox:
    """A combo box that long entries do not widen. Its list still shows them whole."""
    box = _Chooser(minimumContentsLength=characters, maxVisibleItems=20)
    box.setToolTip(tooltip(tip))
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def fill(box: QComboBox, entries: Mapping[Any, str], current: object = None) -> None:
    """Replace a chooser's entries (value: text) without a signal; `currentData` gives the value."""
    box.blockSignals(True)
    box.clear()
    for value, text in entries.items():
        box.addItem(text, value)
    box.setCurrentIndex(list(entries).index(current) if current in entries else 0)
    box.blockSignals(False)


class _Chooser(ComboBox):
    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        """Qt would cut a long entry off in mid-letter."""
        super().initStyleOption(option)
        room = self.width() - ARROW_WIDTH
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 40, 700))
        super().showPopup()
