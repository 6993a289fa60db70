"""Weights: how many loans each row stands for, as a sample's weights or as counts."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.data.preparing.vocabulary import has, plain, terms
from rulegrove.services.runtime.phrases import counted, listing, quoted

MAX_WEIGHT = 1e15
MIN_SHARED_CELLS = 0.5
MAX_STRATA = 12  # A sample seldom has more whole weights than this.
MIN_BODY_WEIGHT = 5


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
    if n_values < 3:
        return False
    if _is_summed_up(table, name, settings):
        return True
    return None if has(plain(name), "weights", "counts") or n_values > MAX_STRATA else False


def _is_summed_up(table: Table, name: str, settings: DataSettings) -> bool:
    """Without this column no row repeats, though many differ in the outcome alone."""
    others = [column for column in table.columns if column.name not in (name, settings.target)]
    if not others or max(column.distinct for column in others) > 0.9 * len(table):
        return False
    cells = table.frame[[column.name for column in others]]
    is_paired = cells.duplicated(keep=False).mean() > MIN_SHARED_CELLS
    return bool(is_paired and not table.frame.drop(columns=name).duplicated().any())


def find_weights(
    table: Table, settings: DataSettings, columns: list[str], rows: Integers, outcome: Numbers
) -> dict[str, str]:
    """Those of the columns that look like weights, and why. `outcome` is that of the rows."""
    if weight_column(settings):
        return {}
    found = {}
    for name in columns:
        values, words = table.frame[name].take(rows), plain(name)
        if kind_of(values) is not Kind.NUMBER or not (values >= 0).all():
            continue
        if _follow_the_outcome(values.to_numpy(), outcome):
            found[name] = "it is larger for every row of the commoner outcome, as in a sample"
        elif has(words, "weights", "names") or _is_no_bodys_weight(words, values):
            found[name] = "its name says so"
        elif _may_count(words, table, name) and _is_summed_up(table, name, settings):
            found[name] = "each combination of values has one row for each outcome"
    return found


def _follow_the_outcome(numbers: Numbers, outcome: Numbers) -> bool:
    """All bad loans were kept, and one good loan in so many. Codes of 1 and 2 are no weights."""
    bad, good = numbers[outcome == 1], numbers[outcome == 0]
    if not (bad.size and good.size) or bad.size + good.size < len(numbers) or bad.min() <= 0:
        return False
    is_apart = bad.max() < good.min() and good.max() > 2 * bad.min()
    return bool(is_apart and len(np.unique(numbers)) <= MAX_STRATA)


def _is_no_bodys_weight(words: str, values: pd.Series) -> bool:
    if not terms("weights", "alone").fullmatch(words) or values.min() == 0:
        return False
    return values.nunique() <= MAX_STRATA or (len(words) > 1 and values.min() < MIN_BODY_WEIGHT)


def _may_count(words: str, table: Table, name: str) -> bool:
    richest = max(table.columns, key=lambda column: column.distinct)
    is_likely = name == richest.name or has(words, "weights", "counts")
    return is_likely and richest.distinct > 2 and bool((table.frame[name] % 1 == 0).all())
