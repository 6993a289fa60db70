"""Pick a row, and see what the policy decides and why."""

import pandas as pd
from PySide6.QtWidgets import QTabWidget

from rulegrove.gui import building
from rulegrove.gui.page import Page
from rulegrove.gui.pages.cases.case_editor import CaseEditor
from rulegrove.gui.pages.cases.case_list import CaseListView
from rulegrove.gui.pages.cases.decision_panel import DecisionPanel
from rulegrove.gui.pages.cases.fired_rules import FiredRulesView
from rulegrove.gui.pages.cases.fuzzy_path import FuzzyPathView
from rulegrove.gui.pages.cases.tree_path import TreePathView
from rulegrove.gui.pages.cases.waterfall import WaterfallView
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.layouts import column, row, split
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.project import RulesInContext
from rulegrove.models.teachers.teacher import Model, Teacher
from rulegrove.services.data.derived import with_derived_values
from rulegrove.services.policy.adjusting.editing import has_other_choice, policy_of
from rulegrove.services.policy.deciding.case_decisions import decide_by_model, decide_case
from rulegrove.services.policy.deciding.deployed import Deployed, working_policy
from rulegrove.services.policy.deciding.model_reasons import gives_reasons
from rulegrove.services.policy.deciding.range_warnings import range_warnings
from rulegrove.services.presenting.cases import decision_card, verdict_cards
from rulegrove.services.rules.what_if import case_of, new_applicant
from rulegrove.services.teachers.explaining.paths import count_trees
from rulegrove.services.teachers.fuzzy.model import fuzzy_model_of

CONCLUSIONS = {
    "approve": "{name} is approved.",
    "refer": "{name} is referred.",
    "decline": "{name} is declined.",
}
DISAGREEMENT = "The rules decide otherwise than the model that they imitate."


class CasesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.row: int | None = 0  # None for a new applicant.
        self.case: pd.DataFrame | None = None
        self._original: pd.DataFrame | None = None
        self._shown: object = None
        self._policy: Deployed | None = None  # None for a model alone, or an experiment's rules.
        self.list = CaseListView(session)
        self.list.table.row_selected.connect(self.show_row)
        self.editor = CaseEditor(session)
        self.editor.edited.connect(self._show_edited)
        self.reset_button = button("Undo what-if", self._reset, "Back to the values in the data.")
        self.new_button = button("New applicant", self.show_new, "Type in one that is not listed.")
        self.title, self.warning = heading(scale=1.2), label(muted=True)
        self.verdict, self.cards = DecisionPanel(), Cards()
        self.fired, self.path = FiredRulesView(session), TreePathView()
        self.waterfall = WaterfallView(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.fired, "Rules that apply")
        self.tabs.addTab(self.waterfall, "What moved the model")
        self.tabs.addTab(self.path, "Path through a tree")
        self.fuzzy = FuzzyPathView(session)
        self.tabs.addTab(self.fuzzy, "Fuzzy forest")
        self.tabs.currentChanged.connect(self._show_tab)
        sizing = self.tabs.sizePolicy()
        sizing.setRetainSizeWhenHidden(True)  # The heading stays at the top.
        self.tabs.setSizePolicy(sizing)
        header = row((self.title, 1), self.reset_button, self.new_button)
        details = column(header, self.verdict, self.cards, self.warning, (self.tabs, 1))
        self.set_content(
            split((split((self.list, 1), (self.editor, 1)), 2), (details, 3), across=True)
        )

    @property
    def _rules(self) -> RulesInContext | None:
        """Rules from before the outcome became a number or many classes are of no use here."""
        project = self.session.project.in_use
        is_obsolete = project.model and not (project.model.has_two_classes or project.only_predicts)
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
            hint = "Build the rules first. Then you can look up any row here."
            self.show_empty(hint, "Build rules", self.session.build_requested.emit)
            return
        self.show_content()
        self.tabs.setTabVisible(0, rules is not None)
        for position in (1, 2):
            self.tabs.setTabVisible(
                position, self._forest is not None and count_trees(self._forest) > 0
            )
        self.tabs.setTabVisible(3, fuzzy_model_of(self._forest) is not None)
        self.list.setVisible(len(project.table) > 0)
        if rules is None or self.session.guest or not rules.rule_set.decides:
            self._policy = None
        elif self._policy is None or self._policy.project is not project:
            self._policy = working_policy(project)
        self.new_button.setText("New applicant" if dataset.settings.bad else "New case")
        self.list.show_cases(dataset, rules.rule_set if rules else None, self._forest, self._policy)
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

    def _show_edited(self, case: pd.DataFrame) -> None:
        self._show_case(with_derived_values(self.session.project.table, case))

    def _reset(self) -> None:
        assert self._original is not None
        self._show_case(self._original)

    def _show_banner(self) -> None:
        project, guest = self.session.project.in_use, self.session.guest
        source = project.working_front if self._rules else project.model
        if guest is not None:
            self.announce_guest(guest)
        elif source is not None and not source.is_current(project.settings):
            self.banner.show_message(building.OUT_OF_DATE)
        elif self._rules and has_other_choice(project):
            other = "Cases are decided by the policy, not by the rule set now on the Rules page."
            self.banner.show_message(other, warning=False)
        else:
            self.banner.hide()

    def _show_case(self, case: pd.DataFrame) -> None:
        dataset, rules, original = self._dataset, self._rules, self._original
        assert dataset is not None and original is not None
        self.case = case
        is_altered = case is not original
        name = self.new_button.text() if self.row is None else f"Row {self.row + 1:,}"
        if is_altered and self.row is not None:
            self.title.setText(f"Row {self.row + 1:,}, with changed values")
        else:
            self.title.setText(name)
        self.reset_button.setVisible(is_altered)
        rule_set, policy = rules.rule_set if rules else None, self._policy
        self.editor.show_case(
            case, original, dataset, rule_set, policy.all_columns if policy else ()
        )
        is_blank = self.row is None and not is_altered
        is_decided = policy is not None or (rules is None and gives_reasons(self._forest))
        self.verdict.setVisible(is_decided and not is_blank)
        self.cards.setVisible(not is_blank)
        self.tabs.setVisible(not is_blank)
        is_known = is_blank or (
            not is_altered and self.row is not None and dataset.parts[self.row] == Part.TRAINING
        )
        used = [b for b in dataset.bins if not policy or b.column in policy.columns]
        self.warning.setText("" if is_known else str(range_warnings(case, used)[0]))
        self.warning.setVisible(bool(self.warning.text()))
        if is_blank:
            self.conclude("Type the values on the left. One that stays empty counts as missing.")
        else:
            self._show_verdict(
                name, case, original if is_altered and self.row is not None else None
            )
        self._show_tab()

    def _show_verdict(self, name: str, case: pd.DataFrame, before: pd.DataFrame | None) -> None:
        dataset, rules, policy = self._dataset, self._rules, self._policy
        assert dataset is not None
        rule_set = rules.rule_set if rules and not policy else None
        cards = verdict_cards(case, before, self.row, dataset, rule_set, self._forest)
        if policy is None:
            self.conclude(f"{name}: {cards[0].value}, {cards[0].detail.splitlines()[0]}.")
            if rules is None and self._forest and gives_reasons(self._forest):
                now = decide_by_model(self.session.project, self._forest, case)
                self.verdict.show_decision(now, None)
        else:
            now = decide_case(policy, case)
            self.verdict.show_decision(now, None if before is None else decide_case(policy, before))
            main = f" The main reason: {now.reasons[0].sentence}" if now.reasons else ""
            first = f"{DISAGREEMENT} " * bool(now.dissent)
            self.conclude(first + CONCLUSIONS[now.decision].format(name=name) + main)
            cards.insert(0, decision_card(case, before, policy_of(policy.project)))
        self.cards.show_cards(cards)

    def _show_tab(self) -> None:
        tab, case, rules, forest = self.tabs.currentWidget(), self.case, self._rules, self._forest
        if case is None or self._shown is not self._dataset:
            return
        if tab is self.fired and rules:
            units = self._policy.units if self._policy else None
            self.fired.show_case(rules.rule_set, case, units)
        elif tab is self.waterfall and forest:
            self.waterfall.show_case(forest, case)
        elif tab is self.fuzzy and (fuzzy := fuzzy_model_of(forest)):
            self.fuzzy.show_case(fuzzy, case)
        elif tab is self.path and forest:
            self.path.show_case(forest, self._teacher, case, self.session.project.dictionary)
