"""Rows, columns and splitters in one line each. None in a row or column is free space."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QSplitter, QWidget

Entry = QWidget | tuple[QWidget, int] | None  # A pair gives the widget's stretch.


def column(*entries: Entry) -> QWidget:
    return _boxed(QBoxLayout.Direction.TopToBottom, entries)


def row(*entries: Entry) -> QWidget:
    return _boxed(QBoxLayout.Direction.LeftToRight, entries)


def lay_out(parent: QWidget, *entries: Entry, across: bool = False, margin: int = 0) -> QBoxLayout:
    """Give an existing widget a column, or with `across` a row, of entries."""
    direction = QBoxLayout.Direction.LeftToRight if across else QBoxLayout.Direction.TopToBottom
    layout = QBoxLayout(direction, parent)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for entry in entries:
        if entry is None:
            layout.addStretch(1)
        elif isinstance(entry, tuple):
            layout.addWidget(*entry)
        else:
            layout.addWidget(entry)
    return layout


def split(*parts: tuple[QWidget, int], across: bool = False) -> QSplitter:
    """Parts with their relative sizes, one above the other unless `across`."""
    splitter = QSplitter(Qt.Orientation.Horizontal if across else Qt.Orientation.Vertical)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(8)
    for position, (widget, size) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(position, size)
    splitter.setSizes([1000 * size for _, size in parts])
    return splitter


def _boxed(direction: QBoxLayout.Direction, entries: tuple[Entry, ...]) -> QWidget:
    box = QWidget()
    lay_out(box, *entries, across=direction == QBoxLayout.Direction.LeftToRight)
    return box
