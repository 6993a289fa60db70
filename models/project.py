"""Everything that a .grove file holds."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from rulegrove.models.arrays import require
from rulegrove.models.bins import Bins, label_orders
from rulegrove.models.dataset import Dataset
from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.messages import Message
from rulegrove.models.metrics import KeptMetrics
from rulegrove.models.policy.policy import Decider, Policy, formula_columns
from rulegrove.models.policy.reasons import ApprovedShare
from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.models.rules import Condition, RuleSet
from rulegrove.models.search.comparison import ComparisonPlan
from rulegrove.models.search.front import Front
from rulegrove.models.search.stability import Stability
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import Kind, Table
from rulegrove.models.teachers.explanations import Explanations
from rulegrove.models.teachers.forest import PrunedForest, TrainedForest
from rulegrove.models.teachers.teacher import Model, Teacher, TrainedModel
from rulegrove.models.teachers.tree_ensemble import ModelFile


@dataclass(frozen=True, eq=False)
class RulesInContext:
    """A rule set with the split it was learnt on and, if any, the teacher it stands for."""

    title: str
    rule_set: RuleSet
    dataset: Dataset
    teacher: Teacher | None = None
    decline_above: float | None = None  # A policy's, which overrules the rule set's own cut-off.

    @property
    def as_applied(self) -> RuleSet:
        """The rule set, flagging those whom its score declines."""
        if self.decline_above is None:
            return self.rule_set
        return replace(self.rule_set, cutoff=self.decline_above)

    @property
    def model(self) -> Model | None:
        return self.teacher.model if self.teacher else None

    @property
    def forest(self) -> TrainedForest | None:
        return self.teacher.forest if isinstance(self.teacher, PrunedForest) else None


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
    trained: TrainedModel | None = None  # In place of `forest` and `pruned`, for another teacher.
    model_files: tuple[ModelFile, ...] = ()
    dictionary_entries: tuple[Entry, ...] = ()  # Typed or imported; read them through `dictionary`.
    approved_shares: tuple[ApprovedShare, ...] = ()  # Kept for reasons when the rows are removed.
    comparison: ComparisonPlan | None = None

    def __post_init__(self) -> None:
        require(self.front is None or 0 <= self.chosen < len(self.front.members), "a chosen member")
        kinds = {column.name: column.kind for column in self.table.columns}

        def fits(test: Bins | Condition) -> bool:
            on_categories = test.kind == "labels"
            wanted = (Kind.CATEGORY, Kind.TEXT) if on_categories else (Kind.NUMBER,)
            return kinds.get(test.column) in wanted

        fronts = [front for front in (self.front, self.working_front) if front is not None]
        steps = (self.forest, self.pruned, self.trained, *fronts)
        for dataset in (step.dataset for step in steps if step is not None):
            require(len(dataset.outcome) == len(self.table), "results for these rows")
            require(all(fits(bins) for bins in dataset.bins), "results for these columns")
        rule_sets = [member.rule_set for front in fronts for member in front.members]
        if self.policy is not None:
            rule_sets += [self.policy.rule_set, *(v.rule_set for v in self.policy.versions)]
        tests = (test for own in rule_sets for rule in own.rules for test in rule.conditions)
        require(all(map(fits, tests)), "rules on these columns")
        states: list[Decider] = [self.policy, *self.policy.versions] if self.policy else []
        used = (column for state in states for column in formula_columns(state))
        require(all(kinds.get(c.name) is c.kind for c in used), "knock-outs on these columns")

    @cached_property
    def dictionary(self) -> Dictionary:
        """The file's own column labels, unless the user has described the column."""
        labels = tuple(Entry(*labelled) for labelled in self.table.column_labels.items())
        source = self.working_front or self.model
        known = (
            (source.dataset.blank_means_never, label_orders(source.dataset.bins)) if source else ()
        )
        return Dictionary(labels, *known).with_entries(self.dictionary_entries)

    @property
    def model(self) -> Model | None:
        return self.trained or self.forest

    @property
    def teacher(self) -> Teacher | None:
        return self.trained or self.pruned

    @property
    def only_predicts(self) -> bool:
        """Whether the rules are for a number or many classes, and so make no policy."""
        return self.front is not None and not self.front.dataset.has_two_classes

    @property
    def in_use(self) -> "Project":
        """Without any policy that is left from when the outcome was bad and good."""
        return replace(self, policy=None) if self.policy and self.only_predicts else self

    @property
    def working_front(self) -> Front | None:
        """Where the working rules came from."""
        return self.policy.front if self.policy else self.front

    @property
    def adopted_rules(self) -> RuleSet:
        """The member of the working front that the working rules began as. There must be one."""
        if self.policy is None:
            assert self.front is not None
            return self.front.members[self.chosen].rule_set
        return self.policy.adopted.rule_set if self.policy.adopted else self.policy.rule_set

    @property
    def chosen_rules(self) -> RulesInContext | None:
        """The member of the front that is selected on the Rules page."""
        if self.front is None:
            return None
        rule_set = self.front.members[self.chosen].rule_set
        return RulesInContext(
            Message.CHOSEN_RULES(), rule_set, self.front.dataset, self.front.teacher
        )

    @property
    def working_rules(self) -> RulesInContext | None:
        """What scores and exports: the policy once there is one, else the chosen rule set."""
        if self.policy is None:
            return self.chosen_rules
        rule_set, front, cutoffs = self.policy.rule_set, self.policy.front, self.policy.cutoffs
        return RulesInContext(
            Message.POLICY(), rule_set, front.dataset, front.teacher, cutoffs.decline_above
        )
