"""The side bar, and the page on show."""

from importlib import import_module
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from rulegrove.gui.page import Page
from rulegrove.gui.page_list import PAGES, PageId
from rulegrove.gui.session import Session
from rulegrove.gui.side_bar import SideBar
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.messages import EmptyState
from rulegrove.models.policy.cutoffs import NEEDS_BAD_AND_GOOD
from rulegrove.services.projects.steps import step_states


class Workspace(QWidget):
    """One per open project, so that nothing of the last one lingers. Pages are built on demand."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pages: dict[PageId, Page] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(QWidget())  # Or the first page would be on show as soon as built.
        self._chosen: str | None = None
        self._shown: str | None = None
        self._is_to_build = False
        self.needs_bad = EmptyState()  # In place of a page that is only for bad and good.
        self._stack.addWidget(self.needs_bad)
        self.needs_bad.show_message(
            NEEDS_BAD_AND_GOOD, "Define bad and good", lambda: self.navigation.choose(PageId.DATA)
        )
        self._turns = session.worker.turns
        self.navigation = SideBar()
        lay_out(self, self.navigation, (self._stack, 1), across=True).setSpacing(0)
        self.navigation.page_chosen.connect(self._prepare)
        self._answers = (
            (session.page_requested, self.navigation.choose),
            (session.case_requested, self._show_case),
            (session.reasons_requested, self._show_reasons),
            (session.build_requested, self._build_rules),
            (session.changed, self._show_steps),
        )
        for signal, answer in self._answers:
            signal.connect(answer)

    def page(self, title: str) -> Any:
        """`title` is a PageId."""
        page = self._built(PageId(title))
        if page.parent() is None:
            self._stack.addWidget(page)
        return page

    def go_to(self, title: str) -> Any:
        """As a click in the side bar, but the page is on show when this returns."""
        self.navigation.choose(PageId(title))
        self._show_chosen()
        return self.page(title)

    def close_down(self) -> None:
        """Deletion waits for the event loop, and until then this must not answer the session."""
        for signal, answer in self._answers:
            signal.disconnect(answer)
        self._chosen = None
        self.hide()
        for part in (*self._pages.values(), self):  # All at once would hold the window up.
            self._turns.add(part.deleteLater)

    def _prepare(self, page_id: str) -> None:
        """Building, styling, filling and painting take a turn each. The window answers between."""
        self._chosen = page_id
        self._turns.add(self._build_chosen)

    def _built(self, page_id: PageId) -> Page:
        if page_id not in self._pages:
            entry = PAGES[page_id]
            page_class = getattr(import_module(entry.module), entry.class_name)
            self._pages[page_id] = page_class(self._session)
        return self._pages[page_id]

    def _build_chosen(self) -> None:
        if self._chosen is not None:
            self._built(PageId(self._chosen))
            self._turns.add(self._place_chosen)

    def _place_chosen(self) -> None:
        if self._chosen is not None:
            self.page(self._chosen)
            self._turns.add(self._show_chosen)

    def _show_chosen(self) -> None:
        page_id, self._chosen = self._chosen, None
        if page_id is not None:
            if self._is_to_build:
                self._is_to_build = False
                self.page(PageId.RULES).build()
            self._turns.paint_later(self._stack)
            self._shown = page_id
            self._show_page(page_id)

    def _show_page(self, page_id: str) -> None:
        project = self._session.project
        data = project.settings.data
        will_only_predict = bool(data.target) and not data.bad and project.working_rules is None
        is_useless = PAGES[PageId(page_id)].needs_bad and (
            project.only_predicts or will_only_predict
        )
        self._stack.setCurrentWidget(self.needs_bad if is_useless else self.page(page_id))

    def _show_steps(self) -> None:
        self.navigation.show_states(step_states(self._session.project))
        if self._shown is not None:
            self._show_page(self._shown)

    def _show_case(self, row: int) -> None:
        self.go_to(PageId.CASES).show_row(row)

    def _show_reasons(self) -> None:
        self.go_to(PageId.POLICY).go_to("Reasons")

    def _build_rules(self) -> None:
        """Once the page is ready: beside the worker, putting it together takes twice as long."""
        self._is_to_build = True
        self.navigation.choose(PageId.RULES)
        self._prepare(PageId.RULES)
