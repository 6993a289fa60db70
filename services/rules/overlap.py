"""When two rules count as the same."""

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.rules.row_bits import Bits

LEAST_OVERLAP = 0.7


def overlaps(bits: Bits, others: Bits, n_rows: int) -> Numbers:
    """Per other rule, the rows that both match over those that either matches.

    It is also taken for the rows they miss, and the lower counts, or any two broad rules would
    look alike.
    """
    both = np.bitwise_count(others & bits).sum(axis=1, dtype=np.int64)
    either = np.bitwise_count(others | bits).sum(axis=1, dtype=np.int64)
    of_missed = (n_rows - either) / np.maximum(n_rows - both, 1)
    return np.asarray(np.minimum(both / np.maximum(either, 1), of_missed))
