"""Metrics. `bad` is always a mask, and a higher score is always riskier.

With `weights` a row stands for so many loans. It is still one observation, unless they are of an
integer type: those are counts of loans that were all observed.
"""

import math

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.metrics import Classification, Confusion

Z_95 = 1.959963984540054


def counts_by_score(
    bad: Mask, scores: Numbers, weights: Numbers | None = None
) -> tuple[Numbers, Numbers, Numbers]:
    """The distinct scores, rising, with the good and the bad rows, or their weight, at each."""
    if weights is not None:
        distinct, index = np.unique(scores, return_inverse=True)
        goods, bads = (np.bincount(index, weights * side).astype(float) for side in (~bad, bad))
        return distinct, goods, bads
    distinct, rows = np.unique(scores, return_counts=True)
    bad_scores, bad_rows = np.unique(scores[bad], return_counts=True)
    bads = np.zeros(len(distinct))
    bads[np.searchsorted(distinct, bad_scores)] = bad_rows
    return distinct, rows - bads, bads


def auc_of_counts(goods: Numbers, bads: Numbers) -> float:
    """AUC from counts at rising scores. Ties count half; NaN unless both classes occur."""
    pairs = goods.sum() * bads.sum()
    return float((bads * (np.cumsum(goods) - goods / 2)).sum() / pairs) if pairs else math.nan


def auc(bad: Mask, scores: Numbers, weights: Numbers | None = None) -> float:
    return auc_of_counts(*counts_by_score(bad, scores, weights)[1:])


def macro_auc(members: Mask, scores: Numbers, weights: Numbers | None = None) -> float:
    """The mean AUC of each class that occurs against the rest. Both arrays are rows x classes."""
    areas = [auc(*one, weights) for one in zip(members.T, scores.T, strict=True)]
    return float(np.mean([area for area in areas if not math.isnan(area)] or math.nan))


def roc_curve(
    bad: Mask, scores: Numbers, weights: Numbers | None = None
) -> tuple[Numbers, Numbers]:
    """The shares of good and of bad rows flagged, as the cut-off falls."""
    _, goods, bads = counts_by_score(bad, scores, weights)
    return _share_above(goods), _share_above(bads)


def _share_above(counts: Numbers) -> Numbers:
    return np.concatenate([[0.0], np.cumsum(counts[::-1])]) / (counts.sum() or 1.0)


def total(chosen: Mask, weights: Numbers | None = None) -> float:
    """The number of the chosen rows, or their weight."""
    return float(np.count_nonzero(chosen) if weights is None else weights @ chosen)


def share(chosen: Mask, weights: Numbers | None = None, among: Mask | None = None) -> float:
    """The chosen rows' share of all rows, or of those in `among`. NaN if there are none."""
    among = np.ones(len(chosen), dtype=bool) if among is None else among
    whole = total(among, weights)
    return total(chosen & among, weights) / whole if whole else math.nan


def are_counts(weights: Numbers | None) -> bool:
    return weights is not None and np.issubdtype(weights.dtype, np.integer)


def effective_rows(hits: Mask, weights: Numbers | None = None) -> float:
    """How many unweighted rows would give the share of hits as precisely as these do."""
    if weights is None or not weights.any():
        return float(len(hits))
    if are_counts(weights):
        return float(weights.sum())
    rate = share(hits, weights)
    if hits.all() or not hits.any():
        return float(weights.sum() ** 2 / (weights @ weights))  # Kish's.
    return float(rate * (1 - rate) * weights.sum() ** 2 / np.sum((weights * (hits - rate)) ** 2))


def share_interval(hits: Mask, weights: Numbers | None = None) -> tuple[float, float]:
    """The 95% interval of the share of hits."""
    rows = effective_rows(hits, weights)
    return wilson_interval(share(hits, weights) * rows, rows)


def confusion(bad: Mask, flagged: Mask, weights: Numbers | None = None) -> Confusion:
    cells = (bad & flagged, bad & ~flagged, ~bad & flagged, ~bad & ~flagged)
    a, b, c, d = (int(np.count_nonzero(cell)) for cell in cells)
    sums = () if weights is None else tuple(total(cell, weights) for cell in cells)
    return Confusion(a, b, c, d, sums)


def classification(
    bad: Mask, scores: Numbers, flagged: Mask, weights: Numbers | None = None
) -> Classification:
    _, goods, bads = counts_by_score(bad, scores, weights)
    area = auc_of_counts(goods, bads)
    widest = float(np.abs(_share_above(bads) - _share_above(goods)).max())
    return Classification(
        area, math.nan if math.isnan(area) else widest, confusion(bad, flagged, weights)
    )


def flagging_cutoff(bad: Mask, scores: Numbers, weights: Numbers | None = None) -> float:
    """The cut-off above which lie about as many rows as are bad.

    Even odds would flag nobody in a portfolio where bad loans are rare.
    """
    distinct, goods, bads = counts_by_score(bad, scores, weights)
    above = (goods + bads).sum() - np.cumsum(goods + bads)
    choices = above[:-1] if len(above) > 1 else above  # Flag somebody, if scores differ at all.
    return float(distinct[np.argmin(np.abs(choices - bads.sum()))])


def wilson_interval(hits: float, rows: float) -> tuple[float, float]:
    """The 95% interval of a share."""
    if rows == 0:
        return math.nan, math.nan
    centre = (hits + Z_95**2 / 2) / (rows + Z_95**2)
    radius = Z_95 * math.sqrt(hits * (rows - hits) / rows + Z_95**2 / 4) / (rows + Z_95**2)
    return max(centre - radius, 0.0), min(centre + radius, 1.0)


def auc_interval(
    bad: Mask, scores: Numbers, rival: Numbers | None = None, weights: Numbers | None = None
) -> tuple[float, float, float]:
    """AUC, or its excess over a rival's on the same rows, then DeLong's 95% bounds."""
    if min(np.count_nonzero(bad), np.count_nonzero(~bad)) < 2:
        return math.nan, math.nan, math.nan
    placed = _placements(bad, scores, weights)
    if rival is not None:
        placed -= _placements(bad, rival, weights)
    (centre, of_bads), (_, of_goods) = (
        _mean_and_its_variance(placed[side], None if weights is None else weights[side])
        for side in (bad, ~bad)
    )
    radius = Z_95 * math.sqrt(of_bads + of_goods)
    return centre, max(centre - radius, 0.0 if rival is None else -1.0), min(centre + radius, 1.0)


def _mean_and_its_variance(values: Numbers, weights: Numbers | None) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    if weights is not None and are_counts(weights):
        n_loans = float(weights.sum())
        return mean, float(weights @ (values - mean) ** 2 / (n_loans - 1) / n_loans)
    errors = (values - mean) * (1.0 if weights is None else weights / weights.mean())
    return mean, float(np.sum(errors**2) / (len(values) - 1) / len(values))


def _placements(bad: Mask, scores: Numbers, weights: Numbers | None) -> Numbers:
    """Per row, the share of the other class that it is rightly ranked against."""
    distinct, goods, bads = counts_by_score(bad, scores, weights)
    goods_below = (np.cumsum(goods) - goods / 2) / goods.sum()
    bads_above = 1 - (np.cumsum(bads) - bads / 2) / bads.sum()
    position = np.searchsorted(distinct, scores)
    return np.where(bad, goods_below[position], bads_above[position])
