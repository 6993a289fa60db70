"""The one item model: columns of values, sorted and filtered as whole arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from rulegrove.gui.widgets.text import tooltip
from rulegrove.models.arrays import Integers
from rulegrove.services.rules.wording import describe_value

Index = QModelIndex | QPersistentModelIndex
MAX_KEPT_TEXTS = 10_000
ROOT = QModelIndex()
Role = Qt.ItemDataRole
PADDING = "\N{NO-BREAK SPACE}" * 2  # Keeps a number away from the text in the next column.
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def plain(value: Any) -> str:
    return "" if pd.isna(value) else describe_value(value)


def interval(bounds: tuple[float, float], digits: int = 1) -> str:
    low, high = bounds
    return f"{100 * low:.{digits}f}–{high:.{digits}%}" if low <= high else ""


@dataclass(frozen=True, eq=False)
class Field:
    """One column. It sorts and exports by `values`, and shows each as `text` words it."""

    title: str  # May have two lines.
    values: Any  # A list, array, Series or Categorical, one entry per row.
    text: Callable[[Any], str] = plain
    tip: str = ""
    wraps: bool = False  # Takes the spare width, and wraps rather than being cut off.
    notes: Sequence[str] | None = None  # A second line per cell, such as an interval.
    colours: Sequence[QColor | None] | None = None  # A background per cell.
    on_edit: Callable[[int, Any], None] | None = None  # (row, new value). Booleans get a tick box.
    # With `on_edit`: pick from these instead of typing. A function gives them row by row.
    choices: Sequence[str] | Callable[[int], Sequence[str] | None] | None = None
    cell_tips: Sequence[str] | None = None

    def choices_for(self, row: int) -> Sequence[str] | None:
        return self.choices(row) if callable(self.choices) else self.choices


def frame_fields(frame: pd.DataFrame) -> list[Field]:
    return [Field(str(name), values) for name, values in frame.items()]


class FieldsModel(QAbstractTableModel):
    """A proxy model would ask Python for every cell to sort a million rows; NumPy need not."""

    def __init__(self) -> None:
        super().__init__()
        self.fields: tuple[Field, ...] = ()
        self.order: Integers = np.arange(0)  # The rows on show, in their order.
        self._rows: Integers = np.arange(0)
        self._arrays: list[Any] = []
        self._kinds: list[str] = []
        self._texts: dict[tuple[int, int], str] = {}  # Qt asks for each several times a paint.
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)

    def show(self, fields: Sequence[Field], rows: Integers | None) -> None:
        self.beginResetModel()
        if len(fields) != len(self.fields):
            self._sorting = (-1, Qt.SortOrder.AscendingOrder)
        self.fields = tuple(fields)
        self._texts.clear()
        self._arrays = [pd.Series(field.values, copy=False).array for field in fields]
        self._kinds = [array.dtype.kind for array in self._arrays]
        self._rows = np.arange(len(self._arrays[0]) if fields else 0) if rows is None else rows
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
        values = pd.Series(self._arrays[column].take(self._rows))
        if self._kinds[column] == "O":
            values = _text_ranks(values)
        ascending = order == Qt.SortOrder.AscendingOrder
        return np.asarray(self._rows[values.sort_values(ascending=ascending, kind="stable").index])

    def frame(self, rows: Integers) -> pd.DataFrame:
        """These rows' values, for copying or export."""
        titles, columns = [], []
        for field, array in zip(self.fields, self._arrays, strict=True):
            title, _, detail = field.title.replace("\n", " ").partition(", ")
            titles.append(title if field.notes is not None else field.title.replace("\n", " "))
            columns.append(array.take(rows))
            if field.notes is not None:
                titles.append(f"{title} ({detail or 'detail'})")
                columns.append([field.notes[row] for row in rows])
        return pd.DataFrame(dict(enumerate(columns))).set_axis(titles, axis=1)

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
        text = field.text(self._arrays[column][row])
        return (
            f"{text}\n{field.notes[row]}" if field.notes is not None and field.notes[row] else text
        )

    def choices_at(self, index: Index) -> Sequence[str] | None:
        return self.fields[index.column()].choices_for(int(self.order[index.row()]))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role not in _ANSWERED or not index.isValid():
            return None
        row, column = int(self.order[index.row()]), index.column()
        if role in (Role.DisplayRole, Role.EditRole):
            return self.cell_text(row, column)
        if role == Role.TextAlignmentRole:
            return RIGHT if self._kinds[column] in "iuf" else None
        if role == Role.CheckStateRole and self._is_tick_box(column):
            return Qt.CheckState.Checked if self._arrays[column][row] else Qt.CheckState.Unchecked
        if role == Role.BackgroundRole and (colours := self.fields[column].colours) is not None:
            return colours[row]
        if role == Role.ToolTipRole and (tips := self.fields[column].cell_tips) is not None:
            return tooltip(tips[row])
        if role == Role.ToolTipRole and self._kinds[column] == "O":
            return tooltip(self.cell_text(row, column)[:1000])
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        field = self.fields[section]
        if role == Role.TextAlignmentRole:
            return RIGHT if self._kinds[section] in "iuf" else LEFT
        if role == Role.ToolTipRole:
            return tooltip(field.tip or field.title)
        if role == Role.DisplayRole and self._kinds[section] in "iuf":
            return field.title.replace("\n", f"{PADDING}\n") + PADDING
        return field.title if role == Role.DisplayRole else None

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
        return self._kinds[column] == "b" and self.fields[column].on_edit is not None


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
