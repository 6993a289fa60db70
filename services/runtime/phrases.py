"""Small pieces of English that messages and rules share."""

import math
from collections.abc import Sequence

from rulegrove.models.messages import Message

NO_FIGURE = "–"


def quoted(text: str) -> str:
    return f'"{text}"'


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def first_few(items: Sequence[str], most: int) -> list[str]:
    """Past `most` items, one more says how many are left off."""
    more = len(items) - most
    return [*items[:most], Message.MORE(count=more)] if more > 0 else list(items)


def listing(items: Sequence[str], joiner: str = "and", most: int | None = None) -> str:
    """ "a, b and c", ending in "and 3 more" past `most` items."""
    items = items if most is None else first_few(items, most)
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def percent(share: float, digits: int = 1) -> str:
    return NO_FIGURE if math.isnan(share) else f"{share:.{digits}%}"


def figure(value: float, digits: int = 3) -> str:
    return NO_FIGURE if math.isnan(value) else f"{value:,.{digits}f}"


def whole(number: float) -> str:
    return figure(number, 0)
