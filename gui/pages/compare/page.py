"""The Compare page: candidates, the teacher and existing scores on the same held-out rows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog

from rulegrove.gui import building
from rulegrove.gui.page import CELLS_COMPUTED_AT_ONCE, Derived, Page
from rulegrove.gui.pages.compare.panel import ComparePanel
from rulegrove.gui.pages.compare.results import ResultsView
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import row
from rulegrove.gui.widgets.text import button
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.search.comparison import EntrantKey, Recipe, Source
from rulegrove.services.data.preparing.lender_opinion import describe_opinions, opinions_in_use
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.presenting.comparison import describe_verdict
from rulegrove.services.presenting.policy import describe_takeover
from rulegrove.services.presenting.rivals import describe_rivals
from rulegrove.services.runtime.failures import explain_failure
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing import candidates
from rulegrove.services.validation.comparing.comparison import ComparedRows, compare_candidates
from rulegrove.services.validation.comparing.entrants import plan_of

COST_PER_ROW = 100
NO_RULES = "Build rules first. Then compare them here with a scorecard, or with your own grades."
OUT_OF_DATE = "Out of date: settings have changed since some of these were built."


class ComparePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.results = ResultsView(session)
        self.policy_button = button(
            "Make it the policy", self.make_policy, "The present policy is kept as a version."
        )
        self.rename_button = button("Rename…", self.rename)
        self.remove_button = button("Remove", self.remove, "Take it out of the comparison.")
        self.results.tabs.setCornerWidget(
            row(self.rename_button, self.remove_button, self.policy_button)
        )
        self.results.table.row_selected.connect(self._enable_buttons)
        self.set_content(self.results)
        self.panel = ComparePanel(session, self.build_candidate, self.keep_chosen)
        self._side = self.set_side(self.panel)
        self._keys: list[EntrantKey] = []
        self._comparing = Derived(session, "Comparing", self._show, self._wait, self._fail)

    def refresh(self) -> None:
        project = self.session.project
        self._side.setVisible(len(project.table) > 0 and project.working_front is not None)
        self._show_banner()
        if project.working_front is None:
            self._comparing.forget()
            self.show_empty(NO_RULES, "Build rules", self.session.build_requested.emit)
            return
        self.panel.refresh()
        key = (project.front, project.chosen, project.policy, project.comparison, project.table)
        work = partial(_compare, project)
        # The first time there are charts to build as well, so the worker takes any table.
        cost = COST_PER_ROW * len(project.table) + (0 if self._keys else CELLS_COMPUTED_AT_ONCE)
        self._comparing.request((*key, project.settings), work, cost)

    def build_candidate(self, recipe: Recipe) -> None:
        def step(project: Project, progress: Progress) -> Project:
            return candidates.build_candidates(project, [recipe], progress)

        building.build(self.session, self, step, "Add a candidate")

    def build_again(self) -> None:
        building.build(self.session, self, candidates.rebuild_candidates, "Build the candidates")

    def set_opinions_aside(self) -> None:
        self._edit("Treat as existing scores", candidates.with_opinions_set_aside)
        self.build_again()

    def keep_chosen(self) -> None:
        project = self.session.project
        if project.front is not None:
            recipe = candidates.recipe_of(project.front.settings)
            if name := self._ask_name(candidates.suggested_name(project, recipe)):
                self._edit("Keep a candidate", partial(candidates.keep_chosen, name=name))

    def rename(self) -> None:
        old = self._selected.name
        if name := self._ask_name(old):
            rename = partial(candidates.rename_candidate, name=old, new_name=name)
            self._edit("Rename a candidate", rename)

    def remove(self) -> None:
        remove = partial(candidates.remove_entrant, key=self._selected)
        self._edit("Remove from the comparison", remove)

    def make_policy(self) -> None:
        before = self.session.project
        if self._edit("Make it the policy", partial(candidates.make_policy, key=self._selected)):
            text = describe_takeover(before, self.session.project)
            self.banner.show_message(text, "Close", self._show_banner, warning=False)

    @property
    def _selected(self) -> EntrantKey:
        return self._keys[self.results.table.selected_row or 0]

    def _ask_name(self, suggestion: str) -> str:
        name, accepted = QInputDialog.getText(self, "Candidate", "Name", text=suggestion)
        return name if accepted else ""

    def _edit(self, undo_text: str, change: Callable[[Project], Project]) -> bool:
        try:
            self.session.apply(change(self.session.project), undo_text)
        except InputError as error:
            self.session.worker.failed.emit(error)
            return False
        return True

    def _show_banner(self) -> None:
        project = self.session.project
        if project.front is None or not len(project.table):
            self.banner.show_message("")
        elif not project.front.is_current(project.settings) or any(
            candidates.is_out_of_date(own, project) for own in plan_of(project).candidates
        ):
            self.banner.show_message(OUT_OF_DATE, "Build again", self.build_again)
        elif opinions := opinions_in_use(project.table, project.settings.data):
            self.banner.show_message(
                describe_opinions(opinions),
                "Build without them, and compare",
                self.set_opinions_aside,
                warning=False,
            )
        else:
            self.banner.show_message("")

    def _wait(self) -> None:
        self.results.setEnabled(False)
        self.show_content()

    def _show(self, compared: tuple[ComparedRows, str]) -> None:
        found, on_live = compared
        self.session.worker.turns.paint_later(self)
        self._keys = [own.key for own in found.comparison.entrants]
        self.results.setEnabled(True)
        self.show_content()
        verdict = describe_verdict(found.comparison)
        self.conclude(f"{on_live} In development: {verdict}" if on_live else verdict)
        self.results.show_comparison(found)
        self.panel.show_pair(found.comparison)
        if self.results.table.selected_row is None:
            self.results.table.select_row(0, quietly=True)
        self._enable_buttons()

    def _fail(self, error: Exception) -> None:
        self.show_empty(explain_failure(error))

    def _enable_buttons(self) -> None:
        project, key = self.session.project, self._selected
        has_rows, is_candidate = len(project.table) > 0, key.source is Source.CANDIDATE
        is_added = key.source is Source.EXISTING_SCORE and key.name in plan_of(project).columns
        self.policy_button.setEnabled(has_rows and (is_candidate or key.source is Source.CHOSEN))
        self.rename_button.setEnabled(has_rows and is_candidate)
        self.remove_button.setEnabled(has_rows and (is_candidate or is_added))


def _compare(project: Project, progress: Progress) -> tuple[ComparedRows, str]:
    """With what live outcomes say, if there are any."""
    live = monitor(project) if len(project.table) else None
    return compare_candidates(project, progress), describe_rivals(live.rivals if live else ())
