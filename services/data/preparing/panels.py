"""A borrower's monthly rows in a table without an identifier.

Such rows agree in some columns far more often than chance allows, and in their outcome too. Only
whether there are such rows rests on the outcome; which rows belong together does not.
"""

import math

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers
from rulegrove.models.table import Table
from rulegrove.services.runtime.progress import Progress

MAX_FIRST_COLUMNS, MAX_COLUMNS = 3, 60
MIN_BORROWERS = 30
MAX_ROWS_EACH = 120  # On average: ten years of months.
MAX_PAIRS = 4000
MIN_SHARE = 0.2  # Of the rows, that have a partner.
CHANCE_OF_A_TWIN = 0.1
MIN_AGREEMENT = 0.5  # Cohen's kappa of two rows' outcomes.
MIN_EXCESS_AGREEMENT = 0.4  # Over that of the most similar other borrowers.
MAX_VALUE_SHARE = 0.1  # A commoner value, such as 0, tells no borrower.
ALWAYS = 0.95


def borrower_columns(table: Table, target: str, others: list[str], progress: Progress) -> list[str]:
    """Those of the other columns that together tell a borrower; none if rows do not repeat one."""
    columns = [c for c in table.columns if c.name in others and c.distinct > 1]
    columns = sorted(columns, key=lambda column: -column.distinct)[:MAX_COLUMNS]
    if not columns or columns[0].distinct < MIN_BORROWERS:
        return []
    # Missing is 0. Numbers keep their order, so that neighbours are alike.
    codes = {}
    for column in columns:
        progress.raise_if_cancelled()
        codes[column.name] = pd.factorize(table.frame[column.name], sort=True)[0] + 1
    sizes = {name: np.bincount(values) for name, values in codes.items()}
    chance = {name: float(np.sum((rows / len(table)) ** 2)) for name, rows in sizes.items()}
    # A column that stays the same for a borrower has many values, and hardly any only once.
    promise = {
        name: np.sum(rows[1:] > 1) - 2 * np.sum(rows[1:] == 1) for name, rows in sizes.items()
    }
    outcome = pd.factorize(table.frame[target])[0]
    for first in sorted(promise, key=lambda name: -promise[name])[:MAX_FIRST_COLUMNS]:
        progress.raise_if_cancelled()
        if promise[first] < MIN_BORROWERS:
            break
        tells = (codes[first] > 0) & (sizes[first][codes[first]] <= MAX_VALUE_SHARE * len(table))
        rows = np.flatnonzero(tells & (outcome >= 0))
        key = _agreeing(first, codes, chance, rows)
        values = [codes[name] for name in codes if name in key]
        if _tells_the_outcome(values, outcome, rows, progress):
            return key
    return []


def _agreeing(
    first: str, codes: dict[str, Integers], chance: dict[str, float], rows: Integers
) -> list[str]:
    """The columns in which rows agree beyond chance if they agree in the first."""
    rows = rows[np.argsort(codes[first][rows], kind="stable")]
    pairs = np.array([rows[:-1], rows[1:]])
    pairs = pairs[:, np.equal(*codes[first][pairs])]
    pairs = pairs[:, :: pairs.shape[1] // MAX_PAIRS + 1]
    agree = {name: np.equal(*values[pairs]) for name, values in codes.items()}
    key, is_partner, twins = [first], agree.pop(first), len(rows) * chance[first]
    while agree and is_partner.any():
        excess = {n: (agree[n][is_partner].mean() - chance[n]) / (1 - chance[n]) for n in agree}
        noise = {n: math.sqrt(chance[n] / (1 - chance[n]) / is_partner.sum()) for n in agree}
        # Once the key is rare enough, a column that changes from month to month must not join it.
        floor = ALWAYS if twins < CHANCE_OF_A_TWIN else 0
        alike = [name for name in agree if excess[name] > max(floor, 4 * noise[name])]
        if not alike:
            break
        key.append(name := max(alike, key=excess.__getitem__))
        is_partner, twins = is_partner & agree.pop(name), twins * chance[name]
    return key


def _tells_the_outcome(
    key: list[Integers], outcome: Integers, rows: Integers, progress: Progress
) -> bool:
    """Whether rows of one key share their outcome, and rows of the nearest other key do not.

    The column with the most values comes first.
    """
    rows = np.random.default_rng(0).permutation(rows)
    for values in key:
        progress.raise_if_cancelled()
        rows = rows[np.argsort(values[rows], kind="stable")]
    is_same = np.all([np.diff(values[rows]) == 0 for values in key], axis=0)
    borrower = np.cumsum(np.append(0, ~is_same))
    is_partner = is_same & (np.bincount(borrower)[borrower[1:]] <= MAX_ROWS_EACH)
    if is_partner.sum() < max(MIN_SHARE * len(outcome), MIN_BORROWERS):
        return False
    pairs = outcome[np.array([rows[:-1], rows[1:]])]
    within, between = _kappa(pairs[:, is_partner]), _kappa(pairs[:, ~is_same])
    return within >= MIN_AGREEMENT and within - between >= MIN_EXCESS_AGREEMENT


def _kappa(pairs: Integers) -> float:
    if not pairs.size:
        return 0.0
    by_chance = np.sum((np.bincount(pairs.ravel()) / pairs.size) ** 2)
    if by_chance > 0.995:
        return 0.0
    return float((np.mean(pairs[0] == pairs[1]) - by_chance) / (1 - by_chance))
