"""The saved views of the Explain page. Each records what it was made from."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, Self

from rulegrove.models.arrays import Integers, Mask, Numbers, require
from rulegrove.models.metrics import Confusion
from rulegrove.models.options import Options, setting
from rulegrove.models.rules import Condition, RuleSet
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings, Task
from rulegrove.models.settings.teacher import TeacherKind, TeacherSettings
from rulegrove.models.teachers.teacher import Model


@dataclass(frozen=True, slots=True)
class Origin:
    """The settings of the model that a view describes."""

    data: DataSettings
    forest: ForestSettings
    teacher: TeacherSettings = field(default_factory=TeacherSettings)

    @classmethod
    def of(cls, forest: Model) -> Self:
        own = forest.all_settings
        return cls(own.data, own.forest, own.teacher)

    @property
    def is_forest(self) -> bool:
        return self.teacher.kind is TeacherKind.FOREST

    def is_current(self, settings: Settings) -> bool:
        if self.data != settings.data or self.teacher.kind is not settings.teacher.kind:
            return False
        return (
            self.forest == settings.forest if self.is_forest else self.teacher == settings.teacher
        )


class Loss(StrEnum):
    AUC = "auc"  # 1 - AUC
    ERROR_RATE = "error_rate"
    MSE = "mse"
    RMSE = "rmse"
    R2 = "r2"  # 1 - R²


class ImportanceSettings(Options):
    repeats: int = setting(
        5, "Shuffles", "How often each column is shuffled. More give steadier bars.", ge=1, le=100
    )
    number_loss: Literal["mse", "rmse", "r2"] = setting(
        "mse",
        "Measure",
        "How the error is measured when the outcome is a number.",
        labels={"mse": "Mean squared error", "rmse": "Its root (RMSE)", "r2": "R²"},
    )
    drop_threshold: float = setting(
        0.0,
        "Useless up to",
        "A column whose importance is no more than this counts as useless.",
        advanced=True,
        ge=-1e12,
        le=1e12,
    )


@dataclass(frozen=True, slots=True)
class ColumnImportance:
    column: str
    mean: float  # The loss with the column shuffled, less the loss without.
    spread: float  # Its standard deviation over the shuffles.


@dataclass(frozen=True, slots=True)
class Importance:
    origin: Origin
    settings: ImportanceSettings
    rows_used: Text  # Such as "250 test rows".
    loss: Loss
    benchmark: float  # The loss with nothing shuffled.
    columns: tuple[ColumnImportance, ...]  # Most important first.


@dataclass(frozen=True, slots=True)
class ComparedMetric:
    name: Text
    full: float
    reduced: float


@dataclass(frozen=True, slots=True)
class Reduction:
    """The forest with all its columns, against one without the useless ones."""

    full: Origin
    reduced: Origin
    validation: Importance  # What the choice was made from: a part of the training rows.
    dropped: tuple[str, ...]
    rows_used: Text  # For the comparison.
    metrics: tuple[ComparedMetric, ...]
    notes: tuple[Text, ...] = ()

    def is_current(self, settings: Settings) -> bool:
        """It holds whichever of the two the user keeps."""
        return self.full.is_current(settings) or self.reduced.is_current(settings)


class ConfidenceSettings(Options):
    level: float = setting(
        95.0,
        "Level (%)",
        "The share of the trees that lie between the low and the high value.",
        ge=1,
        le=100,
    )
    rows: Literal["test", "all"] = setting(
        "test",
        "Rows",
        "The forest looks surer than it is on rows it was trained on.",
        labels={"test": "Test rows", "all": "All rows"},
    )


class Ranking(StrEnum):
    MARGIN = "margin"  # Between the two likeliest classes; smallest first.
    DEVIATION = "deviation"  # (high - low) / |prediction|; largest first.
    WIDTH = "width"  # high - low, where predictions are no scale to divide by.


@dataclass(frozen=True, eq=False)
class Confidence:
    """The spread of the trees, least confident row first.

    Outputs are the number, the probability of bad, or that of the likeliest of many classes.
    """

    origin: Origin
    settings: ConfidenceSettings
    rows_used: Text
    task: Task
    classes: tuple[str, ...]
    ranking: Ranking
    rows: Integers  # Positions in the table.
    measure: Numbers  # What `ranking` names.
    prediction: Numbers
    low: Numbers
    high: Numbers
    standard_deviation: Numbers
    likeliest: Integers  # A position in `classes`; 0 for a number.
    agreement: Numbers  # The share of trees that favour that class; NaN for a number.
    actual: Numbers  # As in the data set's outcome.

    def __post_init__(self) -> None:
        outputs = (self.measure, self.prediction, self.low, self.high, self.standard_deviation)
        per_row = (*outputs, self.likeliest, self.agreement, self.actual)
        require(all(array.shape == self.rows.shape for array in per_row), "a figure per row")


@dataclass(frozen=True, slots=True)
class Band:
    """The training rows with one value, or range of values, of a column."""

    label: Text
    rows: int
    outcome: float  # Their mean, or their share of the class.
    centre: float | None = None  # Only ordinary numbers have a place on the axis.


@dataclass(frozen=True, slots=True)
class DependencePoint:
    label: Text
    number: float | None  # None for a category, a gap or a special code.
    forest: float
    rules: float | None = None


@dataclass(frozen=True, eq=False)
class Dependence:
    origin: Origin
    column: str
    output: int
    output_name: Text  # Such as "Probability of bad".
    outcome_name: Text  # Its counterpart in the data, such as "Bad rate".
    is_probability: bool
    rows_used: Text
    points: tuple[DependencePoint, ...]
    row_curves: Numbers  # some of the rows x points
    bands: tuple[Band, ...]
    rule_set: RuleSet | None = None
    rules_name: Text = ""  # Says what the rules' curve shows.
    notes: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        require(self.points and self.row_curves.shape[1:] == (len(self.points),), "whole curves")

    @property
    def has_number_axis(self) -> bool:
        return sum(point.number is not None for point in self.points) > 2  # Two are a flag.


@dataclass(frozen=True, slots=True)
class Segment:
    """Rows on which the rules stray from the forest. Figures are None without rows."""

    conditions: tuple[Condition, ...]
    in_decisions: bool  # They stray in whom they flag; otherwise in their probability.
    rules_are_milder: bool  # As found on the training rows.
    is_confirmed: bool  # The rows compared lean the same way.
    rows: int
    decided_differently: float | None
    forest: float | None  # The mean probability of bad, or for a vote the share flagged.
    rules: float | None
    bad_rate: float | None
    label: str = field(default="", kw_only=True)  # Of many classes, that of these three figures.


@dataclass(frozen=True, eq=False)
class Disagreement:
    """For a number or many classes the outputs are predictions, and "flagged" means "differs":
    another class, or a number that is higher than the other's by more than the `tolerance`.
    """

    origin: Origin
    rule_set: RuleSet
    rules_title: Text
    rows_used: Text
    decisions: Confusion  # The rules' flags, with the forest's taken as the truth.
    segments: tuple[Segment, ...]
    rows: Integers  # Those decided differently, the widest gap first.
    forest_probability: Numbers
    rules_output: Numbers  # The probability of bad, or a vote's score.
    forest_flags: Mask
    is_bad: Mask
    # For plotting, some of the rows compared x (forest, rules, forest's flag less the rules').
    sample: Numbers
    actual: Numbers | None = None  # In place of `is_bad`, for those outcomes.
    tolerance: float = 0.0

    def __post_init__(self) -> None:
        per_row = (self.forest_probability, self.rules_output, self.forest_flags, self.is_bad)
        require(self.sample.shape[1:] == (3,), "three figures per sampled row")
        require(all(array.shape == self.rows.shape for array in per_row), "a figure per row")


@dataclass(frozen=True, eq=False)
class Explanations:
    importance: Importance | None = None
    reduction: Reduction | None = None
    confidence: Confidence | None = None
    dependence: Dependence | None = None
    disagreement: Disagreement | None = None

    def without_rows(self) -> "Explanations":
        """Only the views that tell nothing about any one customer."""
        return Explanations(self.importance, self.reduction)
