"""Which rows of a file train and test in each fold. Every method gets the same ones."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import Settings, Task
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.outcome import read_outcome, require_column, value_counts
from rulegrove.services.data.preparing.repeats import first_rows, leaders_among
from rulegrove.services.data.preparing.roles import assign_roles, input_columns
from rulegrove.services.data.preparing.screening import screen
from rulegrove.services.data.sample import is_sample
from rulegrove.services.research.experiments.entry import Experiment
from rulegrove.services.runtime.phrases import counted, first_few, quoted
from rulegrove.services.runtime.progress import Progress

NO_ROWS = "This project was saved without customer data, so nothing can be trained."


@dataclass(frozen=True, eq=False)
class Source:
    """A file to experiment on. The test rows that its settings hold out take no part."""

    table: Table
    settings: Settings
    is_project: bool = False
    may_leak: bool = True  # Not a public set, where a telling column is simply a good one.


@dataclass(frozen=True, eq=False)
class Plan:
    table: Table
    settings: Settings
    classes: tuple[str, ...]
    outcome: Numbers
    n_rows: int
    splits: tuple[tuple[Integers, Integers], ...]
    notes: tuple[str, ...]
    validation_rows: Integers = field(default_factory=lambda: np.arange(0))


def plan_folds(experiment: Experiment, source: Source, options: ExperimentSettings) -> Plan:
    table, notes = source.table, list[str]()
    if not len(table):
        raise InputError(NO_ROWS)
    settings = settings_in_folds(experiment, source, notes)
    chosen = select(table, settings.data)
    _check_task(experiment, chosen.outcome.task)
    if not chosen.inputs:
        raise InputError("No column is usable for learning.")
    if n_held_out := int(np.count_nonzero(chosen.parts == Part.TEST)):
        notes.append(Message.TEST_ROWS_APART(count=n_held_out))
    outcome, rng = chosen.outcome.values, np.random.default_rng(settings.data.seed)
    rows = np.flatnonzero(np.isin(chosen.parts, (Part.TRAINING, Part.UNDERSAMPLED)))
    if options.balance_first or experiment.balance_first:
        available, rows = len(rows), _balanced_draw(rows, outcome, rng)
        notes.append(Message.BALANCED(count=len(rows), total=available))
    if 0 < options.max_rows < len(rows):
        available, rows = len(rows), _stratified_draw(rows, outcome, options.max_rows, rng)
        notes.append(Message.SOME_TAKE_PART(count=len(rows), total=available))
    if options.shuffle_labels:
        dealt = np.arange(len(table))
        dealt[rows] = rng.permutation(rows)
        target = require_column(table, str(settings.data.target)).name
        frame = table.frame.copy(deep=False)
        frame[target] = frame[target].array.take(dealt)
        table, outcome = replace(table, frame=frame), outcome[dealt]
        notes.append(Message.SHUFFLED())
    leaders = np.arange(len(rows))
    if settings.data.keep_repeats_together:
        leaders = leaders_among(first_rows(table, settings.data), rows)
    applicants = np.unique(leaders)
    if len(applicants) < len(rows):
        notes.append(Message.REPEATS_TOGETHER())
    set_aside = applicants[:0]
    if n_aside := round(experiment.validation_share * len(applicants)):
        set_aside = _stratified_draw(applicants, outcome[rows], n_aside, rng)
        applicants = np.setdiff1d(applicants, set_aside)

    def rows_of(chosen: Integers) -> Integers:
        return rows[np.isin(leaders, chosen)]

    if len(validation := rows_of(set_aside)):
        notes.append(Message.VALIDATION_ROWS(count=len(validation)))
    splits = _repeated_splits(
        experiment, outcome[rows[applicants]], options, settings.data.seed, notes
    )
    folds = tuple(
        (rows_of(applicants[training]), rows_of(applicants[test])) for training, test in splits
    )
    classes, n_rows = chosen.outcome.classes, len(rows) - len(validation)
    return Plan(table, settings, classes, outcome, n_rows, folds, tuple(notes), validation)


def settings_in_folds(experiment: Experiment, source: Source, notes: list[str]) -> Settings:
    """As in the papers, with every column but evident leaks. A bank's project keeps its roles."""
    table = source.table
    settings = experiment.protocol(with_bad_value(table, source.settings, notes))
    guarded = assign_roles(table, settings.data.changed(safeguards=True))
    data = settings.data.changed(safeguards=False)
    personal = [name for name in input_columns(table, data) if not guarded[name].role.is_input]
    if source.is_project and not is_sample(table):
        data = data.changed(roles=data.roles | {name: guarded[name].role for name in personal})
    elif personal:
        notes.append(Message.EVERY_COLUMN(columns=first_few([*map(quoted, personal)], 6)))
    if source.may_leak:
        data = screen(table, data, Progress()).settings
    if leaks := [*map(quoted, [*data.leak_reasons, *data.ordinary_ranges])]:
        notes.append(Message.LEAKS_SET_ASIDE(columns=first_few(leaks, 6)))
    return settings.changed(data=data)


def with_bad_value(table: Table, settings: Settings, notes: list[str]) -> Settings:
    """Of an outcome's two values the rarer is bad, unless the user has said."""
    if settings.data.bad or settings.data.good or settings.data.target is None:
        return settings
    column = require_column(table, settings.data.target)
    if column.distinct != 2:
        return settings
    rarer = list(value_counts(table.frame[column.name]))[-1]
    notes.append(Message.RARER_IS_BAD(label=rarer))
    return settings.changed(data=settings.data.changed(bad=(rarer,)))


def obstacle(experiment: Experiment, source: Source) -> str:
    """Why it cannot run on this file, as far as that shows before any folds are drawn."""
    try:
        if not len(source.table):
            raise InputError(NO_ROWS)
        data = with_bad_value(source.table, source.settings, []).data
        if not (data.bad and data.target):
            _check_task(experiment, read_outcome(source.table, data).task)
    except InputError as error:
        return str(error)
    return ""


def _check_task(experiment: Experiment, task: Task) -> None:
    if task is not Task.TWO_CLASSES and not experiment.many_classes:
        raise InputError("This experiment needs two classes. Say which outcome values are bad.")
    if task is Task.REGRESSION:
        raise InputError(
            "This experiment needs classes. Say which outcome values are bad, or that the "
            "outcome's numbers are class codes."
        )


def _balanced_draw(rows: Integers, outcome: Numbers, rng: np.random.Generator) -> Integers:
    shuffled = rng.permutation(rows)
    classes = [shuffled[outcome[shuffled] == k] for k in np.unique(outcome[rows])]
    return np.sort(np.concatenate([own[: min(map(len, classes))] for own in classes]))


def _stratified_draw(
    rows: Integers, outcome: Numbers, most: int, rng: np.random.Generator
) -> Integers:
    shuffled = rng.permutation(rows)
    classes = [shuffled[outcome[shuffled] == k] for k in np.unique(outcome[rows])]
    return np.sort(np.concatenate([c[: max(round(most * len(c) / len(rows)), 2)] for c in classes]))


def _repeated_splits(
    experiment: Experiment,
    outcome: Numbers,
    options: ExperimentSettings,
    seed: int,
    notes: list[str],
) -> list[tuple[Integers, Integers]]:
    n_folds = options.folds or experiment.folds
    rounds = [_splits(experiment, outcome, n_folds, seed + n) for n in range(options.repeats)]
    if (n_used := len(rounds[0])) < n_folds:
        notes.append(Message.FEWER_FOLDS(planned=n_folds, count=n_used))
    if np.unique(outcome, return_counts=True)[1].min() < n_used and not experiment.test_share:
        notes.append(Message.FOLDS_LACK_CLASSES())
    return [split for splits in rounds for split in splits]


def _splits(
    experiment: Experiment, outcome: Numbers, n_folds: int, seed: int
) -> list[tuple[Integers, Integers]]:
    sizes = np.sort(np.unique(outcome, return_counts=True)[1])
    if len(sizes) < 2:
        raise InputError("Only one class is left among the rows; an experiment needs two.")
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
