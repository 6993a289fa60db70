"""A matrix as a table whose cells show their bad rate by colour, and are picked by clicking."""

import math

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, NEUTRAL, tinted
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Index
from rulegrove.services.policy.adjusting.matrix import Cell, Matrix, Place
from rulegrove.services.presenting.grades import matrix_fields

ROW_HEIGHT, BAR_HEIGHT, STRONGEST_TINT = 34, 3, 0.7


class HeatMap(Table):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Matrix")
        self.matrix: Matrix | None = None
        self.setAlternatingRowColors(False)
        self.setSelectionBehavior(Table.SelectionBehavior.SelectItems)
        self.setSelectionMode(Table.SelectionMode.MultiSelection)
        self.setItemDelegate(_HeatDelegate(self))
        self.horizontalHeader().setSectionsClickable(False)  # The bands have their order.
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)

    def show_matrix(self, matrix: Matrix, title: str) -> None:
        self.matrix = matrix
        self.show_fields(matrix_fields(matrix, title))
        self.clearSelection()

    @property
    def places(self) -> list[Place]:
        return [(i.row(), i.column() - 1) for i in self.selectedIndexes() if i.column()]


class _HeatDelegate(QStyledItemDelegate):
    def __init__(self, view: HeatMap) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        matrix, is_picked = self._view.matrix, option.state & QStyle.StateFlag.State_Selected
        if matrix is None or not index.column():
            option.state &= ~QStyle.StateFlag.State_Selected
            super().paint(painter, option, index)
            return
        cell, box = (
            matrix.cells[index.row()][index.column() - 1],
            option.rect.adjusted(1, 1, -1, -1),
        )
        painter.save()
        painter.fillRect(option.rect, option.palette.base())
        painter.fillRect(box, _colour(cell))
        if cell.group.rows and not cell.decided[0]:
            painter.fillRect(box, _hatching(option.palette.text().color()))
        width = math.ceil(box.width() * cell.size)
        bar = QRect(box.left(), box.bottom() - BAR_HEIGHT + 1, width, BAR_HEIGHT)
        painter.fillRect(bar, QColor(NEUTRAL))
        ink = option.palette.text() if cell.heat is not None else option.palette.placeholderText()
        painter.setPen(ink.color())
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, index.data())
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        if is_picked or has_focus:
            style = Qt.PenStyle.SolidLine if is_picked else Qt.PenStyle.DotLine
            painter.setPen(QPen(option.palette.text(), 3 if is_picked else 1, style))
            painter.drawRect(box.adjusted(1, 1, -2, -2))
        painter.restore()


def _colour(cell: Cell) -> QColor:
    heat = cell.heat or 0.0
    return tinted(BAD if heat > 0 else GOOD, STRONGEST_TINT * abs(heat))


def _hatching(ink: QColor) -> QBrush:
    return QBrush(tinted(ink.name(), 0.2), Qt.BrushStyle.BDiagPattern)
