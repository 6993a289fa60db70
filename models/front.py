"""What the rule search finds: rule sets from small to accurate."""

from dataclasses import dataclass

from rulegrove.models.arrays import require
from rulegrove.models.dataset import Dataset
from rulegrove.models.forest import PrunedForest, TrainedForest
from rulegrove.models.rule_settings import RuleSettings
from rulegrove.models.rules import RuleSet
from rulegrove.models.settings import Settings


@dataclass(frozen=True, slots=True)
class FrontMember:
    rule_set: RuleSet
    training_auc: float


@dataclass(frozen=True, slots=True)
class Generation:
    """A look at a running search: (rules, training AUC) of each rule set."""

    number: int
    population: tuple[tuple[int, float], ...]
    front: tuple[tuple[int, float], ...]


@dataclass(frozen=True, eq=False)
class Front:
    pruned: PrunedForest
    settings: RuleSettings
    members: tuple[FrontMember, ...]  # Smallest first.
    default: int  # The member that `settings.pick` names.
    n_candidates: int
    generations: int  # How many were run.
    stopped_early: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require(0 <= self.default < len(self.members), "a default among the members")
        require(self.forest.has_two_classes, "rules for two classes")

    @property
    def forest(self) -> TrainedForest:
        return self.pruned.forest

    @property
    def dataset(self) -> Dataset:
        return self.pruned.forest.dataset

    def is_current(self, settings: Settings) -> bool:
        return self.settings == settings.rules and self.pruned.is_current(settings)
