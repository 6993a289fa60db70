"""How a table draws and edits its cells."""

from PySide6.QtCore import QAbstractItemModel, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from gui.widgets.table_model import PADDING, FieldsModel, Index
from gui.widgets.text import breakable

NEW_LINE = "\N{LINE SEPARATOR}"  # What Qt makes of a newline in a cell.


class CellDelegate(QStyledItemDelegate):
    """Lets long names wrap, and edits a field that has choices in a drop-down list."""

    def __init__(self, rows: FieldsModel) -> None:
        super().__init__(rows)
        self._rows = rows

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self._rows.fields[index.column()].wraps:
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

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if self._rows.choices_at(index) is not None:
            painter.save()
            painter.setPen(option.palette.placeholderText().color())
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(option.rect.adjusted(0, 0, -6, 0), right, "▾")
            painter.restore()
