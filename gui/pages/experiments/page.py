"""The Experiments page."""

from gui.page import Page


class ExperimentsPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
