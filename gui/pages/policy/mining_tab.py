"""Mine a few decline rules within a budget, choose among them, and adopt them."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QTabWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.theme import ACCENT, BAD, NEUTRAL
from rulegrove.gui.widgets.fields import DoubleSpinBox, SpinBox
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.messages import EmptyState
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, label, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy import mining as requests
from rulegrove.models.project import Project
from rulegrove.services.methods.mining.search import Look
from rulegrove.services.policy.adjusting.curves import amount_column
from rulegrove.services.policy.mining.mine import Mining, adopt_mined, mine, request_for
from rulegrove.services.presenting import mining as wording
from rulegrove.services.presenting.fields import Fields
from rulegrove.services.runtime.phrases import counted, percent

FORMULA = "formula"
POPULATIONS = {
    requests.APPROVED: "those whom the policy approves",
    requests.EVERYONE: "all rows",
    FORMULA: "the rows where…",
    requests.DECLINED: "the declined (find the safest)",
}
AIMS = {"loss": "for the most loss saved", "bad": "for the most bad loans"}
INVITATION = (
    "Say how many applicants you would give up, and press Mine. RuleGrove looks for a few rules "
    "that stop the worst of them, and compares these with tightening the cut-off."
)
Figures = tuple[wording.MinedView, list[wording.FrontPoint], Fields]


class MiningTab(Tab):
    uses_chosen_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.mining: Mining | None = None
        self.view: wording.MinedView | None = None
        self.chosen = -1
        self._mined_on: object = None
        usual = requests.MiningRequest()
        self.budget = DoubleSpinBox(decimals=1, suffix="%", minimum=0.1, accessibleName="Budget")
        self.budget.setMaximum(100 * requests.MAX_BUDGET)
        self.budget.setValue(100 * usual.budget)
        self.among, self.aim = chooser("The budget is a share of these rows.", 24), chooser("", 19)
        fill(self.among, POPULATIONS)
        self._had_amounts: bool | None = None
        self.formula = QLineEdit(placeholderText="Such as: grade IN ('A', 'B', 'C')")
        self.formula.setToolTip(tooltip("Written as a row filter is."))
        self.max_rules = SpinBox(minimum=1, maximum=requests.MAX_MINED_RULES, suffix=" rules")
        self.max_length = SpinBox(
            minimum=1, maximum=requests.MAX_MINED_LENGTH, suffix=" conditions"
        )
        self.max_rules.setValue(usual.max_rules)
        self.max_length.setValue(usual.max_rule_length)
        self.mine_button = button("Mine", self._mine, "Search the training rows.", primary=True)
        self.adopt_button = button("Adopt as knock-outs", self._adopt, "Decline whom they match.")
        self.plot = Plot("", "Share of the rows (%)", "")
        self.points: Any = None
        self.summary, self.empty = label(), EmptyState()
        self.tables = {
            part: Table(self.session, f"Mined rules, {part.phrase}")
            for part in (Rows.TEST, Rows.TRAINING)
        }
        self.periods = Table(self.session, "Mined rules by period")
        self.records = QTabWidget(documentMode=True)
        for part, table in self.tables.items():
            self.records.addTab(table, f"On {part.phrase}")
        self.records.addTab(self.periods, "Bad rate by period")
        self._result = column(row((self.summary, 1), self.adopt_button), (self.records, 1))
        self._body = split((self.plot, 3), (self._result, 7), across=True)
        words = partial(label, wraps=False)
        self._verb = words("Give up")
        asked = row(
            *(self._verb, self.budget, words("of"), self.among, self.aim),
            *(words("with at most"), self.max_rules, words("of"), self.max_length),
            *(self.mine_button, None),
        )
        lay_out(self, asked, self.formula, (self._body, 1), (self.empty, 1))
        self._figures = Derived(self.session, "Measuring the rules", self._show, self.wait)
        self.among.currentIndexChanged.connect(self._offer_choices)
        self.formula.returnPressed.connect(self._mine)

    def refresh(self) -> None:
        project = self.session.project
        self._offer_choices()
        if self._mined_on is not self.controller.policy.front:
            self.mining = None
        if self.mining is None or not self.mining.sets:
            self._figures.forget()
            found = self.mining and wording.describe_nothing_found(self.mining.request)
            self._show_body(False)
            self.empty.show_message(found or INVITATION)
            return
        work = partial(_measured, project, self.mining, self.chosen)
        key = self.controller.state, self.mining, self.chosen
        self._figures.request(key, lambda _: work(), 4 * self.controller.cells)

    def choose(self, member: int) -> None:
        self.chosen = member
        self.refresh()

    def _show_body(self, is_shown: bool) -> None:
        self._body.setVisible(is_shown)
        self.empty.setVisible(not is_shown)

    def _offer_choices(self) -> None:
        self.formula.setVisible(self.among.currentData() == FORMULA)
        has_amounts = amount_column(self.session.project) is not None
        seeks_safest = self.among.currentData() == requests.DECLINED
        self.aim.setVisible(not seeks_safest)
        if has_amounts != self._had_amounts:
            self._had_amounts = has_amounts
            fill(self.aim, AIMS, "loss" if has_amounts else "bad")
        self._verb.setText("Review" if seeks_safest else "Give up")

    def _mine(self) -> None:
        project, among = self.session.project, self.among.currentData()
        limits = self.budget.value() / 100, self.max_rules.value(), self.max_length.value()
        aim = None if self.aim.isHidden() else self.aim.currentData()
        try:
            request = request_for(
                project, *limits, self.formula.text() if among == FORMULA else among, aim
            )
        except InputError as error:
            self.session.worker.failed.emit(error)
            return
        front, self.mining = self.controller.policy.front, None
        self.refresh()
        self.empty.show_message("Looking for rules…")
        self.records.setCurrentIndex(0 if self.records.isTabVisible(0) else 1)

        def watch(look: Look) -> None:
            self._start_plot(f"Searching: generation {look.number}", request)
            for points, colour, name, size in (
                (look.population, NEUTRAL, "Population", 6),
                (look.front, ACCENT, "Front", 10),
            ):
                shares, found = 100 * np.array(points).T
                self.plot.points(shares, found, colour, name, size=size)
            self._result.hide()

        def take(mining: Mining) -> None:
            self.mining, self._mined_on = mining, front
            self.choose(len(mining.sets) - 1)

        def fail(error: Exception) -> None:
            self.refresh()
            self.session.worker.failed.emit(error)

        work = partial(mine, project, request)
        self.session.run(
            "Mining rules", work, take, on_partial=watch, on_cancelled=self.refresh, on_failed=fail
        )

    def _start_plot(self, title: str, request: requests.MiningRequest) -> None:
        self._show_body(True)
        self.plot.clear()
        self.plot.title.setText(title)
        self.plot.set_labels("Share of the rows (%)", f"{wording.sought_title(request)} (%)")

    def _show(self, figures: Figures) -> None:
        view, points, periods = figures
        self.view = view
        self._result.show()
        self.summary.setText(" ".join(view.sentences()))
        for place, (part, table) in enumerate(self.tables.items()):
            self.records.setTabVisible(place, part in view.records)
            table.show_fields(view.fields(view.records[part]) if part in view.records else [])
        self.records.setTabVisible(len(self.tables), bool(periods))
        self.periods.show_fields(periods)
        in_force = {k.formula for k in self.controller.policy.knock_outs if k.enabled}
        is_adopted = all(knock_out.formula in in_force for knock_out in view.knock_outs)
        self.adopt_button.setText("Adopted" if is_adopted else "Adopt as knock-outs")
        self.adopt_button.setEnabled(not is_adopted)
        self.adopt_button.setVisible(not view.request.seeks_safest)
        self._draw(points, view.request)

    def _draw(self, points: list[wording.FrontPoint], request: requests.MiningRequest) -> None:
        self._start_plot("Click a point", request)
        shares, found, by_cutoff = (
            100 * np.array([(p.share, p.found, p.found_by_cutoff) for p in points]).T
        )
        tips = [
            f"{counted(p.rules, 'rule')} for {percent(p.share)} of the rows, with an estimated bad "
            f"rate of {percent(p.bad_rate)}.\n{wording.ESTIMATE_TIP}"
            for p in points
        ]
        self.plot.line([0, *shares], [0, *by_cutoff], NEUTRAL, "Cut-off", dashed=True)
        places = np.arange(len(points))
        self.points = self.plot.points(
            shares, found, ACCENT, "Rules, estimated", size=11, tips=tips, data=places
        )
        self.points.setCursor(Qt.CursorShape.PointingHandCursor)
        self.points.sigClicked.connect(self._on_click)
        self.plot.points(
            [shares[self.chosen]], [found[self.chosen]], BAD, "Chosen", size=17
        ).setZValue(-1)

    def _on_click(self, item: Any, spots: Any) -> None:
        # Later, as the answer redraws the very item that is handling this click.
        QTimer.singleShot(0, self, partial(self.choose, int(spots[0].data())))

    def _adopt(self) -> None:
        mining, chosen = self.mining, self.chosen
        if mining is not None and self.view is not None:
            shows_test = Rows.TEST in self.view.records
            self.controller.commit(
                lambda project, reason, _: adopt_mined(project, mining, chosen, reason, shows_test)
            )


def _measured(project: Project, mining: Mining, chosen: int) -> Figures:
    view = wording.MinedView.of(project, mining, chosen)
    return view, wording.front_points(mining, view), view.period_fields()
