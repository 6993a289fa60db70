"""The pages of the manual, and a search through them."""

import re
from dataclasses import dataclass
from pathlib import Path

from rulegrove.services.runtime.embedded import MANUAL

INDEX = "index.md"


@dataclass(frozen=True, slots=True)
class ManualPage:
    path: Path
    title: str
    text: str

    def mentions(self, words: str) -> bool:
        text = self.text.casefold()
        return all(word in text for word in words.casefold().split())


def manual_pages(folder: Path = MANUAL) -> list[ManualPage]:
    """The index, the pages in the order in which it links to them, then any others."""
    pages = {path.relative_to(folder).as_posix(): _read(path) for path in folder.rglob("*.md")}
    linked = re.findall(r"\]\(([^)#]+\.md)", pages[INDEX].text) if INDEX in pages else []
    order = dict.fromkeys([INDEX, *linked, *sorted(pages)])
    return [pages[name] for name in order if name in pages]


def anchor_of(heading: str) -> str:
    """What follows # in a link to this heading, as on the usual Markdown sites."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def _read(path: Path) -> ManualPage:
    text = path.read_text("utf-8")
    title = re.match(r"\s*# +(.+)", text)
    return ManualPage(path.resolve(), title[1].strip() if title else path.stem, text)
