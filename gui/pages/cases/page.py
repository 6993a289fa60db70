"""The Cases page."""

from gui.page import Page


class CasesPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
