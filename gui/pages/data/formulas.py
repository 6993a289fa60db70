"""Derived columns and the row filter: their list, and the way to the editor."""

from PySide6.QtWidgets import QWidget

from rulegrove.gui.pages.data.formula_dialog import ColumnDialog, FilterDialog, FormulaDialog
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.derived import DerivedColumn
from rulegrove.models.errors import InputError
from rulegrove.services.data.formula_edits import with_row_filter, without_derived_column
from rulegrove.services.presenting.fields import Field

NO_COLUMNS = (
    "None yet. Add a ratio such as loan to income, or the months between two dates.\n"
    "Scoring and exports compute it from the raw columns."
)
NO_FILTER = "None: all rows can be used for training and testing."


class FormulasView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.dialog: FormulaDialog | None = None
        self.table = Table(session, "Derived columns", NO_COLUMNS)
        self.table.doubleClicked.connect(self._change)
        self.add_button = button("Add a derived column…", self._add)
        self.change_button = button("Change…", self._change)
        self.remove_button = button("Remove", self._remove)
        self.where = label()
        self.filter_button = button(
            "Filter the rows…", self._filter, "Choose the rows to train and test on."
        )
        self.clear_button = button("Remove the filter", self._clear_filter)
        lay_out(
            self,
            heading("Row filter"),
            row((self.where, 1), self.filter_button, self.clear_button),
            heading("Derived columns"),
            row(self.add_button, self.change_button, self.remove_button, None),
            (self.table, 1),
            margin=6,
        )

    def refresh(self) -> None:
        settings = self._session.project.settings.data
        derived = settings.derived
        self.table.show_fields(
            [
                Field("Column", [column.name for column in derived]),
                Field("Formula", [column.formula for column in derived], wraps=True),
            ]
        )
        if derived and self.table.selected_row is None:
            self.table.select_row(len(derived) - 1, quietly=True)
        for control in (self.change_button, self.remove_button):
            control.setEnabled(bool(derived))
        self.where.setText(settings.where or NO_FILTER)
        self.clear_button.setVisible(bool(settings.where))

    @property
    def _selected(self) -> DerivedColumn:
        return self._session.project.settings.data.derived[self.table.selected_row or 0]

    def _add(self) -> None:
        self._open(ColumnDialog(self._session, None, self))

    def _change(self) -> None:
        self._open(ColumnDialog(self._session, self._selected, self))

    def _filter(self) -> None:
        self._open(FilterDialog(self._session, self))

    def _open(self, dialog: FormulaDialog) -> None:
        self.dialog = dialog
        dialog.open()

    def _remove(self) -> None:
        name = self._selected.name
        try:
            project = without_derived_column(self._session.project, name)
        except InputError as error:
            self._session.worker.failed.emit(error)
        else:
            self._session.apply(project, f"Remove the derived column {name}")

    def _clear_filter(self) -> None:
        self._session.apply(with_row_filter(self._session.project, ""), "Remove the row filter")
