"""What a later file, or a database, is read against."""

from dataclasses import replace

import pandas as pd

from rulegrove.models.bins import CategoryBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.table import Table


def known_categories(table: Table, dataset: Dataset, column: str) -> list[str]:
    """A table saved without customer data has no labels left, but its bins do.

    They decide whether NA is a place or a missing value, and whether 7 is the code 007.
    """
    trained = [b.labels for b in dataset.bins if isinstance(b, CategoryBins) and b.column == column]
    return [*pd.Categorical(table.frame[column]).categories] or [*(trained[0] if trained else ())]


def reference_table(table: Table, dataset: Dataset) -> Table:
    if len(table):
        return table
    kinds = {
        bins.column: pd.CategoricalDtype(
            pd.Index(known_categories(table, dataset, bins.column), "str")
        )
        for bins in dataset.bins
        if isinstance(bins, CategoryBins) and table.frame[bins.column].dtype == "category"
    }
    return replace(table, frame=table.frame.astype(kinds))
