"""Weights: how many loans each row stands for, as a sample's weights or as counts."""

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.column_names import english_words
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.runtime.phrases import counted, listing, quoted

MAX_WEIGHT = 1e15
MIN_SHARED_CELLS = 0.2
MAX_STRATA = 12  # A sample seldom has more whole weights than this.
COUNT_WORDS = {"count", "counts", "cnt", "n", "freq", "frequency", "loans", "accounts", "cases"}


def weight_column(settings: DataSettings) -> str | None:
    names = [name for name, role in settings.roles.items() if role is Role.WEIGHT]
    if len(names) > 1:
        raise InputError(
            f"Only one column can be the weight, and {listing([*map(quoted, names)])} are. "
            "Give the others another role."
        )
    return names[0] if names else None


def read_weights(table: Table, settings: DataSettings, in_use: Mask) -> Numbers | None:
    """None without a weight column. A row that is not in use may lack one, and then weighs 1."""
    name = weight_column(settings)
    if name is None:
        return None
    column = require_column(table, name)
    if column.name == settings.target:
        raise InputError(f"{quoted(name)} cannot be both the outcome and the weight.")
    if column.kind is not Kind.NUMBER:
        raise InputError(f"{quoted(name)} cannot be the weight: it is not a number column.")
    weights = table.frame[column.name].to_numpy()
    faults = {
        "The weight {} is missing in {}, first in row {:,}.": np.isnan(weights),
        "The weight {} is negative in {}, first in row {:,}.": weights < 0,
        "The weight {} is too large in {}, first in row {:,}.": weights > MAX_WEIGHT,
    }
    for sentence, faulty in faults.items():
        if (rows := np.flatnonzero(faulty & in_use)).size:
            raise InputError(
                sentence.format(quoted(name), counted(len(rows), "row"), rows[0] + 1)
                + " Correct it, or leave those rows out with a row filter."
            )
    return np.where(np.logical_or.reduce(list(faults.values())), 1.0, weights)


def are_counts(table: Table, settings: DataSettings) -> bool | None:
    """Whether the table sums loans up, with a row for each outcome of each combination of values.

    None if its weights could be counts or a sample's.
    """
    name = weight_column(settings)
    if name is None or settings.weights_are == "sampling":
        return False
    weights = table.frame[require_column(table, name).name].dropna()
    is_whole, n_values = bool((weights % 1 == 0).all()), weights.nunique()
    if settings.weights_are == "counts" and not is_whole:
        raise InputError(f"{quoted(name)} cannot hold counts: it has fractions.")
    if settings.weights_are == "counts" or not is_whole:
        return is_whole
    cells = table.frame.drop(columns=[name, settings.target or name], errors="ignore")
    if n_values < 3 or cells.empty:
        return False
    is_named = bool(COUNT_WORDS & set(english_words(name)))
    if cells.duplicated(keep=False).mean() > MIN_SHARED_CELLS:
        is_one_row_each = not table.frame.drop(columns=name).duplicated().any()
        if is_named or is_one_row_each:
            return True
    return None if is_named or n_values > MAX_STRATA else False
