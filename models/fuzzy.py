"""The fuzzy forest's settings, and what its experiment keeps to show."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from rulegrove.models.arrays import require
from rulegrove.models.options import Options, setting
from rulegrove.models.rules import Condition


class Voting(StrEnum):
    MAJORITY = "majority"
    SUM = "sum"


class Formula(StrEnum):
    """Two readings of the paper's importance, whose formula was not available."""

    GAIN_PER_BRANCH = "gain_per_branch"
    ENTROPY_PER_BRANCH = "entropy_per_branch"


FORMULA_NAMES = {
    Formula.GAIN_PER_BRANCH: "Gain per branch",
    Formula.ENTROPY_PER_BRANCH: "Entropy per branch",
}


class FuzzySettings(Options):
    n_trees: int = setting(100, "Trees", "More trees give a steadier forest.", ge=1, le=1000)
    formula: Formula = setting(
        Formula.GAIN_PER_BRANCH,
        "Importance formula",
        "Both are reconstructions. Gain per branch cuts weak splits, as the paper describes. "
        "Entropy per branch gives negative numbers like the paper's, but cuts mixed nodes.",
        labels=FORMULA_NAMES,
    )
    voting: Voting = setting(
        Voting.MAJORITY,
        "Fuzzy voting",
        "Each tree casts one vote, or the trees' fuzzy probabilities are added up. "
        "Adding up leans harder towards the rare class.",
        labels={Voting.MAJORITY: "Majority of trees", Voting.SUM: "Sum of probabilities"},
    )
    fix_threshold: bool = setting(
        False,
        "Fix the importance threshold",
        "Use the threshold below for every tree, not the mean importance at the tree's root.",
    )
    threshold: float = setting(
        0.01,
        "Importance threshold",
        "A split of lower importance is cut away with all below it. Gain per branch is never "
        "negative; the paper's example uses -0.5.",
        enabled_by="fix_threshold",
        ge=-6,
        le=3,
    )
    columns_tried: int = setting(
        0,
        "Columns tried per split",
        "Automatic is the square root of the number of columns.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=10_000,
    )
    max_rows: int = setting(
        5000,
        "Maximum training rows",
        "From a larger table, the trees learn on a sample of this size.",
        advanced=True,
        ge=100,
        le=50_000,
    )

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold if self.fix_threshold else None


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
