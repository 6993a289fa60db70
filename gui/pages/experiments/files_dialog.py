"""Choose the other files of an experiment, each with its own outcome and columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.dialogs import files
from rulegrove.gui.project_files import ask_read_options
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.outcome_fields import outcome_fields
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.gui.worker import Job
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.preparing.leakage import with_role
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.outcome import MAX_CLASSES, value_counts
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.screening import without_leaks
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.presenting.fields import Field
from rulegrove.services.projects.grove import SUFFIX
from rulegrove.services.projects.sources import read_source
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.runtime.failures import explain_failure
from rulegrove.services.runtime.phrases import whole


class FilesDialog(QDialog):
    def __init__(self, session: Session, sources: Sequence[Source], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Files for the experiment")
        self._session, self.sources = session, list(sources)
        self._job: Job | None = None
        self.problem = Banner()
        self.files = Table(session, "Files", "Add data files, or saved projects.")
        self.files.row_selected.connect(self._show_file)
        self.add_button = button("&Add file…", self._add, "A data file, or a saved project.")
        self.remove_button = button("&Remove", self._remove)
        self.target = chooser("The column that the methods learn to predict.")
        self.target.currentIndexChanged.connect(self._choose_target)
        self.values = Table(session, "Outcome values", "Choose the outcome column.")
        self.columns = Table(session, "Columns")
        self.leaks_button = button(
            "Leave out suspected &leaks",
            self._drop_leaks,
            "Columns that seem to be known only after the outcome would flatter every method.",
        )
        self.ok_button = button("Use these files", self.accept, primary=True)
        outcome = column(row(heading("Outcome"), (self.target, 1)), (self.values, 1))
        columns = column(row((heading("Columns"), 1), self.leaks_button), (self.columns, 1))
        self._editor = split((outcome, 2), (columns, 3), across=True)
        self._hint = label(muted=True)
        lay_out(
            self,
            self.problem,
            (self.files, 2),
            row(self.add_button, self.remove_button, None),
            (self._editor, 3),
            row((self._hint, 1), button("Cancel", self.reject), self.ok_button),
            margin=12,
        )
        self.resize(1000, 620)
        self._show(0)

    def done(self, result: int) -> None:
        if self._job:
            self._job.drop()
        super().done(result)

    def _add(self) -> None:
        path = files.ask_open_path(self, "Add a file", "Data", [*FILE_PATTERNS, f"*{SUFFIX}"])
        if path is None:
            return
        is_project = path.suffix.lower() == SUFFIX
        options = ReadOptions() if is_project else ask_read_options(self._session, path, self)
        if options is not None:
            work = partial(read_source, path, options)
            self._job = self._session.run(
                f"Reading {path.name}", work, self._take, on_failed=self._show_failure
            )

    def _take(self, source: Source) -> None:
        self.sources.append(source)
        self._show(len(self.sources) - 1)

    def _remove(self) -> None:
        if self.files.selected_row is not None:
            del self.sources[self.files.selected_row]
        self._show(0)

    def _show_failure(self, error: Exception) -> None:
        self.problem.show_message(explain_failure(error))

    def _show(self, selected: int) -> None:
        data = [source.settings.data for source in self.sources]
        self.problem.show_message("")
        self.files.show_fields(
            [
                Field("File", [source.table.name for source in self.sources], wraps=True),
                Field("Rows", [len(source.table) for source in self.sources], whole),
                Field("Outcome", [own.target or "not chosen yet" for own in data]),
                Field("Bad values", [", ".join(own.bad) for own in data], wraps=True),
            ]
        )
        self.files.select_row(selected, quietly=True)
        lacking = [s.table.name for s in self.sources if s.settings.data.target is None]
        self._hint.setText(f"Choose the outcome of {lacking[0]}." if lacking else "")
        self.ok_button.setEnabled(not lacking)
        for part in (self._editor, self.remove_button):
            part.setEnabled(bool(self.sources))
        if self.sources:
            self._show_file(selected)
        else:
            fill(self.target, {})
            self.values.show_fields([])
            self.columns.show_fields([])

    def _show_file(self, position: int) -> None:
        table, data = self.sources[position].table, self.sources[position].settings.data
        possible = [c.name for c in table.columns if 2 <= c.distinct <= MAX_CLASSES]
        fill(self.target, {None: "Choose…", **{name: name for name in possible}}, data.target)
        self.values.show_fields(self._value_fields(position) if data.target else [])
        self.leaks_button.setEnabled(bool(data.bad))
        as_in_papers = data.changed(safeguards=False)
        roles = {
            n: a for n, a in assign_roles(table, as_in_papers).items() if a.role is not Role.TARGET
        }

        def use(place: int, is_used: bool) -> None:
            role = Role.FEATURE if is_used else Role.IGNORED
            self._change(position, with_role(data, [list(roles)[place]], role))

        self.columns.show_fields(
            [
                Field("Use", [given.role.is_input for given in roles.values()], on_edit=use),
                Field("Column", list(roles), wraps=True),
                Field("Remark", [given.reason for given in roles.values()], wraps=True),
            ]
        )

    def _value_fields(self, position: int) -> list[Field]:
        table, data = self.sources[position].table, self.sources[position].settings.data
        counts = value_counts(table.frame[data.target])
        return outcome_fields(counts, data, partial(self._change, position), self._show_failure)

    def _choose_target(self) -> None:
        if (position := self.files.selected_row) is not None:
            source = self.sources[position]
            data = with_target(source.table, source.settings.data, self.target.currentData())
            self._change(position, data.changed(target_as_classes=True))

    def _drop_leaks(self) -> None:
        if (position := self.files.selected_row) is None:
            return
        source = self.sources[position]

        def take(data: DataSettings) -> None:
            if source in self.sources:  # Not edited or removed meanwhile.
                self._change(self.sources.index(source), data)

        self._job = self._session.run(
            "Looking for leaks",
            lambda _: without_leaks(source.table, source.settings.data),
            take,
            on_failed=self._show_failure,
        )

    def _change(self, position: int, data: DataSettings) -> None:
        source = self.sources[position]
        self.sources[position] = replace(source, settings=source.settings.changed(data=data))
        self._show(position)
