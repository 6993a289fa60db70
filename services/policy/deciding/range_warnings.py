"""Row warnings for values that training never saw."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.table import category_key
from rulegrove.services.runtime.phrases import quoted

BETWEEN_WARNINGS = "; "


def range_warnings(frame: pd.DataFrame, bins: Iterable[Bins]) -> pd.Series:
    warnings = pd.Series("", index=frame.index, dtype="str")
    for column in bins:
        if column.column not in frame:
            continue
        values = frame[column.column]
        if isinstance(column, CategoryBins):
            warnings = joined(warnings, _unseen_categories(values, column))
        else:
            warnings = joined(warnings, _implausible_numbers(values, column))
        if not column.has_missing and values.hasnans:
            missing = f"{column.column} is missing, which it never was in training"
            warnings = joined(warnings, _texts(["", missing], values.isna().to_numpy(np.int8)))
    return warnings


def joined(first: pd.Series, second: pd.Series) -> pd.Series:
    """Two columns of warnings as one."""
    if not (added := second != "").any():
        return first
    return first.mask(added & (first != ""), first + BETWEEN_WARNINGS) + second


def _unseen_categories(values: pd.Series, bins: CategoryBins) -> pd.Series:
    seen = {category_key(label) for label in bins.labels}
    found = pd.Categorical(values)
    texts = [
        ""
        if category_key(label) in seen
        else f"{bins.column} {quoted(label)} was not seen in training"
        for label in found.categories
    ]
    return _texts([*texts, ""], found.codes)  # A missing value's code is -1.


def _implausible_numbers(values: pd.Series, bins: NumberBins) -> pd.Series:
    """Such as an amount in cents, or a new code for "unknown"."""
    low, high = bins.plausible
    is_outside = ((values < low) | (values > high)) & ~values.isin(bins.special_codes)
    text = f"{bins.column} is well outside the values seen in training"
    return _texts(["", text], is_outside.to_numpy(np.int8))


def _texts(texts: list[str], codes: np.ndarray) -> pd.Series:
    return pd.Series(pd.array(texts, dtype="str").take(codes))
