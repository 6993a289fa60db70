"""From binned columns to a front of scorecards, from one column to all that earn their place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rulegrove.models.arrays import Codes, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.messages import Message
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.front import Front, FrontMember
from rulegrove.models.search.scorecard import BinnedColumn, Exclusion, Scorecard
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.scorecard import ScorecardSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.metrics import auc, flagging_cutoff
from rulegrove.services.methods.points.fitting import calibrated_base
from rulegrove.services.methods.points.goal import POINTS_PER_LOG_ODDS
from rulegrove.services.methods.scorecard.binning import (
    Outcomes,
    automatic_binning,
    bin_column,
    rule_budget,
)
from rulegrove.services.methods.scorecard.regression import Regression
from rulegrove.services.methods.scorecard.safeguards import (
    safe_risks,
    unproven_categories,
    with_blank_unrewarded,
    with_unproven_apart,
)
from rulegrove.services.runtime.progress import Progress

NO_SCORECARD = Message.NO_SCORECARD()


def search_scorecard(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    """The teacher supplies only the data set, and an update bins afresh."""
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    # Sums that are split over threads round differently, which could change a close choice.
    with threadpool_limits(1, "blas"):
        members, scorecard = fit_scorecards(table, teacher.dataset, settings, progress)
    n_bins = sum(len(column.bins) for column in scorecard.columns)
    n_loans = teacher.dataset.n_loans(teacher.dataset.development_rows)
    notes = tuple(_notes(scorecard, settings.scorecard, n_loans))
    default = len(members) - 1
    return Front(teacher, settings, members, default, n_bins, 0, notes=notes, scorecard=scorecard)


def _notes(scorecard: Scorecard, options: ScorecardSettings, n_rows: int) -> Iterator[str]:
    """Where the user's own choices do not fit the data."""
    columns = {column.column: column for column in scorecard.columns}
    for name in dict.fromkeys([*options.bins, *options.use]):
        if name not in columns:
            yield Message.UNUSED_SETTINGS(column=name)
        elif outside := n_rows - sum(own.rows for own in columns[name].bins):
            yield Message.OUTSIDE_BINS(column=name, rows=outside)


def training_outcomes(dataset: Dataset) -> Outcomes:
    """Before any undersampling, so that the bins show true bad rates."""
    rows = dataset.development_rows
    weights = dataset.weights_of(rows)
    return Outcomes(dataset.outcome[rows] == 1, np.ones(len(rows)) if weights is None else weights)


def fit_scorecards(
    table: Table, dataset: Dataset, settings: RuleSettings, progress: Progress
) -> tuple[tuple[FrontMember, ...], Scorecard]:
    options, outcomes = settings.scorecard, training_outcomes(dataset)
    columns, risks = _binned_columns(table, dataset, settings, outcomes, progress)
    offered = [column for column in columns if column.exclusion is None]
    if not offered:
        raise NoRulesError(NO_SCORECARD)
    rows = dataset.development_rows
    positions = [_positions(own, table.frame[own.column].iloc[rows]) for own in offered]
    risk = [np.append(risks[c.column], 0)[at] for c, at in zip(offered, positions, strict=True)]
    regression = Regression(np.array(risk).T, outcomes, progress)
    kept = [i for i, column in enumerate(offered) if options.use.get(column.column)]
    progress.report("Choosing columns")
    largest = regression.with_right_signs(kept)

    members, coefficients = list[FrontMember](), list[dict[str, float]]()
    for plain in regression.ever_smaller(largest, kept):
        if len(plain.columns) > options.max_columns > 0:
            continue
        fit = regression.fit(plain.columns, options.shrinkage)
        fit = fit if fit.z.min() > 0 else plain
        used = dict(zip(fit.columns, fit.coefficients.tolist(), strict=True))
        terms = [(offered[i], positions[i], b * risks[offered[i].column]) for i, b in used.items()]
        member = _member(terms, outcomes, dataset)
        if 0 < len(member.rule_set.rules) <= rule_budget(settings):
            members.insert(0, member)
            coefficients.insert(0, {offered[i].column: beta for i, beta in used.items()})
    if not members:
        raise NoRulesError(NO_SCORECARD)

    right_sign = {offered[i].column for i in largest.columns}
    for i, column in enumerate(columns):
        if column.exclusion is None and column.column not in coefficients[-1]:
            why = Exclusion.LIMIT if column.column in right_sign else Exclusion.WRONG_SIGN
            columns[i] = replace(column, exclusion=why)
    return tuple(members), Scorecard(tuple(columns), tuple(coefficients))


def _binned_columns(
    table: Table, dataset: Dataset, settings: RuleSettings, outcomes: Outcomes, progress: Progress
) -> tuple[list[BinnedColumn], dict[str, Numbers]]:
    """The strongest first, and by column the risk of each bin."""
    rows, columns, risks = dataset.development_rows, [], {}
    for position, fine in enumerate(dataset.bins):
        progress.report("Binning columns", position, len(dataset.bins))
        values, codes = table.frame[fine.column].iloc[rows], dataset.codes[rows, position]
        is_guarded = dataset.settings.safeguards
        unproven = unproven_categories(fine, values, outcomes) if is_guarded else frozenset()
        if (binning := settings.scorecard.bins.get(fine.column)) is None:
            binning = automatic_binning(fine, codes, outcomes, settings, dataset)
            binning = with_unproven_apart(binning, values, outcomes, unproven)
        column = bin_column(fine, binning, values, outcomes, settings.min_coverage)
        columns.append(replace(column, exclusion=_exclusion(column, settings.scorecard)))
        risks[fine.column] = safe_risks(column, unproven, dataset, settings)
    columns.sort(key=lambda column: (-round(column.information_value, 9), column.column))
    return columns, risks


def _exclusion(column: BinnedColumn, options: ScorecardSettings) -> Exclusion | None:
    wanted = options.use.get(column.column)
    if wanted is False:
        return Exclusion.BY_USER
    if sum(own.rows > 0 for own in column.bins) < 2:
        return Exclusion.ONE_BIN
    if not wanted and column.information_value < options.min_information_value:
        return Exclusion.LOW_INFORMATION
    return None


def _positions(column: BinnedColumn, values: pd.Series) -> Codes:
    """Each row's bin. A category that is in none comes after the last."""
    positions = np.full(len(values), len(column.bins), dtype=np.uint8)
    for position, own in enumerate(column.bins):
        positions[own.condition.covers(values)] = position
    return positions


def _member(
    terms: Sequence[tuple[BinnedColumn, Codes, Numbers]], outcomes: Outcomes, dataset: Dataset
) -> FrontMember:
    """Each term ends in its bins' log-odds. A bin worth no point needs no rule."""
    rules: list[Rule] = []
    totals: Numbers = np.zeros(len(outcomes.bad))
    for column, positions, log_odds in terms:
        points = np.round(POINTS_PER_LOG_ODDS * log_odds)
        points = with_blank_unrewarded(points, column, dataset, whole=True)
        totals += np.append(points, 0)[positions]
        for own, weight in zip(column.bins, points.tolist(), strict=True):
            if weight:
                rules.append(Rule(f"R{len(rules) + 1}", (own.condition,), weight > 0, weight))
    bad, weights = outcomes.bad, outcomes.weights
    distinct, group = np.unique(totals, return_inverse=True)
    base = calibrated_base(distinct, np.bincount(group, weights), weights[bad].sum())
    cutoff = flagging_cutoff(bad, totals + base, weights)
    rule_set = RuleSet(tuple(rules), Combination.POINTS, base, cutoff)
    return FrontMember(rule_set, auc(bad, totals, weights))
