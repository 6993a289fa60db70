"""The errors that are meant for the user."""


class InputError(Exception):
    """Something the user can mend. The message is one line that names the cause and the cure."""

    def __init__(self, message: str, flags: str = "") -> None:
        """`flags` is the cure in a command's terms. The window never shows it."""
        super().__init__(message)
        self.flags = flags


class NoRulesError(InputError):
    """The search ran, and the rows support no rule within the limits."""
