"""Small pieces of English that messages and rules share."""

import math
from collections.abc import Sequence

NO_FIGURE = "–"


def quoted(text: str) -> str:
    return f'"{text}"'


def listing(items: Sequence[str], joiner: str = "and", most: int | None = None) -> str:
    """ "a, b and c", ending in "and 3 more" past `most` items."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def percent(share: float, digits: int = 1) -> str:
    return NO_FIGURE if math.isnan(share) else f"{share:.{digits}%}"


def figure(value: float, digits: int = 3) -> str:
    return NO_FIGURE if math.isnan(value) else f"{value:,.{digits}f}"


def whole(number: float) -> str:
    return figure(number, 0)
