"""Everything that a .grove file holds."""

from dataclasses import dataclass, field

from rulegrove.models.arrays import require
from rulegrove.models.bins import Bins
from rulegrove.models.dataset import Dataset
from rulegrove.models.experiments import ExperimentResult
from rulegrove.models.explanations import Explanations
from rulegrove.models.forest import PrunedForest, TrainedForest
from rulegrove.models.front import Front
from rulegrove.models.metrics import KeptMetrics
from rulegrove.models.policy import Policy
from rulegrove.models.rules import Condition, RuleSet
from rulegrove.models.settings import Settings
from rulegrove.models.stability import Stability
from rulegrove.models.table import Kind, Table


@dataclass(frozen=True, eq=False)
class RulesInContext:
    """A rule set with the split it was learnt on and, if any, the forest it stands for."""

    title: str
    rule_set: RuleSet
    dataset: Dataset
    pruned: PrunedForest | None = None

    @property
    def forest(self) -> TrainedForest | None:
        return self.pruned.forest if self.pruned else None


@dataclass(frozen=True, eq=False)
class Project:
    """Each result keeps its own parents, so it stays whole when an earlier step is run again."""

    table: Table
    settings: Settings = field(default_factory=Settings)
    forest: TrainedForest | None = None
    pruned: PrunedForest | None = None
    front: Front | None = None
    chosen: int = 0  # A member of the front.
    stability: Stability | None = None
    policy: Policy | None = None
    explanations: Explanations = field(default_factory=Explanations)
    experiments: tuple[ExperimentResult, ...] = ()
    kept_metrics: tuple[KeptMetrics, ...] = ()

    def __post_init__(self) -> None:
        require(self.front is None or 0 <= self.chosen < len(self.front.members), "a chosen member")
        kinds = {column.name: column.kind for column in self.table.columns}

        def fits(test: Bins | Condition) -> bool:
            on_categories = test.kind == "labels"
            wanted = (Kind.CATEGORY, Kind.TEXT) if on_categories else (Kind.NUMBER,)
            return kinds.get(test.column) in wanted

        fronts = [front for front in (self.front, self.working_front) if front is not None]
        forests = [self.forest, *(step.forest for step in (self.pruned, *fronts) if step)]
        for dataset in (forest.dataset for forest in forests if forest is not None):
            require(len(dataset.outcome) == len(self.table), "results for these rows")
            require(all(fits(bins) for bins in dataset.bins), "results for these columns")
        rule_sets = [member.rule_set for front in fronts for member in front.members]
        if self.policy is not None:
            rule_sets += [self.policy.rule_set, *(v.rule_set for v in self.policy.versions)]
        tests = (test for own in rule_sets for rule in own.rules for test in rule.conditions)
        require(all(map(fits, tests)), "rules on these columns")

    @property
    def working_front(self) -> Front | None:
        """Where the working rules came from."""
        return self.policy.front if self.policy else self.front

    @property
    def chosen_rules(self) -> RulesInContext | None:
        """The member of the front that is selected on the Rules page."""
        if self.front is None:
            return None
        rule_set = self.front.members[self.chosen].rule_set
        return RulesInContext("Chosen rule set", rule_set, self.front.dataset, self.front.pruned)

    @property
    def working_rules(self) -> RulesInContext | None:
        """What scores and exports: the policy once there is one, else the chosen rule set."""
        if self.policy is None:
            return self.chosen_rules
        front = self.policy.front
        return RulesInContext("Policy", self.policy.rule_set, front.dataset, front.pruned)
