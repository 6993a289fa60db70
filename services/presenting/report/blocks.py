"""What a report is made of. Every text is plain; the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulegrove.services.presenting.fields import Fields


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    style: str = "plain"  # Or "small", "subheading", or the tone of a box, such as "alert".


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, slots=True)
class Facts:
    """Names on the left, values on the right."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Headlines:
    metrics: Sequence[tuple[str, str, str]]  # Title, value and detail.


@dataclass(frozen=True, slots=True)
class Grid:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]  # A cell's lines after the first are set smaller.
    words: Sequence[int] = (0,)  # The columns that hold words. The others hold figures.
    styles: Sequence[str] = ()  # Per row, the box style that colours its first cell.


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


Block = Text | Bullets | Facts | Headlines | Grid | Fields | Charts


def small(text: str) -> Text:
    return Text(text, "small")


def warning(text: str) -> Text:
    return Text(text, "warning")


def subheading(text: str) -> Text:
    return Text(text, "subheading")
