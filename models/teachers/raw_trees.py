"""Trees that split raw values, with a branch per category, and a fuzzy forest made of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rulegrove.models.arrays import Integers, Numbers, require
from rulegrove.models.settings.fuzzy import Voting
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_column import RawColumn


@dataclass(frozen=True, eq=False)
class Trees:
    """Flat arrays over all nodes. Children follow in the order of their parents."""

    tree: Integers
    depth: Integers
    parent: Integers  # A root is its own parent.
    branch: Integers  # The parent's answer: a label's position, or 0 up to the cut and 1 above.
    counts: Numbers  # nodes x classes
    column: Integers  # LEAF for a leaf.
    cut: Numbers  # NaN unless the column is a number.
    merit: Numbers  # NaN for a leaf, unless a cut made it one.

    @cached_property
    def roots(self) -> Integers:
        return np.flatnonzero(self.depth == 0)

    @cached_property
    def levels(self) -> list[Integers]:
        """The nodes of each depth, from the roots down."""
        order = np.argsort(self.depth, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.depth))[:-1])

    def path_to(self, node: int) -> list[int]:
        path = [node]
        while self.depth[path[-1]]:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def route(self, values: Numbers) -> Integers:
        """trees x rows: the leaf, or the node that has no branch for the value."""
        children, keys, first_child, stride = self._branches
        ends = np.repeat(self.roots, len(values))
        moving = np.flatnonzero(self.column[ends] != LEAF)
        while moving.size:
            node = ends[moving]
            value, cut = values[moving % len(values), self.column[node]], self.cut[node]
            child, goes_on = first_child[node] + (value > cut), ~np.isnan(value)
            by_label = np.flatnonzero(np.isnan(cut) & goes_on)
            wanted = node[by_label] * stride + value[by_label].clip(-1, stride - 2).astype(int)
            found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            child[by_label], goes_on[by_label] = children[found], keys[found] == wanted
            moving, child = moving[goes_on], child[goes_on]
            ends[moving] = child
            moving = moving[self.column[child] != LEAF]
        return ends.reshape(len(self.roots), len(values))

    @cached_property
    def _branches(self) -> tuple[Integers, Integers, Integers, int]:
        children = np.flatnonzero(self.depth > 0)
        stride = int(self.branch.max()) + 3  # Leaves room for unseen labels at both ends.
        first_child = np.full(len(self.parent), len(self.parent))
        np.minimum.at(first_child, self.parent[children], children)
        return children, self.parent[children] * stride + self.branch[children], first_child, stride


@dataclass(frozen=True, eq=False)
class FuzzyModel:
    """A fuzzy forest for classes, with its trees as cut."""

    inputs: tuple[RawColumn, ...]
    trees: Trees
    thresholds: Numbers  # Per tree.
    class_weights: Numbers
    voting: Voting
    odds_correction: float = 1.0  # Times the odds learnt on undersampled rows: the true odds.
    kind: Literal["fuzzy"] = "fuzzy"
    classes: tuple[str, ...] = ("good", "bad")
    has_two_classes: bool = True

    def __post_init__(self) -> None:
        trees, nodes = self.trees, np.arange(self.trees.parent.size)
        per_node = (trees.tree, trees.depth, trees.parent, trees.branch, trees.column, trees.cut)
        require(all(a.shape == nodes.shape for a in (*per_node, trees.merit)), "all node arrays")
        require(trees.counts.shape == (len(nodes), len(self.classes)), "class counts per node")
        require(np.all(trees.counts >= 0) and np.all(trees.counts.sum(axis=1) > 0), "rows in nodes")
        require(np.isin(trees.column, range(LEAF, len(self.inputs))).all(), "known columns")
        is_child = trees.depth > 0
        is_placed = np.where(is_child, trees.parent < nodes, trees.parent == nodes)
        require(np.all(is_placed & (trees.parent >= 0)), "parents before their children")
        require(np.array_equal(trees.depth, trees.depth[trees.parent] + is_child), "true depths")
        n_children = np.bincount(trees.parent[is_child], minlength=len(nodes))
        require(np.array_equal(n_children >= 2, trees.column != LEAF), "branches at every split")
        require(self.thresholds.shape == trees.roots.shape != (0,), "a threshold per tree")
        weights = self.class_weights
        require(weights.shape == (len(self.classes),) and weights.min() >= 0, "class weights")
        require(0 < self.odds_correction < np.inf, "a positive odds correction")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)
