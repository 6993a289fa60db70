"""Which rows of a file train and test in each fold. Every method gets the same ones."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.experiment_settings import ExperimentSettings
from rulegrove.models.settings import Settings, Task
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.outcome import require_column, value_counts
from rulegrove.services.data.preparing.repeats import first_rows, leaders_among
from rulegrove.services.research.experiments.entry import Experiment
from rulegrove.services.runtime.phrases import counted, quoted


@dataclass(frozen=True, eq=False)
class Source:
    """A file to experiment on. The test rows that its settings hold out take no part."""

    table: Table
    settings: Settings
    is_project: bool = False


@dataclass(frozen=True, eq=False)
class Plan:
    table: Table
    settings: Settings
    classes: tuple[str, ...]
    outcome: Numbers
    n_rows: int
    splits: tuple[tuple[Integers, Integers], ...]
    notes: tuple[str, ...]


def plan_folds(experiment: Experiment, source: Source, options: ExperimentSettings) -> Plan:
    table, notes = source.table, list[str]()
    if not len(table):
        raise InputError("This project was saved without customer data, so nothing can be trained.")
    settings = with_bad_value(table, source.settings, notes)
    chosen = select(table, settings.data)
    _check_task(experiment, chosen.outcome.task)
    if not chosen.inputs:
        raise InputError("No column is usable for learning.")
    if n_held_out := int(np.count_nonzero(chosen.parts == Part.TEST)):
        notes.append(f"Held-out test rows ({n_held_out:,}) take no part.")
    outcome, rng = chosen.outcome.values, np.random.default_rng(settings.data.seed)
    rows = np.flatnonzero(np.isin(chosen.parts, (Part.TRAINING, Part.UNDERSAMPLED)))
    if 0 < options.max_rows < len(rows):
        available, rows = len(rows), _stratified_draw(rows, outcome, options.max_rows, rng)
        notes.append(f"A random {len(rows):,} of {available:,} rows take part.")
    if options.shuffle_labels:
        dealt = np.arange(len(table))
        dealt[rows] = rng.permutation(rows)
        target = require_column(table, str(settings.data.target)).name
        frame = table.frame.copy(deep=False)
        frame[target] = frame[target].array.take(dealt)
        table, outcome = replace(table, frame=frame), outcome[dealt]
        notes.append("The outcomes are shuffled, so every AUC should be near 0.5.")
    n_folds = options.folds or experiment.folds
    leaders = np.arange(len(rows))
    if settings.data.keep_repeats_together:
        leaders = leaders_among(first_rows(table, settings.data), rows)
    drawn, applicant = np.unique(leaders, return_inverse=True)
    if len(drawn) < len(rows):
        notes.append("Rows of one identifier, and exact copies, stay in one fold.")
    splits = _splits(experiment, outcome[rows[drawn]], n_folds, settings.data.seed)
    if len(splits) < n_folds:
        notes.append(f"A class has too few rows for {n_folds} folds: {len(splits)} are used.")
    if (
        np.unique(outcome[rows], return_counts=True)[1].min() < len(splits)
        and not experiment.test_share
    ):
        notes.append("Some classes have fewer rows than there are folds, so some folds lack them.")
    folds = tuple(
        (rows[np.isin(applicant, training)], rows[np.isin(applicant, test)])
        for training, test in splits
    )
    return Plan(table, settings, chosen.outcome.classes, outcome, len(rows), folds, tuple(notes))


def with_bad_value(table: Table, settings: Settings, notes: list[str]) -> Settings:
    """Of an outcome's two values the rarer is bad, unless the user has said."""
    if settings.data.bad or settings.data.good or settings.data.target is None:
        return settings
    column = require_column(table, settings.data.target)
    if column.distinct != 2:
        return settings
    rarer = list(value_counts(table.frame[column.name]))[-1]
    notes.append(f"No bad value was named, so the rarer one is taken: {quoted(rarer)}.")
    return settings.changed(data=settings.data.changed(bad=(rarer,)))


def _check_task(experiment: Experiment, task: Task) -> None:
    if task is not Task.TWO_CLASSES and not experiment.many_classes:
        raise InputError("This experiment needs two classes. Say which outcome values are bad.")
    if task is Task.REGRESSION:
        raise InputError(
            "This experiment needs classes. Say which outcome values are bad, or that the "
            "outcome's numbers are class codes."
        )


def _stratified_draw(
    rows: Integers, outcome: Numbers, most: int, rng: np.random.Generator
) -> Integers:
    shuffled = rng.permutation(rows)
    classes = [shuffled[outcome[shuffled] == k] for k in np.unique(outcome[rows])]
    return np.sort(np.concatenate([c[: max(round(most * len(c) / len(rows)), 2)] for c in classes]))


def _splits(
    experiment: Experiment, outcome: Numbers, n_folds: int, seed: int
) -> list[tuple[Integers, Integers]]:
    sizes = np.sort(np.unique(outcome, return_counts=True)[1])
    if sizes[-2] < 3:
        raise InputError(
            f"One class has only {counted(int(sizes[-2]), 'row')}; an experiment needs at least 3."
        )
    if experiment.test_share:
        splitter = StratifiedShuffleSplit(
            n_folds, test_size=experiment.test_share, random_state=seed
        )
    elif n_folds < 2:
        raise InputError("Cross-validation needs at least 2 folds.")
    else:
        splitter = StratifiedKFold(min(n_folds, sizes[-2]), shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # The plan's notes say so.
        return list(splitter.split(outcome, outcome))
