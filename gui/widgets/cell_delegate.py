"""How a table draws and edits its cells."""

from PySide6.QtCore import QAbstractItemModel, QPointF, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QComboBox, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from rulegrove.gui import theme
from rulegrove.gui.widgets.table_model import PADDING, FieldsModel, Index
from rulegrove.gui.widgets.text import breakable
from rulegrove.services.presenting.fields import Tone

NEW_LINE = "\N{LINE SEPARATOR}"  # What Qt makes of a newline in a cell.
ENCODED_NEW_LINE = NEW_LINE.encode("utf-16-le")
INDENT, MARGIN, ARROW_WIDTH = 16, 3, 14
BAR_WIDTH, BAR_HEIGHT = 48, 9
BAR_COLOURS = {
    Tone.BAD: theme.BAD,
    Tone.GOOD: theme.GOOD,
    Tone.NEUTRAL: theme.NEUTRAL,
    Tone.HIGHLIGHT: theme.ACCENT,
}


class CellDelegate(QStyledItemDelegate):
    """Lets long names wrap, and edits a field that has choices in a drop-down list.

    Where a wrapping cell has several lines, such as a rule's conditions, what runs over is
    indented, so that each line's start stands out.
    """

    def __init__(self, rows: FieldsModel) -> None:
        super().__init__(rows)
        self._rows = rows

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        field = self._rows.fields[index.column()]
        if field.groups:
            option.font.setBold(True)
        if field.wraps:
            option.text = breakable(option.text)
        elif option.displayAlignment & Qt.AlignmentFlag.AlignRight:
            option.text = option.text.replace(NEW_LINE, PADDING + NEW_LINE) + PADDING

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        choices = self._rows.choices_at(index)
        if choices is None:
            return super().createEditor(parent, option, index)
        box = QComboBox(parent)
        box.addItems(list(dict.fromkeys([*choices, index.data()])))
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 40, 700))
        box.activated.connect(lambda: self.commitData.emit(box))
        box.activated.connect(lambda: self.closeEditor.emit(box))
        QTimer.singleShot(0, box, box.showPopup)
        return box

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        # Later, since an edit resets the model, which must not happen under a live editor.
        text = editor.property("currentText" if isinstance(editor, QComboBox) else "text")
        cell, order = (index.row(), index.column()), self._rows.order

        def commit() -> None:
            if self._rows.order is order:
                model.setData(model.index(*cell), text)

        QTimer.singleShot(0, self, commit)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        if layout := self._hanging_text(option, index):
            return layout.boundingRect().toAlignedRect().size()
        return super().sizeHint(option, index)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, fields = int(self._rows.order[index.row()]), self._rows.fields
        if bars := fields[index.column()].bars:
            self._paint_with_bar(painter, option, index, *bars[row])
        elif layout := self._hanging_text(option, index):
            self._paint_hanging(painter, option, index, layout)
        else:
            super().paint(painter, option, index)
        if row and fields[0].starts_group(row):
            painter.fillRect(
                QRect(option.rect.topLeft(), QSize(option.rect.width(), 1)), option.palette.mid()
            )
        if self._rows.choices_at(index) is not None:
            painter.save()
            painter.setPen(option.palette.placeholderText().color())
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(option.rect.adjusted(0, 0, -6, 0), right, "▾")
            painter.restore()

    def _paint_background(
        self, painter: QPainter, option: QStyleOptionViewItem, index: Index
    ) -> None:
        blank = QStyleOptionViewItem(option)
        self.initStyleOption(blank, index)
        blank.text = ""
        view = option.widget
        view.style().drawControl(QStyle.ControlElement.CE_ItemViewItem, blank, painter, view)

    def _paint_with_bar(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: Index,
        length: float,
        tone: Tone,
    ) -> None:
        self._paint_background(painter, option, index)
        text = option.rect.adjusted(0, 0, -BAR_WIDTH - 3 * MARGIN, 0)
        painter.save()
        painter.setPen(option.palette.text().color())
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(text, right, index.data())
        painter.restore()
        left, top = text.right() + 2 * MARGIN, text.center().y() - BAR_HEIGHT // 2 + 1
        bar = QRect(left, top, round(length * BAR_WIDTH), BAR_HEIGHT)
        painter.fillRect(bar, QColor(BAR_COLOURS[tone]))

    def _hanging_text(self, option: QStyleOptionViewItem, index: Index) -> QTextLayout | None:
        may_wrap = option.features & QStyleOptionViewItem.ViewItemFeature.WrapText
        if not (may_wrap and self._rows.fields[index.column()].wraps):
            return None
        arrow = 0 if self._rows.choices_at(index) is None else ARROW_WIDTH
        if not arrow and "\n" not in index.data():
            return None
        text = breakable(index.data()).replace("\n", NEW_LINE)
        units = text.encode("utf-16-le", "replace")  # Qt counts in these, Python in characters.
        layout, wrapping = QTextLayout(text, option.font), QTextOption()
        wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(wrapping)
        layout.beginLayout()
        top = 0.0
        while (line := layout.createLine()).isValid():
            runs_over = top and not units.endswith(ENCODED_NEW_LINE, 0, 2 * line.textStart())
            indent = INDENT if runs_over else 0
            line.setLineWidth(option.rect.width() - 2 * MARGIN - indent - arrow)
            line.setPosition(QPointF(indent, top))
            top += line.height()
        layout.endLayout()
        return layout

    def _paint_hanging(
        self, painter: QPainter, option: QStyleOptionViewItem, index: Index, layout: QTextLayout
    ) -> None:
        self._paint_background(painter, option, index)
        spare = max(option.rect.height() - layout.boundingRect().height(), 0)
        painter.save()
        painter.setClipRect(option.rect)
        painter.setPen(option.palette.text().color())
        layout.draw(painter, QPointF(option.rect.left() + MARGIN, option.rect.top() + spare // 2))
        painter.restore()
