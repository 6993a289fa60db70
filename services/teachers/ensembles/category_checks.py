"""Categories that a model tells apart, but that would be mixed up on the way to it."""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.settings.teacher import InputSource
from rulegrove.models.table import Kind, Table, category_key, kind_of
from rulegrove.models.teachers.tree_ensemble import ModelInput, TreeEnsemble
from rulegrove.services.data.reading.values.cells import MISSING_WORDS
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.teachers.ensembles.routing import goes_left

Sources = Sequence[InputSource | None]


def category_problem(trees: TreeEnsemble, position: int, sources: Sources, table: Table) -> str:
    return _named_like_missing(trees, position, sources, table) or _list_of_another_input(
        trees.inputs, position, sources, table
    )


def _named_like_missing(trees: TreeEnsemble, position: int, sources: Sources, table: Table) -> str:
    """A category such as ? or NA is read from a file as a missing value."""
    wanted, source = trees.inputs[position], sources[position]
    assert source is not None
    values = table.frame[source.column]
    if not values.hasnans or source.missing_position is not None:
        return ""
    is_category = kind_of(values) is Kind.CATEGORY
    blanked = MISSING_WORDS - set(map(category_key, values.cat.categories if is_category else ()))
    name = quoted(source.column)
    if source.category and category_key(source.category) in blanked:
        return (
            f"The model's {quoted(wanted.name)} is for a category that is read as missing. If "
            f"every missing value of {name} is that category, match it to {source.column}=. "
            "Otherwise rename the category in the data, and match it to the new name."
        )
    categories, tests = source.categories or wanted.categories, trees.test_input == position
    missing = np.array(np.nan if wanted.fill is None else wanted.fill)
    for place, category in enumerate(categories):
        if category_key(category) in blanked and any(
            goes_left(trees, np.flatnonzero(tests), np.array(float(place)))
            != goes_left(trees, np.flatnonzero(tests), missing)
        ):
            listed = "|".join("" if other == category else other for other in categories)
            return (
                f"The model has a category {quoted(category)} of {name}, which is read as a "
                "missing value. If every missing value is that category, match the input to "
                f"{source.column}={listed}. Otherwise rename the category in the data, and put "
                "the new name in the empty place of that list."
            )
    return ""


def _list_of_another_input(
    inputs: Sequence[ModelInput], position: int, sources: Sources, table: Table
) -> str:
    """LightGBM lists pandas' ordered categories too, though it takes their codes as numbers.

    Such a list then seems to belong to an input that was declared a category without pandas.
    """
    categories, source = inputs[position].categories, sources[position]
    if (
        source is None
        or source.categories
        or not all(c.lstrip("-").isdecimal() for c in categories)
    ):
        return ""
    numbers = [int(category) for category in categories]
    if numbers == list(range(len(numbers))):
        return ""
    for other, origin in zip(inputs, sources, strict=True):
        if other.trained_range is None or origin is None or origin.category is not None:
            continue
        values, (low, high) = table.frame[origin.column], other.trained_range
        if low < 0 or high >= len(numbers) or kind_of(values) is not Kind.NUMBER:
            continue
        present = set(values.dropna().unique())
        if present == set(numbers) or (present < set(numbers) and max(present, default=0) > high):
            return (
                f"The file's list of categories seems to be that of {quoted(other.name)}, an "
                f"ordered pandas category, and not of {quoted(inputs[position].name)}. If so, "
                f"match the first to {origin.column}={'|'.join(categories)}, and the second to "
                f"{source.column}=0|1|2 and so on up to its largest code."
            )
    return ""
