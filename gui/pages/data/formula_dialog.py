"""The editor of a derived column or the row filter, with a preview as one types."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.models.derived import DerivedColumn
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.table import Kind, kind_of
from rulegrove.services.data.formula_edits import (
    Preview,
    preview_column,
    preview_filter,
    with_derived_column,
    with_row_filter,
)
from rulegrove.services.data.formulas.parsing import quote_name
from rulegrove.services.presenting.fields import Field, plain

PAUSE_MS = 300
CELLS_PER_ROW = 40
LANGUAGE = (
    "Use + - * /, comparisons, AND, OR, NOT, IN (…), IS NULL, CASE WHEN … THEN … ELSE … END, "
    "COALESCE(a, b) and MONTHS_BETWEEN(later, earlier). Text and dates go in single quotes: "
    "'rent', '2024-01-31'."
)


class FormulaDialog(QDialog):
    """A subclass says what a formula gives, and how it changes the project."""

    def __init__(
        self, session: Session, parent: QWidget, title: str, hint: str, *first: QWidget
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.session = session
        self.formula = QPlainTextEdit(tabChangesFocus=True)
        self.formula.setAccessibleName("Formula")
        self.formula.setFixedHeight(4 * self.fontMetrics().lineSpacing())
        self.columns = chooser("Puts the column's name into the formula.", 20)
        self.columns.setAccessibleName("Insert a column")
        names = {column.name: column.name for column in session.project.table.columns}
        fill(self.columns, {None: "Insert a column…", **dict(sorted(names.items()))})
        self.summary, self.message = label(), Banner()
        self.table = Table(session, "Preview", "The first rows' values appear here as you type.")
        self.ok_button = button("OK", self._take, primary=True)
        self.ok_button.setDefault(True)
        lay_out(
            self,
            *first,
            row(heading("Formula"), None, self.columns),
            self.formula,
            label(f"{hint} {LANGUAGE}", muted=True),
            self.message,
            self.summary,
            (self.table, 1),
            row(None, button("Cancel", self.reject), self.ok_button),
            margin=12,
        )
        # Tab leads from the name to the formula, or typing on would pick a column.
        self.columns.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._preview = Derived(session, "Trying the formula", self._show, self._wait, self._fail)
        self.pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self.pause.timeout.connect(self.try_formula)
        self.formula.textChanged.connect(self.pause.start)
        self.columns.activated.connect(self._insert_column)
        self.finished.connect(self._stop)
        self.resize(760, 560)

    @property
    def text(self) -> str:
        return self.formula.toPlainText().strip()

    def previewer(self) -> Callable[[], Preview]:
        """It may run on the worker, so it must hold what was typed, and read no widget."""
        raise NotImplementedError

    def changed_project(self) -> tuple[Project, str]:
        """With the name of the step, for Undo."""
        raise NotImplementedError

    def try_formula(self) -> None:
        self._preview.forget()
        if not self.text:
            self._clear("")
            return
        work, cells = self.previewer(), len(self.session.project.table) * CELLS_PER_ROW
        self._preview.request(work, lambda _: work(), cells)

    def _show(self, preview: Preview) -> None:
        self.summary.setText(preview.summary)
        self.message.show_message(" ".join(preview.remarks), warning=False)
        numbers = Field("Row", preview.values.index.to_numpy() + 1)
        sources = [_field(str(name), values) for name, values in preview.sources.items()]
        self.table.show_fields([numbers, *sources, _field("Result", preview.values)])

    def _wait(self) -> None:
        self.summary.setText("Trying the formula…")

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self._clear(str(error))
        else:
            self.session.worker.failed.emit(error)

    def _clear(self, mistake: str) -> None:
        self.message.show_message(mistake)
        self.summary.clear()
        self.table.show_fields([])

    def _insert_column(self) -> None:
        if (name := self.columns.currentData()) is not None:
            self.formula.insertPlainText(f"{quote_name(name)} ")
        self.columns.setCurrentIndex(0)
        self.formula.setFocus()

    def _take(self) -> None:
        self._stop()
        try:
            project, step = self.changed_project()
        except InputError as error:
            self.message.show_message(str(error))
            return
        if project.settings != self.session.project.settings:
            self.session.apply(project, step)
        self.accept()

    def _stop(self) -> None:
        self.pause.stop()
        self._preview.forget()


class ColumnDialog(FormulaDialog):
    def __init__(self, session: Session, column: DerivedColumn | None, parent: QWidget) -> None:
        self._replacing = column.name if column else ""
        name = QLineEdit(self._replacing, placeholderText="loan_to_income")
        name.setAccessibleName("Name")
        hint = "A missing value, or a division by zero, gives a missing value."
        super().__init__(session, parent, "Derived column", hint, heading("Name"), name)
        self.name = name
        self.name.textChanged.connect(lambda: self.pause.start())
        self.formula.setPlaceholderText("loan_amount / annual_income")
        self.formula.setPlainText(column.formula if column else "")
        (self.formula if column else self.name).setFocus()

    @property
    def _column(self) -> DerivedColumn:
        return DerivedColumn(name=self.name.text().strip(), formula=self.text)

    def previewer(self) -> Callable[[], Preview]:
        column = self._column
        named = column.changed(name=column.name or "(new column)")
        return partial(preview_column, self.session.project, named, self._replacing)

    def changed_project(self) -> tuple[Project, str]:
        project = with_derived_column(self.session.project, self._column, self._replacing)
        return project, f"Derive {self._column.name}"


class FilterDialog(FormulaDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        hint = "Only rows that meet it are used for training and testing. Scoring takes every row."
        super().__init__(session, parent, "Row filter", hint)
        self.formula.setPlaceholderText("term = '36 months' AND annual_income > 0")
        self.formula.setPlainText(session.project.settings.data.where)
        self.formula.setFocus()

    def previewer(self) -> Callable[[], Preview]:
        return partial(preview_filter, self.session.project, self.text)

    def changed_project(self) -> tuple[Project, str]:
        return with_row_filter(self.session.project, self.text), "Filter the rows"


def _field(title: str, values: pd.Series) -> Field:
    """Numbers of one column get the same decimals, so that they line up."""
    is_number = kind_of(values) is Kind.NUMBER
    exact = (n for n in (0, 2) if is_number and values.dropna().round(n).equals(values.dropna()))
    word = f"{{:,.{next(exact, 4)}f}}".format if is_number else plain
    return Field(title, values, lambda value: "missing" if pd.isna(value) else word(value))
