"""The rules that decline or refer whatever the cut-offs, and whom each step of the policy stops."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.knock_out_dialog import KnockOutDialog
from rulegrove.gui.theme import DECISION_COLOURS
from rulegrove.gui.widgets.decisions import marked
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.policy.edits import RemoveKnockOut, SetKnockOut
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.services.policy.adjusting.curves import Group
from rulegrove.services.policy.adjusting.knock_out_checks import refer_if_missing, testable_columns
from rulegrove.services.policy.adjusting.waterfall import WaterfallStep, knock_out_waterfall
from rulegrove.services.presenting.decisions import knock_out_fields, step_name, waterfall_fields
from rulegrove.services.presenting.fields import Field, without
from rulegrove.services.runtime.phrases import percent, whole

NOBODY = Group("", 0, 0.0, 0, 0)


class KnockOutsTab(Tab):
    needs_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.table = Table(
            self.session,
            "Knock-outs",
            "No knock-outs yet. Add one for anyone whom the bank will not approve on score alone.",
        )
        self.steps = Table(self.session, "Waterfall")
        self.plot = Plot("From all applicants to the approved", "Share of applicants (%)", "")
        self.dialog: KnockOutDialog | None = None
        self.add_button = button("Add a knock-out…", self._add, primary=True)
        self.missing_button = button(
            "Refer if missing ▾", self._offer_columns, "Refer everyone with no value in a column."
        )
        self.missing_menu = QMenu(self)
        self.missing_menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.edit_button = button("Edit…", self._edit, "Change the selected knock-out.")
        self.remove_button = button("Remove", self._remove, "Delete the selected knock-out.")
        hint = label("A knock-out decides whatever the cut-offs, and changes no score.", muted=True)
        buttons = row(
            *(self.add_button, self.missing_button),
            *(self.edit_button, self.remove_button, (hint, 1)),
        )
        steps = column(heading("Whom each step stops"), (self.steps, 1))
        self._waterfall = split((steps, 1), (self.plot, 1), across=True)
        lay_out(self, buttons, (split((self.table, 2), (self._waterfall, 3)), 1))
        self._figures = Derived(self.session, "Running the knock-outs", self._show, self.wait)
        self._listed: tuple[KnockOut, ...] = ()
        self.table.row_selected.connect(self._enable_buttons)
        self.table.row_opened.connect(self._edit)

    def refresh(self) -> None:
        policy, sample = self.controller.policy, self.controller.sample
        self._waterfall.setVisible(sample is not None)
        if sample is None:
            self._figures.forget()
            self._show_knock_outs([])
            return
        self._figures.request(
            self.controller.state,
            lambda _: knock_out_waterfall(policy, sample),
            self.controller.cells,
        )

    def _show(self, steps: list[WaterfallStep]) -> None:
        by_id = {step.knock_out.id: step for step in steps if step.knock_out}
        found = [by_id.get(knock_out.id) for knock_out in self.controller.policy.knock_outs]
        matched = [step.matched if step else NOBODY for step in found]
        alone = [step.alone if step else NOBODY for step in found]
        tip = "Applicants who would be approved but for this knock-out."
        self._show_knock_outs(
            [
                Field("Rows", [g.rows for g in matched], whole, "All the rows that it matches."),
                Field("Bad\nrate", [group.bad_rate for group in matched], percent),
                Field("Stopped by\nit alone", [group.rows for group in alone], whole, tip),
                Field("Their\nbad rate", [group.bad_rate for group in alone], percent, tip),
            ]
        )
        active = [step for step in steps if step.knock_out is None or step.knock_out.enabled]
        self.steps.show_fields(
            without(waterfall_fields(active), "matched", "known", "bad", "interval")
        )
        self._draw(active)

    def _show_knock_outs(self, more: list[Field]) -> None:
        listed = self._listed = self.controller.policy.knock_outs
        dictionary = self.session.project.dictionary

        def switch(position: int, enabled: bool) -> None:
            self.controller.edit(SetKnockOut(replace(listed[position], enabled=enabled)))

        ticks = Field("On", [knock_out.enabled for knock_out in listed], on_edit=switch)
        self.table.show_fields([ticks, *knock_out_fields(listed, dictionary), *more])
        self._enable_buttons()

    def _draw(self, steps: list[WaterfallStep]) -> None:
        plot, left = self.plot, 100.0
        plot.clear()
        plot.set_ticks("left", [step_name(step) for step in reversed(steps)])
        for place, step in zip(reversed(range(len(steps))), steps, strict=True):
            group = step.stopped
            left -= 100 * group.share
            tip = f"{step_name(step)}: {group.rows:,} rows, bad rate {percent(group.bad_rate)}"
            colour, name = DECISION_COLOURS[step.decision], marked(step.decision)
            lengths = [100 * group.share]
            plot.bars([place], lengths, colour, name, across=True, starts=left, tips=[tip])
        plot.item.setXRange(0, 100, padding=0.02)

    def _selected(self) -> KnockOut | None:
        position = self.table.selected_row
        return None if position is None else self._listed[position]

    def _enable_buttons(self) -> None:
        for needs_one in (self.edit_button, self.remove_button):
            needs_one.setEnabled(self._selected() is not None)

    def _offer_columns(self) -> None:
        """The columns that the rules test come first."""
        project, policy = self.session.project, self.controller.policy
        names, tested = testable_columns(project, policy), policy.rule_set.columns
        self.missing_menu.clear()
        for group in ([n for n in tested if n in names], [n for n in names if n not in tested]):
            self.missing_menu.addSeparator()
            for name in group:
                text = project.dictionary.name(name).replace("&", "&&")
                self.missing_menu.addAction(text, partial(self._refer_if_missing, name))
        below = self.missing_button.rect().bottomLeft()
        self.missing_menu.popup(self.missing_button.mapToGlobal(below))

    def _refer_if_missing(self, name: str) -> None:
        knock_out = refer_if_missing(name, self.session.project, self.controller.policy)
        if knock_out not in self.controller.policy.knock_outs:
            self.controller.edit(SetKnockOut(knock_out))

    def _add(self) -> None:
        self.dialog = KnockOutDialog(self.controller, None, self)
        self.dialog.open()

    def _edit(self) -> None:
        if knock_out := self._selected():
            self.dialog = KnockOutDialog(self.controller, knock_out, self)
            self.dialog.open()

    def _remove(self) -> None:
        if knock_out := self._selected():
            self.controller.edit(RemoveKnockOut(knock_out.id))
