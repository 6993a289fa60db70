"""The one item model: columns of values, sorted and filtered as whole arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from rulegrove.gui import theme
from rulegrove.gui.theme import tinted
from rulegrove.gui.widgets.text import tooltip
from rulegrove.models.arrays import Integers
from rulegrove.services.presenting.fields import Field, Tone, count_rows, unstacked

Index = QModelIndex | QPersistentModelIndex
MAX_KEPT_TEXTS = 10_000
ROOT = QModelIndex()
Role = Qt.ItemDataRole
PADDING = "\N{NO-BREAK SPACE}" * 2  # Keeps a number away from the text in the next column.
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
TINTS = {
    Tone.GOOD: tinted(theme.GOOD, 0.25),
    Tone.BAD: tinted(theme.BAD, 0.25),
    Tone.NEUTRAL: tinted(theme.NEUTRAL, 0.2),
    Tone.WARNING: tinted(theme.WARNING, 0.25),
    Tone.ALERT: tinted(theme.BAD, 0.55),
    Tone.HIGHLIGHT: tinted(theme.ACCENT, 0.3),
    **{Tone(name): tinted(colour, 0.25) for name, colour in theme.DECISION_COLOURS.items()},
}


class FieldsModel(QAbstractTableModel):
    """A proxy model would ask Python for every cell to sort a million rows; NumPy need not."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: tuple[Field, ...] = ()
        self.order: Integers = np.arange(0)  # The rows on show, in their order.
        self._rows: Integers = np.arange(0)
        self._texts: dict[tuple[int, int], str] = {}  # Qt asks for each several times a paint.
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def show(self, fields: Sequence[Field], rows: Integers | None) -> None:
        self.beginResetModel()
        if len(fields) != len(self.fields):
            self._sorting = (-1, Qt.SortOrder.AscendingOrder)
        self.fields = tuple(fields)
        self._texts.clear()
        self._rows = np.arange(count_rows(fields)) if rows is None else rows
        self.order = self._sorted()
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = (column, order)
        self.order = self._sorted()
        self.endResetModel()

    def _sorted(self) -> Integers:
        column, order = self._sorting
        if not 0 <= column < len(self.fields):
            return self._rows
        values = pd.Series(self.fields[column].array.take(self._rows))
        if values.dtype.kind == "O":
            values = _text_ranks(values)
        ascending = order == Qt.SortOrder.AscendingOrder
        return np.asarray(self._rows[values.sort_values(ascending=ascending, kind="stable").index])

    def frame(self, rows: Integers) -> pd.DataFrame:
        """These rows' values, for copying or export."""
        fields = unstacked(self.fields)
        columns = dict(enumerate(field.array.take(rows) for field in fields))
        return pd.DataFrame(columns).set_axis([field.name for field in fields], axis=1)

    def cell_text(self, row: int, column: int) -> str:
        if (row, column) not in self._texts:
            if len(self._texts) >= MAX_KEPT_TEXTS:
                self._texts.clear()
            self._texts[row, column] = self._worded(row, column)
        return self._texts[row, column]

    def _worded(self, row: int, column: int) -> str:
        field = self.fields[column]
        if self._is_tick_box(column):
            return ""
        mark = None if field.tones is None else theme.DECISION_MARKS.get(str(field.tones[row]))
        return f"{mark} {field.cell(row)}" if mark else field.cell(row)

    def choices_at(self, index: Index) -> Sequence[str] | None:
        choices = self.fields[index.column()].choices
        return choices(int(self.order[index.row()])) if callable(choices) else choices

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role not in _ANSWERED or not index.isValid():
            return None
        row, column = int(self.order[index.row()]), index.column()
        field = self.fields[column]
        if role in (Role.DisplayRole, Role.EditRole):
            return self.cell_text(row, column)
        if role == Role.TextAlignmentRole:
            return RIGHT if field.is_number else None
        if role == Role.CheckStateRole and self._is_tick_box(column):
            return Qt.CheckState.Checked if field.array[row] else Qt.CheckState.Unchecked
        if role == Role.BackgroundRole and field.tones is not None:
            tone = field.tones[row]
            return TINTS.get(tone) if tone else None
        if role == Role.ToolTipRole and field.cell_tips is not None:
            return tooltip(field.cell_tips[row])
        if role == Role.ToolTipRole and field.array.dtype.kind == "O":
            return tooltip(self.cell_text(row, column)[:1000])
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        field = self.fields[section]
        if role == Role.TextAlignmentRole:
            return RIGHT if field.is_number else LEFT
        if role == Role.ToolTipRole:
            return tooltip(field.tip or field.name)
        if role == Role.DisplayRole and field.is_number:
            return field.heading.replace("\n", f"{PADDING}\n") + PADDING
        return field.heading if role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if not index.isValid() or self.fields[index.column()].on_edit is None:
            return flags
        ticked = self._is_tick_box(index.column())
        return flags | (Qt.ItemFlag.ItemIsUserCheckable if ticked else Qt.ItemFlag.ItemIsEditable)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if not index.isValid() or (on_edit := self.fields[index.column()].on_edit) is None:
            return False
        if role == Role.CheckStateRole:
            value = Qt.CheckState(value) == Qt.CheckState.Checked
        elif value == self.data(index):
            return True
        on_edit(int(self.order[index.row()]), value)
        return True

    def _is_tick_box(self, column: int) -> bool:
        field = self.fields[column]
        return field.on_edit is not None and field.array.dtype.kind == "b"


_ANSWERED = {
    int(role)
    for role in (
        Role.DisplayRole,
        Role.EditRole,
        Role.TextAlignmentRole,
        Role.CheckStateRole,
        Role.BackgroundRole,
        Role.ToolTipRole,
    )
}


def _text_ranks(values: pd.Series) -> pd.Series:
    """Without regard to letter case, and with R2 before R10."""
    codes, distinct = pd.factorize(values)
    keys = pd.Series(distinct).astype("str").str.lower()
    if len(keys) <= 10_000:
        keys = keys.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
    return pd.Series(np.append(keys.rank().to_numpy(), np.nan)[codes])
