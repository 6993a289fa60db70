"""The words that SPSS and Stata keep for a column's codes."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.table import category_key
from rulegrove.services.data.reading.values.cells import Cells, as_text, mask

MAX_UNLABELLED_SHARE = 0.05


def is_coded(cells: Cells, labels: dict[str, str]) -> bool:
    """By the whole column. An amount may have labels for 0 and 99, and is still an amount."""
    labelled = mask(pc.is_in(cells.text, pa.array(list(labels))))
    others = ~labelled & ~cells.among([""])
    is_slip = cells.rows(others) <= MAX_UNLABELLED_SHARE * cells.rows(labelled)
    return bool(len(labels) > 1 and others.sum() < labelled.sum() and is_slip)


def suits(labels: dict[str, str], known: Collection[str]) -> bool:
    """Whether a later file's labels apply. The project may know the column by its codes."""
    keys = set(map(category_key, known))
    return keys.isdisjoint(labels) or not keys.isdisjoint(map(category_key, labels.values()))


def with_labels(column: pa.Array, labels: dict[str, str]) -> pa.Array:
    codes = as_text(column)
    places = pc.index_in(codes, pa.array(list(labels)))
    return pc.coalesce(pa.array(list(labels.values())).take(places), codes)
