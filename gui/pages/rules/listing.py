"""A rule set as a sheet and as a table, and what is selected in either."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from rulegrove.gui.pages.rules.rule_rows import RuleRowsView
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column, row
from rulegrove.gui.widgets.sheet_view import SheetView
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label, tooltip
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.search.front import Front
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Fields, only
from rulegrove.services.presenting.predictions import prediction_table
from rulegrove.services.presenting.rules import (
    brief_table,
    describe_weak_rules,
    evidence_table,
    full_table,
    rule_table,
    stability_fields,
)
from rulegrove.services.presenting.sheet.table import RuleSheet, project_sheet
from rulegrove.services.rules.cases import describe_matches
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.review import Review, review
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import counted

ALL_FIGURES_TIP = "Also intervals, selection frequencies, source trees, lifts and training rows."


@dataclass(frozen=True, eq=False)
class Listed:
    review: Review
    units: ScoreUnits
    sheet: RuleSheet
    front: Front | None


def list_rules(project: Project, rules: RulesInContext, is_guest: bool) -> Listed:
    """An experiment's rules are none of the bank's, and keep their own points."""
    rule_set = rules.rule_set
    units = ScoreUnits(rule_set) if is_guest else ScoreUnits.in_project(rule_set, project)
    sheet = project_sheet(project, units, rules.dataset)
    return Listed(review(project, rules), units, sheet, None if is_guest else project.front)


class RuleListing(QObject):
    """The page places `sheet`, `table_tab` and `details`."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._listed: Listed | None = None
        self._fields: Fields = []
        self.sheet = SheetView(session)
        self.sheet.line_selected.connect(self._show_line)
        self.filter = QLineEdit(placeholderText="Filter rules", clearButtonEnabled=True)
        self.filter.setFixedWidth(170)
        self.filter.textChanged.connect(self._fill_table)
        self.all_figures = QCheckBox("All figures")
        self.all_figures.setToolTip(tooltip(ALL_FIGURES_TIP))
        self.all_figures.toggled.connect(self._fill_table)
        self.remark = label()
        self.table = Table(session, "Rules", "No rule matches the filter.")
        self.table.narrowest_wrapping_column = 260
        self.table.row_selected.connect(self._show_rule)
        tools = row((self.remark, 1), self.all_figures, self.filter)
        self.table_tab = column(tools, (self.table, 1))
        self.details = RuleRowsView(session)

    def show_rules(self, listed: Listed) -> None:
        self._listed, project = listed, self._session.project
        rule_set, assessment = listed.units.rule_set, listed.review.assessment
        parts = assessment.parts if assessment else {}
        self._fields = rule_table(listed.units, project.dictionary, parts, listed.front)
        if not rule_set.decides:
            found = listed.review.predictions
            self._fields = prediction_table(rule_set, project.dictionary, found, listed.front)
        if (stability := project.stability) and stability.rule_set == rule_set:
            self._fields += only(stability_fields(stability, project.dictionary), "stability")
        weak = describe_weak_rules(evidence_for(listed.front, rule_set))
        self.remark.setText(f"{listed.units.describe_combination()} {weak}")
        self.drop_selection()
        self.sheet.show_sheet(listed.sheet)
        self._fill_table()

    def drop_selection(self) -> None:
        self.details.hide()
        for table in (self.sheet.table, self.table):
            table.select_row(None)

    def _fill_table(self) -> None:
        if self._listed is None:
            return
        terms, wanted = self._session.project.dictionary, self.filter.text().strip().lower()
        rules = self._listed.units.rule_set.rules
        texts = (f"{r.id} {describe_rule(r)} {describe_rule(r, terms)}" for r in rules)
        shown = full_table if self.all_figures.isChecked() else brief_table
        self.table.show_fields(
            shown(self._fields), np.flatnonzero([wanted in text.lower() for text in texts])
        )

    def _show_line(self) -> None:
        if self._listed and (line := self.sheet.selected):
            rules = self._listed.review.rules
            positions = [rules.rule_set.rules.index(rule) for rule in line.rules]
            self.details.show_evidence(evidence_table(self._fields), positions)
            n_rows = self.details.show_rows(line.conditions, rules.dataset)
            rows = f" {counted(n_rows, 'row')} of the whole table." * self._has_rows
            self.details.caption.setText(f"{line.name}.{rows}")

    def _show_rule(self, position: int) -> None:
        if self._listed:
            found = self._listed.review
            rule_set = found.rules.rule_set
            self.details.show_evidence(evidence_table(self._fields), [position])
            self.details.show_rows(rule_set.rules[position].conditions, found.rules.dataset)
            matches = describe_matches(rule_set, found.scores, position) if self._has_rows else ""
            self.details.caption.setText(matches)

    @property
    def _has_rows(self) -> bool:
        return len(self._session.project.table) > 0
