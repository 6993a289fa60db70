"""A table's columns as the numbers that a model's trees test, and its probabilities for them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.settings.teacher import InputSource
from rulegrove.models.table import Kind, category_key, kind_of
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble, ModelInput, TreeEnsemble
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.routing import raw_outputs

CELLS_PER_CHUNK = 8_000_000
LIGHTGBM_ZERO = float(np.float32(1e-35))


def ensemble_probability(model: MappedEnsemble, frame: pd.DataFrame, progress: Progress) -> Numbers:
    """Of bad; or the number, or rows x classes. NaN for a row that the model would not score."""
    n_classes, size = model.ensemble.n_classes, max(CELLS_PER_CHUNK // len(model.sources), 1)
    found = np.empty((len(frame), n_classes) if n_classes else len(frame))
    for start in range(0, len(frame), size):
        values, is_scored = input_values(model, frame.iloc[start : start + size])
        outputs = raw_outputs(model.ensemble, values, progress)
        found[start : start + size] = np.where(
            is_scored, as_probability(model, outputs).T, np.nan
        ).T
    return found


def as_probability(model: MappedEnsemble, outputs: Numbers) -> Numbers:
    given = linked(model.ensemble, outputs)
    return 1 - given if model.scores_good else given


def linked(trees: TreeEnsemble, sums: Numbers) -> Numbers:
    """What the trees predict at these sums of their leaves."""
    from scipy.special import expit, softmax  # Late, so that scoring by rules alone starts sooner.

    if trees.is_number:
        return sums
    if trees.n_classes:
        return np.asarray(softmax(sums, axis=-1))
    return np.asarray(expit(sums) if trees.is_log_odds else np.clip(sums, 0, 1))


def input_values(model: MappedEnsemble, frame: pd.DataFrame) -> tuple[Numbers, Mask]:
    """Inputs x rows, and which rows the model accepts."""
    values, is_scored = np.zeros((len(model.sources), len(frame))), np.ones(len(frame), dtype=bool)
    for used in model.ensemble.used_inputs:
        source = model.sources[used]
        assert source is not None
        values[used], accepted = one_input(
            model.ensemble.inputs[used], source, frame[source.column]
        )
        is_scored &= accepted
    return values, is_scored


def one_input(wanted: ModelInput, source: InputSource, column: pd.Series) -> tuple[Numbers, Mask]:
    if source.category == "":
        column = column.isna().astype(float)
    elif source.category is not None:
        column = pd.Series(_positions(column, [source.category]) == 0, dtype=float)
    if wanted.is_category:
        categories = source.categories or wanted.categories
        values = _positions(column, categories, source.missing_position)
        is_invalid = values == len(categories)
    else:
        if source.categories:
            numbers = _positions(column, source.categories, source.missing_position)
        else:
            numbers = column.to_numpy()
        values = _rounded(numbers, wanted)
        low, high = _rounded(np.array(wanted.valid_range), wanted)
        is_invalid = (values < low) | (values > high)
        if source.categories:
            is_invalid |= values == len(source.categories)
        if source.missing_value is not None:
            values[values == _rounded(np.array([source.missing_value]), wanted)] = np.nan
    if wanted.zero_is_missing:
        values[np.abs(values) <= LIGHTGBM_ZERO] = np.nan
    if wanted.invalid == "missing":
        values[is_invalid] = np.nan
    if wanted.fill is not None:
        values[np.isnan(values)] = _rounded(np.array([wanted.fill]), wanted)
    is_refused = is_invalid & (wanted.invalid == "no_probability")
    return values, ~(is_refused | (np.isnan(values) & wanted.needs_value))


def comparable(category: str) -> str | float:
    """Equal for spellings of one category, such as 36 and 36.0."""
    try:
        number = float(category)
    except ValueError:
        return category_key(category)
    return number if np.isfinite(number) else category_key(category)


def _rounded(numbers: Numbers, wanted: ModelInput) -> Numbers:
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32 if wanted.is_float32 else float).astype(float)


def _positions(column: pd.Series, categories: Sequence[str], missing: int | None = None) -> Numbers:
    """A category that is not listed gets the position after the last."""
    by_text = {category_key(name): position for position, name in enumerate(categories)}
    by_number = {comparable(name): position for position, name in enumerate(categories)}
    found, unlisted = pd.Categorical(column), len(categories)
    if kind_of(column) is Kind.NUMBER:
        positions = [by_number.get(float(number), unlisted) for number in found.categories]
    else:
        positions = [
            by_text.get(category_key(name), by_number.get(comparable(name), unlisted))
            for name in map(str, found.categories)
        ]
    return np.array([*positions, np.nan if missing is None else missing], float)[found.codes]
