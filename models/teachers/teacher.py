"""The model that rules are drawn from.

Every `Teacher` and every `Model` has a `dataset`, a `kind`, a `cutoff`, and for each row of the
table a `held_out` probability of bad and that of the linear `baseline`. For other outcomes those
are the number, or rows x classes. A teacher also has the `trees` that supply candidate rules, if
there are any, and says which of them are `kept`.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Discriminator, Tag

from rulegrove.models.arrays import Numbers, require
from rulegrove.models.dataset import Dataset
from rulegrove.models.release import VERSION
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.pipeline import Settings, Task
from rulegrove.models.settings.teacher import TeacherKind, TeacherSettings
from rulegrove.models.teachers.forest import Forest, PrunedForest, TrainedForest, as_outputs
from rulegrove.models.teachers.raw_trees import FuzzyModel
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble


@dataclass(frozen=True, slots=True)
class ScoreColumn:
    """A model known only by its outputs: probabilities, or scores that are linear in log-odds."""

    column: str
    is_probability: bool
    slope: float  # For probabilities 1, or -1 if they are those of good.
    intercept: float = 0.0
    kind: Literal["scores"] = "scores"
    certainty: float = 1.0  # 100 for probabilities in per cent.
    special_codes: tuple[float, ...] = ()  # They stand for "no score".

    def __post_init__(self) -> None:
        require(math.isfinite(self.slope + self.intercept) and self.certainty > 0, "a finite scale")

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


# What gives a probability of bad for a frame that has its `columns`.
Predictor = Annotated[MappedEnsemble | ScoreColumn | FuzzyModel, Discriminator("kind")]


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """Any teacher but the random forest. It is not pruned."""

    dataset: Dataset
    settings: TeacherSettings
    predictor: Predictor
    probability: Numbers  # Of bad, for every row of the table. Or the number, or rows x classes.
    held_out: Numbers  # The same, but cross-fitted on training rows if it was trained here.
    baseline: Numbers
    cutoff: float
    trees: Forest | None = None  # Its first trees, with their thresholds moved to the bins.
    notes: tuple[Text, ...] = ()
    release: str = VERSION

    def __post_init__(self) -> None:
        classes, shape = self.dataset.classes, self.dataset.outcome.shape
        shape += (len(classes),) * (self.dataset.task is Task.MANY_CLASSES)
        for values in (self.probability, self.held_out, self.baseline):
            require(values.shape == shape, "a probability per row")
            is_valid = (values >= 0) & (values <= 1) if classes else np.isfinite(values)
            require(is_valid.all(), "probabilities from 0 to 1")
        if self.trees is not None:
            bins = self.dataset.bins
            require(np.isin(self.trees.test_column, range(len(bins))).all(), "known columns")
            require(self.trees.goes_left.shape[1] == max(b.n_codes for b in bins), "every code")

    @property
    def kind(self) -> TeacherKind:
        return self.settings.kind

    @property
    def model(self) -> Self:
        return self

    @property
    def kept(self) -> tuple[int, ...]:
        return tuple(range(self.trees.n_trees)) if self.trees else ()

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads, which need not be those that rules may use."""
        return self.predictor.columns

    @property
    def outputs(self) -> Numbers:
        """Rows x classes, as a forest has them."""
        return as_outputs(self.probability, self.dataset)

    @property
    def has_two_classes(self) -> bool:
        return self.dataset.has_two_classes

    @property
    def may_have_seen_test_rows(self) -> bool:
        return self.kind in (TeacherKind.IMPORTED, TeacherKind.SCORES)

    @property
    def all_settings(self) -> Settings:
        return Settings(data=self.dataset.settings, teacher=self.settings)

    def is_current(self, settings: Settings) -> bool:
        return self.settings == settings.teacher and self.dataset.settings == settings.data

    def without_rows(self) -> Self:
        nobody, dataset = self.probability[:0], self.dataset.without_rows()
        return replace(self, dataset=dataset, probability=nobody, held_out=nobody, baseline=nobody)


def _teacher_tag(value: Any) -> str:
    is_forest = "forest" in value if isinstance(value, dict) else isinstance(value, PrunedForest)
    return "forest" if is_forest else "other"


Teacher = Annotated[
    Annotated[PrunedForest, Tag("forest")] | Annotated[TrainedModel, Tag("other")],
    Discriminator(_teacher_tag),
]
Model = TrainedForest | TrainedModel  # What predicts and is explained; a forest, all its trees.
