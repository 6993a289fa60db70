"""Phrases that the notes and errors about a file share."""

from collections.abc import Sequence

SHOWN = 5


def cure(option: str) -> str:
    """Where one of the reading options is set, in the window and on the command line."""
    return f"choose the {option.replace('_', ' ')} in the import preview, or give {_flag(option)}"


def _flag(option: str) -> str:
    return {"decimal_mark": "--decimal", "kind": "--kind COL=KIND"}.get(
        option, "--" + option.replace("_", "-")
    )


def excerpt(text: str, longest: int = 60) -> str:
    """Users' text, fit for a message of one line."""
    line = "".join(filter(str.isprintable, " ".join(text[: longest * 4].split())))
    return f'"{line}"' if len(line) <= longest else f'"{line[: longest - 3]}..."'


def listed(items: Sequence[str], total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    more = (len(items) if total is None else total) - min(len(items), SHOWN)
    return ", ".join(items[:SHOWN]) + (f" and {more:,} more" if more else "")


def damaged(name: str) -> str:
    return f"{name} is damaged or cut short. Copy or export it again."
