"""Messages in place: a banner above a page, and what an empty page says."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import button, label

Action = Callable[[], object] | None


class _Message(QFrame):
    def __init__(self, primary: bool) -> None:
        super().__init__()
        self._action: Action = None
        self.label = label()
        self.button = button("", self._act, primary=primary)

    def _act(self) -> None:
        if self._action:
            self._action()

    def _say(self, text: str, button_text: str, action: Action) -> None:
        self._action = action
        self.label.setText(text)
        self.button.setText(button_text)
        self.button.setVisible(bool(button_text))


class Banner(_Message):
    """Hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__(primary=False)
        self.setObjectName("banner")
        lay_out(self, (self.label, 1), self.button, across=True).setContentsMargins(10, 4, 6, 4)
        self.hide()

    def show_message(
        self, text: str, button_text: str = "", action: Action = None, *, warning: bool = True
    ) -> None:
        """Empty text hides the banner."""
        self._say(text, button_text, action)
        self.setProperty("warning", warning)
        self.style().polish(self)
        self.setVisible(bool(text))


class EmptyState(_Message):
    def __init__(self) -> None:
        super().__init__(primary=True)
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = lay_out(self, None, self.label, row(None, self.button, None), None, margin=40)
        layout.setSpacing(14)
        self.button.hide()

    def show_message(self, text: str, button_text: str = "", action: Action = None) -> None:
        self._say(text, button_text, action)
