"""The Data page."""

from gui.page import Page


class DataPage(Page):
    def refresh(self) -> None:
        self.show_empty("Nothing here yet.")
