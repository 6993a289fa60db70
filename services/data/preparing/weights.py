"""Sampling weights: how many loans each row stands for."""

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.runtime.phrases import counted, listing, quoted

MAX_WEIGHT = 1e15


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
