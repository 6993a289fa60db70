"""A forest as plain arrays, and the results of training and pruning it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers, require
from rulegrove.models.dataset import Dataset
from rulegrove.models.release import VERSION
from rulegrove.models.settings.pipeline import ForestSettings, PruningSettings, Settings, Task
from rulegrove.models.settings.teacher import TeacherKind

LEAF = -1


def per_row(outputs: Numbers, dataset: Dataset) -> Numbers:
    """The probability of bad, or the number. Only many classes keep a column each."""
    return outputs if dataset.task is Task.MANY_CLASSES else outputs[:, -1]


def as_outputs(values: Numbers, dataset: Dataset) -> Numbers:
    """The reverse of `per_row`."""
    return np.column_stack([1 - values, values] if dataset.has_two_classes else [values])


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in one run. A parent always comes before its children.

    An inner node applies a test: a row goes left if goes_left[test, its code in that column].
    """

    roots: Integers  # per tree
    left: Integers  # per node; LEAF at a leaf, like `right` and `test`
    right: Integers
    test: Integers
    value: Numbers  # nodes x classes (shares), or nodes x 1 (the mean)
    n_rows: Numbers  # per node: rows of the tree's bootstrap sample that reach it
    test_column: Integers  # per test: a position in the data set's bins
    goes_left: Mask  # tests x codes

    def __post_init__(self) -> None:
        nodes = (self.left.size,)
        per_node = (self.left, self.right, self.test, self.n_rows)
        require(all(array.shape == nodes for array in per_node), "equally long node arrays")
        require(self.value.ndim == 2 and self.value.shape[:1] == nodes, "a value per node")
        require(np.isfinite(self.value).all(), "finite node values")
        require(self.goes_left.ndim == 2, "a table of tests")
        require(self.test_column.shape == self.goes_left.shape[:1], "a column per test")
        require(np.all((self.test >= LEAF) & (self.test < len(self.goes_left))), "known tests")
        require(self.roots.ndim == 1 and self.roots.size, "at least one tree")
        inner = np.flatnonzero(self.test != LEAF)
        left, right = self.left[inner], self.right[inner]
        require(np.all(left > inner) and np.all(right > inner), "trees without cycles")
        reached = np.sort(np.concatenate([self.roots, left, right]))
        require(np.array_equal(reached, np.arange(nodes[0])), "one way to every node")

    @property
    def n_trees(self) -> int:
        return len(self.roots)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.test == LEAF))


@dataclass(frozen=True, eq=False)
class TrainedForest:
    """Outputs are rows x classes, corrected for undersampling, or rows x 1 for regression."""

    dataset: Dataset
    settings: ForestSettings
    trees: Forest
    outputs: Numbers  # For every row of the table.
    out_of_bag: Numbers  # The same, but each training row only by the trees that did not see it.
    linear_outputs: Numbers  # The logistic (or linear) regression that serves as a baseline.
    cutoff: float = 0.5  # Two classes: a row is flagged when its probability of bad is above it.
    release: str = VERSION

    def __post_init__(self) -> None:
        bins, trees = self.dataset.bins, self.trees
        shape = (len(self.dataset.outcome), max(len(self.dataset.classes), 1))
        outputs = (self.outputs, self.out_of_bag, self.linear_outputs)
        require(all(array.shape == shape for array in outputs), "an output per row")
        require(all(np.isfinite(array).all() for array in outputs), "finite outputs")
        require(trees.value.shape[1] == shape[1], "a node value per class")
        require(np.isin(trees.test_column, range(len(bins))).all(), "tests of known columns")
        require(trees.goes_left.shape[1] == max(b.n_codes for b in bins), "a way for every code")

    @property
    def has_two_classes(self) -> bool:
        return self.dataset.has_two_classes

    @property
    def kind(self) -> TeacherKind:
        return TeacherKind.FOREST

    @property
    def columns(self) -> tuple[str, ...]:
        return self.dataset.columns

    @property
    def held_out(self) -> Numbers:
        """By the trees that did not see the row."""
        return per_row(self.out_of_bag, self.dataset)

    @property
    def baseline(self) -> Numbers:
        return per_row(self.linear_outputs, self.dataset)

    @property
    def may_have_seen_test_rows(self) -> bool:
        return False

    @property
    def all_settings(self) -> Settings:
        return Settings(data=self.dataset.settings, forest=self.settings)

    def is_current(self, settings: Settings) -> bool:
        is_same = self.settings == settings.forest and self.dataset.settings == settings.data
        return is_same and settings.teacher.kind is TeacherKind.FOREST

    def without_rows(self) -> Self:
        nobody, dataset = self.outputs[:0], self.dataset.without_rows()
        return replace(
            self, dataset=dataset, outputs=nobody, out_of_bag=nobody, linear_outputs=nobody
        )


@dataclass(frozen=True, eq=False)
class PrunedForest:
    """The forest as a teacher: all its trees give the probabilities, and the kept ones rules."""

    forest: TrainedForest
    settings: PruningSettings
    order: tuple[int, ...]  # Trees, in the order the pruner takes them.
    n_kept: int
    training_auc: tuple[float, ...]  # Of the first 1, 2, ... trees. Only two classes have it.
    test_auc: tuple[float, ...]  # Empty without test rows.
    release: str = VERSION

    def __post_init__(self) -> None:
        require(set(self.order) <= set(range(self.forest.trees.n_trees)), "known trees")
        require(0 < self.n_kept <= len(self.order), "kept trees")
        n_areas = len(self.order) * self.forest.has_two_classes
        require(len(self.training_auc) == n_areas, "an AUC per tree")
        require(len(self.test_auc) in (0, len(self.order)), "a test AUC per tree")

    @property
    def kept(self) -> tuple[int, ...]:
        return self.order[: self.n_kept]

    @property
    def model(self) -> TrainedForest:
        return self.forest

    @property
    def kind(self) -> TeacherKind:
        return self.forest.kind

    @property
    def dataset(self) -> Dataset:
        return self.forest.dataset

    @property
    def trees(self) -> Forest:
        return self.forest.trees

    @property
    def held_out(self) -> Numbers:
        return self.forest.held_out

    @property
    def baseline(self) -> Numbers:
        return self.forest.baseline

    @property
    def cutoff(self) -> float:
        return self.forest.cutoff

    @property
    def all_settings(self) -> Settings:
        return self.forest.all_settings.changed(pruning=self.settings)

    def is_current(self, settings: Settings) -> bool:
        return self.settings == settings.pruning and self.forest.is_current(settings)

    def without_rows(self) -> Self:
        return replace(self, forest=self.forest.without_rows())
