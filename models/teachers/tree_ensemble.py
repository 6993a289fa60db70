"""Boosted or imported trees as plain arrays, with the thresholds that their maker chose."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers, require
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.teacher import InputSource
from rulegrove.models.teachers.forest import LEAF

NO_SET = -1
MAX_DEPTH = 500


@dataclass(frozen=True, slots=True)
class ModelInput:
    """One input of a model. A category's value is its position among `categories`."""

    name: str
    is_category: bool = False
    categories: tuple[str, ...] = ()  # Empty where the file does not name them.
    is_float32: bool = False
    zero_is_missing: bool = False
    fill: float | None = None  # Stands in for a missing value.
    needs_value: bool = False  # A row with a missing value gets no probability.
    valid_range: tuple[float, float] = (-math.inf, math.inf)
    # What becomes of a number outside that range, or of a category that is not listed.
    invalid: Literal["missing", "as_is", "no_probability"] = "missing"
    trained_range: tuple[float, float] | None = None  # Where the file records it.


@dataclass(frozen=True, slots=True)
class EarlyStop:
    """Training was best before the last of the file's trees."""

    n_rounds: int
    n_trees: int | None  # None if the file does not say how many trees a round has.
    is_applied: bool  # What saved the file predicts with those trees alone.


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """The output is `base` plus one leaf value per tree: log-odds, or a probability.

    Each tree's nodes lie together, level by level, and a right child follows its left sibling.
    A number goes left if it is at most the threshold, or for a strict test below it.
    """

    maker: str
    inputs: tuple[ModelInput, ...]
    roots: Integers  # per tree
    left: Integers  # per node; LEAF at a leaf, like `test`
    test: Integers
    value: Numbers  # per node; 0 except at a leaf
    test_input: Integers  # per test
    threshold: Numbers
    is_strict: Mask
    missing_goes_left: Mask
    category_set: Integers  # A row of `left_categories`, or NO_SET for a number.
    left_categories: Mask  # sets x positions; the last position stands for all later ones
    base: float = 0.0
    is_log_odds: bool = True
    sums_in_float32: bool = False
    classes: tuple[str, ...] = ()  # If the file names them; the trees score the second.
    notes: tuple[Text, ...] = ()
    early_stop: EarlyStop | None = None
    n_classes: int = 0  # Of many, which take the trees in turn. Their sums go through a softmax.
    is_number: bool = False  # The sum is the prediction itself.

    def __post_init__(self) -> None:
        nodes, tests = (self.left.size,), (self.test_input.size,)
        require(all(a.shape == nodes for a in (self.left, self.test, self.value)), "whole nodes")
        per_test = (self.test_input, self.threshold, self.is_strict, self.missing_goes_left)
        require(all(a.shape == tests for a in (*per_test, self.category_set)), "whole tests")
        require(np.isfinite(self.value).all() and math.isfinite(self.base), "finite leaf values")
        require(not np.isnan(self.threshold).any(), "numbers as thresholds")
        require(self.left_categories.ndim == 2 and self.left_categories.shape[1], "category sets")
        require(_within(self.test, LEAF, tests[0]), "known tests")
        require(_within(self.test_input, 0, len(self.inputs)), "tests of known inputs")
        require(_within(self.category_set, NO_SET, len(self.left_categories)), "known sets")
        require(self.roots.ndim == 1 and self.roots.size and self.roots[0] == 0, "a first tree")
        require(np.all(self.tree_sizes > 0), "trees in order")
        # In level order, the k-th inner node of a tree has its children at 2k + 1 and 2k + 2.
        is_inner = self.test != LEAF
        before = np.cumsum(is_inner) - is_inner
        root = np.repeat(self.roots, self.tree_sizes)
        expected = np.where(is_inner, root + 2 * (before - before[root]) + 1, LEAF)
        require(np.array_equal(self.left, expected), "nodes in level order")
        require(np.all(self.left[is_inner] > np.flatnonzero(is_inner)), "trees without cycles")
        n_inner = np.add.reduceat(is_inner.astype(np.int64), self.roots)
        require(np.array_equal(2 * n_inner + 1, self.tree_sizes), "whole trees")
        require(len(self.classes) in (0, 2), "two classes")
        for depth, _ in enumerate(self.levels()):
            require(depth < MAX_DEPTH, f"at most {MAX_DEPTH} levels")

    @property
    def n_trees(self) -> int:
        return len(self.roots)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.test == LEAF))

    @property
    def tree_sizes(self) -> Integers:
        return np.diff(self.roots, append=len(self.left))

    @cached_property
    def class_of_node(self) -> Integers:
        return np.repeat(np.arange(self.n_trees) % max(self.n_classes, 1), self.tree_sizes)

    @cached_property
    def used_inputs(self) -> tuple[int, ...]:
        return tuple(np.unique(self.test_input).tolist())

    def levels(self) -> Iterator[Integers]:
        """The inner nodes of all trees, from the roots down."""
        level = self.roots
        while (level := level[self.test[level] != LEAF]).size:
            yield level
            level = np.concatenate([self.left[level], self.left[level] + 1])


@dataclass(frozen=True, eq=False)
class ModelFile:
    """An imported file, as the project keeps it."""

    name: str
    checksum: str  # SHA-256 of its bytes.
    ensemble: TreeEnsemble


@dataclass(frozen=True, eq=False)
class MappedEnsemble:
    """An ensemble whose inputs are matched to a table's columns."""

    ensemble: TreeEnsemble
    sources: tuple[InputSource | None, ...]  # Per input; None only if no tree tests it.
    node_rows: Numbers  # How many of a sample of the training rows reach each node.
    scores_good: bool = False  # Its output is about the good class, and is turned round.
    kind: Literal["trees"] = "trees"

    def __post_init__(self) -> None:
        require(len(self.sources) == len(self.ensemble.inputs), "a source per input")
        require(all(self.sources[used] for used in self.ensemble.used_inputs), "matched inputs")
        require(self.node_rows.shape == self.ensemble.left.shape, "a count per node")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Those that some tree tests."""
        sources = (self.sources[used] for used in self.ensemble.used_inputs)
        return tuple(dict.fromkeys(source.column for source in sources if source))

    @cached_property
    def node_means(self) -> Numbers:
        """Per node, the mean value of the leaves below it, weighted by their rows."""
        trees = self.ensemble
        means, weights = trees.value.copy(), self.node_rows + 1e-9  # Some leaves have no row.
        for level in reversed(list(trees.levels())):
            left, right = trees.left[level], trees.left[level] + 1
            weights[level] = weights[left] + weights[right]
            total = means[left] * weights[left] + means[right] * weights[right]
            means[level] = total / weights[level]
        return means


def _within(values: Integers, low: int, end: int) -> bool:
    return bool(np.all((low <= values) & (values < end)))
