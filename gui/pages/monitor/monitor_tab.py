"""The live record: the verdict first, then periods, columns, rules and files."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from rulegrove.gui.dialogs import files
from rulegrove.gui.page import Derived
from rulegrove.gui.pages.monitor.feedback_dialog import FeedbackDialog
from rulegrove.gui.pages.monitor.recalibration_dialog import RecalibrationDialog
from rulegrove.gui.pages.monitor.summary import Summary
from rulegrove.gui.pages.monitor.trends import Trends, show_rule_trend
from rulegrove.gui.pages.monitor.update_dialog import UpdateDialog
from rulegrove.gui.pages.monitor.window_dialog import WindowDialog
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.rules_tab import switch_fields
from rulegrove.gui.project_files import ask_read_options
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.messages import Banner, EmptyState
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.models.policy.edits import CountBatch
from rulegrove.models.policy.live import LiveRecord
from rulegrove.models.policy.monitoring import Grouping, Monitoring
from rulegrove.models.policy.policy import state_of
from rulegrove.models.project import Project
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.policy.adjusting.editing import as_new_version
from rulegrove.services.policy.monitoring.feedback import Feedback, FeedbackChoices, usual_choices
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.outcome_file import OutcomeFile, read_outcome_file
from rulegrove.services.policy.monitoring.recalibration import Recalibration, propose_recalibration
from rulegrove.services.policy.monitoring.update import Proposal, propose_update
from rulegrove.services.presenting.fields import Field
from rulegrove.services.presenting.grades import describe_grade_tests, live_grade_fields
from rulegrove.services.presenting.monitoring import (
    describe_cases,
    describe_decay,
    drift_fields,
    live_rule_fields,
    period_fields,
)
from rulegrove.services.presenting.rivals import NO_RIVALS, describe_rivals, rival_fields
from rulegrove.services.runtime.phrases import listing, whole
from rulegrove.services.runtime.progress import Progress

NOTHING_YET = (
    "Once you know how loans turned out, import the outcomes to see whether the policy still "
    "works.\nUse the scored file with an outcome column added, or a list of identifiers and "
    "outcomes."
)
NO_GRADES = "The policy has no grades. Set them on the Policy page, under Grades."
COST_PER_CELL = 5  # Each period, and each check, reads the cases again.
GROUPING_NAMES = {
    Grouping.AUTOMATIC: "Period: automatic",
    Grouping.MONTH: "By month",
    Grouping.QUARTER: "By quarter",
    Grouping.HALF_YEAR: "By half-year",
    Grouping.YEAR: "By year",
    Grouping.BATCH: "By batch",
}


class MonitorTab(Tab):
    concluded = Signal(str)
    uses_chosen_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.dialog: FeedbackDialog | UpdateDialog | RecalibrationDialog | WindowDialog | None = (
            None
        )
        self.record: Monitoring | None = None
        self.feed_button = button("Import outcomes…", self._feed, "Add a file of outcomes.")
        self.update_button = button(
            "Update from new data…",
            self._update,
            "Search again from the present rules, on the training rows and the live cases. "
            "You see what would change before anything does.",
        )
        self.recalibrate_button = button(
            "Recalibrate…",
            self._recalibrate,
            "Move the probabilities to the live outcomes, and keep the ranking. You see the effect "
            "on approvals first.",
        )
        self.window_button = button(
            "Performance window…", self._ask_window, "Say from what age an outcome is final."
        )
        self.period = chooser("Automatic takes the shortest period that has enough cases.", 14)
        self.period.setAccessibleName("Period")
        fill(self.period, {grouping.value: name for grouping, name in GROUPING_NAMES.items()})
        self.summary, self._notes, self._decay = label(), label(muted=True), label()
        self.message, self.warnings, self.empty = Banner(), Banner(), EmptyState()
        self.empty.show_message(NOTHING_YET, "Import outcomes…", self._feed)
        self.verdict, self.trends = Summary(self.session), Trends(self.session)
        self.columns = Table(self.session, "Drift by column")
        self.rivals = Table(self.session, "Rivals", NO_RIVALS)
        self.table = Table(self.session, "Live record", "No file that counts has all rule columns.")
        self.rule_trend = Plot("", "", "%")
        self.batches = Table(self.session, "Imported files")
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.verdict, "Summary")
        self.tabs.addTab(self.trends, "Over time")
        self.grades, self._graded = Table(self.session, "Live grades", NO_GRADES), label()
        self.tabs.addTab(column(self._graded, (self.grades, 1)), "Grades")
        self.tabs.addTab(self.columns, "Columns")
        self.tabs.addTab(
            split((self.table, 3), (column((self.rule_trend, 1), self._decay), 2)), "Rules"
        )
        self.tabs.addTab(self.rivals, "Other scores")
        self.tabs.addTab(self.batches, "Files")
        self._bar = row(
            (self.summary, 1),
            self.period,
            self.window_button,
            self.feed_button,
            self.recalibrate_button,
            self.update_button,
        )
        parts = (self._bar, self.message, self.warnings, (self.tabs, 1), self._notes)
        lay_out(self, *parts, (self.empty, 1))
        self._metrics = Derived(self.session, "Following the live cases", self._show, self.wait)
        self.period.currentIndexChanged.connect(self.refresh)
        self.table.row_selected.connect(self._show_rule)

    def refresh(self) -> None:
        project, policy = self.session.project, self.controller.policy
        live, grouping = policy.live, Grouping(self.period.currentData())
        self.message.show_message("")
        self.empty.setVisible(not live.batches)
        for part in (self._bar, self.tabs, self._notes):
            part.setVisible(bool(live.batches))
        self.batches.show_fields(self._batch_fields(live))
        self.update_button.setEnabled(bool(live.counted))
        self.recalibrate_button.setEnabled(bool(live.counted) and self.controller.units.is_points)
        decider = (state_of(policy), policy.drift)
        rows = len(project.table) + len(self.controller.live or ()) if live.counted else 0
        rivals = (project.comparison, project.settings.data)
        self._metrics.request(
            (decider, live, policy.front, project.dictionary_entries, grouping, *rivals),
            lambda _: monitor(project, grouping=grouping),
            rows * (len(policy.front.dataset.bins) + len(policy.rule_set.rules)) * COST_PER_CELL,
        )

    @property
    def headline(self) -> str:
        return self.record.verdict.headline if self.record else ""

    def _show(self, record: Monitoring | None) -> None:
        self.record, verdict = record, record.verdict if record else None
        self.concluded.emit(self.headline)
        self.verdict.show_verdict(verdict)
        self.trends.show_record(record)
        cautions = list(verdict.warnings) if verdict else []
        if record and any(rival.is_better for rival in record.rivals):
            cautions.insert(0, describe_rivals(record.rivals))
        self.warnings.show_message(" ".join(cautions))
        self.window_button.setEnabled(record is not None)
        self.rivals.show_fields(rival_fields(record.rivals) if record and record.rivals else [])
        self._show_grades(record)
        if record is None or verdict is None:
            for part in (self.summary, self._notes, self._decay, self.rule_trend):
                part.clear()
            for table in (self.table, self.columns):
                table.show_fields([])
            return
        # Cases without dates come by batch whatever is asked for, so there is no choice.
        self.period.setVisible(record.by_month or self.period.currentData() == Grouping.BATCH)
        decayed = [rule.id for rule in record.rules if rule.enabled and rule.id in record.decayed]
        self.summary.setText(
            f"{describe_cases(record)} "
            + (f"Under Rules, consider switching off {listing(decayed, most=5)}." * bool(decayed))
        )
        self._notes.setText(" ".join(record.notes))
        self.columns.show_fields(drift_fields(verdict.columns, self.session.project.dictionary))
        rule_set = replace(self.controller.policy.rule_set, rules=record.rules)
        self.table.show_fields(
            [*switch_fields(self.controller, rule_set), *live_rule_fields(record)]
        )
        if self.table.selected_row is None:
            self.table.select_row(0, quietly=True)
        self._show_rule(self.table.selected_row or 0)

    def _show_grades(self, record: Monitoring | None) -> None:
        training, live = (record.training_grades, record.grades) if record else ((), ())
        self._graded.setText(describe_grade_tests(live) if live else "")
        self.grades.show_fields(live_grade_fields(training, live) if live else [])

    def _show_rule(self, position: int) -> None:
        if self.record is not None and self.record.rules:
            name = self.record.rules[position].id
            self._decay.setText(describe_decay(self.record).get(name, ""))
            show_rule_trend(self.rule_trend, self.record, position)
            self.trends.table.show_fields(period_fields(self.record, position))

    def _batch_fields(self, live: LiveRecord) -> list[Field]:
        def count(position: int, counts: bool) -> None:
            self.controller.edit(CountBatch(position, counts))

        return [
            Field(
                "Counts",
                [position in live.counted for position in range(len(live.batches))],
                tip="Clear the tick to withdraw a file that was imported by mistake.",
                on_edit=count,
            ),
            Field("No.", list(range(1, len(live.batches) + 1))),
            Field("File", [batch.name for batch in live.batches]),
            Field("Cases", [len(batch.cases) for batch in live.batches], whole),
            Field("A case is recognised by", [batch.recognised_by for batch in live.batches]),
        ]

    def _feed(self) -> None:
        project = self.session.project
        path = files.ask_open_path(self, "Import outcomes", "Data", FILE_PATTERNS)
        if path is None:
            return
        options = ask_read_options(self.session, path, self, offers_kinds=False)
        if options is None:
            return

        def read(progress: Progress) -> tuple[OutcomeFile, FeedbackChoices]:
            file = read_outcome_file(path, project.table, options, progress)
            return file, usual_choices(project, file)

        self.session.run(f"Reading {path.name}", read, self._ask_choices)

    def _ask_choices(self, read: tuple[OutcomeFile, FeedbackChoices]) -> None:
        self.dialog = FeedbackDialog(self.controller, *read, self)
        self.dialog.fed.connect(self._report)
        self.dialog.open()

    def _report(self, feedback: Feedback) -> None:
        text = " ".join([feedback.summary, *feedback.notes])
        self.message.show_message(text, "Close", self.message.hide, warning=False)

    def _ask_window(self) -> None:
        if self.record is not None:
            self.dialog = WindowDialog(self.controller, self.record.window, self)
            self.dialog.open()

    def _recalibrate(self) -> None:
        project = self.session.project
        show = partial(self._offer_recalibration, project)
        self.session.run("Recalibrating", lambda _: propose_recalibration(project), show)

    def _offer_recalibration(self, project: Project, found: Recalibration) -> None:
        def accept() -> None:
            if self.controller.is_unchanged_since(project):
                edit, seen = found.edit, found.shows_test_rows
                self.controller.commit(
                    lambda now, why, _: as_new_version(now, edit, "Recalibrated", why, seen)
                )

        self.dialog = RecalibrationDialog(self.session, found, self)
        self.dialog.accepted.connect(accept)
        self.dialog.open()

    def _update(self, half_life: float = 0.0) -> None:
        project = self.session.project
        work = partial(propose_update, project, half_life=float(half_life))
        self.session.run("Updating from new data", work, partial(self._propose, project))

    def _propose(self, project: Project, proposal: Proposal) -> None:
        def accept() -> None:
            if self.controller.is_unchanged_since(project):
                edit, seen = dialog.proposal.edit, proposal.shows_test_rows
                self.controller.commit(
                    lambda now, why, _: as_new_version(now, edit, "Updated", why, seen)
                )

        self.dialog = dialog = UpdateDialog(self.session, proposal, self._update, self)
        self.dialog.accepted.connect(accept)
        self.dialog.open()
