"""The experiment command's flags as settings, shared out among several files."""

from argparse import Namespace
from collections.abc import Callable, Sequence

import numpy as np

from rulegrove.models.errors import InputError
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.table import Table
from rulegrove.services.cli.data_options import (
    BLANK_FLAGS,
    ROLE_FLAGS,
    settings_from,
    split_assignment,
    with_derive_option,
    with_setting,
)
from rulegrove.services.cli.output import warn
from rulegrove.services.cli.read_options import read_options
from rulegrove.services.cli.remarks import remark_lines, settled
from rulegrove.services.data.preparing.outcome import bad_or_good, require_column
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.research.experiments.entry import Experiment
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.research.experiments.public_sets import PUBLIC_SETS, public_sources
from rulegrove.services.research.experiments.quick import QUICK_SETTINGS, quick_options
from rulegrove.services.runtime.phrases import listing, quoted

Flags = list[list[str]]  # One flag's values, per file.


def experiment_settings(experiment: Experiment, options: Namespace) -> ExperimentSettings:
    settings = quick_options(experiment) if options.quick else ExperimentSettings()
    settings = settings.changed(methods=options.method, shuffle_labels=options.shuffle_labels)
    given = {"folds": options.folds, "max_rows": options.max_rows, "repeats": options.repeats}
    given["balance_first"] = options.balance_first or None
    given.update(split_assignment(t, "--set", False) for t in options.set if _is_own_setting(t))
    for name, value in given.items():
        if value is not None:
            settings = with_setting(settings, name.split("."), value)
    return settings


def read_sources(options: Namespace) -> list[Source]:
    if not (options.data or options.public_sets):
        raise InputError("Name at least one DATA file. See: rulegrove experiment --help")
    if options.data and not options.target:
        raise InputError("Name the outcome column with --target.")
    return [*_read_files(options), *(_read_public_sets(options) if options.public_sets else ())]


def _read_public_sets(options: Namespace) -> list[Source]:
    if options.name not in PUBLIC_SETS:
        raise InputError(f"Only {listing(list(PUBLIC_SETS))} have public data sets.")
    settings = with_setting(Settings(), ["data", "seed"], options.seed or 0)
    return public_sources(options.name, settings)


def _read_files(options: Namespace) -> list[Source]:
    tables = [
        with_derive_option(options, read_table(path, read_options(options)))
        for path in options.data
    ]
    for table in tables:
        for note in table.notes:
            warn(f"{table.name}: {note}")
    in_order = len(options.target) == len(tables)
    targets = _shared_out(options.target, tables, _has_column, in_order)
    target_of = {id(t): _one_target(t, own) for t, own in zip(tables, targets, strict=True)}

    def has_value(table: Table, value: str) -> bool:
        outcomes = table.frame[target_of[id(table)]]
        return bool(np.any(bad_or_good(outcomes, DataSettings(bad=(value,))) == 1))

    columns = [flag.replace("-", "_") for flag in ROLE_FLAGS]
    columns += [f"blank_means_{flag}" for flag in BLANK_FLAGS]
    flags = {
        "bad": _shared_out(options.bad, tables, has_value, in_order),
        "good": _shared_out(options.good, tables, has_value, False),
        "special": _shared_out(options.special, tables, _has_special_column, False),
        **{f: _shared_out(getattr(options, f), tables, _has_column, False) for f in columns},
    }
    sources = []
    for position, table in enumerate(tables):
        own = Namespace(**{**vars(options), **{f: each[position] for f, each in flags.items()}})
        own.target = target_of[id(table)]
        # Taking the rarer value instead would hide a typing error. Many classes need no bad value.
        if options.bad and not own.bad and require_column(table, own.target).distinct == 2:
            raise InputError(f"{table.name} has none of the --bad values. Name its bad value too.")
        own.set = [text for text in options.set if not _is_own_setting(text)]
        if options.holdout is None and not options.split_by:
            own.holdout = 0
        settings = settings_from(own, table, **(QUICK_SETTINGS if options.quick else {}))
        try:
            data = settled(table, settings.data.changed(safeguards=False), options.drop_leaks)
        except InputError as error:
            raise InputError(f"{table.name}: {error}" if len(tables) > 1 else str(error)) from None
        sources.append(Source(table, settings.changed(data=data)))
        for line in remark_lines(table, data):
            warn(f"{table.name}: {line}")
    return sources


def _is_own_setting(assignment: str) -> bool:
    return assignment.partition("=")[0].partition(".")[0] in ExperimentSettings.model_fields


def _has_column(table: Table, name: str) -> bool:
    return table.find_column(name) is not None


def _has_special_column(table: Table, assignment: str) -> bool:
    return _has_column(table, split_assignment(assignment, "--special")[0])


def _one_target(table: Table, names: Sequence[str]) -> str:
    columns = list(dict.fromkeys(require_column(table, name).name for name in names))
    if len(columns) != 1:
        found = listing([quoted(name) for name in columns]) or "none"
        raise InputError(
            f"{table.name} needs exactly one --target among its columns, but has {found}."
        )
    return columns[0]


def _shared_out(
    values: Sequence[str],
    tables: Sequence[Table],
    has: Callable[[Table, str], bool],
    in_order: bool,
) -> Flags:
    """A value that no file has goes to all of them, where it meets its proper error."""
    owners = [[t for t in tables if value.startswith(f"{t.name}:")] for value in values]
    one_each = len(values) == len(tables) and not any(owners)
    if in_order and one_each and all(map(has, tables, values)):
        return [[value] for value in values]
    shares: Flags = [[] for _ in tables]
    for value, named in zip(values, owners, strict=True):
        value = value.removeprefix(f"{named[0].name}:") if named else value
        takers = named or [table for table in tables if has(table, value)] or tables
        for table, share in zip(tables, shares, strict=True):
            if table in takers:
                share.append(value)
    return shares
