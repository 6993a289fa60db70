"""Any exception as one sentence for the user."""

from pydantic import ValidationError

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message, Worded


def explain_failure(error: BaseException) -> str:
    if isinstance(error, InputError):
        # A message keeps its name, so that a project can save it.
        return next((text for text in error.args if isinstance(text, Worded)), str(error))
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        return f"The setting {name} cannot be {first['input']!r}: {first['msg'].lower()}."
    if isinstance(error, MemoryError):
        return Message.NO_MEMORY()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return Message.OWN_FAULT(kind=type(error).__name__, detail=str(error))
