"""Where candidate rules first come from: the pruned forest, and rule sets to be updated."""

import numpy as np

from models.arrays import Mask
from models.bins import Bins, LabelBins, NumberBins
from models.forest import PrunedForest
from models.rules import Condition, Interval, LabelSet, Rule
from models.table import label_key
from services.forest.boxes import Box, code_set, node_boxes
from services.progress import Progress


def forest_boxes(pruned: PrunedForest, max_length: int, progress: Progress) -> dict[Box, int]:
    """The way to every node, and each of its tests alone, with the first tree that has it."""
    forest, boxes = pruned.forest, dict[Box, int]()
    for found in node_boxes(forest.trees, forest.dataset.bins, pruned.kept, max_length):
        progress.raise_if_cancelled()
        boxes.setdefault(found.box, found.tree)
        boxes.setdefault(found.steps[-1:], found.tree)
    return boxes


def snapped(rule: Rule, bins: tuple[Bins, ...]) -> Box:
    """The nearest box on the present cuts. It is empty if the rule tests a column not in use."""
    positions = {column.column: position for position, column in enumerate(bins)}
    sides = []
    for condition in rule.conditions:
        position = positions.get(condition.column)
        allowed = None if position is None else _nearest_codes(condition, bins[position])
        if position is None or allowed is None:
            return ()
        sides.append((position, code_set(allowed)))
    return tuple(sides)


def _nearest_codes(condition: Condition, bins: Bins) -> Mask | None:
    if isinstance(condition, Interval) and isinstance(bins, NumberBins):
        return _nearest_bins(condition, bins)
    if isinstance(condition, LabelSet) and isinstance(bins, LabelBins):
        return _nearest_groups(condition, bins)
    return None


def _nearest_bins(interval: Interval, bins: NumberBins) -> Mask:
    def cuts_below(bound: float) -> int:
        if np.isinf(bound) or not bins.cuts:
            return 0 if bound == -np.inf else bins.gap_code
        return int(np.argmin(np.abs(np.array(bins.cuts) - bound))) + 1

    allowed = np.zeros(bins.n_codes, dtype=bool)
    allowed[cuts_below(interval.low) : cuts_below(interval.high)] = interval.includes_numbers
    allowed[bins.gap_code] = interval.includes_missing
    for code, special in enumerate(bins.special_codes, start=bins.gap_code + 1):
        inside = interval.includes_numbers and interval.low < special <= interval.high
        allowed[code] = (inside or special in interval.also) and special not in interval.never
    return allowed


def _nearest_groups(condition: LabelSet, bins: LabelBins) -> Mask:
    """A pooled group passes if most of its labels do."""
    listed = {label_key(label) for label in condition.labels}
    allowed = np.zeros(bins.n_codes, dtype=bool)
    for code, group in enumerate(bins.groups):
        passing = sum((label_key(label) in listed) != condition.negated for label in group)
        allowed[code] = 2 * passing > len(group) if group else condition.includes_missing
    return allowed
