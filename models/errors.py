"""The errors that are meant for the user."""


class InputError(Exception):
    """Something the user can mend. The message is one line that names the cause and the cure."""


class NoRulesError(InputError):
    """The search ran, and the rows support no rule within the limits."""
