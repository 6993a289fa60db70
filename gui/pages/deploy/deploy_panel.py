"""Put the rules to use: score a file, export them, or write the validation report."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QTabWidget, QWidget

from rulegrove.gui.dialogs import files, questions
from rulegrove.gui.pages.deploy.fields import preview_fields
from rulegrove.gui.project_files import ask_read_options
from rulegrove.gui.report_pdf import pdf_of
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import Entry, lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label, tooltip
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.deploying.formats import FORMATS
from rulegrove.services.deploying.logged_export import Exported, export_and_log
from rulegrove.services.policy.deciding.deployed import obstacle
from rulegrove.services.policy.deciding.model_reasons import gives_reasons
from rulegrove.services.policy.deciding.score_file import ScoredFile, ShiftError, score_file
from rulegrove.services.policy.deciding.scorers import scoring_obstacle
from rulegrove.services.policy.exporting.options import DIALECTS, USUAL, ExportOptions
from rulegrove.services.presenting.fields import Fields
from rulegrove.services.presenting.history import export_fields
from rulegrove.services.presenting.report.document import write_report
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress

SCORED_KINDS = {"csv": "CSV file", "xlsx": "Excel workbook"}
REPORT_KINDS = {"pdf": "PDF", "html": "Web page"}
NO_EXPORTS = "Each export is listed here, with the version and fingerprint that it carries."
BY_RULES = "Adds a score, a decision, up to four reasons and any warnings to every row."
BY_MODEL = "Adds the model's prediction and any warnings to every row."
BY_BOTH = "Adds the predictions of the model and of the rules, and any warnings, to every row."
NO_REASONS = "What applicants can be told is listed here."
NO_PREVIEW = "The first rows of a file that you score appear here."


class DeployPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.score_button = button("Score a file…", self._score)
        self._adds = label(muted=True)
        self.ask_options = QCheckBox("Preview it first")
        self.ask_options.setToolTip(
            tooltip("To choose the file's sheet, encoding, separator, header row or decimal mark.")
        )
        self.model_reasons = QCheckBox("With the model's own reasons")
        self.model_reasons.setToolTip(
            tooltip("Adds what the model itself decides, and the columns that raise its output.")
        )
        self.export_button = button("Export…", self._export)
        self.pdf_button = button("Save as PDF…", lambda: self._report("pdf"))
        self.html_button = button("Save as HTML…", lambda: self._report("html"))
        self.format = chooser("The form in which the rules are written.")
        self.dialect = chooser("The database that will run the SQL.", 9)
        self.table_name = QLineEdit(USUAL.table, placeholderText=USUAL.table)
        self.table_name.setToolTip(tooltip("The table to score, such as risk.applications."))
        self.format.setAccessibleName("Export format")
        self.dialect.setAccessibleName("SQL dialect")
        self.table_name.setAccessibleName("Table to score")
        fill(self.format, {key: entry.title for key, entry in FORMATS.items()})
        fill(self.dialect, dict(DIALECTS.items()))
        self.working_columns = QCheckBox("With working columns")
        self.working_columns.setToolTip(
            tooltip("Also return each input as the rules saw it, and every step to the reasons.")
        )
        self._purpose = label(muted=True)
        self._table_title = label("Table", wraps=False)
        self.format.currentIndexChanged.connect(self._show_format)
        self.blocked, self.outcome = Banner(), Banner()
        self.outcome.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.preview = Table(session, "Scored rows", NO_PREVIEW)
        self.exports = Table(session, "Exports", NO_EXPORTS)
        self.reasons = Table(session, "Reasons in use", NO_REASONS)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.preview, "Scored rows")
        self.tabs.addTab(self.exports, "Exports")
        self.tabs.addTab(self.reasons, "Reasons in use")
        lay_out(self, self.blocked, self._cards(), self.outcome, (self.tabs, 1), margin=6)
        self._show_format()

    def refresh(self) -> None:
        project = self._session.project
        reason, cannot_score = obstacle(project), scoring_obstacle(project)
        self.blocked.show_message(cannot_score)
        adds = BY_BOTH if project.only_predicts else BY_RULES
        self._adds.setText(BY_MODEL if reason and not cannot_score else adds)
        for tab in (self.exports, self.reasons):
            self.tabs.setTabVisible(self.tabs.indexOf(tab), not project.only_predicts)
        self.score_button.setEnabled(not cannot_score)
        for pushed in (self.export_button, self.pdf_button, self.html_button):
            pushed.setEnabled(not reason)
        self.exports.show_fields(export_fields(project.policy))
        self.model_reasons.setVisible(self._has_model_reasons())

    def show_reasons(self, fields: Fields, are_lacking: bool = False) -> None:
        """They come to the front if some lack a wording, unless there are results to look at."""
        self.reasons.show_fields(fields)
        if are_lacking and self.outcome.isHidden():
            self.tabs.setCurrentWidget(self.reasons)

    def _has_model_reasons(self) -> bool:
        project = self._session.project
        rules = project.in_use.working_rules
        return gives_reasons(rules.model if rules else project.model)

    def _cards(self) -> QWidget:
        scoring = row(self.score_button, self.ask_options, None)
        reporting = "The data, the settings, the rules and all their figures, ready to file."
        options = row(self._table_title, (self.table_name, 9), None, self.export_button)
        export = (
            row((self.format, 1), (self.dialect, 1)),
            self._purpose,
            self.working_columns,
            None,
            options,
        )
        reports = row(self.pdf_button, self.html_button, None)
        return row(
            (_card("Score new cases", self._adds, self.model_reasons, None, scoring), 3),
            (_card("Export the rules", *export), 4),
            (_card("Validation report", label(reporting, muted=True), None, reports), 3),
        )

    def _show_format(self) -> None:
        chosen = FORMATS[self.format.currentData()]
        proof = " It is checked against RuleGrove first." if chosen.is_sql else ""
        self._purpose.setText(chosen.purpose + proof)
        self.dialect.setVisible(chosen.is_sql)
        self.working_columns.setVisible(chosen.is_sql)
        self.dialect.setEnabled(chosen.is_sql)
        for part in (self._table_title, self.table_name):
            part.setVisible(chosen.takes_table)

    def _score(self) -> None:
        source = files.ask_open_path(self, "Score a file", "Tables", FILE_PATTERNS)
        if source is None:
            return
        options: ReadOptions | None = ReadOptions()
        if self.ask_options.isChecked():
            options = ask_read_options(self._session, source, self, offers_kinds=False)
        if options is None:
            return
        stem = f"{files.data_stem(source.name)} scored"
        target = files.ask_save_path(self, "Save the scores", stem, SCORED_KINDS)
        if target is None:
            return
        self._run_scoring(source, target, options, accept_shift=False)

    def _run_scoring(
        self, source: Path, target: Path, options: ReadOptions, accept_shift: bool
    ) -> None:
        project = self._session.project
        choices = (True, accept_shift, self._has_model_reasons() and self.model_reasons.isChecked())

        def work(progress: Progress) -> ScoredFile | ShiftError:
            try:
                return score_file(project, source, target, progress, options, *choices)
            except ShiftError as doubt:
                return doubt

        def show(scored: ScoredFile | ShiftError) -> None:
            if isinstance(scored, ScoredFile):
                self._show_scores(scored, target)
            elif questions.confirm(self, str(scored), "The values are right: score them"):
                self._run_scoring(source, target, options, accept_shift=True)

        self.outcome.show_message("")
        self._session.run(f"Scoring {source.name}", work, show)

    def _show_scores(self, scored: ScoredFile, target: Path) -> None:
        doubtful = bool(scored.notes or scored.rows_with_warnings)
        others = [note for note in scored.notes if note not in scored.alarms]
        self._tell(target, "\n".join([scored.summary, *others]), doubtful, alarms=scored.alarms)
        self.preview.show_fields(preview_fields(scored.preview))
        self.tabs.setTabText(0, f"First {counted(len(scored.preview), 'scored row')}")
        self.tabs.setCurrentWidget(self.preview)

    def _export(self) -> None:
        key, project = self.format.currentData(), self._session.project
        options = ExportOptions(
            self.dialect.currentData(),
            self.table_name.text().strip() or USUAL.table,
            self.working_columns.isChecked(),
        )
        target = files.ask_save_path(self, "Export", self._stem("rules"), {key: FORMATS[key].title})
        if target is None:
            return

        def show(exported: Exported) -> None:
            self._session.apply(exported.logged_in(self._session.project), f"Export {target.name}")
            self._tell(target, " ".join(exported.remarks), bool(exported.caution))
            if not project.only_predicts:
                self.tabs.setCurrentWidget(self.exports)

        self.outcome.show_message("")
        self._session.run(
            "Exporting", lambda p: export_and_log(project, key, target, p, options), show
        )

    def _report(self, suffix: str) -> None:
        kind, project = {suffix: REPORT_KINDS[suffix]}, self._session.project
        target = files.ask_save_path(self, "Save the report", self._stem("report"), kind)
        if target is None:
            return
        self.outcome.show_message("")
        self._session.run(
            "Writing the report",
            lambda progress: write_report(project, target, progress, pdf_of),
            lambda _: self._tell(target, "", opens_file=True),
        )

    def _stem(self, what: str) -> str:
        return f"{self._session.project_name} {what}"

    def _tell(
        self,
        target: Path,
        text: str,
        doubtful: bool = False,
        opens_file: bool = False,
        alarms: tuple[str, ...] = (),
    ) -> None:
        url = QUrl.fromLocalFile(target if opens_file else target.parent)
        self.outcome.show_message(
            "\n".join([*alarms, f"Wrote {target.name}. {text}".strip()]),
            "Open" if opens_file else "Show folder",
            lambda: QDesktopServices.openUrl(url),
            warning=doubtful,
        )
        self._session.announced.emit(f"Wrote {target}")


def _card(title: str, *entries: Entry) -> QFrame:
    card = QFrame()
    card.setObjectName("card")
    lay_out(card, heading(title), *entries, margin=10)
    return card
