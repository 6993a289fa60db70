"""A case as a one-row frame that the user can change."""

import numpy as np
import pandas as pd

from rulegrove.models.dataset import Dataset
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.typed_values import typed_number


def case_of(table: Table, row: int) -> pd.DataFrame:
    return table.frame.iloc[[row]].reset_index(drop=True)


def new_applicant(table: Table, dataset: Dataset) -> pd.DataFrame:
    """Starts from the training rows' medians and commonest categories, or else blank."""
    case = table.frame.iloc[:0].reindex([0])
    rows = dataset.training_rows[:20_000]
    for name in dataset.columns:
        values = table.frame[name].take(rows).dropna()
        if len(values):
            is_number = kind_of(values) is Kind.NUMBER
            typical = values.quantile(0.5, "lower") if is_number else values.mode().iloc[0]
            case[name] = _cell(typical, is_number)
    return case


def with_typed_value(case: pd.DataFrame, name: str, text: str) -> pd.DataFrame:
    """Blank text is a missing value."""
    is_number = kind_of(case[name]) is Kind.NUMBER
    changed = case.copy()
    changed[name] = _cell(
        typed_number(text, name) if is_number else text.strip() or None, is_number
    )
    return changed


def _cell(value: object, is_number: bool) -> object:
    return np.array([value], dtype=float) if is_number else pd.Categorical(pd.array([value], "str"))
