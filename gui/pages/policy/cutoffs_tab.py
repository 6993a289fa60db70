"""Cut-offs, typed, dragged on the approval curve or set by a target."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QTabWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.cutoff_targets import CutoffTarget
from rulegrove.gui.pages.policy.cutoff_views import draw_calibration, draw_profit
from rulegrove.gui.pages.policy.terms_dialogs import EconomicsDialog, ScaleDialog
from rulegrove.gui.theme import ACCENT, DECISION_COLOURS, GOOD
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.decisions import marked
from rulegrove.gui.widgets.fields import DoubleSpinBox
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import SetCutoffs
from rulegrove.services.policy.adjusting.curves import (
    ApprovalCurve,
    ScoreCounts,
    amount_column,
    approval_curve,
    decision_groups,
    moved_cutoff,
    policy_counts,
    score_bands,
)
from rulegrove.services.presenting.cards import Card
from rulegrove.services.presenting.decisions import band_fields
from rulegrove.services.presenting.fields import without
from rulegrove.services.runtime.phrases import percent

REFER, DECLINE = "refer_above", "decline_above"
TYPING_PAUSE_MS = 600
LINES = {REFER: ("refer", 0.87), DECLINE: ("decline", 0.95)}  # With the height of its label.
CAPTIONS = {REFER: ("Refer above", "Refer below"), DECLINE: ("Decline above", "Decline below")}
HEADROOM = 1.25  # Keeps the curves below the labels.


class CutoffsTab(Tab):
    needs_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.cards = Cards(per_row=3)
        self.curve_plot = Plot("Drag the lines to set the cut-offs", "Approval rate (%)", "%")
        self.calibration, self.profit = Plot("", "", ""), Plot("", "", "")
        self.bands = Table(self.session, "Score bands")
        self.boxes = {side: self._box(side) for side in LINES}
        self.lines = {side: self._line(side) for side in LINES}
        self.target, self.message = CutoffTarget(self._meet_target), Banner()
        self.dialog: ScaleDialog | EconomicsDialog | None = None
        self.scale_button = button(
            "Score scale…",
            lambda: self._open(ScaleDialog),
            "Such as 600 points at odds of 50 to 1.",
        )
        self.profit_button = button(
            "Profit…",
            lambda: self._open(EconomicsDialog),
            "Give a margin and a loss given default.",
        )
        self._typed = (DECLINE, 0.0)
        # A held arrow key should make one line in the log, not one for each step.
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._commit_typed)
        self._counts: ScoreCounts | None = None
        self._curve: ApprovalCurve | None = None
        self._figures = Derived(self.session, "Counting the scores", self._take, self.wait)
        self._captions = {side: label(wraps=False) for side in LINES}
        typed = (part for side in LINES for part in (self._captions[side], self.boxes[side]))
        controls = row(self.target, None, *typed, None, self.scale_button, self.profit_button)
        self.views = QTabWidget(documentMode=True)
        self.views.addTab(self.bands, "Score bands")
        self.views.addTab(self.calibration, "Calibration")
        self.views.addTab(self.profit, "Profit")
        self._body = split((self.curve_plot, 1), (self.views, 1), across=True)
        self._no_rows = label("Without customer data there is no curve to show.", muted=True)
        self._no_rows.setAlignment(Qt.AlignmentFlag.AlignCenter)
        lay_out(self, controls, self.message, self.cards, (self._body, 1), (self._no_rows, 1))

    def refresh(self) -> None:
        policy, sample, units = (
            self.controller.policy,
            self.controller.sample,
            self.controller.units,
        )
        amount = amount_column(self.session.project)
        self._pause.stop()  # After Undo, say, what was typed no longer applies.
        self.message.show_message("")
        for needs_rows in (self._body, self.target, self.cards):
            needs_rows.setVisible(sample is not None)
        self._no_rows.setVisible(sample is None)
        self.scale_button.setVisible(units.is_points)
        self.target.offer(policy.economics is not None)
        self.views.setTabVisible(self.views.indexOf(self.profit), policy.economics is not None)
        for side, box in self.boxes.items():
            self._captions[side].setText(CAPTIONS[side][units.scale is not None])
            box.setAccessibleName(self._captions[side].text())
            box.blockSignals(True)
            box.setDecimals(units.scale.decimals if units.scale else 0 if units.is_points else 4)
            box.setRange(*((-99_999, 99_999) if units.is_points else (0, 1)))
            box.setSingleStep(abs(units.points(1)) if units.is_points else 0.05)
            box.blockSignals(False)
        self._show_boxes(policy.cutoffs)
        if sample is not None:
            amount = amount if amount in sample.frame else None
            self._figures.request(
                (self.controller.state, amount),
                lambda _: policy_counts(policy, sample, amount),
                self.controller.cells,
            )

    def _open(self, kind: type[ScaleDialog | EconomicsDialog]) -> None:
        self.dialog = kind(self.controller, self)
        if kind is EconomicsDialog:
            self.dialog.accepted.connect(self._show_profit)
        self.dialog.open()

    def _show_profit(self) -> None:
        if self.controller.policy.economics:
            self.views.setCurrentWidget(self.profit)

    def _meet_target(self) -> None:
        if self._curve is None:
            return
        try:
            cutoffs, remark = self.target.cutoffs(self._curve, self.controller.policy)
        except InputError as error:
            remark = str(error)
        else:
            self._commit(cutoffs)
        self.message.show_message(remark)

    def _box(self, side: str) -> DoubleSpinBox:
        box = DoubleSpinBox()
        box.setKeyboardTracking(False)
        box.setFixedWidth(84)
        box.setToolTip(tooltip("A score equal to a cut-off gets the milder decision."))
        box.valueChanged.connect(
            lambda shown: self._type(side, self.controller.units.cutoff_at(shown))
        )
        box.editingFinished.connect(self._finish_typing)
        return box

    def _finish_typing(self) -> None:
        if self._pause.isActive():
            self._commit_typed()

    def _line(self, side: str) -> Any:
        decision, height = LINES[side]
        colour = DECISION_COLOURS[decision]
        line = pg.InfiniteLine(
            pen=self.curve_plot.pen(colour, 3),
            hoverPen=self.curve_plot.pen(colour, 6),
            movable=True,
            bounds=(0, 100),
            label=f"{marked(decision)} →",
            labelOpts={"position": height, "color": colour},
        )
        line.setCursor(Qt.CursorShape.SizeHorCursor)
        line.sigDragged.connect(lambda: self._drag(side))
        # Later, as the edit redraws the plot, and the line is still handling the mouse.
        line.sigPositionChangeFinished.connect(
            lambda: QTimer.singleShot(0, self, lambda: self._drop(side))
        )
        return line

    def _dragged(self, side: str) -> Cutoffs:
        """Where both lines lie together, either can be pulled to either side."""
        assert self._curve is not None
        old = self.controller.policy.cutoffs
        score = self._curve.cutoff_near(self.lines[side].value() / 100)
        if old.refer_above == old.decline_above:
            return Cutoffs(min(score, old.refer_above), max(score, old.decline_above))
        return moved_cutoff(old, side, score)

    def _drag(self, side: str) -> None:
        cutoffs = self._dragged(side)
        self._show_boxes(cutoffs)
        self._show_cards(cutoffs)

    def _drop(self, side: str) -> None:
        self._commit(self._dragged(side))

    def _type(self, side: str, score: float) -> None:
        if self._pause.isActive() and side != self._typed[0]:
            self._commit_typed()
        self._typed = (side, score)
        self._pause.start()
        if self._counts is not None:
            self._show_cards(moved_cutoff(self.controller.policy.cutoffs, side, score))

    def _commit_typed(self) -> None:
        self._pause.stop()
        self._commit(moved_cutoff(self.controller.policy.cutoffs, *self._typed))

    def _commit(self, cutoffs: Cutoffs) -> None:
        if cutoffs != self.controller.policy.cutoffs:
            self.controller.edit(SetCutoffs(cutoffs))
        elif self._counts is not None:
            self._take(self._counts)

    def _take(self, counts: ScoreCounts) -> None:
        policy, units = self.controller.policy, self.controller.units
        self._counts, self._curve = counts, approval_curve(counts)
        bands = score_bands(policy.rule_set, policy.cutoffs, counts)
        self._show_cards(policy.cutoffs)
        self._draw_curve(self._curve, policy.cutoffs)
        draw_calibration(self.calibration, bands, units, self.controller.part.phrase)
        if policy.economics:
            draw_profit(self.profit, self._curve, policy.cutoffs, policy.economics, units)
        self.bands.show_fields(without(band_fields(bands, units), "known", "interval"))

    def _show_boxes(self, cutoffs: Cutoffs) -> None:
        for side, box in self.boxes.items():
            box.blockSignals(True)
            box.setValue(self.controller.units.cutoff_value(getattr(cutoffs, side)))
            box.blockSignals(False)

    def _show_cards(self, cutoffs: Cutoffs) -> None:
        assert self._counts is not None
        cards = []
        for group in decision_groups(self._counts, cutoffs):
            figures = [f"bad rate {percent(group.bad_rate)}" if group.known else "no outcomes"]
            if not math.isnan(group.loss_rate):
                figures.append(f"loss {percent(group.loss_rate)}")
            detail = ", ".join(figures) if group.rows else "nobody"
            title = f"{marked(group.name)}: {group.rows:,} {self.controller.part.noun}"
            cards.append(Card(title, percent(group.share), detail))
        self.cards.show_cards(cards)

    def _draw_curve(self, curve: ApprovalCurve, cutoffs: Cutoffs) -> None:
        plot, rates, units = self.curve_plot, 100 * curve.approval_rate, self.controller.units
        plot.clear()
        has_loss = not math.isnan(curve.loss_rate[-1])
        tips = [
            f"Cut-off {units.shown(score)}\nApproved: {rate:.1f}%\nBad rate: {percent(bad)}"
            + (f"\nLoss: {percent(loss)} of the amount" if has_loss else "")
            for score, rate, bad, loss in zip(
                units.value(curve.scores), rates, curve.bad_rate, curve.loss_rate, strict=True
            )
        ]
        name = f"Bad rate of those approved, {self.controller.part.phrase}"
        plot.line(rates, 100 * curve.bad_rate, GOOD, name, tips=tips)
        if len(rates) < 40:  # Only these rates can be had, which is worth seeing.
            plot.points(rates, 100 * curve.bad_rate, GOOD, size=7)
        if has_loss:
            plot.line(rates, 100 * curve.loss_rate, ACCENT, "Loss", dashed=True, tips=tips)
        plot.set_labels(
            "Approval rate (%)", "Bad rate and loss (%)" if has_loss else "Bad rate (%)"
        )
        highest = np.nanmax([0.01, *curve.bad_rate, *curve.loss_rate])
        plot.item.setRange(xRange=(0, 100), yRange=(0, 100 * HEADROOM * highest), padding=0.02)
        for side, line in self.lines.items():
            line.setValue(100 * curve.rate_at(getattr(cutoffs, side)))
            plot.item.addItem(line)
            line.label.valueChanged()
        self.lines[REFER].label.setVisible(cutoffs.refer_above < cutoffs.decline_above)
