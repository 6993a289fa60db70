"""The list of pages, which marks each step as done, out of date or next."""

from collections.abc import Mapping

import qtawesome
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from rulegrove.gui.page_list import PAGES, PageId
from rulegrove.gui.theme import ACCENT, GOOD, WARNING
from rulegrove.gui.widgets.text import tooltip
from rulegrove.models.steps import Step, StepState

MARK_ROLE = Qt.ItemDataRole.UserRole
MARK_SIZE = 16
MARKS = {
    StepState.DONE: ("mdi6.check", ACCENT, "This step is done."),
    StepState.OUT_OF_DATE: (
        "mdi6.alert",
        WARNING,
        "Out of date: settings have changed since this was built.",
    ),
    StepState.NEXT: ("mdi6.arrow-left-circle", GOOD, "This is the next step."),
}


class SideBar(QListWidget):
    page_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("navigation")
        self.setAccessibleName("Pages")
        self.setIconSize(QSize(20, 20))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Marks(self))
        self.states: Mapping[Step, StepState] = {}
        metrics = self.fontMetrics()
        for entry in PAGES.values():
            picture = qtawesome.icon(entry.icon, color=ACCENT, color_selected=ACCENT)
            item = QListWidgetItem(picture, entry.title, self)
            item.setSizeHint(QSize(0, metrics.height() + 24))
        widths = (
            metrics.horizontalAdvance(entry.title) + (MARK_SIZE + 6) * bool(entry.step)
            for entry in PAGES.values()
        )
        self.setFixedWidth(max(widths) + 54)
        self.currentRowChanged.connect(lambda row: self.page_chosen.emit(list(PAGES)[row]))

    def choose(self, page: str) -> None:
        self.setCurrentRow(list(PAGES).index(PageId(page)))

    def show_states(self, states: Mapping[Step, StepState]) -> None:
        if states == self.states:
            return
        self.states = states
        for row, entry in enumerate(PAGES.values()):
            mark = MARKS.get(states[entry.step]) if entry.step else None
            item, meaning = self.item(row), mark[2] if mark else ""
            item.setData(MARK_ROLE, mark and qtawesome.icon(mark[0], color=mark[1]))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, meaning)
            item.setToolTip(tooltip(meaning))


class _Marks(QStyledItemDelegate):
    """Draws a step's mark at the right, and a line between the steps and the other pages."""

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        box = option.rect
        if isinstance(mark := index.data(MARK_ROLE), QIcon):
            left, top = box.right() - MARK_SIZE - 6, box.center().y() - MARK_SIZE // 2
            mark.paint(painter, QRect(left, top, MARK_SIZE, MARK_SIZE))
        if index.row() == len(Step):
            painter.fillRect(QRect(box.left(), box.top(), box.width(), 1), option.palette.dark())
