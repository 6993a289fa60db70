"""Signs that a model was trained on other values than the columns hold.

Its file records no scaler and no stand-in for missing values. Its thresholds give them away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.settings.teacher import InputSource
from rulegrove.models.table import Table, number_label
from rulegrove.models.teachers.tree_ensemble import TreeEnsemble
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.teachers.ensembles.inputs import one_input

MAX_ROWS = 50_000
MIN_THRESHOLDS = 3
MIN_DISTINCT_VALUES = 12
MIN_SPLIT_SHARE = 0.02
CONFIRM = "If the data is right, confirm that under Inputs on the Model page."
CONFIRM_FLAG = "--model-as-is confirms the data."


@dataclass(frozen=True, slots=True)
class Misfit:
    input: int
    problem: str
    flags: str


@dataclass(frozen=True, eq=False)
class _NumberInput:
    position: int
    column: str
    is_plain: bool  # Neither one-hot nor coded.
    values: Numbers  # Sorted, without the missing ones.
    has_missing: bool
    thresholds: Numbers  # Distinct and rising.
    rows_below: np.ndarray  # How many of the values each of them sends left.
    saw_missing: bool  # In training.


def find_misfit(
    trees: TreeEnsemble, sources: Sequence[InputSource | None], table: Table
) -> Misfit | None:
    inputs = list(_number_inputs(trees, sources, table))
    misfit = _other_units([given for given in inputs if given.is_plain])
    is_told = any(source and source.missing_value is not None for source in sources)
    if misfit is None and trees.maker == "XGBoost" and not is_told:  # The others record it.
        return _stand_in_for_missing(inputs)
    return misfit


def _number_inputs(
    trees: TreeEnsemble, sources: Sequence[InputSource | None], table: Table
) -> Iterator[_NumberInput]:
    step = len(table) // MAX_ROWS + 1
    for position in trees.used_inputs:
        wanted, source = trees.inputs[position], sources[position]
        if wanted.is_category or source is None:
            continue
        column = table.frame[source.column]
        values = one_input(wanted, source, column[::step])[0]
        values = np.sort(values[np.isfinite(values)])
        tests = np.flatnonzero((trees.test_input == position) & np.isfinite(trees.threshold))
        if not values.size or not tests.size:
            continue
        thresholds, first = np.unique(trees.threshold[tests], return_index=True)
        below = [np.searchsorted(values, thresholds, side) for side in ("left", "right")]
        rows_below = np.where(trees.is_strict[tests[first]], *below)
        is_one_hot = source.category is not None
        # Without missing values to learn from, all splits send them the same way. A split that
        # parts neither 0 from 1 can only part the missing values from the rest.
        saw_missing = np.ptp(trees.missing_goes_left[tests].astype(int)) > 0
        saw_missing |= is_one_hot and (thresholds[0] <= 0 or thresholds[-1] > 1)
        yield _NumberInput(
            position,
            source.column,
            not is_one_hot and not source.categories,
            values,
            not is_one_hot and column.hasnans,
            thresholds,
            rows_below,
            bool(saw_missing),
        )


def _other_units(inputs: list[_NumberInput]) -> Misfit | None:
    """One column that its thresholds clearly miss, or most columns with many outside them.

    A narrower population moves a column or two, but a scaler moves all.
    """
    inputs = [given for given in inputs if len(given.thresholds) >= MIN_THRESHOLDS]
    wrong = [given for given in inputs if _is_never_split(given) or _is_overreached(given)]
    shifted = [given for given in inputs if _is_shifted(given)]
    if not wrong and len(shifted) > max(1, len(inputs) / 2):
        wrong = shifted
    if not wrong:
        return None
    given = wrong[0]
    spans = [f"{ends[0]:,.6g} to {ends[-1]:,.6g}" for ends in (given.values, given.thresholds)]
    return Misfit(
        given.position,
        f"{quoted(given.column)} runs from {spans[0]}, but the model's thresholds for it from "
        f"{spans[1]}. It seems to have been trained behind a scaler, or in other units. Derive "
        "the columns as the model saw them and match its inputs to those, or add its "
        f"probabilities to the data as a score column. {CONFIRM}",
        f"The flags are --derive with --map, or --scores; {CONFIRM_FLAG}",
    )


def _is_never_split(given: _NumberInput) -> bool:
    """The commonest value does not count. Where it fills the column, only it may matter."""
    distinct, counts = np.unique(given.values, return_counts=True)
    if len(distinct) < MIN_DISTINCT_VALUES or counts.max() > len(given.values) / 2:
        return False
    mode, size = counts.argmax(), len(given.values) - counts.max()
    below = given.rows_below - counts[mode] * (given.rows_below > counts[:mode].sum())
    is_crowded = len(set(below.tolist())) <= len(below) / 3 and np.ptp(below) < 0.05 * size
    return bool(is_crowded or np.minimum(below, size - below).max() < MIN_SPLIT_SHARE * size)


def _is_overreached(given: _NumberInput) -> bool:
    """Thresholds on both sides of 0 lie beyond both ends, as they do for a standardised ratio."""
    under, over = (np.count_nonzero(given.rows_below == end) for end in (0, len(given.values)))
    is_centred = given.thresholds[1] < 0 < given.thresholds[-1]
    return bool(is_centred and min(under, over) >= 2 and under + over >= len(given.thresholds) / 3)


def _is_shifted(given: _NumberInput) -> bool:
    """A third of its thresholds lie outside the values, or all in one gap between them."""
    useful = set(given.rows_below.tolist()) - {0, len(given.values)}
    outside = np.isin(given.rows_below, (0, len(given.values))).mean()
    return bool(outside >= 1 / 3 or (len(useful) == 1 and np.ptp(given.values) > 1))


def _stand_in_for_missing(inputs: list[_NumberInput]) -> Misfit | None:
    """A sparse matrix leaves out its zeros, and `missing=-999` is not saved."""
    for given in inputs:
        if not given.saw_missing or given.has_missing:
            continue
        for number in _possible_stand_ins(given.values):
            if not any(_sets_apart(other, number) for other in inputs):
                name = number_label(number)
                cause = ", as on a sparse matrix" * (number == 0)
                return Misfit(
                    given.position,
                    f"The model was trained with missing values of {quoted(given.column)}, and "
                    f"the data has none. If {name} stood for missing{cause}, give that number "
                    f"under Inputs on the Model page. {CONFIRM}",
                    f"The flag is --model-missing={name}; {CONFIRM_FLAG}",
                )
    return None


def _possible_stand_ins(values: Numbers) -> Iterator[float]:
    """A whole number at either end that is common or far from the rest, and then 0."""
    distinct = np.unique(values)
    if len(distinct) > 2:
        gaps = np.diff(distinct)
        if gaps[0] > gaps[1:].sum() or distinct[0] < 0 <= distinct[1]:
            yield from (end for end in distinct[:1].tolist() if end.is_integer())
        if gaps[-1] > gaps[:-1].sum() and values[-2] == values[-1]:
            yield from (end for end in distinct[-1:].tolist() if end.is_integer())
    if 0 in distinct:
        yield 0.0


def _sets_apart(given: _NumberInput, number: float) -> bool:
    """Whether a split parts just this number from the rest, so that the model saw it as a value."""
    start, end = (np.searchsorted(given.values, number, side) for side in ("left", "right"))
    size = len(given.values)
    edge = end if start == 0 else start if end == size else -1
    return bool(0 < end - start < size and edge in given.rows_below)
