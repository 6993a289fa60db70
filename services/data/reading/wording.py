"""Phrases that the notes and errors about a file share."""

from collections.abc import Sequence

from rulegrove.models.messages import Message

SHOWN = 5
_CURES = {
    "encoding": Message.SET_ENCODING,
    "separator": Message.SET_SEPARATOR,
    "sheet": Message.SET_SHEET,
    "header_row": Message.SET_HEADER_ROW,
    "kind": Message.SET_KIND,
    "decimal": Message.SET_DECIMAL,
    "decimal_mark": Message.SET_DECIMAL,
    "date_order": Message.SET_DATE_ORDER,
    "day_count": Message.SET_DAY_COUNT,
}


def cure(option: str) -> str:
    """Where one of the reading options is set. A command names its flag instead."""
    return _CURES[option]()


def excerpt(text: str, longest: int = 60) -> str:
    """Users' text, fit for a message of one line."""
    line = "".join(filter(str.isprintable, " ".join(text[: longest * 4].split())))
    return f'"{line}"' if len(line) <= longest else f'"{line[: longest - 3]}..."'


def listed(items: Sequence[str], total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    more = (len(items) if total is None else total) - min(len(items), SHOWN)
    shown = list(items[:SHOWN])
    return Message.ITEMS_AND_MORE(items=shown, count=more) if more else Message.ITEMS(items=shown)


def damaged(name: str) -> str:
    return f"{name} is damaged or cut short. Copy or export it again."
