"""Merge, split and move bins. Each gives a new binning, which the settings then keep."""

import math
from collections.abc import Callable, Collection

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Interval
from rulegrove.models.search.scorecard import BinnedColumn
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.scorecard import MAX_BINS, Binning
from rulegrove.models.table import number_label


def with_binning(settings: RuleSettings, column: str, binning: Binning | None) -> RuleSettings:
    """None returns the column to automatic bins."""
    bins = {name: own for name, own in settings.scorecard.bins.items() if name != column}
    if binning is not None:
        bins[column] = binning
    return settings.changed(scorecard=settings.scorecard.changed(bins=bins))


def with_column_used(settings: RuleSettings, column: str, used: bool) -> RuleSettings:
    use = settings.scorecard.use | {column: used}
    return settings.changed(scorecard=settings.scorecard.changed(use=use))


def merge_partners(column: BinnedColumn, position: int) -> list[int]:
    """The bins that this one can merge with: for a range of numbers, only its neighbours."""
    binning = column.binning
    if position >= binning.n_bins:
        return list(range(binning.n_bins))
    return [
        other
        for other in range(len(column.bins))
        if other != position
        and (binning.groups or other >= binning.n_bins or abs(other - position) == 1)
    ]


def merge(column: BinnedColumn, one: int, other: int) -> Binning:
    if other not in merge_partners(column, one):
        raise InputError("These bins cannot be merged. A range can only merge with its neighbour.")
    binning, (first, second) = column.binning, sorted((one, other))
    if second >= binning.n_bins:
        value = column.apart[second - binning.n_bins]
        return binning.changed(joined=(*binning.joined, (value, first)))
    joined = _renumbered(binning, lambda i: first if i == second else i - (i > second))
    if not binning.groups:
        return Binning(cuts=binning.cuts[:first] + binning.cuts[second:], joined=joined)
    groups = list(binning.groups)
    groups[first] = _in_order(binning, {*groups[first], *groups.pop(second)})
    return Binning(groups=tuple(groups), joined=joined)


def split_range(column: BinnedColumn, position: int, cut: float) -> Binning:
    """Values up to `cut` stay, and those above it form the next bin."""
    binning = _with_room(column.binning)
    _require_between(cut, column, position, position)
    cuts = (*binning.cuts[:position], cut, *binning.cuts[position:])
    return Binning(cuts=cuts, joined=_renumbered(binning, lambda i: i + (i > position)))


def move_cut(column: BinnedColumn, position: int, cut: float) -> Binning:
    """Move the boundary between this bin and the next."""
    _require_between(cut, column, position, position + 1)
    cuts = column.binning.cuts
    return column.binning.changed(cuts=(*cuts[:position], cut, *cuts[position + 1 :]))


def split_group(column: BinnedColumn, position: int, categories: Collection[str]) -> Binning:
    """These categories leave the bin and form the next one."""
    binning = _with_room(column.binning)
    groups = list(binning.groups)
    staying = set(groups[position]) - set(categories)
    if not staying or not categories:
        raise InputError("Tick some of the bin's categories, but not all of them.")
    groups[position : position + 1] = [_in_order(binning, staying), _in_order(binning, categories)]
    joined = _renumbered(binning, lambda i: i + (i > position))
    return Binning(groups=tuple(groups), joined=joined)


def move_categories(
    column: BinnedColumn, position: int, categories: Collection[str], target: int
) -> Binning:
    if not categories:
        raise InputError("Tick the categories to move.")
    binning = column.binning
    groups = list(binning.groups)
    staying = set(groups[position]) - set(categories)
    if not staying:
        return merge(column, position, target)
    groups[position], groups[target] = (
        _in_order(binning, staying),
        _in_order(binning, {*groups[target], *categories}),
    )
    return binning.changed(groups=tuple(groups))


def has_joined_values(column: BinnedColumn, position: int) -> bool:
    return any(own == position for _, own in column.binning.joined)


def set_apart(column: BinnedColumn, position: int) -> Binning:
    """Undo the merging of a missing value or special code into this bin."""
    binning = column.binning
    return binning.changed(joined=tuple(pair for pair in binning.joined if pair[1] != position))


def _require_between(cut: float, column: BinnedColumn, first: int, last: int) -> None:
    if math.isnan(cut):
        raise InputError("Type the value of the boundary.")
    lower, upper = column.bins[first].condition, column.bins[last].condition
    assert isinstance(lower, Interval)
    assert isinstance(upper, Interval)
    if not cut > lower.low:
        raise InputError(f"The boundary must lie above {number_label(lower.low)}.")
    if not cut < upper.high:
        raise InputError(f"The boundary must lie below {number_label(upper.high)}.")


def _with_room(binning: Binning) -> Binning:
    if binning.n_bins >= MAX_BINS:
        raise InputError(f"A column has at most {MAX_BINS} bins. Merge some first.")
    return binning


def _renumbered(
    binning: Binning, new: Callable[[int], int]
) -> tuple[tuple[float | None, int], ...]:
    return tuple((value, new(position)) for value, position in binning.joined)


def _in_order(binning: Binning, categories: Collection[str]) -> tuple[str, ...]:
    return tuple(name for group in binning.groups for name in group if name in categories)
