"""Search among many columns, and give the selected ones a role at once."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill
from rulegrove.models.arrays import Integers
from rulegrove.models.settings.pipeline import Role


class ColumnFinder(QWidget):
    role_chosen = Signal(list, object)  # For the columns at these positions.

    def __init__(self, table: Table, role_names: Mapping[Role, str]) -> None:
        super().__init__()
        self._table, self._role_names = table, role_names
        self._texts: list[str] = []
        self.order: list[int] = []  # In which the columns are listed.
        self.search = QLineEdit(placeholderText="Search names, roles and remarks")
        self.search.setClearButtonEnabled(True)
        self.search.setAccessibleName("Search the columns")
        self.search.textChanged.connect(lambda: table.show_rows(self.matches(self._texts)))
        self.select_all = button("Select all", table.selectAll, "Select every column listed.")
        self.role = chooser("Select several columns with Ctrl or Shift, or search for them.", 22)
        self.role.activated.connect(self._choose_role)
        table.selectionModel().selectionChanged.connect(self._count_selected)
        table.rows.modelReset.connect(self._count_selected)
        lay_out(self, (self.search, 1), self.select_all, self.role, across=True)
        self._count_selected()

    def matches(self, texts: list[str]) -> Integers:
        """The positions of the texts, one for each column, that hold every word searched for."""
        self._texts, words = texts, self.search.text().casefold().split()
        found = [i for i in self.order if all(word in texts[i].casefold() for word in words)]
        return np.array(found, dtype=np.int64)

    @property
    def selected(self) -> list[int]:
        rows = self._table.selectionModel().selectedRows()
        return [int(self._table.rows.order[index.row()]) for index in rows]

    def _count_selected(self) -> None:
        count = len(self.selected)
        roles = {role.value: name for role, name in self._role_names.items()}
        fill(self.role, {None: f"Role for the {count:,} selected…", **roles})
        self.role.setEnabled(count > 0)

    def _choose_role(self) -> None:
        if chosen := self.role.currentData():
            self.role.setCurrentIndex(0)
            self.role_chosen.emit(self.selected, Role(chosen))
