"""Say how a file of outcomes is to be understood."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from rulegrove.gui.dialogs import files
from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.gui.worker import Job
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.policy.monitoring.feedback import Feedback, FeedbackChoices, feed_back
from rulegrove.services.policy.monitoring.outcome_file import (
    OutcomeFile,
    read_outcome_file,
    status_key,
    statuses,
)
from rulegrove.services.presenting.fields import Field
from rulegrove.services.runtime.failures import explain_failure
from rulegrove.services.runtime.phrases import counted, whole
from rulegrove.services.runtime.progress import Progress

BAD, GOOD, UNKNOWN = MEANINGS = ("bad", "good", "not known yet")
MOST_STATUSES = 100


class FeedbackDialog(QDialog):
    """Stays open until the outcomes are in, so that a wrong choice costs no second reading."""

    fed = Signal(object)

    def __init__(
        self,
        controller: PolicyController,
        file: OutcomeFile,
        usual: FeedbackChoices,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Import outcomes")
        self._controller, self._file = controller, file
        self._applications: Path | None = None
        self._meanings = {status_key(value): GOOD for value in usual.good}
        self._meanings |= {status_key(value): BAD for value in usual.bad}
        self._values: list[str] = []
        self._job: Job | None = None
        self.outcome = self._columns("Choose a column", usual.outcome)
        self.identifier = self._columns("None: recognise a case by its values", usual.identifier)
        self.date = self._columns("None: follow the file as one batch", usual.date)
        self.applications_button = button("Choose a file…", self._choose_applications)
        self._applications_name = label("In this file, earlier feedback or the project", muted=True)
        choices = QWidget()
        form = form_layout(choices)
        add_row(form, "Outcome", self.outcome, "The column that says how each loan turned out.")
        add_row(
            form,
            "Identifier",
            self.identifier,
            "A later outcome for the same case replaces the earlier one. Without an identifier "
            "the file must have the columns that the rules test.",
        )
        add_row(form, "Date", self.date, "Gives each case its month, such as the decision date.")
        add_row(
            form,
            "Applicants' values",
            row((self._applications_name, 1), self.applications_button),
            "If the outcomes come with an identifier only, name the scored file here.",
        )
        self.table = Table(controller.session, "Outcomes", "Choose the outcome column.")
        self.problem = Banner()
        self.ok_button = button("Import", self._feed, primary=True)
        self.ok_button.setDefault(True)
        lay_out(
            self,
            heading(f"{file.path.name}: {counted(len(file.raw), 'row')}"),
            choices,
            label("A value that is not known yet counts neither as bad nor as good.", muted=True),
            (self.table, 1),
            self.problem,
            row(None, button("Cancel", self.reject), self.ok_button),
            margin=12,
        )
        self.outcome.currentIndexChanged.connect(self._show_statuses)
        self._show_statuses()
        self.resize(680, 500)

    def reject(self) -> None:
        if self._job is not None:
            self._job.drop()
        super().reject()

    def _columns(self, none: str, current: str) -> QComboBox:
        box = chooser(characters=30)
        fill(box, {"": none, **{name: str(name) for name in self._file.raw}}, current)
        return box

    def _choose_applications(self) -> None:
        if path := files.ask_open_path(self, "The applicants' values", "Data", FILE_PATTERNS):
            self._applications = path
            self._applications_name.setText(path.name)

    def _meaning(self, value: str) -> str:
        return self._meanings.get(status_key(value), UNKNOWN)

    def _show_statuses(self) -> None:
        name = self.outcome.currentData()
        counts = statuses(self._file, name) if name else {}
        too_many = len(counts) > MOST_STATUSES
        self.problem.show_message("That column has too many values to be an outcome." * too_many)
        self.ok_button.setEnabled(bool(name) and not too_many)
        self.table.if_empty = (
            "No case has an outcome yet." if name else "Choose the outcome column."
        )
        self._values = list(counts)[:MOST_STATUSES]
        meanings = [self._meaning(value) for value in self._values]
        self.table.show_fields(
            [
                Field("Value", self._values, wraps=True),
                Field("Rows", [counts[value] for value in self._values], whole),
                Field("Means", meanings, on_edit=self._set_meaning, choices=MEANINGS),
            ]
        )

    def _set_meaning(self, position: int, meaning: str) -> None:
        self._meanings[status_key(self._values[position])] = meaning
        self._show_statuses()

    def _feed(self) -> None:
        bad, good = (tuple(v for v in self._values if self._meaning(v) == m) for m in (BAD, GOOD))
        columns = (self.identifier.currentData(), self.date.currentData())
        choices = FeedbackChoices(self.outcome.currentData(), bad, good, *columns)
        project, file, path = self._controller.session.project, self._file, self._applications
        reason = self._controller.reason.text()

        def work(progress: Progress) -> Feedback:
            values = read_outcome_file(path, project.table, progress=progress) if path else None
            return feed_back(project, file, choices, progress, values, reason)

        def done(feedback: Feedback) -> None:
            if self._controller.is_unchanged_since(project):
                if feedback.project is not project:
                    self._controller.take_from_job(project, feedback.project)
                self.fed.emit(feedback)
            self.accept()

        self.ok_button.setEnabled(False)
        self._job = self._controller.session.run(
            "Importing outcomes", work, done, on_failed=self._fail
        )

    def _fail(self, error: Exception) -> None:
        self.problem.show_message(explain_failure(error))
        self.ok_button.setEnabled(True)
