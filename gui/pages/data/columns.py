"""The columns with their roles, and the selected one's profile."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from rulegrove.gui.pages.data.column_finder import ColumnFinder
from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, NEUTRAL
from rulegrove.gui.widgets.layouts import column as stack
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import Role, Task
from rulegrove.models.table import Column, Kind, number_label
from rulegrove.services.data.preparing.blanks import means_never
from rulegrove.services.data.preparing.leakage import Leak, with_leaks_set_aside, with_role
from rulegrove.services.data.preparing.marking import role_refusal, with_target
from rulegrove.services.data.preparing.overview import Overview, column_order
from rulegrove.services.data.preparing.remarks import leak_remarks
from rulegrove.services.data.preparing.special_codes import SpecialCodes, parse_special_codes
from rulegrove.services.presenting.fields import Field, Tone
from rulegrove.services.runtime.phrases import counted, figure, percent, whole

ROLE_NAMES = {role: role.value for role in Role} | {
    Role.AMOUNT: "amount at risk",
    Role.TARGET: "outcome",
    Role.EXISTING_SCORE: "existing score",
}
MANY_ROLES = {
    role: ROLE_NAMES[role]
    for role in (Role.FEATURE, Role.IGNORED, Role.PROTECTED, Role.IDENTIFIER, Role.EXISTING_SCORE)
}
ROLE_TIP = (
    "Click to change. Rules may use a feature and the amount at risk. An identifier joins "
    "outcomes back later, a date can split by time, and a protected column is kept for audit "
    "but never enters a rule. A weight says how many loans each row stands for."
)
MAX_LARGE_TICKS = 9  # More names would overlap in the low plot.
BLANK_MEANINGS = {False: "unknown", True: "never"}
BLANK_TIP = (
    "Click to change. An unknown value scores no better than the column's average. A blank that "
    "means never, as in months since the last default, may lower the risk."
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
        self._listed: object = None
        self._ordered_for: object = None
        self.table = Table(session, "Columns", "No column matches the search.")
        self.table.elides = True
        self.remark = label()
        self.finder = ColumnFinder(self.table, MANY_ROLES)
        self.finder.role_chosen.connect(self._set_roles)
        self._later = QTimer(self, singleShot=True, interval=50)
        self._later.timeout.connect(self._show_columns)
        self.table.row_selected.connect(self._show_profile)
        self.histogram = Plot("", "Rows", "", downwards=True)
        self.rates = Plot("", "", "", downwards=True)
        self._plots = plots = row((self.histogram, 3), (self.rates, 2))
        for plot in (self.histogram, self.rates):
            session.worker.turns.add(plot.build_view)
        lay_out(
            self, split((stack(self.finder, (self.table, 1), self.remark), 3), (plots, 2)), margin=6
        )

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self._plots.show()
        for part in (self.table, self.histogram, self.rates):
            self._session.worker.turns.paint_later(part)
        self._show_columns()

    def _show_columns(self) -> None:
        overview = self._overview
        if overview is None:
            return
        is_pressed = QApplication.mouseButtons() != Qt.MouseButton.NoButton and self.isVisible()
        is_in_use = is_pressed or self.table.state() == Table.State.EditingState
        if is_in_use and self._listed is self._session.project.table:
            self._later.start()  # New rows would swallow the click, or close the editor.
            return
        selected = self.finder.selected if self._listed is self._session.project.table else []
        self._listed = self._session.project.table
        table = self._session.project.table
        # Not after every change of a role, which would move the row from under the pointer.
        if self._ordered_for != (table, overview.task):
            self._ordered_for, self.finder.order = (
                (table, overview.task),
                column_order(table, overview),
            )
        columns, names = table.columns, [column.name for column in table.columns]
        remarks = [self._remark(name, overview) for name in names]
        in_use = [overview.roles[name].role.is_input for name in names]
        codes = [", ".join(map(number_label, self._codes(name, overview))) for name in names]
        roles = [ROLE_NAMES[overview.roles[name].role] for name in names]
        labels = [table.column_labels.get(name, "") for name in names]
        kinds = [column.kind.value for column in columns]
        searched = [" ".join(t) for t in zip(names, labels, kinds, roles, remarks, strict=True)]
        self.table.show_fields(
            [
                Field("Use", np.array(in_use), tip="Whether rules may use it.", on_edit=self._use),
                Field(
                    "Column", names, wraps=True, below=Field("", labels) if any(labels) else None
                ),
                Field("Kind", kinds),
                Field(
                    "Role",
                    roles,
                    tip=ROLE_TIP,
                    on_edit=self._choose_role,
                    choices=list(ROLE_NAMES.values()),
                ),
                Field("Missing", np.array([c.missing for c in columns]) / len(table), percent),
                Field(
                    "Blank\nmeans",
                    [self._blank_meaning(column) for column in columns],
                    tip=BLANK_TIP,
                    on_edit=self._set_blank_meaning,
                    choices=list(BLANK_MEANINGS.values()),
                ),
                Field("Distinct", np.array([column.distinct for column in columns]), whole),
                Field("IV", np.array([*map(overview.information_value, names)]), figure, VALUE_TIP),
                Field(
                    "Special\ncodes",
                    codes,
                    tip="Click to type numbers that stand for something else, such as -9, 999. "
                    "They are kept apart from ordinary values. "
                    "Empty the cell to refuse those that were found.",
                    on_edit=self._set_codes,
                ),
                Field(
                    "Remark",
                    remarks,
                    wraps=True,
                    tones=[Tone.BAD if n in overview.leaks else None for n in names],
                ),
            ],
            self.finder.matches(searched),
        )
        if self.table.selected_row is None:
            self.table.select_row(in_use.index(True) if any(in_use) else 0, quietly=True)
        if len(selected) > 1:
            self._select(selected)
        self._show_profile(self.table.selected_row or 0)

    def forget(self) -> None:
        """The overview is of another table."""
        self._overview = None
        self._plots.hide()

    def _select(self, positions: list[int]) -> None:
        model, selection = self.table.rows, QItemSelection()
        for shown in np.flatnonzero(np.isin(model.order, positions)).tolist():
            selection.select(model.index(shown, 0), model.index(shown, len(model.fields) - 1))
        self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def _blank_meaning(self, column: Column) -> str:
        is_never = means_never(column, self._session.project.settings.data)
        return BLANK_MEANINGS[is_never] if column.missing or is_never else ""

    def _set_blank_meaning(self, position: int, text: str) -> None:
        name = self._session.project.table.columns[position].name
        settings = self._session.project.settings.data
        declared = settings.blank_means_never | {name: text == BLANK_MEANINGS[True]}
        settings = settings.changed(blank_means_never=declared)
        self._session.change_settings(f"Say what a blank means in {name}", data=settings)

    def _codes(self, name: str, overview: Overview) -> tuple[float, ...]:
        found = overview.special_codes.get(name, SpecialCodes()).all
        return self._session.project.settings.data.special_codes.get(name, found)

    @staticmethod
    def _remark(name: str, overview: Overview) -> str:
        given = overview.roles[name]
        if not given.role.is_input:
            return (
                f"Set aside: {given.reason}"
                if given.reason and given.role is not Role.TARGET
                else ""
            )
        if name in overview.set_aside:
            return leak_remarks({name: overview.set_aside[name]})[0].brief
        if name in overview.leaks:
            return f"Possible leak: {overview.leaks[name].reason}"
        return ". ".join(r.brief for r in overview.remarks if r.column == name and r.brief)

    def _show_profile(self, position: int) -> None:
        overview = self._overview
        if overview is None:
            return
        name = self._session.project.table.columns[position].name
        profile, target = overview.profiles[name], self._session.project.settings.data.target
        places, means = np.arange(len(profile.names)), None if name == target else profile.means
        for plot, names in ((self.histogram, profile.names), (self.rates, [""] * len(places))):
            plot.clear()
            plot.set_ticks("left", names, is_small=len(names) > MAX_LARGE_TICKS)
            plot.item.setYRange(-0.6, len(names) - 0.4, padding=0)
        self.histogram.title.setText(name)
        remark = self._remark(name, overview)
        self.remark.setText(f"{name}: {remark}." if remark else "")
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
        self._set_roles([position], Role.FEATURE if is_used else Role.IGNORED)

    def _choose_role(self, position: int, text: str) -> None:
        self._set_roles([position], next(role for role, name in ROLE_NAMES.items() if name == text))

    def _set_roles(self, positions: list[int], role: Role) -> None:
        """Among many columns, those that cannot take the role are passed over."""
        table, settings = self._session.project.table, self._session.project.settings.data
        columns = [table.columns[position] for position in positions]
        names = [column.name for column in columns if not role_refusal(column, role, settings)]
        if not names:
            return self._refuse(role_refusal(columns[0], role, settings))
        if role is Role.TARGET:
            settings = with_target(table, settings, names[0])
        else:
            settings = with_role(settings, names, role)
        if role is Role.IGNORED and self._overview:
            found = self._overview.leaks
            leaks = {name: Leak(found[name].reason) for name in names if name in found}
            settings = with_leaks_set_aside(settings, leaks)
        columns_named = names[0] if len(names) == 1 else counted(len(names), "column")
        text = f"Change the role of {columns_named}"
        self._session.change_settings(text, data=settings)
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
        settings = settings.changed(special_codes=codes)
        self._session.change_settings(f"Set special codes of {column.name}", data=settings)
        return None

    def _refuse(self, message: str) -> None:
        self._session.worker.failed.emit(InputError(message))
