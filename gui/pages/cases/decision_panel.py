"""The one verdict on a case: the policy's decision, its grounds, and the reasons for the letter."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from rulegrove.gui.theme import DECISION_COLOURS
from rulegrove.gui.widgets.decisions import marked
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.text import heading, label, tooltip
from rulegrove.services.policy.deciding.case_decisions import CaseDecision, GivenReason

REASONS_TIP = (
    "What the applicant is told, with each reason's code. Change the wording, and whom points are "
    "lost against, on the Reasons tab of the Policy page."
)
MODEL_TIP = "The columns that raise the model's own output most, along its paths for this case."


class ReasonList(QWidget):
    """Hidden while it is empty."""

    def __init__(self, tip: str) -> None:
        super().__init__()
        self._caption, self._lines = heading(), label()
        self._lines.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setToolTip(tooltip(tip))
        lay_out(self, self._caption, self._lines, None).setSpacing(2)
        self.hide()

    def text(self) -> str:
        return self._lines.text()

    def show_reasons(self, caption: str, reasons: Sequence[GivenReason]) -> None:
        self._caption.setText(caption)
        self._lines.setText("\n".join(f"{n}. {_line(r)}" for n, r in enumerate(reasons, start=1)))
        self.setVisible(bool(reasons))


class DecisionPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.decision, self.grounds, self.dissent = heading(scale=1.5), label(), Banner()
        self.reasons, self.model_reasons = ReasonList(REASONS_TIP), ReasonList(MODEL_TIP)
        lists = row((self.reasons, 3), (self.model_reasons, 2))
        lay_out(self, self.dissent, self.decision, self.grounds, lists, margin=10).setSpacing(2)

    def show_decision(self, now: CaseDecision, before: CaseDecision | None) -> None:
        """`before` is the decision on the case as it was, if the user has changed it."""
        has_moved = before is not None and before.decision != now.decision
        was = f"   (was {marked(before.decision)})" if before and has_moved else ""
        self.dissent.show_message(now.dissent)
        self.decision.setText(marked(now.decision) + was)
        self.setStyleSheet(f"#card {{ border-left: 6px solid {DECISION_COLOURS[now.decision]}; }}")
        self.grounds.setText(" ".join(now.grounds))
        self.reasons.show_reasons(f"Reasons given, against {now.basis}", now.reasons)
        self.model_reasons.show_reasons("The model's own reasons", now.model_reasons)


def _line(reason: GivenReason) -> str:
    if reason.points_lost is None:
        return f"{reason.sentence}  [{reason.code}]"
    return f"{reason.sentence}  [{reason.code}, {reason.points_lost:.1f} points lost]"
