"""The live record: each rule, and the whole score, by month or batch."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QTabWidget

from rulegrove.gui.dialogs import files
from rulegrove.gui.page import Derived
from rulegrove.gui.pages.monitor.feedback_dialog import FeedbackDialog
from rulegrove.gui.pages.monitor.trends import Trends, period_fields
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.result_dialogs import UpdateDialog
from rulegrove.gui.pages.policy.rules_tab import switch_fields
from rulegrove.gui.project_files import ask_read_options
from rulegrove.gui.theme import BAD, tinted
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.messages import Banner, EmptyState
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field, interval
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.models.edits import CountBatch
from rulegrove.models.live import LiveRecord
from rulegrove.models.monitoring import Monitoring
from rulegrove.models.project import Project
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.policy.adjusting.editing import as_new_version
from rulegrove.services.policy.adjusting.samples import TEST
from rulegrove.services.policy.monitoring.feedback import Feedback, FeedbackChoices, usual_choices
from rulegrove.services.policy.monitoring.monitor import LEAST_HITS, describe_psi, monitor
from rulegrove.services.policy.monitoring.outcome_file import OutcomeFile, read_outcome_file
from rulegrove.services.policy.monitoring.update import Proposal, propose_update
from rulegrove.services.runtime.phrases import counted, figure, listing, percent, whole
from rulegrove.services.runtime.progress import Progress

NOTHING_YET = (
    "Once you know how loans turned out, import the outcomes to see whether each rule still "
    "holds.\nUse the scored file with an outcome column added, or a list of identifiers and "
    "outcomes."
)
PRECISION_TIP = (
    "The share of its cases that turned out as the rule says: bad, or for a safe rule good."
)


class MonitorTab(Tab):
    uses_chosen_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.dialog: FeedbackDialog | UpdateDialog | None = None
        self.record: Monitoring | None = None
        self.feed_button = button("Import outcomes…", self._feed, "Add a file of outcomes.")
        self.update_button = button(
            "Update from new data…",
            self._update,
            "Search again from the present rules, on the training rows and the live cases. "
            "You see what would change before anything does.",
        )
        self.period = chooser("Cases need a date to be followed by month.", 9)
        fill(self.period, {True: "By month", False: "By batch"})
        self.summary, self._notes = label(), label(muted=True)
        self.message, self.empty = Banner(), EmptyState()
        self.empty.show_message(NOTHING_YET, "Import outcomes…", self._feed)
        self.table = Table(self.session, "Live record", "No file that counts has all rule columns.")
        self.trends = Trends()
        self.periods = Table(self.session, "Figures by period")
        self.batches = Table(self.session, "Files fed back")
        details = QTabWidget(documentMode=True)
        details.addTab(self.trends, "Charts")
        details.addTab(self.periods, "Figures")
        details.addTab(self.batches, "Files")
        self._bar = row(self.feed_button, self.update_button, self.period, (self.summary, 1))
        self._body = split((self.table, 1), (details, 1))
        lay_out(self, self._bar, self.message, (self._body, 1), self._notes, (self.empty, 1))
        self._metrics = Derived(self.session, "Following the live cases", self._show, self.wait)
        self.period.currentIndexChanged.connect(self.refresh)
        self.table.row_selected.connect(self._show_rule)

    def refresh(self) -> None:
        project, policy = self.session.project, self.controller.policy
        live, by_month = policy.live, self.period.currentData()
        self.message.show_message("")
        self.empty.setVisible(not live.batches)
        for part in (self._bar, self._body, self._notes):
            part.setVisible(bool(live.batches))
        self.batches.show_fields(self._batch_fields(live))
        self.update_button.setEnabled(bool(live.counted))
        self._metrics.request(
            (policy.rule_set, live, policy.front, by_month),
            lambda _: monitor(project, by_month),
            (len(project.table) + len(self.controller.live or ()))
            * (1 + len(policy.rule_set.rules)),
        )

    def _show(self, record: Monitoring | None) -> None:
        self.record = record
        self.trends.show_score(record)
        if record is None:
            for part in (self.summary, self._notes):
                part.clear()
            for table in (self.table, self.periods):
                table.show_fields([])
            return
        # Cases without dates come by batch whatever is asked for, so there is no choice.
        self.period.setVisible(record.by_month == self.period.currentData())
        total = record.total
        decayed = [rule.id for rule in record.rules if rule.enabled and rule.id in record.decayed]
        self.summary.setText(
            f"{counted(total.cases, 'live case')}, {total.known:,} with an outcome. "
            f"AUC {figure(total.auc)} (training {figure(record.training.auc)}). "
            f"PSI {figure(total.psi)}: {describe_psi(total.psi, total.cases)}. "
            + (f"Consider switching off {listing(decayed, most=5)}." if decayed else "")
        )
        rule_set = replace(self.controller.policy.rule_set, rules=record.rules)
        self.table.show_fields([*switch_fields(self.controller, rule_set), *_record_fields(record)])
        if self.table.selected_row is None:
            self.table.select_row(0, quietly=True)
        self._show_rule(self.table.selected_row or 0)

    def _show_rule(self, position: int) -> None:
        if self.record is not None:
            name = self.record.rules[position].id
            why = self.record.decayed.get(name)
            self._notes.setText(
                f"{name} has decayed. {why}" if why else " ".join(self.record.notes)
            )
            self.trends.show_rule(self.record, position)
            self.periods.show_fields(period_fields(self.record, position))

    def _batch_fields(self, live: LiveRecord) -> list[Field]:
        def count(position: int, counts: bool) -> None:
            self.controller.edit(CountBatch(position, counts))

        return [
            Field(
                "Counts",
                [position in live.counted for position in range(len(live.batches))],
                tip="Clear the tick to withdraw a file that was fed back by mistake.",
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

    def _update(self) -> None:
        project = self.session.project
        work = partial(propose_update, project)
        self.session.run("Updating from new data", work, partial(self._propose, project))

    def _propose(self, project: Project, proposal: Proposal) -> None:
        def accept() -> None:
            if self.controller.is_unchanged_since(project):
                edit, seen = proposal.edit, any(trial.name == TEST for trial in proposal.trials)
                self.controller.commit(
                    lambda now, why, _: as_new_version(now, edit, "Updated", why, seen)
                )

        self.dialog = UpdateDialog(self.session, proposal, self)
        self.dialog.accepted.connect(accept)
        self.dialog.open()


def _record_fields(record: Monitoring) -> list[Field]:
    live, flags = record.total.records, [record.decayed.get(rule.id) for rule in record.rules]
    return [
        Field(
            "Precision,\ntraining",
            [r.precision for r in record.training.records],
            percent,
            PRECISION_TIP,
        ),
        Field("Precision,\nlive", [one.precision for one in live], percent, PRECISION_TIP),
        Field("95% interval", [interval(wilson_interval(r.correct, r.matched)) for r in live]),
        Field("Live\nhits", [r.matched for r in live], whole, "Cases with a known outcome."),
        Field("Coverage,\ntraining", record.training.coverage, percent),
        Field("Coverage,\nlive", record.total.coverage, percent, "Of all live cases."),
        Field(
            "State",
            [
                "decayed" if why else "no decay" if one.matched >= LEAST_HITS else "too few hits"
                for why, one in zip(flags, live, strict=True)
            ],
            tip="Decayed: it surely parts bad from good less than half as well as in training, "
            "over all live cases or in the latest period. Select it to see why. Nothing is "
            "switched off for you.",
            colours=[tinted(BAD, 0.3) if why else None for why in flags],
        ),
    ]
