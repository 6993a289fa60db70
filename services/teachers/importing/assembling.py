"""Join the trees that a reader found into one ensemble, within stated limits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers, require
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.tree_ensemble import MAX_DEPTH, NO_SET, ModelInput, TreeEnsemble

MAX_TREES = 20_000
MAX_NODES = 2_000_000
MAX_INPUTS = 10_000
MAX_CATEGORY_CELLS = 50_000_000  # Distinct category splits x categories.


class UnsupportedError(Exception):
    """A sound file holds something that cannot be read exactly. The message names it."""


@dataclass(frozen=True, eq=False)
class FileTree:
    """One tree, numbered as in its file, with the root at 0. Arrays are per node."""

    left: Integers  # LEAF at a leaf.
    right: Integers
    input: Integers
    threshold: Numbers
    is_strict: Mask
    missing_goes_left: Mask
    value: Numbers
    left_categories: dict[int, tuple[int, ...]] = field(default_factory=dict)  # By node.


def check_limit(count: int, most: int, things: str) -> None:
    if count > most:
        raise UnsupportedError(f"it has more than {most:,} {things}, which is the limit")


def whole_numbers(values: Any) -> Integers:
    numbers = np.asarray(values)
    require(numbers.ndim == 1 and (numbers.dtype.kind in "iub" or not numbers.size), "a list")
    return numbers.astype(np.int64)


def assemble(
    maker: str, inputs: Sequence[ModelInput], trees: Iterable[FileTree], **fields: Any
) -> TreeEnsemble:
    """`inputs` is read after the trees, so a reader may add to it while it yields them."""
    sets: dict[tuple[int, ...], int] = {}
    roots, lefts, values, tests, n_nodes = [], [], [], [], 0
    for tree in trees:
        order = _level_order(tree)
        is_inner = tree.left[order] != LEAF
        category_set = np.full(len(tree.left), NO_SET)
        for node, members in tree.left_categories.items():
            category_set[node] = sets.setdefault(members, len(sets))
        threshold = np.where(category_set == NO_SET, tree.threshold, 0)
        parts = (tree.input, threshold, tree.is_strict, tree.missing_goes_left, category_set)
        tests.append(np.column_stack(parts)[order[is_inner]])
        lefts.append(np.where(is_inner, n_nodes + 2 * np.cumsum(is_inner) - 1, LEAF))
        values.append(np.where(is_inner, 0.0, tree.value[order]))
        roots.append(n_nodes)
        n_nodes += len(order)
        check_limit(len(roots), MAX_TREES, "trees")
        check_limit(n_nodes, MAX_NODES, "nodes")
    require(roots, "at least one tree")
    check_limit(len(inputs), MAX_INPUTS, "inputs")
    distinct, which = np.unique(np.concatenate(tests), axis=0, return_inverse=True)
    left = np.concatenate(lefts)
    test = np.full(n_nodes, LEAF, dtype=np.int64)
    test[left != LEAF] = which.ravel()
    test_input, category_set = distinct[:, 0].astype(np.int64), distinct[:, 4].astype(np.int64)
    is_category = np.array([one.is_category for one in inputs], dtype=bool)
    require(np.array_equal(is_category[test_input], category_set != NO_SET), "tests that fit")
    return TreeEnsemble(
        maker,
        tuple(inputs),
        np.array(roots, dtype=np.int64),
        left,
        test,
        np.concatenate(values),
        test_input,
        distinct[:, 1].copy(),
        distinct[:, 2] != 0,
        distinct[:, 3] != 0,
        category_set,
        _category_table(list(sets)),
        **fields,
    )


def _level_order(tree: FileTree) -> Integers:
    """The nodes that the root leads to. A file may also hold deleted ones."""
    size = len(tree.left)
    per_node = (tree.right, tree.input, tree.threshold, tree.missing_goes_left, tree.value)
    require(size and all(array.shape == (size,) for array in per_node), "equally long node lists")
    levels, n_reached = [np.zeros(1, dtype=np.int64)], 1
    while (inner := levels[-1][tree.left[levels[-1]] != LEAF]).size:
        children = np.column_stack([tree.left[inner], tree.right[inner]]).ravel()
        n_reached += len(children)
        require(children.min() > 0 and n_reached <= size, "trees without cycles")
        check_limit(len(levels) + 1, MAX_DEPTH, "levels in a tree")
        levels.append(children)
    order = np.concatenate(levels)
    require(np.bincount(order).max() == 1, "trees without cycles")
    return order


def _category_table(sets: list[tuple[int, ...]]) -> Mask:
    width = max((max(members, default=0) for members in sets), default=0) + 2
    check_limit(width * len(sets), MAX_CATEGORY_CELLS, "categories over all its splits")
    table = np.zeros((len(sets), width), dtype=bool)
    for row, members in zip(table, sets, strict=True):
        require(min(members, default=0) >= 0, "categories counted from 0")
        row[list(members)] = True
    return table
