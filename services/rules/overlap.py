"""When two rules count as the same."""

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.rules.row_bits import Bits, count

LEAST_OVERLAP = 0.7


def overlaps(bits: Bits, others: Bits, n_rows: int) -> Numbers:
    """Per other rule, the rows that both match over those that either matches.

    It is also taken for the rows they miss, and the lower counts, or any two broad rules would
    look alike.
    """
    return signed_overlaps(bits, others, n_rows)[:, 0]


def signed_overlaps(bits: Bits, others: Bits, n_rows: int) -> Numbers:
    """Other rules x (as they are, their opposites)."""
    both = np.bitwise_count(others & bits).sum(axis=1, dtype=np.int64)
    theirs = np.bitwise_count(others).sum(axis=1, dtype=np.int64) - both
    ours = count(bits) - both
    neither = n_rows - both - ours - theirs
    alike, unlike = np.minimum(both, neither), np.minimum(ours, theirs)
    shared = np.column_stack([alike, unlike])
    return np.asarray(
        shared / np.maximum(shared + np.column_stack([ours + theirs, both + neither]), 1)
    )
