"""Partial dependence: set one column to a value in every row, predict, and average."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.bins import Bins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.project import RulesInContext
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.table import Kind, Table, category_key, kind_of, number_label
from rulegrove.models.teachers.explanations import Band, Dependence, DependencePoint, Origin
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.preparing.binning import bin_labels
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.rules.scoring import probability, rule_outputs, score_rows
from rulegrove.services.rules.wording import describe_value
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.altering import outputs_with_column
from rulegrove.services.teachers.explaining.scope import (
    default_output,
    output_name,
    require_inputs,
    require_rows,
    sampled,
    shortened,
)
from rulegrove.services.teachers.explaining.walking import AlteredOutputs

MOST_VALUES = 50
MOST_ROWS = 1000
MOST_CURVES = 50
MOST_BANDS = 15


def partial_dependence(
    table: Table,
    forest: Model,
    column: str,
    progress: Progress,
    output: int | None = None,
    rules: RulesInContext | None = None,
) -> Dependence:
    """On training rows. `output` is a class's position; by default bad, or the commonest class."""
    dataset, seed = forest.dataset, forest.dataset.settings.seed
    require_rows(dataset)
    require_inputs(forest)
    column = require_column(table, column).name
    if column not in forest.columns:
        raise InputError(f"The model does not use {quoted(column)}. Choose a column that it uses.")
    output = default_output(dataset) if output is None else output
    values = table.frame[column].iloc[dataset.development_rows]
    bins = _bins_of(values, dataset)
    grid, notes = _grid(values, bins)
    rows, rows_used = sampled(dataset.development_rows, Message.TRAINING_ROWS, MOST_ROWS, seed)

    progress.report("Trying each value")
    if isinstance(forest, TrainedForest):
        curves = _forest_curves(forest, rows, grid, output, progress)
    else:
        frame = table.frame[list(forest.columns)].iloc[rows]
        filled = [grid.iloc[np.full(len(rows), point)] for point in range(len(grid))]
        curves = outputs_with_column(forest, frame, column, filled, progress)[:, :, output].T
        is_scored = ~np.isnan(curves).any(axis=0)  # The model may refuse a value.
        grid, curves = grid[is_scored].reset_index(drop=True), curves[:, is_scored]
    weights = dataset.weights_of(rows)

    by_rules = (
        _rules_curve(rules.rule_set, table, rows, weights, grid, output, progress)
        if rules
        else None
    )
    on_axis = _is_ordinary(grid, bins)
    points = tuple(
        DependencePoint(
            describe_value(value),
            float(value) if on_axis[k] else None,
            float(np.average(curves[:, k], weights=weights)),
            by_rules[k] if by_rules else None,
        )
        for k, value in enumerate(grid)
    )
    shown = np.random.default_rng(seed).permutation(len(rows))[:MOST_CURVES]
    return Dependence(
        Origin.of(forest),
        column,
        output,
        output_name(dataset, output),
        _outcome_name(dataset, output),
        bool(dataset.classes),
        rows_used,
        points,
        curves[shown],
        _bands(
            values,
            _outcome(dataset, output),
            dataset.weights_of(dataset.development_rows),
            grid,
            bins,
        ),
        rules.rule_set if rules else None,
        _rules_name(rules) if rules else "",
        notes,
    )


def _forest_curves(
    forest: TrainedForest, rows: Integers, grid: pd.Series, output: int, progress: Progress
) -> Numbers:
    """Rows x values. The values of one bin are tried once."""
    dataset = forest.dataset
    position = dataset.columns.index(str(grid.name))
    codes, code_of_point = np.unique(dataset.bins[position].encode(grid), return_inverse=True)
    altered = AlteredOutputs(forest, dataset.codes[rows], progress)
    by_code = np.empty((len(rows), len(codes)))
    replacements = (np.full(len(rows), code) for code in codes)
    for done, outputs in enumerate(altered.with_column(position, replacements)):
        progress.report("Trying each value", done, len(codes))
        by_code[:, done] = outputs[:, output]
    return by_code[:, code_of_point]


def _bins_of(values: pd.Series, dataset: Dataset) -> Bins:
    """An imported model may read a column that rules may not use, and which so has no bins."""
    if values.name in dataset.columns:
        return dataset.bins[dataset.columns.index(str(values.name))]
    if kind_of(values) is Kind.NUMBER:
        return NumberBins(str(values.name), ())
    return bin_labels(values, dataset.outcome[dataset.development_rows, None])


def _is_ordinary(values: pd.Series, bins: Bins) -> Mask:
    """Which values have a place on a number axis: no category, special code or infinity."""
    if isinstance(bins, NumberBins):
        return (bins.encode(values) < bins.missing_code) & np.isfinite(values.to_numpy())
    return np.zeros(len(values), dtype=bool)


def _grid(values: pd.Series, bins: Bins) -> tuple[pd.Series, tuple[str, ...]]:
    """The values to try, and what that leaves out."""
    missing, notes = [np.nan] * bool(values.isna().any()), []
    if isinstance(bins, NumberBins):
        numbers = values.to_numpy()[_is_ordinary(values, bins)]
        tried = np.unique(numbers)
        if len(tried) > MOST_VALUES:
            # Quantiles that are values of the column read better than those in between.
            shares = np.linspace(0.05, 0.95, MOST_VALUES)
            tried = np.unique(np.quantile(numbers, shares, method="inverted_cdf"))
            if len(tried) == 1:  # One value fills the column, so the others tell the story.
                others = np.quantile(numbers[numbers != tried[0]], shares, method="inverted_cdf")
                tried = np.union1d(tried, others)
            if len(tried) > 2:
                tried = np.setdiff1d(shortened(tried), bins.special_codes)
            notes.append(Message.ENDS_LEFT_OUT())
        specials = [
            code for code in (-np.inf, np.inf, *bins.special_codes) if (values == code).any()
        ]
        return pd.Series([*tried, *specials, *missing], dtype=float, name=values.name), tuple(notes)
    counts = values.value_counts().sort_values(ascending=False, kind="stable")
    labels = list(counts.index[counts > 0])
    if len(labels) > MOST_VALUES:
        notes.append(Message.COMMONEST_ONLY(count=MOST_VALUES, labels=len(labels)))
    by_outcome = {category_key(label): rank for rank, label in enumerate(bins.labels)}
    ordered = sorted(labels[:MOST_VALUES], key=lambda name: by_outcome.get(category_key(name), -1))
    return pd.Series([*ordered, *missing], dtype="str", name=values.name), tuple(notes)


def _rules_curve(
    rule_set: RuleSet,
    table: Table,
    rows: Integers,
    weights: Numbers | None,
    grid: pd.Series,
    output: int,
    progress: Progress,
) -> list[float]:
    frame, curve = table.frame[list(rule_set.columns)].iloc[rows], []
    for value in grid:
        progress.raise_if_cancelled()
        frame[grid.name] = pd.Series(value, index=frame.index, dtype=grid.dtype)
        scores = score_rows(rule_set, frame)
        if not rule_set.decides:
            predicted = rule_outputs(rule_set, scores)[:, output]
            curve.append(float(np.average(predicted, weights=weights)))
            continue
        score = scores.score
        bad = float(
            np.average(probability(score) if _is_points(rule_set) else score, weights=weights)
        )
        curve.append(bad if output else 1 - bad)
    return curve


def _is_points(rule_set: RuleSet) -> bool:
    return rule_set.combination is Combination.POINTS


def _rules_name(rules: RulesInContext) -> str:
    is_vote = rules.rule_set.decides and not _is_points(rules.rule_set)
    return Message.SHARE_OF_VOTES(rules=rules.title) if is_vote else rules.title


def _outcome_name(dataset: Dataset, output: int) -> str:
    if not dataset.classes:
        return Message.MEAN(column=str(dataset.settings.target))
    if dataset.task is Task.TWO_CLASSES:
        return Message.BAD_RATE() if output else Message.GOOD_RATE()
    return Message.SHARE_OF_CLASS(label=dataset.classes[output])


def _outcome(dataset: Dataset, output: int) -> Numbers:
    outcome = dataset.outcome[dataset.development_rows]
    return (outcome == output).astype(float) if dataset.classes else outcome


def _bands(
    values: pd.Series, outcome: Numbers, weights: Numbers | None, grid: pd.Series, bins: Bins
) -> tuple[Band, ...]:
    """Where the rows lie and how they turned out: per value tried, or in ranges of equal width."""
    bands: list[tuple[str, Mask, float | None]] = []
    on_axis = _is_ordinary(grid, bins)
    numbers = grid[on_axis].to_numpy()
    ordinary = _is_ordinary(values, bins)
    in_ranges = len(numbers) > 2 and values[ordinary].nunique() > MOST_BANDS
    if in_ranges:
        edges = _round_edges(numbers[0], numbers[-1])
        place = np.searchsorted(edges, values.to_numpy(), side="right") - 1
        for k in range(len(edges) - 1):
            label = Message.BAND(low=number_label(edges[k]), high=number_label(edges[k + 1]))
            bands.append((label, ordinary & (place == k), float(edges[k : k + 2].mean())))
    for value, is_number in zip(grid, on_axis, strict=True):
        if not (is_number and in_ranges):
            inside = values.isna() if pd.isna(value) else values == value
            bands.append((describe_value(value), inside.to_numpy(), value if is_number else None))
    weights = np.ones(len(outcome)) if weights is None else weights + 1e-12  # Some may be 0.
    return tuple(
        Band(
            label,
            int(inside.sum()),
            float(np.average(outcome[inside], weights=weights[inside])),
            centre,
        )
        for label, inside, centre in bands
        if inside.any()
    )


def _round_edges(low: float, high: float) -> Numbers:
    least = (high - low) / MOST_BANDS
    exponent = int(np.floor(np.log10(least)))
    factor = next(factor for factor in (1, 2, 5, 10) if factor * 10.0**exponent >= least)
    width = factor * 10.0**exponent
    steps = range(int(np.floor(low / width)), int(np.floor(high / width)) + 2)
    return np.array([float(f"{step * factor}e{exponent}") for step in steps])
