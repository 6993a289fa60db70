"""Change a project's derived columns and row filter, and preview a formula before it is taken."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.errors import InputError
from rulegrove.models.options import Options
from rulegrove.models.policy.live import LiveRecord
from rulegrove.models.policy.policy import Decider, Policy, formula_columns
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.derived import (
    derive_columns,
    formulas_needed,
    sources_of,
    with_derived_values,
)
from rulegrove.services.data.formulas.evaluation import evaluate
from rulegrove.services.data.formulas.parsing import (
    Formula,
    code_remarks,
    parse_condition,
    unseen_categories,
)
from rulegrove.services.data.preparing.formula_codes import codes_for
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.row_filter import filtered_rows, parse_filter
from rulegrove.services.runtime.phrases import counted, listing, percent, quoted

PREVIEW_ROWS = 200
DATA_SETTINGS_BY_COLUMN = (
    "roles",
    "special_codes",
    "leak_reasons",
    "ordinary_ranges",
    "cuts",
    "rounding",
    "category_orders",
    "blank_means_never",
)


@dataclass(frozen=True, eq=False)
class Preview:
    summary: str
    remarks: tuple[str, ...]
    sources: pd.DataFrame  # The first rows of the columns that the formula uses.
    values: pd.Series  # What it gives for them.


def with_derived_column(project: Project, column: DerivedColumn, replacing: str = "") -> Project:
    """Added last, or in the place of the one named by `replacing`."""
    derived = [column if old.name == replacing else old for old in project.settings.data.derived]
    return _with_derived(project, derived if replacing else [*derived, column])


def without_derived_column(project: Project, name: str) -> Project:
    derived = project.settings.data.derived
    if users := [quoted(c.name) for c in derived if name in sources_of(project.table, [c.name])]:
        raise InputError(f"{quoted(name)} is used by {listing(users)}. Change that formula first.")
    return _with_derived(project, [column for column in derived if column.name != name])


def with_row_filter(project: Project, where: str) -> Project:
    """An empty filter lets every row through."""
    data = project.settings.data.changed(where=where.strip())
    if data.where:
        filtered_rows(project.table, data)
    return replace(project, settings=project.settings.changed(data=data))


def with_current_columns(project: Project) -> Project:
    """The table gets the settings' derived columns. One that earlier results need stays, unused."""
    project = _with_special_codes(project)
    wanted, table = project.settings.data.derived, project.table
    if table.derived == wanted:
        return project
    retired = [c for c in table.derived if c.name not in {column.name for column in wanted}]
    try:
        project = replace(project, table=derive_columns(table, [*wanted, *retired]))
    except ValueError:  # A project checks that its results fit its columns.
        raise InputError(
            "Earlier results use this column, so it cannot turn from numbers to categories or "
            "back. Add the formula under a new name."
        ) from None
    for column in reversed(retired):
        fewer = [other for other in project.table.derived if other != column]
        with suppress(ValueError, InputError):
            project = replace(project, table=derive_columns(project.table, fewer))
    if project.table.derived == table.derived:
        return replace(project, table=table)
    if (policy := project.policy) is None:
        return project
    _refuse_unlogged_change(policy, table, project.table)
    return replace(project, policy=replace(policy, live=_recomputed(policy.live, project.table)))


def preview_column(project: Project, column: DerivedColumn, replacing: str = "") -> Preview:
    changed = with_derived_column(project, column, replacing)
    table, settings = changed.table, changed.settings.data
    formula, values = formulas_needed(table, [column.name])[column.name], table.frame[column.name]
    remarks = _doubts(formula, table)
    if reason := assign_roles(table, settings)[column.name].reason:
        remarks.append(f"Rules will not use it: {reason}.")
    sources = table.frame[list(formula.columns)].head(PREVIEW_ROWS)
    return Preview(_summary(values), tuple(remarks), sources, values.head(PREVIEW_ROWS))


def formula_doubts(table: Table, settings: DataSettings) -> list[str]:
    """What the editor would remark on, for all formulas of the settings."""
    formulas = formulas_needed(table, [column.name for column in settings.derived]).values()
    doubts = [doubt for formula in formulas for doubt in _doubts(formula, table)]
    if settings.where:
        doubts += _doubts(parse_filter(settings.where, table, settings), table)
    return list(dict.fromkeys(doubts))


def preview_filter(project: Project, where: str) -> Preview:
    table, settings = project.table, project.settings.data.changed(where=where)
    kept, formula = int(filtered_rows(table, settings).sum()), parse_filter(where, table, settings)
    sources = table.frame[list(formula.columns)].head(PREVIEW_ROWS)
    values = (evaluate(formula, sources) == 1).map({True: "kept", False: "left out"})
    summary = f"Keeps {kept:,} of {counted(len(table), 'row')} ({percent(kept / len(table))})."
    return Preview(summary, tuple(_doubts(formula, table)), sources, values)


def _with_derived(project: Project, derived: Sequence[DerivedColumn]) -> Project:
    data, rules = project.settings.data, project.settings.rules
    gone = {column.name for column in data.derived} - {column.name for column in derived}
    filtered = parse_condition(data.where, project.table).columns if data.where else ()
    for name in gone.intersection([data.target, *filtered]):
        raise InputError(f"The outcome or the row filter uses {quoted(name)}. Change that first.")

    def without_gone(options: Options, *fields: str) -> dict[str, object]:
        by_field = {field: getattr(options, field).items() for field in fields}
        return {f: {c: v for c, v in items if c not in gone} for f, items in by_field.items()}

    settings = project.settings.changed(
        data=data.changed(derived=tuple(derived), **without_gone(data, *DATA_SETTINGS_BY_COLUMN)),
        rules=rules.changed(
            may_turn=[name for name in rules.may_turn if name not in gone],
            scorecard=rules.scorecard.changed(**without_gone(rules.scorecard, "bins", "use")),
            **without_gone(rules, "directions"),
        ),
    )
    return with_current_columns(replace(project, settings=settings))


def _doubts(formula: Formula, table: Table) -> list[str]:
    return unseen_categories(formula, table) + code_remarks(formula)


def _with_special_codes(project: Project) -> Project:
    """Formulas follow their sources' special codes, until the policy depends on them."""
    table, data = project.table, project.settings.data
    if not data.derived or not len(table):
        return project
    in_use = _formulas_in_use(project.policy, table) if project.policy else ()
    fixed = {(c.name, c.formula): c for c in table.derived if c.name in in_use or c.language == 1}
    derived = tuple(
        fixed.get((column.name, column.formula))
        or column.changed(special_codes=codes_for(column.formula, table, data))
        for column in data.derived
    )
    if derived == data.derived:
        return project
    return replace(project, settings=project.settings.changed(data=data.changed(derived=derived)))


def _formulas_in_use(policy: Policy, table: Table) -> Collection[str]:
    states: list[Decider] = [policy, *policy.versions]
    used = [name for state in states for name in state.rule_set.columns]
    used += [column.name for state in states for column in formula_columns(state)]
    return formulas_needed(table, used)


def _refuse_unlogged_change(policy: Policy, before: Table, after: Table) -> None:
    """A new formula would change decisions, of saved versions too, with no line in the log."""
    needed = _formulas_in_use(policy, before)
    for column in before.derived:
        if column.name in needed and column not in after.derived:
            raise InputError(
                f"The policy uses {quoted(column.name)}, so its formula must stay as it is. "
                "Add the new formula under another name, and then change the policy."
            )


def _recomputed(live: LiveRecord, table: Table) -> LiveRecord:
    batches = (replace(b, frame=with_derived_values(table, b.frame)) for b in live.batches)
    return replace(live, batches=tuple(batches))


def _summary(values: pd.Series) -> str:
    missing = f"Missing in {counted(int(values.isna().sum()), 'row')} of {len(values):,}."
    if not values.notna().any():
        return missing
    if kind_of(values) is Kind.NUMBER:
        low, median, high = (f"{v:,.6g}" for v in (values.min(), values.median(), values.max()))
        return f"From {low} to {high}, with a median of {median}. {missing}"
    counts = [f"{name} ({rows:,})" for name, rows in values.value_counts().items()]
    return f"Categories: {listing(counts, most=6)}. {missing}"
