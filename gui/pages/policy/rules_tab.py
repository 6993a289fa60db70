"""The policy's rules as a sheet or a table, and the buttons that change them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QTabBar

from rulegrove.gui.dialogs import questions
from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import CHANGED_MEANWHILE, PolicyController, Tab
from rulegrove.gui.pages.policy.rule_dialog import RuleDialog
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.sheet_view import SheetView
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import RefitPoints, RemoveRule, SwitchRule
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.policy.adjusting.band_points import band_edit
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.adjusting.impact import (
    PolicyMetrics,
    RuleImpact,
    policy_metrics,
    rule_impacts,
)
from rulegrove.services.policy.adjusting.own_rules import hand_set_points
from rulegrove.services.presenting.cards import Card
from rulegrove.services.presenting.fields import Field, remarks
from rulegrove.services.presenting.rules import rule_fields
from rulegrove.services.presenting.sheet.table import RuleSheet, rule_sheet
from rulegrove.services.runtime.phrases import counted, figure, listing, percent, whole

Metrics = tuple[RuleSheet, str, PolicyMetrics, list[RuleImpact]]
SHEET = 0  # Among the views.
HEIGHT_BELOW_SHEET = 135
KEEP, REFIT_ALL = "Keep them, refit the others", "Refit all"


class RulesTab(Tab):
    needs_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.cards = Cards(per_row=3)
        self.table = Table(self.session, "Policy rules", "No rule applies to this band.")
        self.sheet = SheetView(self.session)
        self.views = QTabBar(drawBase=False, expanding=False)
        self.views.setAccessibleName("View of the rules")
        for title in ("Sheet", "Table"):
            self.views.addTab(title)
        self.dialog: RuleDialog | None = None
        self._rules: tuple[Rule, ...] = ()
        self._how = label(muted=True)
        self.add_button = button("Add a rule…", self._add, "Build a rule of your own.")
        self.edit_button = button(
            "Edit…", self._edit, "Change the selected rule's thresholds, labels or wording."
        )
        self.remove_button = button(
            "Remove", self._remove, "Delete the selected rule. Switching it off keeps its record."
        )
        self.refit_button = button(
            "Refit points",
            self._refit,
            "Give the rules their best points again, from the training rows only. Points that you "
            "typed stay, unless you say otherwise.",
        )
        buttons = (self.add_button, self.edit_button, self.remove_button, self.refit_button)
        listed = column((self.sheet, 1), (self.table, 0))
        lay_out(self, self.cards, (listed, 1), row(self.views, *buttons, (self._how, 1)))
        self._metrics = Derived(self.session, "Weighing the rules", self._show, self.wait)
        self.table.row_selected.connect(self._enable_buttons)
        self.table.row_opened.connect(self._edit)
        self.sheet.line_selected.connect(self._follow_line)
        self.sheet.table.row_opened.connect(self._edit)
        self.views.currentChanged.connect(self._rearrange)

    def refresh(self) -> None:
        policy, sample = self.controller.policy, self.controller.sample
        rule_set, cutoffs = policy.rule_set, policy.cutoffs
        units, dictionary = self.controller.units, self.session.project.dictionary
        sheet = partial(rule_sheet, units, dictionary, policy.front.dataset)
        self.refit_button.setVisible(rule_set.combination is Combination.POINTS)
        self.refit_button.setEnabled(sample is not None)
        self.cards.setVisible(sample is not None)
        if sample is None:
            self._metrics.forget()
            self._show_rules(sheet([]), [])
            return
        self._metrics.request(
            self.controller.state,
            lambda _: (
                sheet([sample]),
                sample.part.phrase,
                policy_metrics(rule_set, cutoffs, sample),
                rule_impacts(rule_set, sample),
            ),
            self.controller.cells,
        )

    def _show(self, metrics: Metrics) -> None:
        sheet, rows, total, impacts = metrics
        self.cards.show_cards(_cards(sheet.units.rule_set, rows, total))
        self._show_rules(sheet, _impact_fields(impacts, total))

    def _show_rules(self, sheet: RuleSheet, more: list[Field]) -> None:
        rule_set = sheet.units.rule_set
        self._rules = rule_set.rules
        self.sheet.show_sheet(sheet, self._set_points if sheet.units.is_points else None)
        self._arrange([*switch_fields(self.controller, rule_set), *more])

    def _arrange(self, fields: Sequence[Field]) -> None:
        """Below the sheet, the table lists the rules of the selected line."""
        is_sheet, units = self.views.currentIndex() == SHEET, self.controller.units
        line = self.sheet.selected if is_sheet else None
        hint = (
            "Select a line to see its rules."
            + " Click its points to type others." * units.is_points
        )
        self._how.setText(hint if is_sheet else units.describe_score())
        self.sheet.setVisible(is_sheet)
        self.table.setVisible(not is_sheet or line is not None)
        self.table.setMaximumHeight(HEIGHT_BELOW_SHEET if is_sheet else self.maximumHeight())
        places = line and [self._rules.index(rule) for rule in line.rules]
        self.table.show_fields(fields, None if places is None else np.array(places, dtype=np.int64))
        if line and line.rules and self.table.selected_row is None:
            reach = Counter(rule for other in self.sheet.lines for rule in other.rules)
            narrowest = min(line.rules, key=reach.__getitem__)
            self.table.select_row(self._rules.index(narrowest), quietly=True)
        elif is_sheet and line is None:
            self.table.select_row(None)
        self._enable_buttons()

    def _follow_line(self) -> None:
        self.table.select_row(None)
        self._rearrange()

    def _rearrange(self) -> None:
        self._arrange(self.table.rows.fields)

    def _set_points(self, position: int, text: str) -> None:
        try:
            points = typed_number(text, "Points")
        except InputError as error:
            self.session.worker.failed.emit(error)
            return
        if math.isnan(points):
            return
        line, policy = self.sheet.lines[position], self.controller.policy
        if policy.rule_set.rules != self._rules:
            self.session.worker.failed.emit(InputError(CHANGED_MEANWHILE))
            return
        elsewhere = {rule for other in self.sheet.lines if other != line for rule in other.rules}
        total = self.controller.units.weight(points)
        if edit := band_edit(policy, line.conditions, line.rules, elsewhere, total):
            self.controller.edit(edit)

    def _selected(self) -> Rule | None:
        position = self.table.selected_row
        return None if position is None else self._rules[position]

    def _enable_buttons(self) -> None:
        for needs_a_rule in (self.edit_button, self.remove_button):
            needs_a_rule.setEnabled(self._selected() is not None)

    def _add(self) -> None:
        self._open(None)

    def _edit(self) -> None:
        if rule := self._selected():
            self._open(rule)

    def _open(self, rule: Rule | None) -> None:
        self.dialog = RuleDialog(self.controller, rule, self)
        self.dialog.open()

    def _remove(self) -> None:
        if rule := self._selected():
            self.controller.edit(RemoveRule(rule.id))

    def _refit(self) -> None:
        project, why = self.session.project, self.controller.reason.text()
        test_visible, edit = self.controller.shows_test_metrics(), RefitPoints()
        if typed := hand_set_points(self.controller.policy):
            question = f"You set the points of {listing(typed, most=6)} by hand."
            answer = questions.ask(self, question, KEEP, REFIT_ALL)
            if answer is None:
                return
            edit = RefitPoints(kept=typed if answer == KEEP else ())
        self.session.run(
            "Refitting the points",
            lambda _: edit_project(project, edit, why, test_visible),
            lambda refitted: self.controller.take_from_job(project, refitted),
        )


def switch_fields(controller: PolicyController, rule_set: RuleSet) -> list[Field]:
    """The switch, name, words and effect of each rule."""
    rules, dictionary = rule_set.rules, controller.session.project.dictionary

    def switch(position: int, enabled: bool) -> None:
        controller.edit(SwitchRule(rules[position].id, enabled))

    name, *others = rule_fields(replace(controller.units, rule_set=rule_set), dictionary)
    tip = "Only rules that are on count. Click, or press Space, to switch one."
    ticks = Field("On", [rule.enabled for rule in rules], tip=tip, on_edit=switch)
    return [ticks, replace(name, below=None), *others]


def _impact_fields(impacts: list[RuleImpact], total: PolicyMetrics) -> list[Field]:
    def with_change(value: float) -> str:
        change = round(value, 3) - round(total.auc, 3)
        return f"{figure(value)} ({change:+.3f})" if abs(change) > 0 else figure(value)

    return [
        Field("Rows", [w.matched for w in impacts], whole, "The rows that the rule matches."),
        Field(
            "Bad\nrate",
            [w.bad_rate for w in impacts],
            percent,
            "Among the rows that it matches and whose outcome is known.",
        ),
        Field(
            "Only\nthis rule",
            [w.only for w in impacts],
            whole,
            "Rows that only it catches: no other rule that is on and points the same way (risky "
            "or safe) matches them.",
        ),
        Field(
            "Overlap",
            [w.overlap for w in impacts],
            percent,
            "With the most alike rule that is on: the rows that both match, as a share of those "
            "that either matches.",
        ),
        Field("With", [w.closest for w in impacts], tip="The rule that it overlaps most."),
        Field(
            "AUC\nwithout it",
            [w.auc_if_switched if w.rule.enabled else total.auc for w in impacts],
            with_change,
            "The policy's AUC with this rule off and all others as they are. Below a rule that "
            "is off: the AUC with it on again.",
            below=remarks(
                ["" if w.rule.enabled else f"on: {figure(w.auc_if_switched)}" for w in impacts]
            ),
        ),
    ]


def _cards(rule_set: RuleSet, rows: str, total: PolicyMetrics) -> list[Card]:
    size = f"{len(rule_set.active)} of {len(rule_set.rules)}"
    cards = [
        Card("Rules on", size, counted(rule_set.n_conditions, "condition")),
        Card(
            "AUC",
            figure(total.auc),
            rows,
            "The chance that a bad row scores higher than a good one. 0.5 is a coin toss.",
        ),
    ]
    if rule_set.combination is Combination.POINTS:
        tip = "The mean probability that the points give. If edits moved it, refit the points."
        detail = f"observed {percent(total.bad_rate)}"
        cards.append(Card("Predicted bad rate", percent(total.predicted), detail, tip))
    return cards
