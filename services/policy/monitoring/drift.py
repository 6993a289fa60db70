"""How far scores and columns have moved from the training rows: the population stability index."""

import math

import numpy as np
import pandas as pd
from scipy.special import chdtri

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import ColumnDrift, State
from rulegrove.models.rules import CategorySet
from rulegrove.services.policy.adjusting.curves import N_BANDS, band_numbers
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.scored import ScoredCases
from rulegrove.services.rules.wording import describe_condition

PSI_WATCH, PSI_SHIFT = 0.1, 0.25


def psi(
    reference: Numbers, reference_rows: Numbers, scores: Numbers, weights: Numbers | None = None
) -> float:
    """Over about ten equal bands of the reference's scores, which are distinct and rising."""
    band = np.unique(band_numbers(reference_rows), return_inverse=True)[1]
    tops = reference[np.flatnonzero(np.diff(band))]
    expected = np.bincount(band, reference_rows) / reference_rows.sum()
    return _index(expected, _shares(np.searchsorted(tops, scores), weights, len(expected)))


def score_psi(reference: ScoredCases, cases: ScoredCases) -> float:
    if not (len(reference) and len(cases)):
        return math.nan
    distinct, index = np.unique(reference.scores, return_inverse=True)
    rows = np.bincount(index, reference.weights).astype(float)
    return psi(distinct, rows, cases.scores, cases.weights)


def psi_state(value: float, cases: int, reference_rows: int, n_bands: int = N_BANDS) -> State:
    """By the usual limits, once the value is more than chance gives one time in twenty."""
    if cases < MIN_CASES:
        return State.UNKNOWN
    by_chance = chdtri(max(n_bands - 1, 1), 0.05) * (1 / cases + 1 / reference_rows)
    if value <= max(PSI_WATCH, by_chance):
        return State.OK
    return State.ACT if value > PSI_SHIFT else State.WATCH


def describe_psi(value: float, cases: int = MIN_CASES) -> str:
    if cases < MIN_CASES:
        return "too few to judge"
    return "shifted" if value > PSI_SHIFT else "watch" if value > PSI_WATCH else "stable"


def column_drift(
    bins: Bins,
    development: tuple[Integers, Numbers],
    live: tuple[pd.Series, Numbers],
    is_in_policy: bool,
    dictionary: Dictionary,
) -> ColumnDrift:
    """`development` holds the training rows' bin codes, `live` the values; each with weights."""
    (codes, weights), (values, live_weights) = development, live
    band_of = _bands(bins, np.bincount(codes, weights, bins.n_codes).astype(float))
    n_bands, before, now = int(band_of.max()) + 3, band_of[codes], band_of[bins.encode(values)]
    missing, unseen = n_bands - 2, n_bands - 1  # The bins hide these among what training had.
    if isinstance(bins, CategoryBins):
        now[CategorySet(bins.column, bins.labels, negated=True).covers(values)] = unseen
    if not bins.has_missing:
        now[values.isna().to_numpy()] = missing
    occurring = np.union1d(before, now)
    expected = _shares(before, weights, n_bands)[occurring]
    actual = _shares(now, live_weights, n_bands)[occurring]
    value = _index(expected, actual)
    moved = occurring[np.argmax((actual - expected) * np.log(actual / expected))]
    name = dictionary.name(bins.column)
    words = {missing: f"{name} is missing", unseen: f"{name} has a category not seen in training"}
    return ColumnDrift(
        bins.column,
        is_in_policy,
        value,
        psi_state(value, len(values), len(codes), len(occurring)),
        words.get(moved) or describe_condition(bins.condition(band_of == moved), dictionary),
        float(np.average(before == moved, weights=weights)),
        float(np.average(now == moved, weights=live_weights)),
    )


def _bands(bins: Bins, rows: Numbers) -> Integers:
    """Per code its band: tenths of a number column's ordinary values, and each other code apart."""
    bands = np.arange(bins.n_codes) + N_BANDS
    if isinstance(bins, NumberBins) and (ordinary := rows[: bins.missing_code]).any():
        bands[: len(ordinary)] = band_numbers(ordinary).clip(max=N_BANDS - 1)
    return np.unique(bands, return_inverse=True)[1]


def _shares(bands: Integers, weights: Numbers | None, n_bands: int) -> Numbers:
    """An empty band counts as half a case."""
    rows = np.bincount(bands, None if weights is None else weights / weights.mean(), n_bands)
    return np.asarray(np.where(rows > 0, rows, 0.5) / len(bands))


def _index(expected: Numbers, actual: Numbers) -> float:
    return float(((actual - expected) * np.log(actual / expected)).sum())
