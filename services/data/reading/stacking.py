"""Rows that were read apart, as one frame."""

from collections.abc import Sequence

import pandas as pd
from pandas.api.types import union_categoricals

from rulegrove.models.table import Kind, category_key, kind_of


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The first frame's columns, with missing values where a later one lacks a column."""
    columns = {}
    for name, first in frames[0].items():
        parts = [f[name] if name in f else first[:0].reindex(range(len(f))) for f in frames]
        is_category = kind_of(first) is Kind.CATEGORY
        columns[name] = _one_spelling(parts) if is_category else pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, frames))), copy=False)


def _one_spelling(parts: list[pd.Series]) -> pd.Series:
    """A label may be spelled one way in one part and another way in the next. The first holds."""
    spellings: dict[str, str] = {}
    respelled = [
        part.cat.rename_categories(
            pd.Index([spellings.setdefault(category_key(x), x) for x in part.cat.categories], "str")
        )
        for part in parts
    ]
    return pd.Series(union_categoricals(respelled))
