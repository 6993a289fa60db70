"""The Policy page."""

from gui.page import Page


class PolicyPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
