"""What every page has: a banner, a conclusion, its content or a hint, and a side panel."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from rulegrove.gui.page_list import PageId
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.messages import Banner, EmptyState
from rulegrove.gui.widgets.text import heading
from rulegrove.gui.worker import Job
from rulegrove.models.project import RulesInContext
from rulegrove.services.runtime.progress import Progress

T = TypeVar("T")
SIDE_WIDTH = 264
CELLS_COMPUTED_AT_ONCE = 2_000_000
NO_CUSTOMER_DATA = "This project was saved without customer data, so there are no rows to show."


class Page(QWidget):
    """A subclass builds its widgets once, and `refresh` makes them show the session's project."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.banner = Banner()
        self.conclusion = heading(scale=1.1)
        self.conclusion.hide()
        self.empty = EmptyState()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._is_behind = True
        main = QVBoxLayout()
        main.setContentsMargins(10, 8, 10, 6)
        main.addWidget(self.banner)
        main.addWidget(self.conclusion)
        main.addWidget(self._stack, 1)
        self._columns = QHBoxLayout(self)
        self._columns.setContentsMargins(0, 0, 0, 0)
        self._columns.setSpacing(0)
        self._columns.addLayout(main, 1)
        main.setSpacing(6)
        session.changed.connect(self.refresh_when_shown)

    def refresh(self) -> None:
        """Called when the project has changed and the page is on show."""
        raise NotImplementedError

    def set_content(self, content: QWidget) -> None:
        self._stack.addWidget(content)

    def set_side(self, settings: QWidget, *buttons: QPushButton) -> QWidget:
        """The settings scroll if they must; the buttons stay in sight below them."""
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(settings)
        side = QFrame()
        side.setObjectName("side")
        side.setFixedWidth(SIDE_WIDTH)
        layout = QVBoxLayout(side)
        layout.setContentsMargins(10, 8, 8, 8)
        layout.addWidget(scroll, 1)
        for button in buttons:
            layout.addWidget(button)
        self._columns.addWidget(side)
        return side

    def conclude(self, sentence: str) -> None:
        """Open the page with what it shows, in a sentence."""
        self.conclusion.setText(sentence)
        self.conclusion.setVisible(bool(sentence))

    def show_content(self) -> None:
        self._stack.setCurrentIndex(1)

    def show_empty(
        self, message: str, button: str = "", action: Callable[[], object] | None = None
    ) -> None:
        self.conclude("")
        self.empty.show_message(message, button, action)
        self._stack.setCurrentIndex(0)

    def ask_for_outcome(self) -> None:
        self.show_empty("Choose the outcome column first.", "Go to Data", self.go_to_data)

    def go_to_data(self) -> None:
        self.session.page_requested.emit(PageId.DATA)

    def announce_guest(self, guest: RulesInContext) -> None:
        back = partial(self.session.show_rules, None)
        self.banner.show_message(guest.title, "Back to the project's rules", back, warning=False)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_behind:
            self.refresh_when_shown()

    def refresh_when_shown(self) -> None:
        self._is_behind = not (self.isVisible() and self.session.has_project)
        if not self._is_behind:
            self.refresh()


class Derived(Generic[T]):
    """A view's figures: worked out at once for a small table, and on the worker for a large one.

    A newer request replaces an older one, and a request with the same key is not repeated.
    """

    def __init__(
        self,
        session: Session,
        title: str,
        show: Callable[[T], None],
        wait: Callable[[], None],
        fail: Callable[[Exception], None] | None = None,
    ) -> None:
        self._session, self._title = session, title
        self._show, self._wait, self._fail = show, wait, fail
        self._key: object = None
        self._job: Job | None = None

    def request(self, key: object, work: Callable[[Progress], T], cells: int) -> None:
        """`cells` is about how many values the work reads."""
        was_cut_short = self._job is not None and self._job.progress.is_cancelled
        if key == self._key and not was_cut_short:
            return
        self.forget()
        self._key = key
        if cells > CELLS_COMPUTED_AT_ONCE:
            self._wait()
            self._job = self._session.run(self._title, work, self._show, on_failed=self._fail)
            return
        try:
            value = work(Progress())
        except Exception as error:
            (self._fail or self._session.worker.failed.emit)(error)
        else:
            self._show(value)

    def forget(self) -> None:
        if self._job is not None:
            self._job.drop()
        self._key = self._job = None
