"""Which rows train and which are held out."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Codes, Integers, Mask
from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.preparing.outcome import Outcome, require_column
from rulegrove.services.data.preparing.repeats import first_rows, leaders_among
from rulegrove.services.data.preparing.weights import are_counts
from rulegrove.services.runtime.phrases import quoted

MIN_CELLS = 40  # Holding some out of a smaller table of counts would hide whole segments.


def choose_test_rows(table: Table, outcome: Outcome, usable: Mask, settings: DataSettings) -> Mask:
    if settings.split == "date":
        dates = split_dates(table, settings)
        start = settings.test_from
        if start is None and settings.holdout == 0:
            return np.zeros(len(table), dtype=bool)
        first = start or dates[usable].quantile(1 - settings.holdout, interpolation="higher")
        test = usable & (dates >= pd.Timestamp(first)).to_numpy()
        if not test.any() or test[usable].all():
            raise InputError(
                f"Testing from {first:%Y-%m-%d} leaves no rows on one side: {quoted(dates.name)} "
                f"runs from {dates[usable].min():%Y-%m-%d} to {dates[usable].max():%Y-%m-%d}."
            )
        return test
    if settings.split == "file":
        if not table.second_file_rows:
            raise InputError("Choose the second file, which holds the test rows.")
        return usable & (np.arange(len(table)) >= len(table) - table.second_file_rows)
    is_grouped = settings.keep_repeats_together and settings.holdout > 0
    firsts = first_rows(table, settings) if is_grouped else np.arange(len(table))
    if are_counts(table, settings) and len(np.unique(firsts[usable])) < MIN_CELLS:
        return np.zeros(len(table), dtype=bool)
    return _stratified(outcome, usable, firsts, settings.holdout, settings.seed)


def seen_in_training(table: Table, settings: DataSettings, usable: Mask, test: Mask) -> Mask:
    """The test rows of a split by date or file whose applicant has a training row too.

    None if that is most of them: the same borrowers are then followed on purpose, or each file
    numbers its rows from 1.
    """
    if (
        settings.split == "random"
        or not settings.keep_repeats_together
        or are_counts(table, settings)
    ):
        return np.zeros(len(table), dtype=bool)
    firsts = first_rows(table, settings)
    seen: Mask = usable & test & np.isin(firsts, firsts[usable & ~test])
    return seen & (seen.sum() <= (usable & test).sum() / 2)


def split_dates(table: Table, settings: DataSettings) -> pd.Series:
    if settings.split_column is None:
        raise InputError("Choose the date column to split by.")
    column = require_column(table, settings.split_column)
    if column.kind is not Kind.DATE:
        raise InputError(f"{quoted(column.name)} does not hold dates, so it cannot split by date.")
    return table.frame[column.name]


def undersampled(parts: Codes, outcome: Outcome, seed: int) -> Codes:
    """Leave only as many training rows in each class as the rarest has."""
    rng = np.random.default_rng(seed)
    training = parts == Part.TRAINING
    members = [np.flatnonzero(training & (outcome.values == k)) for k in range(2)]
    fewest = min(len(rows) for rows in members)
    parts = parts.copy()
    for rows in members:
        parts[rng.permutation(rows)[fewest:]] = Part.UNDERSAMPLED
    return parts


def _stratified(outcome: Outcome, usable: Mask, firsts: Integers, share: float, seed: int) -> Mask:
    """The first usable row of each applicant is drawn, and the others follow it."""
    rows = np.flatnonzero(usable)
    leaders = rows[leaders_among(firsts, rows)]
    sizes = np.bincount(leaders, minlength=len(usable))
    # One draw per row, whatever its class, so that correcting a label hardly moves the split.
    shuffled = np.random.default_rng(seed).permutation(len(usable))
    shuffled = shuffled[sizes[shuffled] > 0]
    strata = outcome.values[shuffled] if outcome.classes else np.zeros(len(shuffled))
    test = np.zeros(len(usable), dtype=bool)
    for stratum in np.unique(strata):
        drawn = shuffled[strata == stratum]
        reached = np.cumsum(sizes[drawn])
        n_drawn = np.count_nonzero(reached - sizes[drawn] < round(share * reached[-1]))
        test[drawn[: min(n_drawn, len(drawn) - 1)]] = True
    test[rows] = test[leaders]
    return test
