"""The Forest page."""

from gui.page import Page


class ForestPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
