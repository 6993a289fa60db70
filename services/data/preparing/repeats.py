"""Rows that describe one applicant. Tested on what it was trained on, any model looks good."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rulegrove.models.arrays import Integers
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.panels import MIN_SHARE, borrower_columns
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.weights import are_counts, weight_column
from rulegrove.services.runtime.progress import Progress

# An identifier in more of the rows than this is a placeholder, or names a branch and no applicant.
LARGEST_GROUP_SHARE = 0.1
# Rows alike are copies only if chance would give a row such a twin more rarely than this.
CHANCE_OF_A_TWIN = 0.1
COLUMNS_FOR_CHANCE = 8  # Columns go together, so that more would make any twin look improbable.

# The split, the forest, the search and the remarks all ask, and a table never changes.
_KNOWN: WeakKeyDictionary[Table, tuple[object, Integers]] = WeakKeyDictionary()


def first_rows(table: Table, settings: DataSettings, progress: Progress | None = None) -> Integers:
    """For each row, the first one of its applicant: by an identifier, as a copy, or as a month.

    In a table of counts it is the first row with the same values.
    """
    counts = weight_column(settings) if are_counts(table, settings) else None
    asked = (_identifiers(table, settings), settings.target, counts)
    known = _KNOWN.get(table)
    if known is None or known[0] != asked:
        known = _KNOWN[table] = asked, _first_rows(table, *asked, progress or Progress())
    return known[1]


def _first_rows(
    table: Table, identifiers: list[str], target: str | None, counts: str | None, progress: Progress
) -> Integers:
    others = sorted(table.columns, key=lambda column: -column.distinct)
    described = [c.name for c in others if c.name not in (*identifiers, target, counts)]
    if counts and described:
        return _first_alike(_key_of(table.frame, described))
    firsts, largest = np.arange(len(table)), max(LARGEST_GROUP_SHARE * len(table), 2)

    def joined_by(key: Integers) -> Integers:
        progress.raise_if_cancelled()
        sizes = np.bincount(key + 1)[key + 1]
        linked = np.flatnonzero((key >= 0) & (sizes > 1) & (sizes <= largest))
        if not linked.size:
            return firsts
        joined = _joined(firsts, linked, linked[_first_alike(key[linked])])
        return joined if np.bincount(joined).max() <= 2 * largest else firsts

    for name in identifiers:
        firsts = joined_by(pd.factorize(table.frame[name])[0])
    is_identified = np.mean(firsts != np.arange(len(table))) > MIN_SHARE if len(table) else True
    firsts = joined_by(_copies(table.frame, described, progress))
    if target not in table.frame or is_identified:
        return firsts
    key = borrower_columns(table, str(target), described, progress)
    return joined_by(_key_of(table.frame, key)) if key else firsts


def _key_of(frame: pd.DataFrame, columns: list[str]) -> Integers:
    return frame.groupby(columns, dropna=False, observed=True, sort=False).ngroup().to_numpy()


def _identifiers(table: Table, settings: DataSettings) -> list[str]:
    """One that the user has dropped still says who is who."""
    chosen = {name: role for name, role in settings.roles.items() if role is not Role.IGNORED}
    roles = assign_roles(table, settings.changed(roles=chosen))
    return [name for name, given in roles.items() if given.role is Role.IDENTIFIER]


def _copies(frame: pd.DataFrame, columns: list[str], progress: Progress) -> Integers:
    """A number that copies share, and -1 for the other rows."""
    rows, key = np.arange(len(frame)), np.zeros(len(frame), np.int64)
    partners = np.zeros(len(frame), np.int64)  # By key, one of its rows.
    for name in columns:  # After the first columns, few rows but copies are still alike.
        progress.raise_if_cancelled()
        values = frame[name].take(rows)
        if values.array.equals(frame[name].array.take(partners[key])):
            continue
        key = pd.factorize(key * (len(frame) + 1) + pd.factorize(values)[0] + 1)[0]
        partners[key] = rows
        is_repeated = np.bincount(key)[key] > 1
        rows, key = rows[is_repeated], key[is_repeated]
        if not rows.size:
            return np.full(len(frame), -1)
    twins = np.full(len(frame), float(len(frame)))
    for name in columns[:COLUMNS_FOR_CHANCE]:
        progress.raise_if_cancelled()
        codes = pd.factorize(frame[name])[0] + 1
        twins *= (np.bincount(codes)[codes] - 1) / len(frame)
    is_unusual = twins < CHANCE_OF_A_TWIN
    copies = np.full(len(frame), -1)
    if is_unusual[rows].sum() > 3 * twins[is_unusual].sum():  # More of them than chance gives.
        copies[rows] = np.where(is_unusual[rows], key, -1)
    return copies


def _joined(firsts: Integers, rows: Integers, partners: Integers) -> Integers:
    n_rows = len(firsts)
    ends = np.concatenate([np.arange(n_rows), rows]), np.concatenate([firsts, partners])
    links = coo_array((np.ones(len(ends[0]), bool), ends), shape=(n_rows, n_rows))
    return _first_alike(connected_components(links, directed=False)[1])


def _first_alike(key: Integers) -> Integers:
    _, first, place = np.unique(key, return_index=True, return_inverse=True)
    return first[place]


def leaders_among(firsts: Integers, rows: Integers) -> Integers:
    """For each of `rows`, the position among them of the first row of its group."""
    return _first_alike(firsts[rows])
