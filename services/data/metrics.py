"""Figures of merit. `bad` is always a mask, and a higher score is always riskier."""

import math

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.metrics import Classification, Confusion

Z_95 = 1.959963984540054


def counts_by_score(bad: Mask, scores: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The distinct scores, rising, with the good and the bad rows at each."""
    distinct, rows = np.unique(scores, return_counts=True)
    bad_scores, bad_rows = np.unique(scores[bad], return_counts=True)
    bads = np.zeros(len(distinct))
    bads[np.searchsorted(distinct, bad_scores)] = bad_rows
    return distinct, rows - bads, bads


def auc_of_counts(goods: Numbers, bads: Numbers) -> float:
    """AUC from counts at rising scores. Ties count half; NaN unless both classes occur."""
    pairs = goods.sum() * bads.sum()
    return float((bads * (np.cumsum(goods) - goods / 2)).sum() / pairs) if pairs else math.nan


def auc(bad: Mask, scores: Numbers) -> float:
    return auc_of_counts(*counts_by_score(bad, scores)[1:])


def roc_curve(bad: Mask, scores: Numbers) -> tuple[Numbers, Numbers]:
    """The shares of good and of bad rows flagged, as the cut-off falls."""
    _, goods, bads = counts_by_score(bad, scores)
    return _share_above(goods), _share_above(bads)


def _share_above(counts: Numbers) -> Numbers:
    return np.concatenate([[0.0], np.cumsum(counts[::-1])]) / max(counts.sum(), 1.0)


def confusion(bad: Mask, flagged: Mask) -> Confusion:
    true_positives = int(np.count_nonzero(bad & flagged))
    false_negatives = int(np.count_nonzero(bad)) - true_positives
    false_positives = int(np.count_nonzero(flagged)) - true_positives
    return Confusion(
        true_positives,
        false_negatives,
        false_positives,
        len(bad) - true_positives - false_negatives - false_positives,
    )


def classification(bad: Mask, scores: Numbers, flagged: Mask) -> Classification:
    _, goods, bads = counts_by_score(bad, scores)
    area = auc_of_counts(goods, bads)
    widest = float(np.abs(_share_above(bads) - _share_above(goods)).max())
    return Classification(area, math.nan if math.isnan(area) else widest, confusion(bad, flagged))


def flagging_cutoff(bad: Mask, scores: Numbers) -> float:
    """The cut-off above which lie about as many rows as are bad.

    Even odds would flag nobody in a portfolio where bad loans are rare.
    """
    distinct, goods, bads = counts_by_score(bad, scores)
    above = len(bad) - np.cumsum(goods + bads)
    choices = above[:-1] if len(above) > 1 else above  # Flag somebody, if scores differ at all.
    return float(distinct[np.argmin(np.abs(choices - bads.sum()))])


def wilson_interval(hits: int, rows: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    if rows == 0:
        return math.nan, math.nan
    centre = (hits + Z_95**2 / 2) / (rows + Z_95**2)
    radius = Z_95 * math.sqrt(hits * (rows - hits) / rows + Z_95**2 / 4) / (rows + Z_95**2)
    return max(centre - radius, 0.0), min(centre + radius, 1.0)


def auc_interval(
    bad: Mask, scores: Numbers, rival: Numbers | None = None
) -> tuple[float, float, float]:
    """AUC, or its excess over a rival's on the same rows, then DeLong's 95% bounds."""
    if min(np.count_nonzero(bad), np.count_nonzero(~bad)) < 2:
        return math.nan, math.nan, math.nan
    placed = _placements(bad, scores)
    if rival is not None:
        placed -= _placements(bad, rival)
    variance = sum(part.var(ddof=1) / len(part) for part in (placed[bad], placed[~bad]))
    centre, radius = float(placed[bad].mean()), Z_95 * math.sqrt(variance)
    return centre, max(centre - radius, 0.0 if rival is None else -1.0), min(centre + radius, 1.0)


def _placements(bad: Mask, scores: Numbers) -> Numbers:
    """Per row, the share of the other class that it is rightly ranked against."""
    distinct, goods, bads = counts_by_score(bad, scores)
    goods_below = (np.cumsum(goods) - goods / 2) / goods.sum()
    bads_above = 1 - (np.cumsum(bads) - bads / 2) / bads.sum()
    position = np.searchsorted(distinct, scores)
    return np.where(bad, goods_below[position], bads_above[position])
