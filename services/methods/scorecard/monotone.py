"""The best way to join neighbouring fine bins so that the bad rate only rises or only falls."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from rulegrove.models.arrays import Numbers

# A further bin must add this much chi-square: the first on a few rows, where a finer scorecard
# still predicts better, and the second, significant at 5%, on many.
MIN_GAINS, AT_ROWS = (0.5, 3.84), (1000, 10_000)
# And more in a strong column, where differences too small to matter are significant all the same.
RELATIVE_GAIN = 0.02


def monotone_partition(
    goods: Numbers,
    bads: Numbers,
    rows: Numbers,
    signs: Sequence[int],
    min_rows: int,
    max_bins: int,
    min_gain: float = 0.0,
) -> list[int]:
    """Where each new bin starts. A sign of 1 lets the bad rate rise, -1 fall, and 0 do both."""
    totals, bad, counted = (_range_sums(values) for values in (goods + bads, bads, rows))
    allowed = (counted >= max(min_rows, 1)) & (totals > 0)
    if not allowed[0, -1]:
        return []
    rates = np.clip(np.divide(bad, totals, out=np.zeros_like(bad), where=allowed), 0, 1)
    fit = 2 * totals * (xlogy(rates, rates) + xlogy(1 - rates, 1 - rates))
    fit[~allowed] = -np.inf
    found = [one for sign in signs for one in _best_by_size(fit, sign * rates, max_bins)]
    strength = max(value for value, _ in found) - fit[0, -1]
    relative = RELATIVE_GAIN * math.sqrt(strength * rows.sum() / 1000)
    penalty = max(min_gain, float(np.interp(rows.sum(), AT_ROWS, MIN_GAINS)), relative)
    return max(found, key=lambda one: one[0] - penalty * len(one[1]))[1]


def _range_sums(values: Numbers) -> Numbers:
    """Entry i, j is the sum of values[i:j]."""
    running = np.concatenate([[0.0], np.cumsum(values)])
    return running[None, :] - running[:, None]


def _best_by_size(fit: Numbers, rates: Numbers, max_bins: int) -> list[tuple[float, list[int]]]:
    """For 1, 2, ... bins with rising rates, the highest fit and its starts.

    Dynamic programming: best[i, j] is the highest fit of the first j fine bins whose last bin
    starts at i.
    """
    end = len(fit) - 1
    rises = rates[:, :, None] <= rates[None, :, :]
    best = np.full_like(fit, -np.inf)
    best[0] = fit[0]
    found: list[tuple[float, list[int]]] = [(float(fit[0, end]), [])]
    previous = []
    for _ in range(max_bins - 1):
        before = np.where(rises, best[:, :, None], -np.inf)
        previous.append(before.argmax(axis=0))
        best = before.max(axis=0) + fit
        start, stop, starts = int(best[:, end].argmax()), end, list[int]()
        value = float(best[start, end])
        if value == -np.inf:
            break
        for step in reversed(previous):
            starts.insert(0, start)
            start, stop = int(step[start, stop]), start
        found.append((value, starts))
    return found
