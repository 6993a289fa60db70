"""The saved results of experiments."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated

import numpy as np
from pydantic import Discriminator

from rulegrove.models.arrays import Integers, require
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.research.fuzzy import FuzzyDetail
from rulegrove.models.research.svm import SvmDetail
from rulegrove.models.rules import RuleSet
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import ReadOptions, Table

# What one experiment shows beyond the common figures. Holds no customer's row.
Detail = Annotated[FuzzyDetail | SvmDetail, Discriminator("kind")] | None


@dataclass(frozen=True, slots=True)
class MethodResult:
    """One method on one file. Both tuples have an entry per finished fold."""

    method: str
    metrics: tuple[dict[str, float], ...] = ()  # Empty where the method failed.
    failures: tuple[Text, ...] = ()  # Empty text where it did not.
    parameter: float | None = None  # Its place on the experiment's curves, such as phi.
    rule_set: RuleSet | None = None  # As learnt in the first fold.
    records: tuple[
        RuleRecord, ...
    ] = ()  # Per rule, on rows that the first fold did not learn from.
    is_reference: bool = False  # It is there to put the methods under test in proportion.
    is_trivial: bool = False  # It learns nothing, and so takes no part in ranks and conclusions.
    variant: str = ""  # Which form of the method the project's settings chose.

    def __post_init__(self) -> None:
        require(len(self.metrics) == len(self.failures), "figures or a failure for every fold")


@dataclass(frozen=True, eq=False)
class FileResult:
    name: str
    checksum: str
    read_options: ReadOptions
    of_project: bool  # Its table and data settings were the open project's.
    settings: Settings
    table_rows: int
    rows: int  # That take part.
    n_folds: int  # As planned.
    methods: tuple[MethodResult, ...]
    training_rows: Integers  # Of the first fold, like `test_rows`: to show its rule sets again.
    test_rows: Integers
    notes: tuple[Text, ...] = ()
    detail: Detail = None
    test_ratio: float = 0.0  # Test rows per training row in a fold.
    leaks: dict[str, Text] = field(default_factory=dict)  # Suspected columns in use, and why.

    def __post_init__(self) -> None:
        require(len({len(m.metrics) for m in self.methods}) == 1, "the same folds for all methods")

    @property
    def finished_folds(self) -> int:
        return len(self.methods[0].metrics)

    def is_of(self, table: Table) -> bool:
        return (
            self.checksum == table.checksum and self.table_rows == len(table) + table.rows_removed
        )


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    experiment: str
    options: ExperimentSettings
    files: tuple[FileResult, ...]
    depends_on: tuple[str, ...] = ()  # The parts of the settings that shaped it, besides data.
    started: datetime = field(default_factory=lambda: datetime.now().astimezone())
    name: str = ""  # The user's.

    def __post_init__(self) -> None:
        require(self.files, "at least one file")
        require(set(self.depends_on) <= set(Settings.model_fields), "known parts of the settings")

    @property
    def finished_folds(self) -> int:
        return sum(file.finished_folds for file in self.files)

    @property
    def planned_folds(self) -> int:
        return sum(file.n_folds for file in self.files)

    def is_current(self, settings: Settings) -> bool:
        return all(
            getattr(file.settings, part) == getattr(settings, part)
            for file in self.files
            for part in (*self.depends_on, *(["data"] if file.of_project else []))
        )

    def without_rows(self) -> "ExperimentResult":
        nobody = np.zeros(0, dtype=np.int64)
        files = (replace(file, training_rows=nobody, test_rows=nobody) for file in self.files)
        return replace(self, files=tuple(files))
