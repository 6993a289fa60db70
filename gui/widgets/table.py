"""The one table view. It sorts, copies and exports, and stays smooth at a million rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QModelIndex, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QStyleOptionViewItem,
    QTableView,
)

from rulegrove.gui.dialogs.files import ask_save_path
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.cell_delegate import BAR_WIDTH, CellDelegate
from rulegrove.gui.widgets.table_model import FieldsModel
from rulegrove.models.arrays import Integers
from rulegrove.services.data.tables_out import delimited, write_table
from rulegrove.services.presenting.fields import Field
from rulegrove.services.runtime.phrases import counted

MAX_FITTED_ROWS = 400  # Only so many rows get a height of their own.
MAX_COPIED_CELLS = 500_000
SAMPLED_CELLS = 600
WIDEST_COLUMN = 330
BOLD_WIDTH = 1.2  # Of text, against its usual width.
MAX_SPARE_WIDTH = 40  # Per column. With more, a figure would stand far from its name.


class Table(QTableView):
    """Rows are always named by their position in the fields' values, however they are sorted."""

    narrowest_wrapping_column = 140
    row_padding = 8
    elides = False  # A wrapping column keeps to one line, so that more rows are in sight.
    row_selected = Signal(int)
    row_opened = Signal(int)  # Double-click or Enter.

    def __init__(self, session: Session, name: str, if_empty: str = "") -> None:
        super().__init__(showGrid=False)
        self.setAlternatingRowColors(True)
        self.setAccessibleName(name)
        self._session, self._name, self.if_empty = session, name, if_empty
        self.rows = FieldsModel()
        self.rows.setParent(self)
        self.setModel(self.rows)
        self.setItemDelegate(CellDelegate(self.rows))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setHighlightSections(False)  # That would ask about every selected row.
        header.setSectionsClickable(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self._is_quiet = self._is_announcing = self._is_fitted = False
        self._tallest = self._last_width = 0
        self._widths: list[int] = []  # What each column's text needs.
        self._measured_at: dict[int, int] = {}  # The widths for which the rows' heights hold.
        self.rows.modelReset.connect(lambda: self._measured_at.clear())
        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit_rows)
        self.selectionModel().currentRowChanged.connect(self._on_current_row)
        self.activated.connect(self._on_activated)
        self.clicked.connect(self._on_clicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        copy = QAction("Copy", self)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self.copy)
        export = QAction("Export table…", self)
        export.triggered.connect(self.export)
        self.addActions([copy, export])

    def show_fields(self, fields: Sequence[Field], rows: Integers | None = None) -> None:
        """Show all rows, or only `rows`. Sorting, scrolling and the selection stay if they can."""
        selected, scrolled = self.selected_row, self.verticalScrollBar().value()
        column = max(self.currentIndex().column(), 0)
        self.rows.show(fields, rows)
        self.horizontalHeader().setSectionsClickable(not any(field.groups for field in fields))
        self._is_fitted = False
        if self.isVisible() or self._tallest:  # Most tables lie on tabs that stay closed.
            self._fit()
        self.select_row(selected, quietly=True, column=column)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)

    def show_rows(self, rows: Integers | None) -> None:
        self.show_fields(self.rows.fields, rows)

    def fit_height(self, tallest: int) -> None:
        """From now on be just as tall as the rows need, up to `tallest`."""
        self._tallest = tallest
        self._fit()

    @property
    def selected_row(self) -> int | None:
        index = self.currentIndex()
        # On a click, Qt announces the current row before it selects it.
        chosen = index.isValid() and (self._is_announcing or self.selectionModel().hasSelection())
        return int(self.rows.order[index.row()]) if chosen else None

    def select_row(self, row: int | None, quietly: bool = False, column: int = 0) -> None:
        found = np.flatnonzero(self.rows.order == row) if row is not None else np.arange(0)
        self._is_quiet = quietly
        self.setCurrentIndex(
            self.rows.index(int(found[0]), column) if found.size else QModelIndex()
        )
        self._is_quiet = False

    def copy(self) -> None:
        """The selected rows, or all if none is selected, with their headers."""
        selection = self.selectionModel().selection()
        ranges = (selection.at(position) for position in range(selection.count()))
        runs = [np.arange(run.top(), run.bottom() + 1) for run in ranges]
        rows = self.rows.order[np.unique(np.concatenate(runs))] if runs else self.rows.order
        if len(rows) * len(self.rows.fields) > MAX_COPIED_CELLS:
            self._session.announced.emit("That is too much to copy. Export the table instead.")
            return
        QApplication.clipboard().setText(delimited(self.rows.frame(rows), "\t"))
        self._session.announced.emit(f"Copied {counted(len(rows), 'row')}.")

    def export(self) -> None:
        path = ask_save_path(self, "Export table", self._name, {"xlsx": "Excel", "csv": "CSV"})
        if path:
            self._session.run(
                "Exporting the table",
                partial(write_table, self.rows.frame(self.rows.order), path),
                lambda _: self._session.announced.emit(f"Saved {path.name}."),
            )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._is_fitted:
            self._fit()
            self.updateGeometries()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fitting.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_fitting"):
            self._measured_at.clear()
            self._fitting.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.updatesEnabled():  # Qt still paints what was due before `paint_later`.
            return
        super().paintEvent(event)
        if not len(self.rows.order):
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(9, 0, -9, 0), flags, self.if_empty)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        selected = self.selected_row
        self.rows.sort(column, order)
        self.horizontalHeader().setSortIndicatorShown(column >= 0)
        self._fit_rows()
        self.select_row(selected, quietly=True)
        self.scrollToTop()

    def _fit(self) -> None:
        self._is_fitted = True
        # Qt answers a resized section with a second painting, a moment after the first.
        with QSignalBlocker(self.horizontalHeader()), QSignalBlocker(self.verticalHeader()):
            self._fit_columns()
            self._fit_rows()

    def _fit_columns(self) -> None:
        """By a few rows' text, as Qt's own fitting asks for every role of a thousand cells."""
        fields, metrics, header = self.rows.fields, self.fontMetrics(), self.horizontalHeader()
        sample = self.rows.order[: max(SAMPLED_CELLS // max(len(fields), 1), 3)].tolist()
        for column, field in enumerate(fields):
            texts = [field.heading, *(self.rows.cell_text(row, column)[:80] for row in sample)]
            lines = {line for text in texts for line in text.split("\n")}
            width = max(map(metrics.horizontalAdvance, lines)) + (30 if field.choices else 18)
            if field.bars:
                width = max(
                    width,
                    max(map(metrics.horizontalAdvance, texts[1:]), default=0) + BAR_WIDTH + 18,
                )
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Interactive)
            header.resizeSection(column, min(max(width, 32), WIDEST_COLUMN))
        self._widths = [header.sectionSize(column) for column in range(len(fields))]
        self._last_width = sum(self._widths)

    def _fit_rows(self) -> None:
        if not self._is_fitted:
            return
        fields, header = self.rows.fields, self.horizontalHeader()
        wrapping = [column for column, field in enumerate(fields) if field.wraps]
        fixed = sum(header.sectionSize(c) for c in range(len(fields)) if c not in wrapping)
        if wrapping and not fields[0].groups:  # Short texts leave their room to the longest.
            wrapping.sort(key=self._widths.__getitem__)
        for done, column in enumerate(wrapping):
            spare = (self.viewport().width() - fixed) // (len(wrapping) - done)
            if fields[column].groups:
                spare = spare * 4 // 5  # A name is written once, and can afford to wrap.
            if fields[0].groups:  # Bands belong close to their name and their figures.
                spare = min(spare, round(BOLD_WIDTH * self._widths[column]))
            elif column != wrapping[-1] and self._widths[column] < WIDEST_COLUMN:
                spare = min(spare, max(self._widths[column], self.narrowest_wrapping_column))
            header.resizeSection(column, max(spare, self.narrowest_wrapping_column))
            fixed += spare
        if fields and not wrapping and fixed <= self._last_width:  # Unless the user widened one.
            spare = max(self.viewport().width() - sum(self._widths), 0)
            for column, width in enumerate(self._widths):
                header.resizeSection(column, width + min(spare // len(fields), MAX_SPARE_WIDTH))
        self._last_width = max(self.viewport().width(), sum(self._widths))
        tall = wrapping * (not self.elides) + [c for c, field in enumerate(fields) if field.below]
        has_heights = bool(tall) and len(self.rows.order) <= MAX_FITTED_ROWS
        self.setWordWrap(has_heights and not self.elides)
        modes = QAbstractItemView.ScrollMode
        self.setVerticalScrollMode(modes.ScrollPerPixel if has_heights else modes.ScrollPerItem)
        widths = {column: header.sectionSize(column) for column in tall}
        if has_heights and widths != self._measured_at:
            self._measured_at = widths
            self._measure_rows(tall)
        if self._tallest:
            rows = self.verticalHeader().length() + header.sizeHint().height()
            self.setFixedHeight(min(rows + 2 * self.frameWidth(), self._tallest))

    def _measure_rows(self, columns: Sequence[int]) -> None:
        option, delegate = QStyleOptionViewItem(), self.itemDelegate()
        self.initViewItemOption(option)
        option.features |= QStyleOptionViewItem.ViewItemFeature.WrapText
        heights: dict[tuple[int, str], int] = {}  # Many cells are alike, or empty.
        for position, row in enumerate(self.rows.order.tolist()):
            cells = [(column, self.rows.cell_text(row, column)) for column in columns]
            for cell in cells:
                if cell not in heights:
                    index = self.rows.index(position, cell[0])
                    option.rect = self.visualRect(index)
                    heights[cell] = delegate.sizeHint(option, index).height()
            self.setRowHeight(position, max(heights[cell] for cell in cells) + self.row_padding)

    def _on_current_row(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_quiet:
            self._is_announcing = True
            self.row_selected.emit(int(self.rows.order[index.row()]))
            self._is_announcing = False

    def _on_activated(self, index: QModelIndex) -> None:
        if self.rows.fields[index.column()].on_edit is None:
            self.row_opened.emit(int(self.rows.order[index.row()]))

    def _on_clicked(self, index: QModelIndex) -> None:
        if index.isValid() and self.rows.flags(index) & Qt.ItemFlag.ItemIsEditable:
            self.edit(index)
