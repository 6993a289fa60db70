"""The one error that is meant for the user."""


class InputError(Exception):
    """Something the user can mend. The message is one line that names the cause and the cure."""
