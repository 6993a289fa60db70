"""A case as a one-row frame that the user can change."""

from datetime import date

import numpy as np
import pandas as pd

from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.runtime.phrases import quoted


def case_of(table: Table, row: int) -> pd.DataFrame:
    return table.frame.iloc[[row]].reset_index(drop=True)


def new_applicant(table: Table, dataset: Dataset) -> pd.DataFrame:
    """Every value is missing: nothing is assumed of someone whom the user has yet to describe."""
    return table.frame.iloc[:0].reindex([0])


def with_typed_value(case: pd.DataFrame, name: str, text: str) -> pd.DataFrame:
    """Blank text is a missing value."""
    is_number = kind_of(case[name]) is Kind.NUMBER
    changed = case.copy()
    if kind_of(case[name]) is Kind.DATE:
        changed[name] = pd.Series([_typed_date(text, name)], dtype="M8[s]")
        return changed
    changed[name] = _cell(
        typed_number(text, name) if is_number else text.strip() or None, is_number
    )
    return changed


def _typed_date(text: str, name: str) -> date | None:
    try:
        return date.fromisoformat(text.strip()) if text.strip() else None
    except ValueError:
        raise InputError(
            f"{quoted(text)} is no date for {quoted(name)}. Type it year first, such as 2024-01-31."
        ) from None


def _cell(value: object, is_number: bool) -> object:
    return np.array([value], dtype=float) if is_number else pd.Categorical(pd.array([value], "str"))
