"""The Policy page: adjust the rules, add knock-outs, set the cut-offs and word the reasons."""

from typing import Any

from PySide6.QtWidgets import QStackedWidget, QTabWidget

from rulegrove.gui.page import NO_CUSTOMER_DATA, Derived, Page
from rulegrove.gui.pages.policy.compare_tab import CompareTab
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.cutoffs_tab import CutoffsTab
from rulegrove.gui.pages.policy.grades_tab import GradesTab
from rulegrove.gui.pages.policy.groups_tab import GroupsTab
from rulegrove.gui.pages.policy.history_tab import HistoryTab
from rulegrove.gui.pages.policy.knock_outs_tab import KnockOutsTab
from rulegrove.gui.pages.policy.matrix_tab import MatrixTab
from rulegrove.gui.pages.policy.mining_tab import MiningTab
from rulegrove.gui.pages.policy.reasons_tab import ReasonsTab
from rulegrove.gui.pages.policy.rules_tab import RulesTab
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column, row
from rulegrove.gui.widgets.messages import EmptyState
from rulegrove.gui.widgets.text import button, label
from rulegrove.services.policy.adjusting.editing import adopt_choice, has_other_choice
from rulegrove.services.presenting.policy import policy_outcome
from rulegrove.services.rules.wording import describe_size

TABS: dict[str, type[Tab]] = {
    "Rules": RulesTab,
    "Knock-outs": KnockOutsTab,
    "Cut-offs": CutoffsTab,
    "Mine rules": MiningTab,
    "Grades": GradesTab,
    "Matrix": MatrixTab,
    "Reasons": ReasonsTab,
    "Swap set": CompareTab,
    "Groups": GroupsTab,
    "History": HistoryTab,
}


class PolicyPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.controller = controller = PolicyController(session, self)
        self._outcome = Derived(session, "Counting the decisions", self.conclude, lambda: None)
        self.tabs = QTabWidget(documentMode=True)
        self._built: dict[str, Tab] = {}
        for title in TABS:
            holder, no_rows = QStackedWidget(), EmptyState()
            no_rows.show_message(NO_CUSTOMER_DATA)
            holder.addWidget(no_rows)
            holder.setContentsMargins(0, 6, 0, 0)
            self.tabs.addTab(holder, title)
        undo = session.undo_stack
        self.undo_button = button("Undo", undo.undo, "Take back the last change (Ctrl+Z).")
        self.redo_button = button("Redo", undo.redo, "Make the undone change again.")
        undo.canUndoChanged.connect(self.undo_button.setEnabled)
        undo.canRedoChanged.connect(self.redo_button.setEnabled)
        self.undo_button.setEnabled(undo.canUndo())
        self.redo_button.setEnabled(undo.canRedo())
        self._row_choice = row(label("Figures from", wraps=False), controller.rows)
        self._bar = row(
            self._row_choice, (controller.reason, 1), self.undo_button, self.redo_button
        )
        self.set_content(column(self._bar, (self.tabs, 1)))
        controller.shows_test_metrics = self._shows_test_metrics
        controller.rows_chosen.connect(self._refresh_tab)
        self.tabs.currentChanged.connect(self._refresh_tab)
        self.tab("Rules")

    def tab(self, title: str) -> Any:
        """Built on first use: all at once would hold the window up."""
        if title not in self._built:
            self._built[title] = tab = TABS[title](self.controller)
            self._holder(title).insertWidget(0, tab)
            self._holder(title).setCurrentIndex(0)
            if isinstance(tab, HistoryTab):
                tab.comparison_requested.connect(self._compare_with)
        return self._built[title]

    def go_to(self, title: str) -> None:
        self.tabs.setCurrentWidget(self._holder(title))

    def refresh(self) -> None:
        has_rules = self.session.project.working_rules is not None
        self._bar.setVisible(has_rules)
        self.tabs.tabBar().setVisible(has_rules)
        if not has_rules:
            self.banner.show_message("")
            self._outcome.forget()
            self.show_empty(
                "A policy starts from a rule set. Build rules first; then adjust them and set "
                "cut-offs here.",
                "Build rules",
                self.session.build_requested.emit,
            )
            return
        self.controller.follow_project()
        self._show_banner()
        self.show_content()
        self._refresh_tab()

    def _holder(self, title: str) -> QStackedWidget:
        holder = self.tabs.widget(list(TABS).index(title))
        assert isinstance(holder, QStackedWidget)
        return holder

    def _refresh_tab(self) -> None:
        title = list(TABS)[self.tabs.currentIndex()]
        tab, has_rows = self.tab(title), self.controller.sample is not None
        self._row_choice.setVisible(tab.uses_chosen_rows and has_rows)
        self._holder(title).setCurrentIndex(int(tab.needs_rows and not has_rows))
        if has_rows or not tab.needs_rows:
            tab.refresh()
        policy, sample = self.controller.policy, self.controller.sample
        if sample is None or not tab.uses_chosen_rows:
            self._outcome.forget()
            cutoffs = self.controller.units.describe_cutoffs(policy.cutoffs)
            has_knock_outs = any(knock_out.enabled for knock_out in policy.knock_outs)
            self.conclude(cutoffs + " Knock-outs come first." * has_knock_outs)
        else:
            state, cells = self.controller.state, self.controller.cells
            self._outcome.request(state, lambda _: policy_outcome(policy, sample), cells)

    def _shows_test_metrics(self) -> bool:
        sample = None if self._row_choice.isHidden() else self.controller.sample
        return sample is not None and sample.has_test_rows

    def _show_banner(self) -> None:
        project, policy = self.session.project, self.controller.policy
        is_current = policy.front.is_current(project.settings)
        if has_other_choice(project):
            assert project.chosen_rules is not None
            self.banner.show_message(
                f"The Rules page now has another rule set "
                f"({describe_size(project.chosen_rules.rule_set)}). Adopting it keeps the change "
                "log, the live record and the present policy, as a version."
                + ("" if is_current else " This policy is out of date and cannot be exported."),
                "Adopt as a new version",
                lambda: self.controller.commit(adopt_choice),
                warning=not is_current,
            )
        elif not is_current:
            self.banner.show_message(
                "Out of date: the settings have changed since these rules were built, so they "
                "cannot be exported. Build rules again, or put the settings back.",
                "Build rules",
                self.session.build_requested.emit,
            )
        elif policy.log and policy.learnt_with != policy.front.dataset.settings:
            self.banner.show_message(
                "These rules were imported, or learnt with other data settings. They may have "
                "seen the present test rows, so test figures may be too good.",
                warning=False,
            )
        else:
            self.banner.show_message("")

    def _compare_with(self, version: str) -> None:
        self.tab("Swap set").choose_version(version)
        self.go_to("Swap set")
