"""A column that is computed from others."""

from typing import Final, Literal

from pydantic import Field

from rulegrove.models.options import Options

# A saved formula keeps its meaning. Language 1 takes a month for its first day, and leaves the
# rounding errors of binary arithmetic in.
Language = Literal[1, 2]
LANGUAGE: Final = 2


class DerivedColumn(Options):
    name: str
    formula: str  # As typed. It may use the file's columns, and derived ones before it.
    language: Language = LANGUAGE
    special_codes: dict[str, tuple[float, ...]] = Field(default_factory=dict)  # Of its sources.

    def __hash__(self) -> int:
        """pydantic's own would fail on the dict."""
        return hash((self.name, self.formula))

    def __str__(self) -> str:
        return f"{self.name} = {self.formula}"
