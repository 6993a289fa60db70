"""Choose the outcome, the columns and the test rows."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from rulegrove.gui import building
from rulegrove.gui.page import NO_CUSTOMER_DATA, Derived, Page
from rulegrove.gui.pages.data.columns import ColumnsView
from rulegrove.gui.pages.data.exclusions import ExclusionsView
from rulegrove.gui.pages.data.formulas import FormulasView
from rulegrove.gui.pages.data.outcome_panel import OutcomePanel
from rulegrove.gui.pages.data.split_panel import SplitPanel
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.services.data.preparing.overview import (
    Overview,
    conclusion,
    describe_parts,
    first_test_date,
    part_labels,
    survey,
    with_present_roles,
)
from rulegrove.services.data.preparing.remarks import Topic
from rulegrove.services.data.preparing.screening import Question
from rulegrove.services.presenting.fields import Field, frame_fields
from rulegrove.services.runtime.phrases import listing

SURVEY_COST_PER_CELL = 20  # Profiling and the leak check read each cell many times.
SURVEY_COST_PER_COLUMN = 200_000  # However few its rows.


class DataPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary = label(muted=True)
        self.columns = ColumnsView(session)
        self.rows = Table(session, "Rows")
        self.exclusions = ExclusionsView(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.columns, "Columns")
        self.tabs.addTab(self.rows, "Rows")
        self.tabs.addTab(self.exclusions, "Left out")
        self.formulas = FormulasView(session)
        self.tabs.addTab(self.formulas, "Formulas and filter")
        self.tabs.currentChanged.connect(self._show_tab)
        self.set_content(column(self.summary, (self.tabs, 1)))
        self.outcome, self.split = OutcomePanel(session), SplitPanel(session)
        self.build_button = button("Build rules", session.build_requested.emit, primary=True)
        self._side = self.set_side(column(self.outcome, self.split, None), self.build_button)
        self._overview: Overview | None = None
        self._surveyed: object = None  # The table that the overview is of.
        self._asked_with: object = None  # The settings that its questions are about.
        self._survey = Derived(session, "Profiling columns", self._show, self._wait)

    def refresh(self) -> None:
        table, settings = self.session.project.table, self.session.project.settings.data
        self._side.setVisible(len(table) > 0)
        if not len(table):
            self.show_empty(NO_CUSTOMER_DATA)
            return
        self.show_content()
        self.outcome.refresh()
        self.split.refresh()
        self.formulas.refresh()
        self.build_button.setEnabled(settings.target is not None)
        cost = table.frame.size * SURVEY_COST_PER_CELL + len(table.columns) * SURVEY_COST_PER_COLUMN
        self._survey.request((table, settings), partial(survey, table, settings), cost)

    def _wait(self) -> None:
        """The columns stay in use while their figures catch up, so that no click is lost."""
        project = self.session.project
        if self._overview is not None and self._surveyed is project.table:
            self._overview = with_present_roles(
                self._overview, project.table, project.settings.data
            )
            self._show_tab()
            return
        self.conclude("")
        self.columns.forget()
        self.summary.setText("Looking at the columns…")
        self.banner.hide()
        self._overview = None
        self.tabs.setEnabled(False)

    def _show(self, overview: Overview) -> None:
        self._overview, self._surveyed = overview, self.session.project.table
        self.tabs.setEnabled(True)
        chosen, table = overview.selection, self.session.project.table
        self.conclude(conclusion(table, overview))
        settings = self.session.project.settings.data
        cut = first_test_date(table, settings, chosen.parts) if chosen else ""
        self.split.test_from.setPlaceholderText(cut or "YYYY-MM-DD")
        if chosen is None:
            self.summary.setText("Every column is listed below, with what it will be used for.")
        else:
            outcome = chosen.outcome
            parts = describe_parts(chosen.parts, outcome.values, outcome.task, chosen.weights)
            tested = f" Test rows start on {cut}." * bool(cut)
            self.summary.setText(f"{listing(parts)}, from {table.name}.{tested}")
        self.tabs.setTabText(2, self.exclusions.title_for(table, overview))
        self.outcome.offer_amounts(overview)
        self._show_banner(overview)
        self._show_tab()

    def _show_tab(self) -> None:
        overview, table = self._overview, self.session.project.table
        if overview is None:
            return
        if self.tabs.currentWidget() is self.rows:
            parts = [Field("Used for", part_labels(s.parts)) for s in [overview.selection] if s]
            self.rows.show_fields([*parts, *frame_fields(table.frame)])
        elif self.tabs.currentWidget() is self.exclusions:
            self.exclusions.show_overview(table, overview)
        elif self.tabs.currentWidget() is self.columns:
            self.columns.show_overview(overview)

    def _decide(self, question: Question) -> None:
        if self._asked_with == self.session.project.settings.data:
            building.answer(self.session, self, question)

    def _show_banner(self, overview: Overview) -> None:
        settings = self._asked_with = self.session.project.settings.data
        if settings.target is None:
            hint = "First choose the outcome on the right: how a loan ended, or what to predict."
            self.banner.show_message(hint, warning=False)
        elif overview.questions:
            question = overview.questions[0]
            self.banner.show_message(question.text, "Decide…", partial(self._decide, question))
        elif leaks := [*overview.set_aside]:
            self.banner.show_message(
                f"Set aside as suspected leaks, which may be known only after the decision: "
                f"{listing(leaks, most=3)}. Give one the role feature to use it all the same.",
                warning=False,
            )
        else:
            repeats = [r.text for r in overview.remarks if r.topic is Topic.REPEATS]
            is_harmless = settings.split == "random" and settings.keep_repeats_together
            self.banner.show_message(overview.problem or ("" if is_harmless else "".join(repeats)))
