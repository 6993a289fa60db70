"""The Explain page."""

from gui.page import Page


class ExplainPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
