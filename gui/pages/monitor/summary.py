"""The verdict's findings and decisions, each with its state in words and colour."""

from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import heading
from rulegrove.models.policy.monitoring import Verdict
from rulegrove.services.presenting.monitoring import finding_fields, live_decision_fields


class Summary(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.findings = Table(session, "Findings", "No file that counts has all rule columns.")
        self.decisions = Table(session, "Actual against expected")
        title = heading("Actual against expected, by the policy's decision")
        lay_out(self, (self.findings, 3), title, (self.decisions, 2), margin=6)

    def show_verdict(self, verdict: Verdict | None) -> None:
        self.findings.show_fields(finding_fields(verdict.findings) if verdict else [])
        self.decisions.show_fields(live_decision_fields(verdict.decisions) if verdict else [])
