"""Whether a category's own loans show that it is risky, so that a rule may name it as such."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.data.metrics import are_counts

MIN_LOANS = 10
CHANCE = 0.2


def proven_risky(
    values: pd.Series, bad: Mask, weights: Numbers | None, chance: float = CHANCE
) -> set[str]:
    """Those with ten loans, and more bad ones than the overall rate gives with this chance."""
    weights = np.ones(len(bad)) if weights is None else weights
    codes, names = pd.factorize(values)
    loans, sizes, bads = (
        np.bincount(codes + 1, each, len(names) + 1)[1:]
        for each in (weights if are_counts(weights) else None, weights, weights * bad)
    )
    rate, n_bad = np.average(bad, weights=weights), loans * bads / sizes
    tail = betainc(np.maximum(n_bad, 1e-9), loans - n_bad + 1, rate)
    is_proven = (loans >= MIN_LOANS) & (bads > rate * sizes) & (tail <= chance)
    return {str(name) for name in names[is_proven]}
