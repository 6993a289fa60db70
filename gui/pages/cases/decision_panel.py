"""The one verdict on a case: the policy's decision, its grounds, and the reasons for the letter."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from rulegrove.gui.theme import DECISION_COLOURS
from rulegrove.gui.widgets.decisions import marked
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import heading, label, tooltip
from rulegrove.services.policy.deciding.case_decisions import CaseDecision, GivenReason

REASONS_TIP = (
    "What the applicant is told, with each reason's code. Points are lost against the average "
    "approved applicant. Change the wording on the Reasons tab of the Policy page."
)


class DecisionPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.decision, self.grounds, self.reasons = heading(scale=1.5), label(), label()
        self.reasons.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reasons.setToolTip(tooltip(REASONS_TIP))
        self._caption = heading("Reasons given")
        lay_out(
            self, self.decision, self.grounds, self._caption, self.reasons, margin=10
        ).setSpacing(2)

    def show_decision(self, now: CaseDecision, before: CaseDecision | None) -> None:
        """`before` is the decision on the case as it was, if the user has changed it."""
        has_moved = before is not None and before.decision != now.decision
        was = f"   (was {marked(before.decision)})" if before and has_moved else ""
        self.decision.setText(marked(now.decision) + was)
        self.setStyleSheet(f"#card {{ border-left: 6px solid {DECISION_COLOURS[now.decision]}; }}")
        self.grounds.setText(" ".join(now.grounds))
        lines = (f"{rank}. {_line(reason)}" for rank, reason in enumerate(now.reasons, start=1))
        self.reasons.setText("\n".join(lines))
        for part in (self._caption, self.reasons):
            part.setVisible(bool(now.reasons))


def _line(reason: GivenReason) -> str:
    if reason.points_lost is None:
        return f"{reason.sentence}  [{reason.code}]"
    return f"{reason.sentence}  [{reason.code}, {reason.points_lost:.1f} points lost]"
