"""One fuzzy tree in the user's own terms, and the way a row takes through it."""

import math

import numpy as np
import pandas as pd

from rulegrove.models.research.fuzzy import FuzzyNode, FuzzyTree
from rulegrove.models.rules import CategorySet, Condition, Interval
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_column import RawColumn
from rulegrove.models.teachers.raw_trees import Trees
from rulegrove.services.runtime.phrases import counted, quoted
from rulegrove.services.teachers.fuzzy.forests import FuzzyForest


def example_tree(
    forest: FuzzyForest, columns: tuple[RawColumn, ...], threshold: float | None
) -> FuzzyTree:
    """The tree with the cut nearest its root, where a drawing shows it best."""
    trees, is_cut = forest.trees, forest.is_cut(threshold)
    tree = int(trees.tree[np.where(is_cut, trees.depth, np.inf).argmin()])
    return single_tree(forest, columns, threshold, tree)


def single_tree(
    forest: FuzzyForest, columns: tuple[RawColumn, ...], threshold: float | None, tree: int
) -> FuzzyTree:
    trees, is_cut = forest.trees, forest.is_cut(threshold)
    own = np.flatnonzero(trees.tree == tree)
    splits_below = (trees.column != LEAF).astype(np.int64)
    for node in own[:0:-1]:
        splits_below[trees.parent[node]] += splits_below[node]
    deciding = forest.deciding_nodes(threshold)
    shown = own[deciding[trees.parent[own]] == trees.parent[own]]
    nodes = tuple(
        FuzzyNode(
            int(np.searchsorted(shown, trees.parent[node])),
            _condition(trees, columns, node) if trees.depth[node] else None,
            tuple(trees.counts[node].astype(int).tolist()),
            None if np.isnan(trees.merit[node]) else float(trees.merit[node]),
            bool(is_cut[node] and deciding[node] == node),
            int(splits_below[node]),
        )
        for node in shown
    )
    weights = tuple(forest.class_weights.tolist())
    return FuzzyTree(nodes, float(forest.thresholds(threshold)[tree]), weights, tree + 1)


def follow_row(tree: FuzzyTree, frame: pd.DataFrame, row: int) -> list[int]:
    """The nodes from the root to a leaf, to a cut, or to a split with no branch for the row."""
    cells, path = frame.iloc[[row]], [0]
    for number, node in enumerate(tree.nodes):
        is_next = node.parent == path[-1] and not tree.nodes[node.parent].is_cut
        if is_next and node.condition and node.condition.covers(cells[node.condition.column])[0]:
            path.append(number)
    return path


def describe_path(tree: FuzzyTree, classes: tuple[str, ...], path: list[int]) -> str:
    end = tree.nodes[path[-1]]
    steps, verdict = counted(len(path) - 1, "step"), quoted(classes[tree.verdict(path[-1])])
    if end.is_cut:
        return (
            f"After {steps} it stops at a node whose split was cut, where this tree says {verdict}."
        )
    if end.importance is None:
        return f"After {steps} it stops at a leaf, where this tree says {verdict}."
    tested = tree.nodes[tree.children(path[-1])[0]].condition
    assert tested is not None
    return (
        f"After {steps} it stops at a split with no branch for its value of "
        f"{quoted(tested.column)}, where this tree says {verdict}."
    )


def _condition(trees: Trees, columns: tuple[RawColumn, ...], node: int) -> Condition:
    """No missing value passes, as a missing value stops a row at the split."""
    column, branch = columns[trees.column[trees.parent[node]]], int(trees.branch[node])
    if column.labels is not None:
        return CategorySet(column.name, (column.labels[branch],))
    cut = float(trees.cut[trees.parent[node]])
    low, high = (cut, math.inf) if branch else (-math.inf, cut)
    never = tuple(code for code in column.special_codes if low < code <= high)
    return Interval(column.name, low, high, never=never)
