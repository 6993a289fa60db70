"""What an experiment, and a method in it, must say about itself to be run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.research.experiments import Detail, ExperimentResult
from rulegrove.models.rules import RuleSet
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import Settings
from rulegrove.services.research.experiments.fold import Fold


@dataclass(frozen=True, eq=False)
class Trial:
    """A method's answers for a fold's test rows, in their order."""

    predicted: Integers  # A position among the classes; with two, 1 (or True) is bad.
    scores: Numbers  # Rows x classes, or with two classes just the risk. Only their order matters.
    metrics: Mapping[str, float] = field(default_factory=dict)  # Beyond accuracy, AUC and so on.
    rule_set: RuleSet | None = None
    extra: Any = None  # Not saved: handed on to the experiment's `summarise`.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Contender:
    name: str
    run: Callable[[Fold], Trial]
    parameter: float | None = None
    is_reference: bool = False
    is_trivial: bool = False
    variant: Callable[[Settings], str] = lambda _: ""  # Which form of it these settings choose.


@dataclass(frozen=True, eq=False)
class FinishedFold:
    classes: tuple[str, ...]
    test_rows: Integers
    truth: Integers
    trials: Mapping[str, Trial]  # By name; a method that failed is absent.


@dataclass(frozen=True, slots=True)
class Experiment:
    name: str
    title: str
    description: str
    contenders: Callable[[ExperimentSettings], Sequence[Contender]]
    metrics: tuple[str, ...]  # The first columns of an export: keys of METRICS.
    folds: int = 5
    test_share: float | None = None  # Repeated random splits, in place of cross-validation.
    many_classes: bool = False
    depends_on: tuple[str, ...] = ()  # The parts of the project's settings it reads, besides data.
    summarise: Callable[[Sequence[FinishedFold]], Detail] | None = None  # After each fold.
    quick: Mapping[str, object] = field(default_factory=dict)  # Its own settings for a trial run.
    notes: tuple[str, ...] = ()
    parameter: str = "parameter"  # What its contenders' `parameter` is called.
    shown: tuple[str, ...] = ()  # The table's columns, if they are not `metrics`.
    protocol: Callable[[Settings], Settings] = lambda settings: settings  # What it overrides.
    balance_first: bool = False
    validation_share: float = 0.0  # Of the rows, set aside from all folds to judge single rules.
    conclude: Callable[[ExperimentResult], str] | None = None  # In place of "which is best".
    settings_field: str = ""  # Where its own settings are, if not under its name.

    @property
    def table_metrics(self) -> tuple[str, ...]:
        return self.shown or self.metrics

    def own_settings(self, options: ExperimentSettings) -> Any:
        return getattr(options, self.settings_field or self.name, None)
