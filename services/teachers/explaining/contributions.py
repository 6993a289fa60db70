"""A forest's output as a bias plus one term per column (Saabas's path contributions).

Each step down a tree changes the node value, and the change goes to the column that was tested.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from rulegrove.models.arrays import Codes, Numbers
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.teachers.forest import LEAF, Forest, TrainedForest
from rulegrove.models.teachers.teacher import Model, TrainedModel
from rulegrove.services.rules.wording import describe_value
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.contributions import (
    case_values,
    column_terms,
    ensemble_bias,
)
from rulegrove.services.teachers.explaining.scope import output_name, require_trees
from rulegrove.services.teachers.explaining.walking import NodeTables, step_down
from rulegrove.services.teachers.predicting import predict_outputs

MOST_BARS = 10
ROWS_PER_CHUNK = 16_384


@dataclass(frozen=True, eq=False)
class Contributions:
    """bias + terms.sum(axis=1) is the forest's output for each row."""

    columns: tuple[str, ...]
    bias: float
    terms: Numbers  # rows x columns

    @property
    def predictions(self) -> Numbers:
        return np.asarray(self.bias + self.terms.sum(axis=1))


@dataclass(frozen=True, slots=True)
class Term:
    column: str
    value: str  # The row's own, in words.
    amount: float


@dataclass(frozen=True, slots=True)
class CaseExplanation:
    output: int
    output_name: str
    bias: float
    terms: tuple[Term, ...]  # Largest first, whatever the sign.
    prediction: float
    outputs: tuple[float, ...]  # The forest's probability of every class, or its one number.
    is_log_odds: bool = False  # Bias, terms and prediction are log-odds of the class.


@dataclass(frozen=True, slots=True)
class Step:
    """One bar of a waterfall. The bar that sums the small terms has no value."""

    name: str
    value: str | None
    start: float
    end: float


def contributions(
    forest: TrainedForest, codes: Codes, output: int, progress: Progress | None = None
) -> Contributions:
    """`output` is a class's position, so 1 for bad; for a number it is 0."""
    trees, dataset = forest.trees, forest.dataset
    bias = float(trees.value[trees.roots, output].mean())
    if 2 * len(codes) * trees.n_trees < len(trees.test):  # Most paths are taken by no row.
        terms = _walked_terms(trees, codes, output)
    else:
        terms = _tabulated_terms(trees, codes, output, progress or Progress())
    if dataset.odds_correction != 1:
        # The correction maps p to kp / (1 - p + kp). Its slope between the bias and the output
        # is k over both denominators, and terms scaled by that slope add up exactly again.
        k = dataset.odds_correction if output else 1 / dataset.odds_correction
        at_bias, at_output = (1 + (k - 1) * p for p in (bias, bias + terms.sum(axis=1)))
        terms *= (k / at_bias / np.asarray(at_output))[:, None]
        bias *= k / float(at_bias)
    return Contributions(dataset.columns, bias, terms)


def explain_case(forest: Model, case: pd.DataFrame, output: int | None = None) -> CaseExplanation:
    """The first row of `case`. By default it explains bad, or the likeliest of many classes."""
    if not isinstance(forest, TrainedForest):
        if not forest.has_two_classes:
            return _explain_sum(forest, case, output)
        return _explain_ensemble(forest, case, 1 if output is None else output)
    dataset = forest.dataset
    values = {name: case[name] for name in dataset.columns}
    codes = np.column_stack([bins.encode(values[bins.column])[:1] for bins in dataset.bins])
    each = [contributions(forest, codes, k) for k in range(forest.trees.value.shape[1])]
    outputs = np.array([found.predictions[0] for found in each])
    if dataset.classes:
        outputs = outputs.clip(0, 1)  # Rounding must not leave a probability of -1e-17.
    if output is None:
        output = 1 if dataset.task is Task.TWO_CLASSES else int(outputs.round(12).argmax())
    terms = [
        Term(name, describe_value(values[name].array[0]), amount)
        for name, amount in zip(dataset.columns, each[output].terms[0].tolist(), strict=True)
    ]
    return CaseExplanation(
        output,
        output_name(dataset, output),
        each[output].bias,
        tuple(sorted(terms, key=lambda term: -abs(term.amount))),
        float(outputs[output]),
        tuple(outputs.tolist()),
    )


def _explain_ensemble(model: TrainedModel, case: pd.DataFrame, output: int) -> CaseExplanation:
    trees = require_trees(model)
    case_values(trees, case)  # It refuses a row without a probability.
    amounts = column_terms(trees, case.iloc[:1], Progress())[:, 0].tolist()
    bias, is_log_odds = ensemble_bias(trees), trees.ensemble.is_log_odds
    total = bias + sum(amounts)
    bad = float(expit(total) if is_log_odds else np.clip(total, 0, 1))
    sign, shift = (1, 0) if output else (-1, int(not is_log_odds))
    terms = [
        Term(name, describe_value(case[name].array[0]), sign * amount)
        for name, amount in zip(trees.columns, amounts, strict=True)
    ]
    name = model.dataset.classes[output]
    return CaseExplanation(
        output,
        f"Log-odds of {name}" if is_log_odds else output_name(model.dataset, output),
        shift + sign * bias,
        tuple(sorted(terms, key=lambda term: -abs(term.amount))),
        shift + sign * total,
        (1 - bad, bad),
        is_log_odds,
    )


def _explain_sum(model: TrainedModel, case: pd.DataFrame, output: int | None) -> CaseExplanation:
    """Boosted trees for a number, or those of one among many classes."""
    trees, outputs = require_trees(model), predict_outputs(model, case.iloc[:1])[0]
    output, classes = int(outputs.argmax()) if output is None else output, model.dataset.classes
    values = trees.ensemble.value * (trees.ensemble.class_of_node == output)
    trees = replace(trees, ensemble=replace(trees.ensemble, value=values))
    amounts, bias = column_terms(trees, case.iloc[:1], Progress())[:, 0], ensemble_bias(trees)
    terms = [
        Term(name, describe_value(case[name].array[0]), amount)
        for name, amount in zip(trees.columns, amounts.tolist(), strict=True)
    ]
    return CaseExplanation(
        output,
        f"Score of {classes[output]}" if classes else output_name(model.dataset, output),
        bias,
        tuple(sorted(terms, key=lambda term: -abs(term.amount))),
        bias + float(amounts.sum()),
        tuple(outputs.tolist()),
        bool(classes),
    )


def waterfall(bias: float, terms: tuple[Term, ...], most: int = MOST_BARS) -> tuple[Step, ...]:
    """Running totals from the bias, with the terms after the first `most` in one bar."""
    shown = terms if len(terms) <= most + 1 else terms[:most]
    bars: list[tuple[str, str | None, float]] = [(t.column, t.value, t.amount) for t in shown]
    if others := terms[len(shown) :]:
        bars.append((f"{len(others)} other columns", None, sum(t.amount for t in others)))
    steps, total = [], bias
    for name, value, amount in bars:
        steps.append(Step(name, value, total, total + amount))
        total += amount
    return tuple(steps)


def _walked_terms(trees: Forest, codes: Codes, output: int) -> Numbers:
    """Touches only the nodes on the rows' paths, so one row is quick in a forest of any size."""
    terms, value = np.zeros(codes.size), trees.value[:, output]
    nodes = np.tile(trees.roots, len(codes))
    rows = np.repeat(np.arange(len(codes)), trees.n_trees)
    while (inner := trees.test[nodes] != LEAF).any():
        nodes, rows = nodes[inner], rows[inner]
        columns, children = step_down(trees, nodes, rows, codes)
        cells = rows * codes.shape[1] + columns
        terms += np.bincount(cells, value[children] - value[nodes], codes.size)
        nodes = children
    return terms.reshape(codes.shape) / trees.n_trees


def _tabulated_terms(trees: Forest, codes: Codes, output: int, progress: Progress) -> Numbers:
    """One tree at a time: sum the path to each node once, then look up each row's leaf."""
    terms, value = np.zeros(codes.shape), trees.value[:, output]
    tables, n_codes = NodeTables(trees), trees.goes_left.shape[1]
    place = np.zeros(len(value), dtype=np.int64)  # A node's position within its own tree.
    for tree, root in enumerate(trees.roots[:, None]):
        progress.report("Adding up contributions", tree, trees.n_trees)
        levels = list(tables.levels(root))
        if not levels:
            continue
        nodes = np.concatenate([root, *(children for _, children in levels)])
        own = place[nodes] = np.arange(len(nodes))
        summed = np.zeros((len(nodes), codes.shape[1]))
        for parents, children in levels:
            first = place[children[0]]
            level = summed[first : first + len(children)]
            level[:] = summed.take(place[parents], axis=0)
            level[own[: len(level)], tables.column[parents]] += value[children] - value[parents]
        # For each node and code, the next node: a step is then three look-ups in small tables.
        tests, column = trees.test[nodes], tables.column[nodes]
        left, right = (
            np.where(tests == LEAF, own, place[side[nodes]])[:, None]
            for side in (trees.left, trees.right)
        )
        following = (right + (left - right) * trees.goes_left.take(tests, axis=0)).ravel()
        for start in range(0, len(codes), ROWS_PER_CHUNK):
            chunk = codes[start : start + ROWS_PER_CHUNK]
            cells, row_start = chunk.ravel(), np.arange(len(chunk)) * codes.shape[1]
            at = following.take(chunk[:, column[0]])
            for _ in levels[1:]:
                at = following.take(at * n_codes + cells.take(column.take(at) + row_start))
            terms[start : start + len(chunk)] += summed.take(at, axis=0)
    terms /= trees.n_trees
    return terms
