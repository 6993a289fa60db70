"""An order of rows that depends on their values alone, and not on their places in the file."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegrove.models.arrays import Codes, Integers
from rulegrove.models.dataset import Dataset, Part

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so that multiplying loses nothing.


def order_by_content(columns: Iterable[NDArray[Any]]) -> Integers:
    """Sorts by a hash of these codes or numbers. Rows that tie are interchangeable."""
    keys = np.zeros(1, dtype=np.uint64)
    for values in columns:
        is_float = values.dtype == np.float64
        keys = (keys ^ (values.view(np.uint64) if is_float else values)) * MULTIPLIER
        keys ^= keys >> np.uint64(29)
    return np.argsort(keys)


def ignores_order(parts: Codes) -> bool:
    """With test rows the file's order has already decided the split, so nothing would be won."""
    return not np.any(parts == Part.TEST)


def ordered_training_rows(dataset: Dataset) -> Integers:
    """The training rows in the order in which random draws see them."""
    rows = dataset.training_rows
    if not ignores_order(dataset.parts):
        return rows
    by_name = sorted(range(len(dataset.bins)), key=dataset.columns.__getitem__)
    numbers = [own[rows] for own in (dataset.outcome, dataset.weights) if own is not None]
    return rows[order_by_content([*dataset.codes[rows].T[by_name], *numbers])]
