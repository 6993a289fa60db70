"""The values of a column at which its conditions can change their answer."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulegrove.models.rules import CategorySet, Condition, Interval

UNSEEN_CATEGORY = "a label never seen before"


def edge_values(conditions: Sequence[Condition]) -> pd.Series:
    """For conditions on one column: a value for every combination of answers, missing too."""
    labels = [label for c in conditions if isinstance(c, CategorySet) for label in c.labels]
    intervals = [c for c in conditions if isinstance(c, Interval)]
    if not intervals:
        return pd.Series([*dict.fromkeys(labels), UNSEEN_CATEGORY, None], dtype="str")
    bounds = [bound for c in intervals for bound in (c.low, c.high, *c.also, *c.never)]
    edges = np.array([0.0, *filter(math.isfinite, bounds)])
    beside = [np.nextafter(edges, -math.inf), np.nextafter(edges, math.inf)]
    return pd.Series(np.unique(np.concatenate([edges, *beside, [math.nan]])))
