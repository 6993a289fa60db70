"""What the SVM-rules experiment keeps to show."""

from dataclasses import dataclass
from typing import Literal

from rulegrove.models.arrays import require
from rulegrove.models.rules import Rule


@dataclass(frozen=True, slots=True)
class Ranking:
    """The columns, best first, from training rows alone."""

    columns: tuple[str, ...]
    weights: tuple[float, ...]
    accuracy_by_size: tuple[float, ...]  # Of the first 1, 2, ... columns. It is optimistic.
    n_chosen: int

    def __post_init__(self) -> None:
        require(len(self.columns) == len(self.weights) == len(self.accuracy_by_size), "all ranks")
        require(1 <= self.n_chosen <= len(self.columns), "a subset of the ranked columns")


@dataclass(frozen=True, slots=True)
class PruningStep:
    """A rule together with those kept before it, on the training rows."""

    rule: Rule
    false_positive_rate: float
    true_positive_rate: float
    z: float  # The rise in AUC over its standard error.
    kept: bool

    @property
    def auc(self) -> float:
        return (1 + self.true_positive_rate - self.false_positive_rate) / 2


@dataclass(frozen=True, slots=True)
class Derivation:
    """How a rule set came about."""

    ranking: Ranking
    penalty: float
    gamma: float
    n_rows: int
    n_support_vectors: int
    n_cleaned: int
    steps: tuple[PruningStep, ...]


@dataclass(frozen=True, slots=True)
class SvmFold:
    """The shares are of the fold's test rows."""

    number: int  # From 1.
    derivation: Derivation
    svm_accuracy: float
    rule_accuracy: float
    fidelity: float


@dataclass(frozen=True, slots=True)
class SvmDetail:
    folds: tuple[SvmFold, ...]
    kind: Literal["svm"] = "svm"

    def __post_init__(self) -> None:
        require(self.folds, "at least one fold")
