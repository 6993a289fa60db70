"""All that the Data page says about a table under the present settings."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Role, Task
from rulegrove.models.table import Table
from rulegrove.services.data.metrics import share, total
from rulegrove.services.data.preparing.dataset import Selection, select
from rulegrove.services.data.preparing.leakage import (
    Leak,
    training_sample,
    unconfirmed,
    with_leaks_set_aside,
)
from rulegrove.services.data.preparing.profile import Profile, profile_column
from rulegrove.services.data.preparing.remarks import Remark, examine
from rulegrove.services.data.preparing.roles import Assignment, assign_roles
from rulegrove.services.data.preparing.screening import Question, Screening, screen
from rulegrove.services.data.preparing.special_codes import SpecialCodes
from rulegrove.services.runtime.phrases import counted, percent
from rulegrove.services.runtime.progress import Progress

MAX_PROFILED_ROWS = 100_000
PART_NAMES = ("left out", "training", "test", "undersampled")


@dataclass(frozen=True, eq=False)
class Overview:
    roles: dict[str, Assignment]
    profiles: dict[str, Profile]
    profiled_rows: str  # Which rows the profiles describe.
    leaks: dict[str, Leak]
    selection: Selection | None
    problem: str = ""  # Why there is no selection.
    special_codes: dict[str, SpecialCodes] = field(default_factory=dict)
    remarks: tuple[Remark, ...] = ()
    set_aside: dict[str, Leak] = field(default_factory=dict)  # Building will record these leaks.
    questions: tuple[Question, ...] = ()

    @property
    def task(self) -> Task | None:
        return self.selection.outcome.task if self.selection else None

    def information_value(self, name: str) -> float:
        known = self.task is Task.TWO_CLASSES and self.roles[name].role != "target"
        return self.profiles[name].information_value if known else math.nan


def survey(table: Table, settings: DataSettings, progress: Progress) -> Overview:
    """As building would find it, with the evident leaks set aside."""
    chosen, problem, outcome = None, "", None
    found = Screening(settings, {}, {}, ())
    rows: Integers = np.arange(len(table))[:: -(-len(table) // MAX_PROFILED_ROWS)]
    described = "rows"
    try:
        chosen = select(table, settings)
        found = screen(table, settings, progress, chosen)
        if found.set_aside:
            chosen = select(table, settings := found.settings)
    except InputError as error:
        chosen, problem = None, str(error)
    else:
        rows, described = training_sample(chosen, MAX_PROFILED_ROWS), "training rows"
        outcome = None if chosen.outcome.task is Task.MANY_CLASSES else chosen.outcome.values[rows]
    weights = None if chosen is None or chosen.weights is None else chosen.weights[rows]
    findings, profiles = examine(table, settings, chosen, progress), {}
    for done, column in enumerate(table.columns):
        progress.report("Profiling columns", done, len(table.columns))
        codes = findings.special_codes.get(column.name, SpecialCodes()).all
        profiles[column.name] = profile_column(
            table.frame[column.name].take(rows), outcome, codes, weights=weights
        )
    roles = assign_roles(table, settings)
    return Overview(
        roles,
        profiles,
        f"{len(rows):,} {described}",
        found.leaks,
        chosen,
        problem,
        findings.special_codes,
        findings.remarks,
        found.set_aside,
        found.questions,
    )


def with_present_roles(overview: Overview, table: Table, settings: DataSettings) -> Overview:
    """An earlier overview with the part that is quick to bring up to date."""
    settings = with_leaks_set_aside(settings, unconfirmed(overview.set_aside, settings))
    return replace(overview, roles=assign_roles(table, settings))


def conclusion(table: Table, overview: Overview) -> str:
    chosen, n_columns = overview.selection, len(table.columns)
    if chosen is None:
        return f"{table.name} has {counted(len(table), 'row')} and {counted(n_columns, 'column')}."
    used = chosen.parts != Part.LEFT_OUT
    counts = chosen.weights if chosen.weights_are_counts else None
    rows, columns = (
        f"{total(used, counts):,.0f}",
        f"{len(chosen.inputs):,} of {n_columns:,} columns",
    )
    if overview.task is not Task.TWO_CLASSES:
        return f"The model will learn from {columns}, on {rows} rows with a known outcome."
    rate = percent(share(chosen.outcome.values == 1, chosen.weights, used))
    return f"{rate} of {rows} loans with a known outcome went bad. Rules may use {columns}."


def describe_parts(
    parts: np.ndarray, outcome: np.ndarray, task: Task, weights: Numbers | None = None
) -> list[str]:
    """Such as "750 training rows (30.0% bad)"."""
    texts, rated = [], "{} ({} bad)" if weights is None else "{} ({} bad, weighted)"
    for part in (Part.TRAINING, Part.TEST):
        own = parts == part
        text = counted(int(own.sum()), f"{PART_NAMES[part]} row")
        if task is Task.TWO_CLASSES and own.any():
            text = rated.format(text, percent(share(outcome == 1, weights, own)))
        texts.append(text)
    return texts


def first_test_date(table: Table, settings: DataSettings, parts: np.ndarray) -> str:
    """Where a split by date cuts. Empty for any other split."""
    if settings.split != "date" or settings.split_column not in table.frame:
        return ""
    first = settings.test_from or table.frame[settings.split_column][parts == Part.TEST].min()
    return "" if pd.isna(first) else f"{first:%Y-%m-%d}"


def column_order(table: Table, overview: Overview) -> list[int]:
    """Those with a use come first, and those with one value or none last."""

    def rank(position: int) -> tuple[bool, bool, bool]:
        column = table.columns[position]
        is_unused = overview.roles[column.name].role is Role.IGNORED
        return column.distinct == 0, is_unused and column.distinct == 1, is_unused

    return sorted(range(len(table.columns)), key=rank)


def part_labels(parts: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(parts.astype(np.int8), PART_NAMES)
