"""Cut points that the user has fixed for a column, or limited to a rounding step."""

from dataclasses import replace
from decimal import Decimal

import numpy as np

from rulegrove.models.bins import NumberBins
from rulegrove.models.settings.pipeline import DataSettings


def with_fixed_cuts(bins: NumberBins, settings: DataSettings) -> NumberBins:
    if cuts := settings.cuts.get(bins.column):
        return replace(bins, cuts=tuple(sorted(set(cuts))))
    if step := settings.rounding.get(bins.column):
        multiples = np.unique(np.round(np.array(bins.cuts) / step))
        # In decimal, since 3 * 0.1 would print as 0.30000000000000004.
        exact = {float(Decimal(repr(step)) * int(k)) for k in multiples[np.isfinite(multiples)]}
        return replace(bins, cuts=tuple(sorted(exact)))
    return bins
