"""Which way a column moves the risk: one way, unless the rows clearly show a turn."""

import numpy as np
from scipy.optimize import isotonic_regression

from rulegrove.models.arrays import Numbers
from rulegrove.models.search.evidence import Trend

TURN_CHI_SQUARE = 15.0  # About one column in 300 without a turn gets so far by chance.
TURN_SHARE = 0.25  # Of what one direction explains. On many rows any small kink is significant.


def find_trend(
    totals: Numbers, outcomes: Numbers, variance: float, must_turn: bool = False
) -> tuple[Trend, int]:
    """From the weight and the weighted outcome of each bin; with the bin at which it turns."""
    weights = np.maximum(totals, 1e-9)
    rates = outcomes / weights

    def deviance(fitted: Numbers) -> float:
        return float(totals @ (rates - fitted) ** 2 / variance)

    def monotone(bins: slice, rises: bool) -> Numbers:
        return np.asarray(
            isotonic_regression(rates[bins], weights=weights[bins], increasing=rises).x
        )

    rising, falling = (deviance(monotone(slice(None), rises)) for rises in (True, False))
    found, least = (Trend.RISES if rising < falling else Trend.FALLS, 0), min(rising, falling)
    if not must_turn:
        explained = deviance(np.full(len(rates), outcomes.sum() / weights.sum())) - least
        least -= max(TURN_CHI_SQUARE, TURN_SHARE * explained)
    if deviance(rates) >= least:
        return found
    for split in range(1, len(rates)):
        for trend, first in ((Trend.PEAK, True), (Trend.VALLEY, False)):
            arms = (monotone(slice(split), first), monotone(slice(split, None), not first))
            fitted = np.concatenate(arms)
            if (own := deviance(fitted)) < least - 1e-6:
                found, least = (trend, int(fitted.argmax() if first else fitted.argmin())), own
    return found
