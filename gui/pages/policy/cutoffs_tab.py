"""Cut-offs dragged on the approval curve, with score bands and calibration."""

import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDoubleSpinBox

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL, SERIES
from rulegrove.gui.widgets.cards import Card, Cards
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field, interval
from rulegrove.gui.widgets.text import label, tooltip
from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.edits import SetCutoffs
from rulegrove.models.rules import Combination
from rulegrove.services.policy.adjusting.curves import (
    ApprovalCurve,
    Band,
    ScoreCounts,
    amount_column,
    approval_curve,
    decision_groups,
    moved_cutoff,
    score_bands,
    score_counts,
)
from rulegrove.services.runtime.phrases import percent, whole

REFER, DECLINE = "refer_above", "decline_above"
TYPING_PAUSE_MS = 600
LOSS_TIP = "The share of the amount lent that went to bad loans, with nothing taken as recovered."
LINES = {REFER: ("refer", SERIES[4], 0.78), DECLINE: ("decline", BAD, 0.93)}


class CutoffsTab(Tab):
    needs_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.cards = Cards(per_row=3)
        self.curve_plot = Plot("Drag the lines to set the cut-offs", "Approval rate (%)", "%")
        self.calibration = Plot("Calibration", "", "")
        self.bands = Table(self.session, "Score bands")
        self.boxes = {side: self._box(side) for side in LINES}
        self.lines = {side: self._line(side) for side in LINES}
        self._typed = (DECLINE, 0.0)
        # A held arrow key should make one line in the log, not one for each step.
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._commit_typed)
        self._counts: ScoreCounts | None = None
        self._curve: ApprovalCurve | None = None
        self._metrics = Derived(self.session, "Counting the scores", self._take, self.wait)
        typed = column(
            row(label("Refer above", wraps=False), None, self.boxes[REFER]),
            row(label("Decline above", wraps=False), None, self.boxes[DECLINE]),
        )
        plots = split((self.curve_plot, 3), (self.calibration, 2), across=True)
        self._body = split((plots, 3), (self.bands, 2))
        self._no_rows = label("Without customer data there is no curve to show.", muted=True)
        self._no_rows.setAlignment(Qt.AlignmentFlag.AlignCenter)
        lay_out(self, row(typed, (self.cards, 1)), (self._body, 1), (self._no_rows, 1))

    def refresh(self) -> None:
        policy, sample = self.controller.policy, self.controller.sample
        rule_set, amount = policy.rule_set, amount_column(self.session.project)
        self._pause.stop()  # After Undo, say, what was typed no longer applies.
        self._body.setVisible(sample is not None)
        self._no_rows.setVisible(sample is None)
        for box in self.boxes.values():
            box.blockSignals(True)
            box.setDecimals(0 if self._is_points else 4)
            box.setRange(*((-99_999, 99_999) if self._is_points else (0, 1)))
            box.setSingleStep(1 if self._is_points else 0.05)
            box.setSuffix(" points" if self._is_points else "")
            box.blockSignals(False)
        self._show_boxes(policy.cutoffs)
        if sample is not None:
            amount = amount if amount in sample.frame else None
            self._metrics.request(
                (rule_set, policy.cutoffs, sample, amount),
                lambda _: score_counts(sample.scores(rule_set), sample, amount),
                self.controller.cells,
            )

    @property
    def _is_points(self) -> bool:
        return self.controller.policy.rule_set.combination is Combination.POINTS

    def _box(self, side: str) -> QDoubleSpinBox:
        box = QDoubleSpinBox()
        box.setKeyboardTracking(False)
        box.setAccessibleName(side.replace("_", " "))
        box.setFixedWidth(120)
        box.setToolTip(tooltip("A score equal to a cut-off gets the milder decision."))
        box.valueChanged.connect(lambda value: self._type(side, value))
        box.editingFinished.connect(self._finish_typing)
        return box

    def _finish_typing(self) -> None:
        if self._pause.isActive():
            self._commit_typed()

    def _line(self, side: str) -> Any:
        word, colour, height = LINES[side]
        line = pg.InfiniteLine(
            pen=self.curve_plot.pen(colour, 3),
            hoverPen=self.curve_plot.pen(colour, 6),
            movable=True,
            bounds=(0, 100),
            label=f"{word} →",
            labelOpts={"position": height, "color": colour, "anchors": [(0, 0.5), (0, 0.5)]},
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
        old, score = (
            self.controller.policy.cutoffs,
            self._curve.cutoff_near(self.lines[side].value() / 100),
        )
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
        policy = self.controller.policy
        self._counts, self._curve = counts, approval_curve(counts)
        bands = score_bands(policy.rule_set, policy.cutoffs, counts)
        self._show_cards(policy.cutoffs)
        self._draw_curve(self._curve, policy.cutoffs)
        self._draw_calibration([band for band in bands if band.group.known])
        self.bands.show_fields(_band_fields(bands, self._is_points))

    def _show_boxes(self, cutoffs: Cutoffs) -> None:
        for side, box in self.boxes.items():
            box.blockSignals(True)
            # Totals are whole, so above 12.5 is the same as above 12.
            score = getattr(cutoffs, side)
            box.setValue(math.floor(score) if self._is_points else score)
            box.blockSignals(False)

    def _show_cards(self, cutoffs: Cutoffs) -> None:
        assert self._counts is not None
        rows, cards = self.controller.rows.currentData(), []
        for group in decision_groups(self._counts, cutoffs):
            detail = f"bad rate {percent(group.bad_rate)}" if group.known else "no outcomes"
            detail += "" if math.isnan(group.loss_rate) else f", loss {percent(group.loss_rate)}"
            title = f"{group.name.capitalize()}: {group.rows:,} {rows.removeprefix('all ')}"
            cards.append(Card(title, percent(group.share), detail if group.rows else "nobody"))
        self.cards.show_cards(cards)

    def _draw_curve(self, curve: ApprovalCurve, cutoffs: Cutoffs) -> None:
        plot, rates = self.curve_plot, 100 * curve.approval_rate
        plot.clear()
        has_loss = not math.isnan(curve.loss_rate[-1])
        tips = [
            f"Approve up to a score of {score:.4g}\nApproved: {rate:.1%}\nBad rate: {percent(bad)}"
            + (f"\nLoss: {percent(loss)} of the amount" if has_loss else "")
            for score, rate, bad, loss in zip(
                curve.scores, curve.approval_rate, curve.bad_rate, curve.loss_rate, strict=True
            )
        ]
        name = f"Bad rate of those approved, {self.controller.rows.currentData()}"
        plot.line(rates, 100 * curve.bad_rate, GOOD, name, tips=tips)
        if len(rates) < 40:  # Only these rates can be had, which is worth seeing.
            plot.points(rates, 100 * curve.bad_rate, GOOD, size=7)
        if has_loss:
            plot.line(rates, 100 * curve.loss_rate, ACCENT, "Loss", dashed=True, tips=tips)
        plot.set_labels(
            "Approval rate (%)", "Bad rate and loss (%)" if has_loss else "Bad rate (%)"
        )
        for side, line in self.lines.items():
            line.setValue(100 * curve.rate_at(getattr(cutoffs, side)))
            plot.item.addItem(line)
            line.label.valueChanged()
        self.lines[REFER].label.setVisible(cutoffs.refer_above < cutoffs.decline_above)
        plot.item.setXRange(0, 100, padding=0.02)

    def _draw_calibration(self, bands: list[Band]) -> None:
        plot, is_points = self.calibration, self._is_points
        plot.clear()
        title = "Calibration" if is_points else "Bad rate by vote share"
        plot.title.setText(f"{title}, {self.controller.rows.currentData()}")
        plot.set_labels(
            "Predicted bad rate (%)" if is_points else "Vote share", "Observed bad rate (%)"
        )
        across = [100 * band.predicted if is_points else band.mean_score for band in bands]
        if is_points and bands:
            reach = [0, 1.05 * max(across)]
            plot.line(reach, reach, NEUTRAL, "Perfect", dashed=True, width=1)
        for x, band in zip(across, bands, strict=True):
            plot.line([x, x], [100 * end for end in band.group.bad_rate_interval], GOOD, width=1)
        tips = [
            f"Scores {_range(band)}: {band.group.known:,} rows\nBad rate "
            f"{percent(band.group.bad_rate)} ({interval(band.group.bad_rate_interval)})"
            for band in bands
        ]
        observed = [100 * band.group.bad_rate for band in bands]
        plot.points(across, observed, GOOD, "Score band, 95% interval", tips=tips)


def _range(band: Band) -> str:
    return f"{band.low:.4g}" if band.low == band.high else f"{band.low:.4g} to {band.high:.4g}"


def _band_fields(bands: list[Band], is_points: bool) -> list[Field]:
    groups, unit = [band.group for band in bands], "Points" if is_points else "Vote share"
    fields = [
        Field(f"{unit} from", [band.low for band in bands], "{:.4g}".format),
        Field("to", [band.high for band in bands], "{:.4g}".format),
        Field("Decision", [group.name for group in groups]),
        Field("Rows", [group.rows for group in groups], whole),
        Field("Share", [group.share for group in groups], percent),
        Field("With outcome", [group.known for group in groups], whole),
        Field("Bad", [group.bad for group in groups], whole),
        Field("Bad rate", [g.bad_rate for g in groups], percent, "Among rows with an outcome."),
    ]
    if is_points:
        tip = "The mean probability of bad that these totals give."
        fields.append(Field("Predicted", [band.predicted for band in bands], percent, tip))
    if any(group.amount > 0 for group in groups):
        fields.append(Field("Loss", [group.loss_rate for group in groups], percent, LOSS_TIP))
        fields.append(Field("Amount in bad loans", [g.bad_amount for g in groups], whole))
    bounds = [interval(group.bad_rate_interval) for group in groups]
    return [*fields, Field("95% interval of the bad rate", bounds)]
