"""Pick an applicant, and see why the rules and the forest decide as they do."""

import pandas as pd
from PySide6.QtWidgets import QTabWidget

from rulegrove.gui import building
from rulegrove.gui.page import Page
from rulegrove.gui.pages.cases.case_editor import CaseEditor
from rulegrove.gui.pages.cases.case_list import CaseListView
from rulegrove.gui.pages.cases.fired_rules import FiredRulesView
from rulegrove.gui.pages.cases.tree_path import TreePathView
from rulegrove.gui.pages.cases.verdict import decision_card, verdict_cards
from rulegrove.gui.pages.cases.waterfall import WaterfallView
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.layouts import column, row, split
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.project import RulesInContext
from rulegrove.models.teacher import Model, Teacher
from rulegrove.services.policy.deciding.range_warnings import range_warnings
from rulegrove.services.rules.what_if import case_of, new_applicant
from rulegrove.services.teachers.explaining.paths import count_trees


class CasesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.row: int | None = 0  # None for a new applicant.
        self.case: pd.DataFrame | None = None
        self._original: pd.DataFrame | None = None
        self._shown: object = None
        self.list = CaseListView(session)
        self.list.table.row_selected.connect(self.show_row)
        self.editor = CaseEditor(session)
        self.editor.edited.connect(self._show_case)
        self.reset_button = button("Undo what-if", self._reset, "Back to the values in the data.")
        self.new_button = button(
            "New applicant", self.show_new, "Type in someone who is not listed."
        )
        self.title, self.warning = heading(scale=1.2), label(muted=True)
        self.cards = Cards()
        self.fired, self.path = FiredRulesView(session), TreePathView()
        self.waterfall = WaterfallView(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.fired, "Rules that apply")
        self.tabs.addTab(self.waterfall, "What moved the model")
        self.tabs.addTab(self.path, "Path through a tree")
        self.tabs.currentChanged.connect(self._show_tab)
        header = row((self.title, 1), self.reset_button, self.new_button)
        details = column(header, self.cards, self.warning, (self.tabs, 1))
        self.set_content(
            split((split((self.list, 1), (self.editor, 1)), 2), (details, 3), across=True)
        )

    @property
    def _rules(self) -> RulesInContext | None:
        """Rules from before the outcome became a number or many classes are of no use here."""
        project = self.session.project
        is_obsolete = project.forest is not None and not project.forest.has_two_classes
        return self.session.guest or (None if is_obsolete else project.working_rules)

    @property
    def _forest(self) -> Model | None:
        return self._rules.model if self._rules else self.session.project.model

    @property
    def _teacher(self) -> Teacher | None:
        return self._rules.teacher if self._rules else self.session.project.teacher

    @property
    def _dataset(self) -> Dataset | None:
        owner = self._rules or self._forest
        return owner.dataset if owner else None

    def refresh(self) -> None:
        project, rules, dataset = self.session.project, self._rules, self._dataset
        self._show_banner()
        if dataset is None:
            self._shown = None
            hint = "Build the rules first. Then you can look up any applicant here."
            self.show_empty(hint, "Build rules", self.session.build_requested.emit)
            return
        self.show_content()
        self.tabs.setTabVisible(0, rules is not None)
        for position in (1, 2):
            self.tabs.setTabVisible(
                position, self._forest is not None and count_trees(self._forest) > 0
            )
        self.list.setVisible(len(project.table) > 0)
        self.list.show_cases(dataset, rules.rule_set if rules else None, self._forest)
        if self.case is not None and self._shown is dataset:
            self._show_case(self.case)
        elif self.row is not None and self.row < len(project.table):
            self.show_row(self.row)
        else:
            self.show_new()

    def show_row(self, row: int) -> None:
        self.list.select(row)
        self._start_from(row, case_of(self.session.project.table, row))

    def show_new(self) -> None:
        assert self._dataset is not None
        self.list.select(None)
        self._start_from(None, new_applicant(self.session.project.table, self._dataset))

    def _start_from(self, row: int | None, case: pd.DataFrame) -> None:
        self.row, self._original, self._shown = row, case, self._dataset
        if self._dataset is not None:
            self._show_case(case)

    def _reset(self) -> None:
        assert self._original is not None
        self._show_case(self._original)

    def _show_banner(self) -> None:
        project, guest = self.session.project, self.session.guest
        source = project.working_front if self._rules else project.model
        if guest is not None:
            self.announce_guest(guest)
        elif source is not None and not source.is_current(project.settings):
            self.banner.show_message(building.OUT_OF_DATE)
        elif self._rules and project.policy:
            self.banner.show_message("These are the rules of the Policy page.", warning=False)
        else:
            self.banner.hide()

    def _show_case(self, case: pd.DataFrame) -> None:
        dataset, rules, original = self._dataset, self._rules, self._original
        assert dataset is not None and original is not None
        self.case = case
        is_altered = case is not original
        name = "New applicant" if self.row is None else f"Row {self.row}"
        self.title.setText(
            f"{name}, with changed values" if is_altered and self.row is not None else name
        )
        self.reset_button.setVisible(is_altered)
        rule_set = rules.rule_set if rules else None
        before = original if is_altered else None
        cards = verdict_cards(case, before, self.row, dataset, rule_set, self._forest)
        if rules and self.session.guest is None and (policy := self.session.project.policy):
            cards.insert(0, decision_card(case, before, policy))
        self.cards.show_cards(cards)
        is_known = (
            not is_altered and self.row is not None and dataset.parts[self.row] == Part.TRAINING
        )
        self.warning.setText("" if is_known else str(range_warnings(case, dataset.bins)[0]))
        self.warning.setVisible(bool(self.warning.text()))
        self.editor.show_case(case, original, dataset, rule_set)
        self._show_tab()

    def _show_tab(self) -> None:
        tab, case, rules, forest = self.tabs.currentWidget(), self.case, self._rules, self._forest
        if case is None or self._shown is not self._dataset:
            return
        if tab is self.fired and rules:
            self.fired.show_case(rules.rule_set, case)
        elif tab is self.waterfall and forest:
            self.waterfall.show_case(forest, case)
        elif tab is self.path and forest:
            self.path.show_case(forest, self._teacher, case, self.session.project.dictionary)
