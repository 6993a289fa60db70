"""The side bar, and the page on show."""

from importlib import import_module
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from rulegrove.gui.page import Page
from rulegrove.gui.page_list import PAGES, PageId
from rulegrove.gui.session import Session
from rulegrove.gui.side_bar import SideBar
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.services.projects.steps import step_states


class Workspace(QWidget):
    """One per open project, so that nothing of the last one lingers. Pages are built on demand."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pages: dict[PageId, Page] = {}
        self._stack = QStackedWidget()
        self.navigation = SideBar()
        lay_out(self, self.navigation, (self._stack, 1), across=True).setSpacing(0)
        self.navigation.page_chosen.connect(self._show_page)
        self._answers = (
            (session.page_requested, self.go_to),
            (session.case_requested, self._show_case),
            (session.build_requested, self._build_rules),
            (session.changed, self._show_steps),
        )
        for signal, answer in self._answers:
            signal.connect(answer)

    def page(self, title: str) -> Any:
        """`title` is a PageId."""
        page_id = PageId(title)
        if page_id not in self._pages:
            entry = PAGES[page_id]
            page = getattr(import_module(entry.module), entry.class_name)(self._session)
            self._pages[page_id] = page
            self._stack.addWidget(page)
        return self._pages[page_id]

    def go_to(self, title: str) -> Any:
        self.navigation.choose(PageId(title))
        return self.page(title)

    def close_down(self) -> None:
        """Deletion waits for the event loop, and until then this must not answer the session."""
        for signal, answer in self._answers:
            signal.disconnect(answer)
        self.hide()
        self.deleteLater()

    def _show_page(self, page_id: str) -> None:
        self._stack.setCurrentWidget(self.page(page_id))

    def _show_steps(self) -> None:
        self.navigation.show_states(step_states(self._session.project))

    def _show_case(self, row: int) -> None:
        self.go_to(PageId.CASES).show_row(row)

    def _build_rules(self) -> None:
        data = self._session.project.settings.data
        self.go_to(PageId.MODEL if data.target and not data.bad else PageId.RULES).build()
