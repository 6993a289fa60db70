"""Put a column's categories in order by hand."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import button, label


class OrderDialog(QDialog):
    def __init__(self, categories: Sequence[str], order: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Order of categories")
        self.list = QListWidget()
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        for name in dict.fromkeys([*order, *categories]):
            item = QListWidgetItem(name, self.list)
            is_in = name in order or not order
            item.setCheckState(Qt.CheckState.Checked if is_in else Qt.CheckState.Unchecked)
        self.list.setCurrentRow(0)
        hint = label(
            "Drag the categories into order, lowest first. Untick any that has no place in it, "
            "such as “unknown”."
        )
        buttons = row(
            button("Up", lambda: self.move_current(-1)),
            button("Down", lambda: self.move_current(1)),
            None,
            button("No order", self._drop_order),
            button("Cancel", self.reject),
            button("Use this order", self.accept, primary=True),
        )
        lay_out(self, hint, self.list, buttons, margin=12)
        self.resize(540, 400)

    @property
    def order(self) -> tuple[str, ...]:
        items = map(self.list.item, range(self.list.count()))
        ticked = tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)
        return ticked if len(ticked) > 1 else ()

    def move_current(self, by: int) -> None:
        place = self.list.currentRow()
        if 0 <= place + by < self.list.count():
            self.list.insertItem(place + by, self.list.takeItem(place))
            self.list.setCurrentRow(place + by)

    def _drop_order(self) -> None:
        self.list.clear()
        self.accept()
