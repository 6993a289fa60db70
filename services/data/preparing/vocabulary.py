"""The terms of `resources/column_names.toml`, and how a name or a category is matched to them."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from typing import Any

from rulegrove.services.runtime.embedded import RESOURCES

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """Lower-case words between single spaces, without accents or digits."""
    letters = unicodedata.normalize("NFKD", text)
    spaced = _WORD_BREAK.sub(" ", "".join(c for c in letters if not unicodedata.combining(c)))
    return " ".join(re.findall(r"[a-z]+|[^\W\d_a-z]+", spaced.casefold()))


@cache
def sections() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "column_names.toml").read_text(encoding="utf-8"))


def split_terms(text: str) -> list[str]:
    return [term.strip() for term in text.split(",") if term.strip()]


@cache
def terms(*path: str) -> re.Pattern[str]:
    """Finds, in plain text, any term of the list at this path; none if there is no such list."""
    entry: Any = sections()
    for key in path:
        entry = entry.get(key, "")
    longest_first = sorted(split_terms(entry), key=len, reverse=True)
    words = [t.replace(" ", " ?").replace("*", "[a-z]*") for t in longest_first if t.isascii()]
    chinese = [term for term in longest_first if not term.isascii()]
    return re.compile("|".join([rf"\b(?:{'|'.join(words) or '(?!)'})\b", *chinese]))


def has(text: str, *path: str) -> bool:
    return terms(*path).search(text) is not None


def stands_alone(text: str, *path: str) -> bool:
    """Whether the text has such a term, and otherwise only says whose it is or how it is coded."""
    rest, found = terms(*path).subn(" ", text)
    if not found or is_about_a_thing(rest):
        return False
    rest = terms(path[0], "units").sub(" ", rest)
    for others in ("people", "things", "fillers"):
        rest = terms("words", others).sub(" ", rest)
    return not rest.strip()


def is_about_a_thing(text: str) -> bool:
    """A "customer's account" is a thing, and an "account holder" is not."""
    after_people = terms("words", "people").split(text)[-1]
    return has(after_people, "words", "things")
