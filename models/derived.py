"""A column that is computed from others."""

from rulegrove.models.options import Options


class DerivedColumn(Options):
    name: str
    formula: str  # As typed. It may use the file's columns, and derived ones before it.

    def __str__(self) -> str:
        return f"{self.name} = {self.formula}"
