"""What the rule search finds: rule sets from small to accurate."""

from dataclasses import dataclass

from rulegrove.models.arrays import require
from rulegrove.models.dataset import Dataset
from rulegrove.models.release import VERSION
from rulegrove.models.rules import RuleSet
from rulegrove.models.saved_text import Text
from rulegrove.models.search.evidence import ColumnTrend, RuleEvidence
from rulegrove.models.search.scorecard import Scorecard
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.teachers.forest import PrunedForest, TrainedForest
from rulegrove.models.teachers.teacher import Model, Teacher


@dataclass(frozen=True, slots=True)
class FrontMember:
    """Where a number is predicted, R² stands in for each AUC; among many classes, the macro AUC."""

    rule_set: RuleSet
    training_auc: float
    fidelity: float = 0.0  # For imitating rules: R² of the log-odds, on training rows.
    estimated_auc: float | None = None  # Out of sample, by cross-validation. Only Points has it.
    evidence: tuple[RuleEvidence, ...] = ()  # Likewise; one for each rule.
    is_evolved: bool = False  # NSGA-II found it, and did not only start from it.

    def __post_init__(self) -> None:
        require(len(self.evidence) in (0, len(self.rule_set.rules)), "evidence for every rule")


@dataclass(frozen=True, slots=True)
class ModelPart:
    """What the teacher added to each column's own effect, on held-out training rows."""

    additive: float  # The AUC of the columns' own effects.
    joint: float  # With the teacher. The same, unless it added more than chance would.
    share: float  # Its weight in what the rules followed beyond those effects.


@dataclass(frozen=True, slots=True)
class Generation:
    """A look at a running search: (size, measure) of each rule set."""

    number: int
    population: tuple[tuple[int, float], ...]
    front: tuple[tuple[int, float], ...]
    measure: str = "Training AUC"  # The title of the second figure.
    counts_conditions: bool = False  # And not rules.


@dataclass(frozen=True, eq=False)
class Front:
    teacher: Teacher
    settings: RuleSettings
    members: tuple[FrontMember, ...]  # Smallest first.
    default: int  # The member that `settings.pick` names.
    n_candidates: int
    generations: int  # How many were run.
    stopped_early: bool = False
    notes: tuple[Text, ...] = ()
    scorecard: Scorecard | None = None  # The bins, for the Scorecard method.
    trends: tuple[ColumnTrend, ...] = ()  # What Points found in the ordered columns.
    n_resamples: int = 0  # Behind the estimates and selection frequencies.
    baseline_auc: float | None = None  # A logistic regression's, on the same resamples.
    model_part: ModelPart | None = None
    release: str = VERSION
    rare_classes: tuple[str, ...] = ()  # Too rare to learn. The members' AUCs leave them out.

    def __post_init__(self) -> None:
        require(0 <= self.default < len(self.members), "a default among the members")
        decide = {member.rule_set.decides for member in self.members}
        require(decide == {self.dataset.has_two_classes}, "rules for this outcome")
        if self.scorecard is not None:
            require(len(self.scorecard.coefficients) == len(self.members), "a fit for each member")

    @property
    def model(self) -> Model:
        return self.teacher.model

    @property
    def forest(self) -> TrainedForest | None:
        """None if the teacher is no random forest."""
        return self.teacher.forest if isinstance(self.teacher, PrunedForest) else None

    @property
    def all_settings(self) -> Settings:
        return self.teacher.all_settings.changed(rules=self.settings)

    @property
    def dataset(self) -> Dataset:
        return self.teacher.dataset

    def is_current(self, settings: Settings) -> bool:
        return self.settings == settings.rules and self.teacher.is_current(settings)
