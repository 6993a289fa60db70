"""The columns with their roles, and the selected one's profile."""

import numpy as np
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, NEUTRAL, tinted
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.models.errors import InputError
from rulegrove.models.settings import Role, Task
from rulegrove.models.table import Kind, number_label
from rulegrove.services.data.preparing.leakage import with_role
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.overview import Overview
from rulegrove.services.data.preparing.roles import looks_protected
from rulegrove.services.data.preparing.special_codes import parse_special_codes
from rulegrove.services.runtime.phrases import figure, percent, quoted, whole

ROLE_NAMES = {role: role.value for role in Role} | {
    Role.AMOUNT: "amount at risk",
    Role.TARGET: "outcome",
}
ROLE_TIP = (
    "Click to change. Rules may use a feature and the amount at risk. An identifier joins "
    "outcomes back later, a date can split by time, and a protected column is kept for audit "
    "but never enters a rule."
)
VALUE_TIP = (
    "Information value on training rows: below 0.02 is useless, 0.1 to 0.3 is medium, and above "
    "0.5 is strong enough to check for a leak."
)


class ColumnsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._overview: Overview | None = None
        self.table = Table(session, "Columns")
        self.table.row_selected.connect(self._show_profile)
        self.histogram, self.rates = Plot("", "Rows", ""), Plot("", "", "")
        for plot in (self.histogram, self.rates):
            plot.item.invertY()
        plots = row((self.histogram, 3), (self.rates, 2))
        lay_out(self, split((self.table, 1), (plots, 1)), margin=6)

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        table, settings = self._session.project.table, self._session.project.settings.data
        columns, names = table.columns, [column.name for column in table.columns]
        remarks = [self._remark(name, overview) for name in names]
        in_use = [overview.roles[name].role.is_input for name in names]
        codes = [", ".join(map(number_label, settings.special_codes.get(n, ()))) for n in names]
        self.table.show_fields(
            [
                Field("Use", np.array(in_use), tip="Whether rules may use it.", on_edit=self._use),
                Field("Column", names),
                Field("Kind", [column.kind.value for column in columns]),
                Field(
                    "Role",
                    [ROLE_NAMES[overview.roles[name].role] for name in names],
                    tip=ROLE_TIP,
                    on_edit=self._choose_role,
                    choices=list(ROLE_NAMES.values()),
                ),
                Field("Missing", np.array([c.missing for c in columns]) / len(table), percent),
                Field("Distinct", np.array([column.distinct for column in columns]), whole),
                Field("IV", np.array([*map(overview.information_value, names)]), figure, VALUE_TIP),
                Field(
                    "Special\ncodes",
                    codes,
                    tip="Click to type numbers that stand for something else, such as -9, 999. "
                    "They are kept apart from ordinary values.",
                    on_edit=self._set_codes,
                ),
                Field(
                    "Remark",
                    remarks,
                    wraps=True,
                    colours=[tinted(BAD, 0.25) if n in overview.leaks else None for n in names],
                ),
            ]
        )
        if self.table.selected_row is None:
            self.table.select_row(in_use.index(True) if any(in_use) else 0, quietly=True)
        self._show_profile(self.table.selected_row or 0)

    @staticmethod
    def _remark(name: str, overview: Overview) -> str:
        given = overview.roles[name]
        if name in overview.leaks:
            return f"Possible leak: {overview.leaks[name]}"
        if given.role.is_input and (trait := looks_protected(name)):
            return f"Looks like {trait}: consider the role protected"
        return "" if given.role is Role.TARGET or not given.reason else f"Set aside: {given.reason}"

    def _show_profile(self, position: int) -> None:
        overview = self._overview
        assert overview is not None
        name = self._session.project.table.columns[position].name
        profile, target = overview.profiles[name], self._session.project.settings.data.target
        places, means = np.arange(len(profile.names)), None if name == target else profile.means
        for plot, names in ((self.histogram, profile.names), (self.rates, [""] * len(places))):
            plot.clear()
            plot.set_ticks("left", names)
        self.histogram.title.setText(name)
        tips = [
            f"{text}: {whole(n)} rows" for text, n in zip(profile.names, profile.rows, strict=True)
        ]
        self.histogram.bars(
            places, profile.rows, GOOD, overview.profiled_rows, across=True, tips=tips
        )
        self.rates.setVisible(means is not None)
        if means is None:
            return
        is_rate = overview.task is Task.TWO_CLASSES
        what, values = ("Bad rate (%)", 100 * means) if is_rate else (f"Mean {target}", means)
        self.rates.title.setText(f"{what} by bin")
        self.rates.set_labels(what, "")
        tips = [f"{tip}, {what}: {value:,.1f}" for tip, value in zip(tips, values, strict=True)]
        self.rates.bars(places, values, BAD, "this bin", across=True, tips=tips)
        overall = float(np.average(values, weights=profile.rows))
        self.rates.level(overall, NEUTRAL, f"all training rows: {overall:,.1f}", upright=True)

    def _use(self, position: int, is_used: bool) -> None:
        self._set_role(position, Role.FEATURE if is_used else Role.IGNORED)

    def _choose_role(self, position: int, text: str) -> None:
        self._set_role(position, next(role for role, name in ROLE_NAMES.items() if name == text))

    def _set_role(self, position: int, role: Role) -> None:
        table, settings = self._session.project.table, self._session.project.settings.data
        column = table.columns[position]
        if role is Role.TARGET:
            settings = with_target(table, settings, column.name)
        elif role is Role.AMOUNT and column.kind is not Kind.NUMBER:
            return self._refuse("The amount at risk must be a number column.")
        elif role.is_input and column.kind is Kind.DATE:
            return self._refuse("Rules cannot use a date: such a rule would not hold next year.")
        elif column.name == settings.target:
            return self._refuse(f"{quoted(column.name)} is the outcome. Choose another one first.")
        else:
            settings = with_role(settings, [column.name], role)
        self._session.change_settings(f"Change the role of {column.name}", data=settings)
        return None

    def _set_codes(self, position: int, text: str) -> None:
        column = self._session.project.table.columns[position]
        settings = self._session.project.settings.data
        if column.kind is not Kind.NUMBER:
            return self._refuse("Only a number column has special codes; labels are apart already.")
        try:
            codes = settings.special_codes | {column.name: parse_special_codes(text)}
        except InputError as error:
            return self._refuse(str(error))
        settings = settings.changed(special_codes={name: c for name, c in codes.items() if c})
        self._session.change_settings(f"Set special codes of {column.name}", data=settings)
        return None

    def _refuse(self, message: str) -> None:
        self._session.worker.failed.emit(InputError(message))
