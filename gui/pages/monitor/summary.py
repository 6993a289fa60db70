"""The verdict's findings, decisions and columns, each with its state in words and colour."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import DECISION_MARKS
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import heading
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import ColumnDrift, DecisionRecord, Finding, State, Verdict
from rulegrove.services.policy.monitoring.wording import (
    DRIFT_NAMES,
    STATE_NAMES,
    TOPIC_NAMES,
    finding_values,
)
from rulegrove.services.presenting.fields import Field, Tone, interval
from rulegrove.services.runtime.phrases import figure, percent, whole

STATE_COLOURS = {
    State.OK: Tone.GOOD,
    State.UNKNOWN: Tone.NEUTRAL,
    State.WATCH: Tone.WARNING,
    State.ACT: Tone.ALERT,
}
STATE_TIP = "Watch or Act is given for a large change. Act also needs it to be beyond chance."
PSI_TIP = (
    "Population stability index against the training rows: above 0.10 is worth watching, and "
    "above 0.25 is a shift."
)


class Summary(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.findings = Table(session, "Findings", "No file that counts has all rule columns.")
        self.decisions = Table(session, "Actual against expected")
        title = heading("Actual against expected, by the policy's decision")
        lay_out(self, (self.findings, 3), title, (self.decisions, 2), margin=6)

    def show_verdict(self, verdict: Verdict | None) -> None:
        self.findings.show_fields(_finding_fields(verdict.findings) if verdict else [])
        self.decisions.show_fields(_decision_fields(verdict.decisions) if verdict else [])


def state_field(states: Sequence[State], names: dict[State, str] = STATE_NAMES) -> Field:
    colours = [STATE_COLOURS[s] for s in states]
    return Field("State", [names[state] for state in states], tip=STATE_TIP, tones=colours)


def drift_fields(columns: Sequence[ColumnDrift], dictionary: Dictionary) -> list[Field]:
    return [
        state_field([column.state for column in columns], DRIFT_NAMES),
        Field("Column", [dictionary.name(column.column) for column in columns]),
        Field(
            "In the policy",
            ["yes" if column.is_in_policy else "no" for column in columns],
            tip="Only the policy's own columns count for the verdict.",
        ),
        Field("PSI", [column.psi for column in columns], figure, PSI_TIP),
        Field("Largest move", [column.largest_move for column in columns], wraps=True),
        Field("Its share,\ntraining", [column.development_share for column in columns], percent),
        Field("Its share,\nlive", [column.live_share for column in columns], percent),
    ]


def _finding_fields(findings: Sequence[Finding]) -> list[Field]:
    expected, live = zip(*map(finding_values, findings), strict=True)
    return [
        state_field([finding.state for finding in findings]),
        Field("Check", [TOPIC_NAMES[finding.topic] for finding in findings]),
        Field("Expected", list(expected), tip="What development gave, or the usual limit."),
        Field("Live", list(live)),
        Field("Finding", [finding.text for finding in findings], wraps=True),
    ]


def _decision_fields(records: Sequence[DecisionRecord]) -> list[Field]:
    return [
        state_field([record.state for record in records]),
        Field("Decision", [f"{DECISION_MARKS[r.decision]} {r.decision}" for r in records]),
        Field("Cases", [record.cases for record in records], whole),
        Field("Share,\ntraining", [record.development_share for record in records], percent),
        Field("Share,\nlive", [record.share for record in records], percent),
        Field("With\noutcome", [record.known for record in records], whole),
        Field("Bad", [record.bad for record in records], whole),
        Field(
            "Bad rate,\nexpected",
            [record.expected_bad_rate for record in records],
            percent,
            "The mean probability that the points give these cases. For a vote or a knock-out: "
            "the bad rate of such training rows.",
        ),
        Field("Bad rate,\nactual", [record.bad_rate for record in records], percent),
        Field("95% interval", [interval(record.bad_rate_interval) for record in records]),
    ]
