"""The data dictionary: each column's business name and unit, and what applicants are told of it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox

from rulegrove.gui.dialogs import files
from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, label, tooltip
from rulegrove.models.policy.edits import DescribeColumns, SetReference
from rulegrove.models.policy.reasons import Reference
from rulegrove.services.data.dictionary import (
    WORDINGS,
    DictionarySheet,
    dictionary_sheet,
    heading,
    read_dictionary,
)
from rulegrove.services.data.tables_out import write_table
from rulegrove.services.policy.adjusting.reasons_given import ReasonsGiven, reasons_given
from rulegrove.services.policy.deciding.deployed import working_policy
from rulegrove.services.presenting.decisions import describe_reason_method, reason_fields
from rulegrove.services.presenting.fields import Field, only

TIPS = {
    "name": "Rules, reasons and the report then use it. Code keeps the raw name.",
    "unit": "Such as $, %, months, or a spreadsheet's format: 0% shows 0.38 as 38%.",
    "code": "Empty: the column's name. Columns with one code add up to one reason.",
    "reason": "For a category, or a high or low number, that costs points. Empty: worded from "
    "the business name.",
    "missing_reason": "For an applicant who loses points, or is stopped, for having no value.",
    "neutral_reason": "True of any value, such as Length of employment. It replaces the sentences "
    "that are made from the business name.",
}
HINT = "Click a cell to type in it."


class ReasonsTab(Tab):
    needs_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.table = Table(self.session, "Data dictionary")
        self.table.narrowest_wrapping_column = 110
        self.names: list[str] = []
        self.message = Banner()
        self.all_columns = QCheckBox("Show unused columns too")
        self.all_columns.toggled.connect(self.refresh)
        self.import_button = button(
            "Import dictionary…", self._import, "From a sheet with one row for each column."
        )
        self.export_button = button(
            "Export dictionary…", self._export, "A sheet of all columns, to fill in and import."
        )
        self.reference = chooser(characters=26)
        self.reference.setAccessibleName("Measure reasons against")
        self.reference.activated.connect(self._choose_reference)
        hint, against = label(HINT, muted=True), label("Measure against", wraps=False)
        sheets = (self.import_button, self.export_button, self.all_columns)
        tools = row(*sheets, (hint, 1), against, self.reference)
        lay_out(self, tools, self.message, (self.table, 1))
        self._figures = Derived(self.session, "Working out the reasons", self._show, self.wait)

    def refresh(self) -> None:
        policy, sample = working_policy(self.session.project), self.controller.sample
        groups = {group.value: group.phrase.capitalize() for group in Reference}
        fill(self.reference, groups, policy.reference.value)
        self.reference.setToolTip(tooltip(describe_reason_method(policy.reference)))
        self._figures.request(
            (self.controller.state, self.all_columns.isChecked()),
            lambda _: reasons_given(policy, sample),
            self.controller.cells,
        )

    def _show(self, given: dict[str, ReasonsGiven]) -> None:
        project = self.session.project
        others = [column.name for column in project.table.columns if self.all_columns.isChecked()]
        self.names = list(dict.fromkeys([*given, *others]))
        entries = [project.dictionary.entry(name) for name in self.names]
        typed = [
            Field(
                heading(field),
                [getattr(entry, field) for entry in entries],
                tip=tip,
                wraps=field in ("name", *WORDINGS) and any(getattr(e, field) for e in entries),
                on_edit=partial(self._type, field),
            )
            for field, tip in TIPS.items()
        ]
        shown = ("told", "count") if self.controller.sample is not None else ("told",)
        told = only(reason_fields(self.names, given, project.dictionary), *shown)
        self.table.show_fields([Field("Column", self.names, wraps=True), *typed, *told])

    def _type(self, field: str, position: int, text: str) -> None:
        entry = self.session.project.dictionary.entry(self.names[position])
        self.controller.edit(DescribeColumns((replace(entry, **{field: text}),)))

    def _choose_reference(self) -> None:
        chosen = Reference(self.reference.currentData())
        if chosen is not self.controller.policy.reference:
            self.controller.edit(SetReference(chosen))
            self.refresh()  # Puts the choice back if it was refused.

    def _import(self) -> None:
        patterns = ["*.xlsx", "*.xls", "*.ods", "*.csv", "*.txt"]
        path = files.ask_open_path(self, "Import dictionary", "Sheets", patterns)
        if path is None:
            return
        project = self.session.project

        def take(sheet: DictionarySheet) -> None:
            notes = [*sheet.notes, *["The sheet changes nothing."] * (not sheet.entries)]
            self.message.show_message(" ".join(notes), warning=False)
            if sheet.entries:
                self.controller.edit(DescribeColumns(sheet.entries, path.name))

        self.session.run(
            "Reading the dictionary",
            lambda _: read_dictionary(path, project.table, project.dictionary),
            take,
        )

    def _export(self) -> None:
        kinds = {"xlsx": "Excel workbook", "csv": "CSV"}
        if path := files.ask_save_path(self, "Export dictionary", "Data dictionary", kinds):
            sheet = dictionary_sheet(self.session.project.table, self.session.project.dictionary)
            self.session.run(
                "Writing the dictionary",
                partial(write_table, sheet, path),
                lambda _: self.session.announced.emit(f"Wrote {path.name}."),
            )
