"""The manual, in a window of its own that can stay open beside the work."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from rulegrove.gui.help.markdown_view import MarkdownView
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.text import button, label
from rulegrove.services.runtime.manual import ManualPage


class ManualWindow(QWidget):
    def __init__(self, pages: list[ManualPage], parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("RuleGrove manual")
        self._pages = pages
        self._trail: list[tuple[ManualPage, int]] = []  # Pages left, and how far down.
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.contents.setObjectName("card")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.addItems([page.title for page in pages])
        self._no_match = label("No page has these words.", muted=True)
        self._no_match.hide()
        self.back_button = button("Back", self._go_back, "The page that you read before.")
        self.back_button.setShortcut(QKeySequence.StandardKey.Back)
        self.view = MarkdownView()
        self.banner = Banner()
        side = column(row(self.back_button, (self.search, 1)), self._no_match, self.contents)
        lay_out(self, split((side, 1), (column(self.banner, self.view), 3), across=True), margin=8)
        self.contents.currentRowChanged.connect(self._choose)
        self.view.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Cancel, self).activated.connect(self.close)
        self.resize(self.screen().availableSize().boundedTo(QSize(1080, 700)))
        self.contents.setCurrentRow(0)

    def go_to(self, page: ManualPage, anchor: str = "") -> None:
        if self.view.page:
            self._trail.append((self.view.page, self.view.verticalScrollBar().value()))
        self._show(page, anchor)

    def _show(self, page: ManualPage, anchor: str = "") -> None:
        self.banner.hide()
        self.view.show_page(page, anchor)
        self.back_button.setEnabled(bool(self._trail))
        self.contents.blockSignals(True)
        self.contents.setCurrentRow(self._pages.index(page))
        self.contents.blockSignals(False)

    def _choose(self, position: int) -> None:
        if position >= 0:
            self.go_to(self._pages[position])
            self._find_next()

    def _go_back(self) -> None:
        page, scrolled = self._trail.pop()
        self._show(page)
        self.view.verticalScrollBar().setValue(scrolled)

    def _follow(self, link: QUrl) -> None:
        assert self.view.page is not None
        here: Path = self.view.page.path
        target = (here.parent / link.path()).resolve() if link.path() else here
        page = next((page for page in self._pages if page.path == target), None)
        if page and link.isRelative():
            self.go_to(page, link.fragment())
        else:
            self.banner.show_message(f"Outside the manual: {link.toString()}", warning=False)

    def _filter(self, words: str) -> None:
        found = [page for page in self._pages if page.mentions(words)]
        for position, page in enumerate(self._pages):
            self.contents.setRowHidden(position, page not in found)
        self._no_match.setVisible(not found)
        if found and self.view.page not in found:
            self.go_to(found[0])
        self.view.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        words = self.search.text().split()
        for wanted in (" ".join(words), *words) if words else ():
            if self.view.find(wanted):
                return
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            if self.view.find(wanted):
                return
