"""Which column is the outcome, and which of its values are bad."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.outcome_fields import outcome_fields
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label, tooltip
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Kind
from rulegrove.services.data.preparing.leakage import with_role
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.outcome import MAX_CLASSES, value_counts
from rulegrove.services.data.preparing.overview import Overview
from rulegrove.services.policy.adjusting.curves import amount_column

TALLEST_LIST = 300


class OutcomePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._counts: dict[str, int] = {}
        self._counted: object = None
        self.target = chooser("The column to predict, such as how each loan ended.")
        self.target.activated.connect(self._choose_target)
        self.values = Table(session, "Outcome values")
        self.values.narrowest_wrapping_column = 60
        self.comparison = QLineEdit(placeholderText="Bad when, such as > 90")
        self.comparison.setToolTip(tooltip("Type >, >=, < or <= and a number, then press Enter."))
        self.comparison.editingFinished.connect(self._compare)
        self.as_classes = QCheckBox("The numbers are class codes")
        self.as_classes.clicked.connect(
            lambda ticked: self._change(self._settings.changed(target_as_classes=ticked))
        )
        self.hint = label(muted=True)
        self.as_it_is = button(
            "Predict its value instead",
            lambda: self._change(self._settings.changed(bad=(), good=())),
            "Build rules for each class, or for the number itself. They make no decisions.",
        )
        self.amount, self._amount_row = chooser(characters=6), QWidget()
        self.amount.activated.connect(self._choose_amount)
        tip = "The column with the amount lent. With it, losses and profit are counted in money."
        add_row(form_layout(self._amount_row), "Amount at risk", self.amount, tip)
        parts = (self.values, self.comparison, self.hint, self.as_classes, self.as_it_is)
        lay_out(self, heading("Outcome"), self.target, *parts, self._amount_row)

    @property
    def _settings(self) -> DataSettings:
        return self._session.project.settings.data

    def refresh(self) -> None:
        table, settings = self._session.project.table, self._settings
        names = {column.name: column.name for column in table.columns}
        fill(self.target, {None: "Choose a column…", **names}, settings.target)
        column = table.find_column(settings.target) if settings.target else None
        distinct = column.distinct if column else 0
        is_number = column is not None and column.kind is Kind.NUMBER
        is_compared = is_number and any(text.lstrip()[:1] in "<>" for text in settings.bad)
        is_listed = 0 < distinct <= MAX_CLASSES and not is_compared
        self.values.setVisible(is_listed)
        self.comparison.setVisible(is_compared or (is_number and distinct > 2))
        self.comparison.setText(settings.bad[0] if is_compared else "")
        self.as_classes.setVisible(is_number and is_listed and not settings.bad)
        self.as_classes.setChecked(settings.target_as_classes)
        self.as_it_is.setVisible(bool(settings.bad) and distinct > 2)
        self.hint.setVisible(column is not None)
        if settings.bad:
            self.hint.setText("Check the marks; click one to change it." if is_listed else "")
        elif is_number and not settings.target_as_classes:
            self.hint.setText("Nothing counts as bad, so the rules predict the number.")
        else:
            self.hint.setText("Nothing counts as bad, so the rules predict each class.")
        if column and is_listed:
            self._list_values(column.name)
        self._amount_row.setVisible(bool(settings.bad))

    def offer_amounts(self, overview: Overview) -> None:
        """Rules may use the amount, so a column that is set aside is not among them."""
        project = self._session.project
        numbers = (column.name for column in project.table.columns if column.kind is Kind.NUMBER)
        usable = {name: name for name in numbers if overview.roles[name].role.is_input}
        fill(self.amount, {None: "None", **usable}, amount_column(project))

    def _list_values(self, name: str) -> None:
        table = self._session.project.table
        if self._counted != (table, name):
            self._counted, self._counts = (table, name), value_counts(table.frame[name])
        refuse = self._session.worker.failed.emit
        self.values.show_fields(
            outcome_fields(self._counts, self._settings, self._change, refuse, is_narrow=True)
        )
        self.values.fit_height(TALLEST_LIST)

    def _choose_target(self) -> None:
        if self.target.currentData() != self._settings.target:
            table = self._session.project.table
            self._change(with_target(table, self._settings, self.target.currentData()))

    def _choose_amount(self) -> None:
        name, settings = self.amount.currentData(), self._settings
        if name != amount_column(self._session.project):
            roles = {n: role for n, role in settings.roles.items() if role is not Role.AMOUNT}
            settings = with_role(settings.changed(roles=roles), [name] if name else [], Role.AMOUNT)
            self._session.change_settings("Change the amount at risk", data=settings)

    def _compare(self) -> None:
        if self.comparison.isModified():
            self.comparison.setModified(False)
            text = self.comparison.text().strip()
            self._change(self._settings.changed(bad=(text,) if text else (), good=()))

    def _change(self, settings: DataSettings) -> None:
        self._session.change_settings("Change the outcome", data=settings)
