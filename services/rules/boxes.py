"""The way to a node as a box: for each column it tests, the set of codes that pass.

A set of codes is one integer with a bit per code, so that boxes are cheap to merge and hash.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Codes, Mask
from rulegrove.models.bins import MAX_CODES, Bins
from rulegrove.models.rules import Condition
from rulegrove.models.teachers.forest import LEAF, Forest

Side = tuple[int, int]  # A column's position among the bins, and its set of codes.
Box = tuple[Side, ...]  # At most one side per column, in the order the tree first tests them.


@dataclass(frozen=True, slots=True)
class NodeBox:
    tree: int
    node: int
    is_leaf: bool
    box: Box
    steps: tuple[Side, ...]  # The single tests from the root down, before merging.


def node_boxes(
    forest: Forest, bins: Sequence[Bins], trees: Iterable[int], max_columns: int | None = None
) -> Iterator[NodeBox]:
    """Every node but the roots whose way tests at most `max_columns` columns, depth first."""
    branches = branch_sides(forest, bins)
    for tree in trees:
        pending: list[tuple[int, Box, tuple[Side, ...]]] = [(int(forest.roots[tree]), (), ())]
        while pending:
            node, box, steps = pending.pop()
            test = forest.test[node]
            if steps:
                yield NodeBox(tree, node, bool(test == LEAF), box, steps)
            if test == LEAF:
                continue
            left, right = branches[test]
            for child, side in ((forest.right[node], right), (forest.left[node], left)):
                narrower = merged((*box, side))
                if max_columns is None or len(narrower) <= max_columns:
                    pending.append((int(child), narrower, (*steps, side)))


def branch_sides(forest: Forest, bins: Sequence[Bins]) -> list[tuple[Side, Side]]:
    """Per test, the side that goes left and the side that goes right."""
    sides = []
    for column, goes_left in zip(forest.test_column.tolist(), forest.goes_left, strict=True):
        own = goes_left[: bins[column].n_codes]
        sides.append(((column, code_set(own)), (column, code_set(~own))))
    return sides


def merged(sides: Iterable[Side]) -> Box:
    by_column: dict[int, int] = {}
    for column, codes in sides:
        by_column[column] = by_column.get(column, codes) & codes
    return tuple(by_column.items())


def code_set(allowed: Mask) -> int:
    return int.from_bytes(np.packbits(allowed, bitorder="little").tobytes(), "little")


def allowed_codes(codes: int) -> Mask:
    packed = np.frombuffer(codes.to_bytes(MAX_CODES // 8, "little"), dtype=np.uint8)
    return np.unpackbits(packed, bitorder="little").view(bool)


def box_covers(box: Box, codes: Codes) -> Mask:
    inside = np.ones(len(codes), dtype=bool)
    for column, allowed in box:
        inside &= allowed_codes(allowed).take(codes[:, column])
    return inside


def box_conditions(box: Box, bins: Sequence[Bins]) -> tuple[Condition, ...]:
    return tuple(bins[column].condition(allowed_codes(codes)) for column, codes in box)
