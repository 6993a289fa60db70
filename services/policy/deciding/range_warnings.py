"""Row warnings for values that training never saw."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.table import category_key
from rulegrove.services.data.patterns import categoricals
from rulegrove.services.runtime.phrases import quoted

BETWEEN_WARNINGS = "; "

Remarks = tuple[list[str], np.ndarray]  # Texts, the first empty, and each row's place in them.


def range_warnings(
    frame: pd.DataFrame,
    bins: Iterable[Bins],
    first: Iterable[Remarks] = (),
    last: Iterable[Remarks] = (),
) -> pd.Series:
    # Rows with the same warnings share a number, so that each text is put together only once.
    texts, of_row = [""], np.zeros(len(frame), dtype=np.int64)
    by_column = (_remarks(frame[each.column], each) for each in bins if each.column in frame)
    for remarks, picks in chain(first, *by_column, last):
        if not (rows := np.flatnonzero(picks)).size:
            continue
        places, pairs = pd.factorize(of_row[rows] * len(remarks) + picks[rows])
        of_row[rows] = len(texts) + places
        for earlier, remark in zip(*np.divmod(pairs, len(remarks)), strict=True):
            texts.append(BETWEEN_WARNINGS.join(filter(None, [texts[earlier], remarks[remark]])))
    return pd.Series(categoricals(texts, [of_row])[0], frame.index)


def joined(first: pd.Series, second: pd.Series) -> pd.Series:
    """Two columns of warnings as one."""
    if not (added := second != "").any():
        return first
    if not (earlier := first != "").any():
        return second
    first, second = first.astype("str"), second.astype("str")
    return first.mask(added & earlier, first + BETWEEN_WARNINGS) + second


def _remarks(values: pd.Series, bins: Bins) -> Iterator[Remarks]:
    if isinstance(bins, CategoryBins):
        yield _unseen_categories(values, bins)
    else:
        yield _implausible_numbers(values.to_numpy(), bins)
    if not bins.has_missing:
        missing = f"{bins.column} is missing, which it never was in training"
        yield ["", missing], values.isna().to_numpy()


def _unseen_categories(values: pd.Series, bins: CategoryBins) -> Remarks:
    seen = {category_key(label) for label in bins.labels}
    found = pd.Categorical(values)
    labels = found.categories.tolist()
    # The last is for a missing value, whose code is -1.
    is_new = np.array([*(category_key(label) not in seen for label in labels), False])
    new = compress(labels, is_new)
    how = "rare or not seen" if bins.lacks_rare else "not seen"
    texts = [f"{bins.column} {quoted(label)} was {how} in training" for label in new]
    return ["", *texts], (is_new.cumsum() * is_new).take(found.codes)


def _implausible_numbers(values: Numbers, bins: NumberBins) -> Remarks:
    """Such as an amount in cents, or a new code for "unknown"."""
    low, high = bins.plausible
    is_outside = (values < low) | (values > high)
    is_outside[is_outside] = ~np.isin(values[is_outside], bins.special_codes)
    return ["", f"{bins.column} is well outside the values seen in training"], is_outside
