"""One split of one file, with all that the methods share prepared inside it."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import PrunedForest, TrainedForest
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.training import train_forest
from rulegrove.services.teachers.pruning.prune import prune

Value = TypeVar("Value")


class Fold:
    """Rows that are neither training nor test rows, such as the project's test rows, are out."""

    def __init__(
        self,
        table: Table,
        settings: Settings,
        options: ExperimentSettings,
        rows: tuple[Integers, Integers],
        number: int,
        progress: Progress,
    ) -> None:
        self.table, self.settings, self.options = table, settings, options
        self.training_rows, self.test_rows = rows
        self.number = number  # From 0.
        self.progress = progress
        self._shared: dict[Hashable, tuple[Any, dict[Hashable, float]]] = {}
        self._time_used: dict[Hashable, float] = {}
        self._seconds_sharing = 0.0

    @property
    def dataset(self) -> Dataset:
        return self.shared("dataset", self._prepare)

    @property
    def forest(self) -> TrainedForest:
        return self.shared(
            "forest",
            lambda: train_forest(self.table, self.dataset, self.settings.forest, self.progress),
        )

    @property
    def pruned(self) -> PrunedForest:
        return self.shared(
            "pruned", lambda: prune(self.forest, self.settings.pruning, self.progress)
        )

    def shared(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Made once in a fold, though its time counts for every method that asks for it."""
        if key not in self._shared:
            value, own_seconds, used = self._measure(make)
            self._seconds_sharing += own_seconds
            self._shared[key] = value, {**used, key: own_seconds}
        value, used = self._shared[key]
        self._time_used.update(used)
        return value

    def timed(self, work: Callable[[], Value]) -> tuple[Value, float]:
        """The seconds that the work would have taken with nothing made for it beforehand."""
        value, own_seconds, used = self._measure(work)
        return value, own_seconds + sum(used.values())

    def _measure(self, work: Callable[[], Value]) -> tuple[Value, float, dict[Hashable, float]]:
        outer, self._time_used = self._time_used, {}
        start = perf_counter() - self._seconds_sharing
        try:
            value = work()
            return value, perf_counter() - self._seconds_sharing - start, self._time_used
        finally:
            self._penalised = outer

    def _prepare(self) -> Dataset:
        unseen = np.setdiff1d(np.arange(len(self.table)), self.training_rows)
        dataset = prepare(self.table, self.settings.data, self.progress, test_rows=unseen)
        outside = np.setdiff1d(unseen, self.test_rows)
        parts, outcome = dataset.parts.copy(), dataset.outcome.copy()
        parts[outside], outcome[outside] = Part.LEFT_OUT, np.nan
        return replace(dataset, parts=parts, outcome=outcome)
