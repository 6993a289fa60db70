"""Any exception as one sentence for the user."""

from pydantic import ValidationError

from rulegrove.models.errors import InputError


def explain_failure(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        return f"The setting {name} cannot be {first['input']!r}: {first['msg'].lower()}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use fewer rows or columns."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return f"RuleGrove met a fault of its own ({type(error).__name__}: {error}). Please report it."
