"""The list of pages, and the page on show."""

from collections.abc import Callable
from typing import Any

import qtawesome
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from rulegrove.gui.page import Page
from rulegrove.gui.pages.cases.page import CasesPage
from rulegrove.gui.pages.data.page import DataPage
from rulegrove.gui.pages.experiments.page import ExperimentsPage
from rulegrove.gui.pages.explain.page import ExplainPage
from rulegrove.gui.pages.forest.page import ForestPage
from rulegrove.gui.pages.policy.page import PolicyPage
from rulegrove.gui.pages.rules.page import RulesPage
from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT
from rulegrove.gui.widgets.layouts import lay_out

PAGES: dict[str, tuple[Callable[[Session], Page], str]] = {
    "Data": (DataPage, "mdi6.table"),
    "Forest": (ForestPage, "mdi6.forest"),
    "Rules": (RulesPage, "mdi6.format-list-checks"),
    "Cases": (CasesPage, "mdi6.account-search"),
    "Explain": (ExplainPage, "mdi6.chart-bar"),
    "Policy": (PolicyPage, "mdi6.scale-balance"),
    "Experiments": (ExperimentsPage, "mdi6.flask-outline"),
}


class Workspace(QWidget):
    """One per open project, so that nothing of the last one lingers. Pages are built on demand."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self.navigation = QListWidget()
        self.navigation.setObjectName("navigation")
        self.navigation.setIconSize(QSize(20, 20))
        self.navigation.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for title, (_, icon) in PAGES.items():
            picture = qtawesome.icon(icon, color=ACCENT, color_selected=ACCENT)
            item = QListWidgetItem(picture, title, self.navigation)
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 26))
        self.navigation.setFixedWidth(self.fontMetrics().horizontalAdvance("Experiments") + 54)
        lay_out(self, self.navigation, (self._stack, 1), across=True).setSpacing(0)
        self.navigation.currentTextChanged.connect(self._show_page)
        session.page_requested.connect(self.go_to)
        session.case_requested.connect(self._show_case)
        session.build_requested.connect(self._build_rules)

    def page(self, title: str) -> Any:
        if title not in self._pages:
            self._pages[title] = PAGES[title][0](self._session)
            self._stack.addWidget(self._pages[title])
        return self._pages[title]

    def go_to(self, title: str) -> Any:
        self.navigation.setCurrentRow(list(PAGES).index(title))
        return self.page(title)

    def close_down(self) -> None:
        """Deletion waits for the event loop, and until then this must not answer the session."""
        self._session.page_requested.disconnect(self.go_to)
        self._session.case_requested.disconnect(self._show_case)
        self._session.build_requested.disconnect(self._build_rules)
        self.hide()
        self.deleteLater()

    def _show_page(self, title: str) -> None:
        self._stack.setCurrentWidget(self.page(title))

    def _show_case(self, row: int) -> None:
        self.go_to("Cases").show_row(row)

    def _build_rules(self) -> None:
        data = self._session.project.settings.data
        self.go_to("Forest" if data.target and not data.bad else "Rules").build()
