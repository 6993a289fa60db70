"""The data dictionary: what the bank calls each column, and what applicants are told of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property


@dataclass(frozen=True, slots=True)
class Entry:
    """One column. An empty field means the default."""

    column: str
    name: str = ""
    unit: str = ""  # Such as $, months, or a spreadsheet's format such as 0%.
    code: str = ""
    reason: str = ""  # For an applicant whose value costs points.
    missing_reason: str = ""  # For one who loses points by having no value.
    neutral_reason: str = ""  # True of any value, for wherever `reason` may not be.


@dataclass(frozen=True)
class Dictionary:
    entries: tuple[Entry, ...] = ()
    never: tuple[str, ...] = ()  # The columns in which a blank says that it never happened.
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()  # Columns with labels such as A to G.

    @cached_property
    def _by_column(self) -> dict[str, Entry]:
        return {entry.column: entry for entry in self.entries}

    def entry(self, column: str) -> Entry:
        return self._by_column.get(column) or Entry(column)

    def name(self, column: str) -> str:
        return self.entry(column).name or column

    def code(self, column: str) -> str:
        return self.entry(column).code or column

    def with_entries(self, entries: Iterable[Entry]) -> "Dictionary":
        """Each replaces the entry of its column, and an empty one removes it."""
        merged = self._by_column | {entry.column: entry for entry in entries}
        return replace(self, entries=tuple(e for e in merged.values() if e != Entry(e.column)))


RAW_NAMES = Dictionary()
