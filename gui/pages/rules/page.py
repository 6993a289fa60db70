"""The Rules page."""

from gui.page import Page


class RulesPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
