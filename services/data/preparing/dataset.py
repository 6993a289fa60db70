"""Put outcome, split and bins together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rulegrove.models.arrays import Codes, Integers, Numbers
from rulegrove.models.bins import Bins, encode
from rulegrove.models.dataset import ColumnExclusion, Dataset, Part, RowExclusion, scaled_weights
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role, Task
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.preparing.binning import automatic_cuts, bin_labels, bin_numbers
from rulegrove.services.data.preparing.blanks import means_never
from rulegrove.services.data.preparing.fixed_cuts import with_fixed_cuts
from rulegrove.services.data.preparing.leaking_values import leaking_rows, standing_in
from rulegrove.services.data.preparing.ordered_categories import (
    order_by_spelling,
    ordered_bins,
    recognised_order,
)
from rulegrove.services.data.preparing.outcome import Outcome, read_outcome
from rulegrove.services.data.preparing.population import outside_population
from rulegrove.services.data.preparing.repeats import first_rows
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.row_filter import filtered_rows
from rulegrove.services.data.preparing.row_order import ignores_order
from rulegrove.services.data.preparing.special_codes import special_codes
from rulegrove.services.data.preparing.split import (
    choose_test_rows,
    seen_in_training,
    split_dates,
    undersampled,
)
from rulegrove.services.data.preparing.traits import AgeScale, traits_of
from rulegrove.services.data.preparing.weights import are_counts, read_weights
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress

MIN_TRAINING_ROWS = 5
MIN_REPEATED_SHARE = 0.1  # Fewer repeats hardly flatter a forest.


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows and columns that the settings choose, before any binning."""

    outcome: Outcome
    parts: Codes
    inputs: tuple[str, ...]
    rows_left_out: tuple[RowExclusion, ...]
    columns_left_out: tuple[ColumnExclusion, ...]
    weights: Numbers | None = None
    weights_are_counts: bool = False

    def weights_of(self, rows: Integers) -> Numbers | None:
        return scaled_weights(self.weights, rows, self.weights_are_counts)


def select(table: Table, settings: DataSettings, test_rows: Integers | None = None) -> Selection:
    """`test_rows` replaces the settings' own split, as a fold of a cross-validation does."""
    outcome = read_outcome(table, settings)
    roles = assign_roles(table, settings)
    inputs = tuple(name for name, given in roles.items() if given.role.is_input)
    set_aside = tuple(
        ColumnExclusion(name, given.reason)
        for name, given in roles.items()
        if not given.role.is_input and given.role is not Role.TARGET
    )
    usable, left_out = ~np.isnan(outcome.values), list(outcome.left_out)
    needs: dict[str, ArrayLike] = {}
    if settings.where:
        needs[Message.FILTER_NOT_MET(formula=settings.where)] = filtered_rows(table, settings)
    if settings.drop_incomplete_rows:
        needs[Message.INCOMPLETE()] = table.frame[list(inputs)].notna().all(axis=1)
    if settings.split == "date":
        dates = split_dates(table, settings)
        needs[Message.CELL_EMPTY(column=str(dates.name))] = dates.notna()

    def keep_only(met: ArrayLike, reason: str) -> None:
        if (lost := usable & ~np.asarray(met)).any():
            left_out.append(RowExclusion(int(lost.sum()), reason))
            usable[lost] = False

    for reason, met in needs.items():
        keep_only(met, reason)
    weights = read_weights(table, settings, usable)
    if weights is not None:
        keep_only(weights > 0, Message.ZERO_WEIGHT())
    if not usable.any():
        raise InputError(f"No row is left to learn from: in the last ones, {left_out[-1].reason}.")

    if test_rows is None:
        test = choose_test_rows(table, outcome, usable, settings)
    else:
        test = np.isin(np.arange(len(table)), test_rows)
    if test_rows is None:
        keep_only(~seen_in_training(table, settings, usable, test), Message.SEEN_IN_TRAINING())
    parts = np.where(usable, np.where(test, Part.TEST, Part.TRAINING), 0).astype(np.uint8)
    if leaking := leaking_rows(table, settings):
        weights = standing_in(weights, outcome.values, parts, np.any([*leaking.values()], axis=0))
        for reason, rows in leaking.items():
            keep_only(~rows, reason)
        parts[~usable] = Part.LEFT_OUT
    _check_training_rows(outcome, parts)
    if settings.undersample and outcome.task is Task.TWO_CLASSES:
        parts = undersampled(parts, outcome, settings.seed)
        if unused := int(np.count_nonzero(parts == Part.UNDERSAMPLED)):
            left_out.append(RowExclusion(unused, Message.UNDERSAMPLED()))
    is_summed_up = bool(are_counts(table, settings))
    return Selection(outcome, parts, inputs, tuple(left_out), set_aside, weights, is_summed_up)


def prepare(
    table: Table, settings: DataSettings, progress: Progress, test_rows: Integers | None = None
) -> Dataset:
    chosen = select(table, settings, test_rows)
    if not chosen.inputs:
        why = "; ".join(f"{quoted(c.column)}: {c.reason}" for c in chosen.columns_left_out[:5])
        raise InputError(
            f"No column is usable for learning ({why or 'there is only the outcome'})."
        )
    outcome = chosen.outcome
    training = np.flatnonzero(chosen.parts == Part.TRAINING)
    if ignores_order(chosen.parts):  # Sums in another order could break a tie otherwise.
        training = training[np.argsort(outcome.values[training], kind="stable")]
    response = _response(outcome, training)
    weights = chosen.weights_of(training)
    n_loans = len(training) if weights is None else round(weights.sum())
    n_cuts = settings.max_cuts or automatic_cuts(n_loans, outcome.task is Task.REGRESSION)
    kinds = {column.name: column.kind for column in table.columns}
    special = special_codes(table, settings, chosen.inputs, training)
    scales = {name: traits_of(table, name).age for name in chosen.inputs if settings.safeguards}
    ages = {name: scale for name, scale in scales.items() if scale}
    bins: list[Bins] = []
    codes = np.empty((len(table), len(chosen.inputs)), dtype=np.uint8)
    for position, name in enumerate(chosen.inputs):
        progress.report("Preparing columns", position, len(chosen.inputs))
        values = table.frame[name].iloc[training]
        if kinds[name] is Kind.NUMBER:
            found = bin_numbers(values, n_cuts, special[name].all, weights)
            bins.append(with_fixed_cuts(found, settings))
        elif order := _category_order(values, response, weights, settings, name in ages):
            bins.append(ordered_bins(values, order))
        else:
            bins.append(bin_labels(values, response, weights))
        codes[:, [position]] = encode(table.frame, (bins[-1],))
    ordered = [column.column for column in bins if column.n_ordered and column.column in ages]
    births = tuple(name for name in ordered if ages[name] is AgeScale.HIGHER_IS_YOUNGER)
    # Categories that the user has put in order are taken to run from young to old.
    unknown = {name for name in ordered if ages[name] is AgeScale.NO_ORDER}
    unknown -= set(settings.category_orders)
    never = {column.name for column in table.columns if means_never(column, settings)}
    return Dataset(
        settings,
        outcome.task,
        outcome.classes,
        outcome.values,
        chosen.parts,
        tuple(bins),
        codes,
        _odds_correction(outcome.values, chosen.parts, chosen.weights),
        chosen.rows_left_out,
        chosen.columns_left_out,
        chosen.weights,
        chosen.weights_are_counts,
        ages=tuple(name for name in ordered if name not in (*births, *unknown)),
        births=births,
        blank_means_never=tuple(name for name in chosen.inputs if name in never),
        applicants=_applicants(table, settings, chosen, training),
        outside=outside_population(table, settings),
    )


def _applicants(
    table: Table, settings: DataSettings, chosen: Selection, training: Integers
) -> Integers | None:
    if chosen.weights_are_counts or not settings.keep_repeats_together:
        return None
    firsts = first_rows(table, settings)
    is_common = len(np.unique(firsts[training])) < (1 - MIN_REPEATED_SHARE) * len(training)
    return firsts if is_common else None


def _category_order(
    values: pd.Series,
    response: Numbers,
    weights: Numbers | None,
    settings: DataSettings,
    is_age: bool,
) -> tuple[str, ...]:
    if values.name in settings.category_orders:
        return settings.category_orders[str(values.name)]
    if is_age:
        return order_by_spelling(list(values.dropna().unique()))
    return recognised_order(values, response, weights)


def _response(outcome: Outcome, rows: Integers) -> Numbers:
    values = outcome.values[rows, None]
    if outcome.task is Task.MANY_CLASSES:
        return (values == np.arange(len(outcome.classes))).astype(float)
    return values


def _check_training_rows(outcome: Outcome, parts: Codes) -> None:
    values = outcome.values[parts == Part.TRAINING]
    if len(values) < MIN_TRAINING_ROWS:
        raise InputError(Message.TOO_FEW_TO_TRAIN(rows=len(values), least=MIN_TRAINING_ROWS))
    if values.min() == values.max():
        raise InputError(Message.ONE_OUTCOME())


def _odds_correction(values: Numbers, parts: Codes, weights: Numbers | None) -> float:
    unused = values[parts == Part.UNDERSAMPLED]
    if not unused.size:
        return 1.0
    if weights is not None:
        good, bad = (
            weights[(values == k) & np.isin(parts, (Part.TRAINING, Part.UNDERSAMPLED))].sum()
            / weights[(values == k) & (parts == Part.TRAINING)].sum()
            for k in range(2)
        )
        return float(bad / good)
    per_class = np.count_nonzero(parts == Part.TRAINING) / 2
    return float((per_class + np.sum(unused == 1)) / (per_class + np.sum(unused == 0)))
