"""What a report is made of. Every text is plain; the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulegrove.services.presenting.cards import Card
from rulegrove.services.presenting.fields import Fields


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    style: str = "plain"  # Or "small", "subheading", or the tone of a box, such as "alert".


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[str]
    tone: str = ""  # Puts them in a box.


@dataclass(frozen=True, slots=True)
class Facts:
    """Names on the left, values on the right."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Headlines:
    cards: Sequence[Card]


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    svg: str
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Charts:
    """Side by side."""

    charts: Sequence[Chart]


@dataclass(frozen=True, slots=True)
class Form:
    """A table to fill in by hand. Only its first column has entries."""

    titles: Sequence[str]
    entries: Sequence[str]


Block = Text | Bullets | Facts | Headlines | Fields | Charts | Form


def small(text: str) -> Text:
    return Text(text, "small")


def warning(text: str) -> Text:
    return Text(text, "warning")


def subheading(text: str) -> Text:
    return Text(text, "subheading")
