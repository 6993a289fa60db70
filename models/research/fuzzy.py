"""What the fuzzy forest's experiment keeps to show."""

from dataclasses import dataclass
from typing import Literal

from rulegrove.models.arrays import require
from rulegrove.models.rules import Condition


@dataclass(frozen=True, slots=True)
class PrecisionRecall:
    """Of the pooled test rows. Each precision holds from the recall before it up to its own."""

    method: str
    recall: tuple[float, ...]
    precision: tuple[float, ...]
    average_precision: float

    def __post_init__(self) -> None:
        require(len(self.recall) == len(self.precision) > 0, "a precision for every recall")


@dataclass(frozen=True, slots=True)
class SweepPoint:
    """The fuzzy forest with one threshold for all trees: means over the folds' test rows."""

    threshold: float
    accuracy: float
    precision: float
    recall: float
    leaves: float


@dataclass(frozen=True, slots=True)
class FuzzyNode:
    parent: int  # An earlier node; 0 for the root itself.
    condition: Condition | None  # What leads here from the parent.
    counts: tuple[int, ...]  # Of the tree's bootstrap rows, per class.
    importance: float | None  # Of its split, if it has one.
    is_cut: bool
    splits_below: int  # In the full tree, its own included.


@dataclass(frozen=True, slots=True)
class FuzzyTree:
    """One tree as cut, with the first level of what each cut took away."""

    nodes: tuple[FuzzyNode, ...]
    threshold: float
    class_weights: tuple[float, ...]
    number: int = 1  # In its forest, from 1.

    def __post_init__(self) -> None:
        require(self.nodes, "a root")
        for number, node in enumerate(self.nodes):
            require(len(node.counts) == len(self.class_weights), "a count for every class")
            require(sum(node.counts) > 0, "rows in every node")
            require(0 <= node.parent < max(number, 1), "parents before their children")
            require((node.condition is None) == (number == 0), "a condition below the root")

    def children(self, parent: int) -> list[int]:
        return [n for n, node in enumerate(self.nodes) if n and node.parent == parent]

    def shares(self, number: int) -> tuple[float, ...]:
        counts = self.nodes[number].counts
        return tuple(count / sum(counts) for count in counts)

    def fuzzy_probabilities(self, number: int) -> tuple[float, ...]:
        return tuple(s * w for s, w in zip(self.shares(number), self.class_weights, strict=True))

    def verdict(self, number: int) -> int:
        """The class of the largest fuzzy probability; of equal ones, the first."""
        rounded = [round(value, 10) for value in self.fuzzy_probabilities(number)]
        return rounded.index(max(rounded))


@dataclass(frozen=True, slots=True)
class FuzzyDetail:
    """Without the fuzzy forest among the methods there are only curves."""

    classes: tuple[str, ...]
    curves: tuple[PrecisionRecall, ...]
    sweep: tuple[SweepPoint, ...] = ()
    threshold_in_use: float | None = None  # The mean over trees and folds.
    tree: FuzzyTree | None = None  # From the first fold.
    kind: Literal["fuzzy"] = "fuzzy"

    def __post_init__(self) -> None:
        require(not self.tree or len(self.tree.class_weights) == len(self.classes), "all classes")
