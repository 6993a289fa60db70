"""The size of the largest table that is read, and the refusals of a larger one."""

from rulegrove.models.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_BYTES = 2 * 1024**3
BYTES_PER_CELL = 8


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name} has more rows than the limit of {MAX_ROWS:,}. Split it or take a sample."
        )


def check_columns(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has more columns than the limit of {MAX_COLUMNS:,}. "
            "Leave out those that you do not need."
        )


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_BYTES / 1024**3:g} GB unpacked. "
            "Split it or leave out columns."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    """For formats that state their shape, and can be tiny however many cells they stand for."""
    check_rows(name, rows)
    check_columns(name, columns)
    check_bytes(name, rows * columns * BYTES_PER_CELL)
