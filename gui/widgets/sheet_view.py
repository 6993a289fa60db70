"""The rule sheet: how to use it, its lines, and its footnotes."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.services.presenting.fields import changed
from rulegrove.services.presenting.sheet.lines import Line
from rulegrove.services.presenting.sheet.table import RuleSheet


class SheetView(QWidget):
    line_selected = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.lines: tuple[Line, ...] = ()
        self.use, self.footnotes = label(), label(muted=True)
        self.table = Table(session, "Rule sheet", "No rule is switched on.")
        self.table.row_padding = 4
        self.table.row_selected.connect(self.line_selected)
        self.table.clicked.connect(self._show_selected)
        lay_out(self, self.use, (self.table, 1), self.footnotes)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """What opens below for the selected line must not hide that line."""
        super().resizeEvent(event)
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:  # Else once the click is over.
            self._show_selected()

    def _show_selected(self) -> None:
        self.table.scrollTo(self.table.currentIndex())

    @property
    def selected(self) -> Line | None:
        position = self.table.selected_row
        return None if position is None else self.lines[position]

    def show_sheet(
        self, sheet: RuleSheet, on_points: Callable[[int, str], None] | None = None
    ) -> None:
        """The selection follows its line, which an edit may have moved."""
        before, self.lines = self.selected, sheet.lines
        # Stripes would blur the blocks of bands, but they tell tall rules apart.
        self.table.setAlternatingRowColors(any("\n" in line.text for line in sheet.lines))
        self.use.setText(sheet.use)
        self.footnotes.setText(" ".join(sheet.footnotes))
        self.footnotes.setVisible(bool(sheet.footnotes))
        self.table.show_fields(changed(sheet.fields, "effect", on_edit=on_points))
        same = (i for i, x in enumerate(self.lines) if before and x.conditions == before.conditions)
        self.table.select_row(next(same, None), quietly=True)
