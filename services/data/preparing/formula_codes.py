"""The special codes that formulas take for missing values."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.data.formulas.syntax import syntax_tree
from rulegrove.services.data.preparing.special_codes import special_codes

MAX_ROWS = 50_000


def codes_in_formulas(
    table: Table, settings: DataSettings, columns: Iterable[str]
) -> dict[str, tuple[float, ...]]:
    """By all rows, since a formula may be what chooses the training rows."""
    rows = np.arange(0, len(table), len(table) // MAX_ROWS + 1)
    found = special_codes(table, settings, list(columns), rows)
    return {name: codes.all for name, codes in found.items() if codes.all}


def codes_for(formula: str, table: Table, settings: DataSettings) -> dict[str, tuple[float, ...]]:
    """Of the file's own columns. A mistake in the formula is left for its parser to name."""
    with suppress(InputError):
        named = (table.find_column(node.name) for node in syntax_tree(formula).find_all(exp.Column))
        names = {column.name for column in named if column} - {c.name for c in table.derived}
        return codes_in_formulas(table, settings, sorted(names))
    return {}
