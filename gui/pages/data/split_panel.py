"""Which rows are held out for testing, and the finer points of preparing."""

from datetime import date
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from rulegrove.gui.dialogs import files, questions
from rulegrove.gui.project_files import ask_read_options
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import Folded, OptionsForm, add_row, form_layout
from rulegrove.gui.widgets.layouts import column, lay_out
from rulegrove.gui.widgets.text import button, chooser, fill, heading
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import ALL_COLUMNS, DataSettings
from rulegrove.models.table import Kind, Table, number_label
from rulegrove.services.data.preparing.presets import as_published
from rulegrove.services.data.preparing.special_codes import parse_special_codes
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.data.reading.with_schema import append_test_file, without_test_file
from rulegrove.services.runtime.phrases import quoted


class SplitPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.basic = OptionsForm(DataSettings(), advanced=False)
        self.advanced = OptionsForm(DataSettings(), advanced=True)
        for form in (self.basic, self.advanced):
            form.edited.connect(self._edit)
        self.date_column = chooser(characters=6)
        self.date_column.activated.connect(
            lambda: self._change(
                self._settings.changed(split_column=self.date_column.currentData())
            )
        )
        self.test_from = QLineEdit(placeholderText="YYYY-MM-DD")
        self.test_from.editingFinished.connect(self._set_date)
        self._by_date = QWidget()
        dates = form_layout(self._by_date)
        add_row(dates, "Date column", self.date_column, "The date by which rows are split.")
        add_row(dates, "Test from", self.test_from, "Empty: the latest rows, by the test share.")
        self.file_button = button("Choose the test file…", self._choose_file)
        self.preset = button(
            "Prepare as Li et al. (2024)",
            lambda: self._change(as_published(self._settings)),
            "As in the paper: drop columns over 40% empty, leave out incomplete rows, and "
            "balance the training rows by undersampling. Undo takes it back.",
        )
        self.shared_codes, codes = QLineEdit(placeholderText="-7, -8, -9"), QWidget()
        self.shared_codes.editingFinished.connect(self._set_shared_codes)
        tip = "Special codes that are kept apart in every number column where they occur."
        add_row(form_layout(codes), "Codes in all columns", self.shared_codes, tip)
        advanced = Folded("Advanced", column(codes, self.advanced, self.preset))
        parts = (self.basic, self._by_date, self.file_button, advanced)
        layout = lay_out(self, heading("Preparing"), *parts)
        layout.setContentsMargins(0, 10, 0, 0)

    @property
    def _settings(self) -> DataSettings:
        return self._session.project.settings.data

    def refresh(self) -> None:
        settings = self._settings
        self.basic.show_options(settings)
        self.advanced.show_options(settings)
        by_share = settings.split == "random" or (
            settings.split == "date" and not settings.test_from
        )
        self.basic.set_field_visible("holdout", by_share)
        self._by_date.setVisible(settings.split == "date")
        self.file_button.setVisible(settings.split == "file")
        dates = {name: name for name in self._date_columns()}
        fill(self.date_column, dates or {None: "There is none"}, settings.split_column)
        self.test_from.setText(str(settings.test_from or ""))
        shared = settings.special_codes.get(ALL_COLUMNS, ())
        self.shared_codes.setText(", ".join(map(number_label, shared)))
        self.preset.setEnabled(settings != as_published(settings))

    def _date_columns(self) -> list[str]:
        return [c.name for c in self._session.project.table.columns if c.kind is Kind.DATE]

    def _edit(self, settings: DataSettings) -> None:
        table = self._session.project.table
        if settings.split == "date" and settings.split_column is None:
            settings = settings.changed(split_column=next(iter(self._date_columns()), None))
        if settings.split == "file" and not table.second_file_rows:
            self.refresh()
            self._choose_file()
        elif settings.split != "file" and table.second_file_rows:
            self._replace_table(settings, "Remove the test file", without_test_file(table))
        else:
            self._change(settings)

    def _set_date(self) -> None:
        if not self.test_from.isModified():
            return
        self.test_from.setModified(False)
        text = self.test_from.text().strip()
        try:
            first = date.fromisoformat(text) if text else None
        except ValueError:
            message = f"Type the date as year-month-day, such as 2011-01-31, not {quoted(text)}."
            self._session.worker.failed.emit(InputError(message))
            self.refresh()
        else:
            self._change(self._settings.changed(test_from=first))

    def _set_shared_codes(self) -> None:
        if not self.shared_codes.isModified():
            return
        self.shared_codes.setModified(False)
        try:
            shared = {ALL_COLUMNS: parse_special_codes(self.shared_codes.text())}
        except InputError as error:
            self._session.worker.failed.emit(error)
            self.refresh()
        else:
            self._change(
                self._settings.changed(special_codes=self._settings.special_codes | shared)
            )

    def _choose_file(self) -> None:
        path = files.ask_open_path(self, "File with the test rows", "Tables", FILE_PATTERNS)
        if path and (options := ask_read_options(self._session, path, self, offers_kinds=False)):
            self._session.run(
                f"Reading {path.name}",
                partial(append_test_file, self._session.project.table, path, options),
                lambda table: self._replace_table(
                    self._settings.changed(split="file"), "Add the test file", table
                ),
            )

    def _replace_table(self, settings: DataSettings, text: str, table: Table) -> None:
        project = self._session.project
        has_results = project.model is not None or bool(project.experiments)
        question = (
            "This changes the project's rows, so its model, rules, policy and experiments are "
            "cleared. Undo brings them back."
        )
        if has_results and not questions.confirm(self, question, text):
            self.refresh()
        else:
            fresh = Project(
                table,
                project.settings.changed(data=settings),
                dictionary_entries=project.dictionary_entries,
            )
            self._session.apply(fresh, text)

    def _change(self, settings: DataSettings) -> None:
        self._session.change_settings(data=settings)
