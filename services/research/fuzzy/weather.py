"""The fuzzy forest paper's worked example: one tree on Quinlan's (1986) 14 days of weather."""

from dataclasses import dataclass

import numpy as np

from rulegrove.models.research.fuzzy import FuzzyTree
from rulegrove.models.settings.fuzzy import Formula, FuzzySettings
from rulegrove.models.teachers.raw_column import RawColumn
from rulegrove.services.data.preparing.raw_inputs import RawInputs
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.fuzzy.forests import grow_fuzzy_forest, importance
from rulegrove.services.teachers.fuzzy.one_tree import example_tree
from rulegrove.services.teachers.raw_trees.splits import Members, measure_splits

COLUMNS = ("outlook", "temperature", "humidity", "windy")
CLASSES = ("play", "rest")
DAYS = (  # Those on which to play, and the others.
    "overcast hot high no, rainy mild high no, rainy cool normal no, overcast cool normal yes, "
    "sunny cool normal no, rainy mild normal no, sunny mild normal yes, overcast mild high yes, "
    "overcast hot normal no",
    "sunny hot high no, sunny hot high yes, rainy cool normal yes, sunny mild high no, "
    "rainy mild high yes",
)


@dataclass(frozen=True, slots=True)
class WeatherExample:
    """The tuples have an entry per column, at the root."""

    branches: tuple[int, ...]
    gains: tuple[float, ...]
    importances: tuple[float, ...]
    tree: FuzzyTree


def weather_example(formula: Formula, threshold: float | None = None) -> WeatherExample:
    """All days and all columns, with no bootstrap. The default threshold is the root's mean."""
    days = [(k, day.split()) for k, own in enumerate(DAYS) for day in own.split(", ")]
    coded = [np.unique(values, return_inverse=True) for values in np.array([d for _, d in days]).T]
    columns = tuple(
        RawColumn(name, tuple(categories.tolist()))
        for name, (categories, _) in zip(COLUMNS, coded, strict=True)
    )
    values = np.column_stack([codes for _, codes in coded]).astype(float)
    inputs = RawInputs(columns, values, np.array([k for k, _ in days]), len(CLASSES))
    once = np.ones((1, len(days)), dtype=np.int64)
    settings = FuzzySettings(formula=formula, columns_tried=len(COLUMNS))
    forest = grow_fuzzy_forest(inputs, settings, 0, Progress(), once)
    root = measure_splits(inputs, Members.from_copies(once))
    return WeatherExample(
        tuple(root.n_branches[0].tolist()),
        tuple(root.gain[0].tolist()),
        tuple(importance(root, formula)[0].tolist()),
        example_tree(forest, columns, threshold),
    )
