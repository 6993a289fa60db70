"""Set the cut-off by what it should achieve."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from rulegrove.gui.widgets.fields import DoubleSpinBox
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import button, chooser, fill
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.policy import Policy
from rulegrove.services.policy.adjusting import targets
from rulegrove.services.policy.adjusting.curves import ApprovalCurve

SHARE, BAD_RATE, PROFIT = "share", "bad_rate", "profit"
TARGETS = {SHARE: "Approve", BAD_RATE: "Bad rate at most", PROFIT: "Highest profit"}
USUAL_PERCENT = {SHARE: 80.0, BAD_RATE: 10.0}


class CutoffTarget(QWidget):
    def __init__(self, apply: Callable[[], None]) -> None:
        super().__init__()
        self.kind = chooser("Counted after the knock-outs, on the rows on show.", 14)
        self.kind.setAccessibleName("Target")
        self.percent = DoubleSpinBox()
        self.percent.setAccessibleName("Target in percent")
        self.percent.setDecimals(1)
        self.percent.setRange(0.1, 100)
        self.percent.setSuffix("%")
        self.set_button = button("Set cut-off", apply, "Move the cut-off to meet this target.")
        lay_out(self, self.kind, self.percent, self.set_button, across=True)
        self.offer(False)
        self.kind.currentIndexChanged.connect(self._follow_kind)
        self._follow_kind()

    def offer(self, has_economics: bool) -> None:
        before = self.kind.currentData()
        kinds = {kind: text for kind, text in TARGETS.items() if has_economics or kind != PROFIT}
        fill(self.kind, kinds, before)
        if self.kind.currentData() != before:
            self._follow_kind()

    def cutoffs(self, curve: ApprovalCurve, policy: Policy) -> tuple[Cutoffs, str]:
        """With a remark if they miss the target. Raises InputError if none can meet it."""
        kind, share = self.kind.currentData(), self.percent.value() / 100
        if kind == PROFIT and policy.economics:
            return targets.for_most_profit(curve, policy.cutoffs, policy.economics), ""
        if kind == BAD_RATE:
            return targets.for_bad_rate(curve, policy.cutoffs, share), ""
        cutoffs = targets.for_approval_share(curve, policy.cutoffs, share)
        return cutoffs, targets.describe_miss(curve, cutoffs, share)

    def _follow_kind(self) -> None:
        kind = self.kind.currentData()
        self.percent.setVisible(kind in USUAL_PERCENT)
        self.percent.setValue(USUAL_PERCENT.get(kind, 0))
