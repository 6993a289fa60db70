"""RuleFit, after Friedman and Popescu (2008): a sparse logistic model over rules and numbers."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeRegressor

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.bins import NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, LinearTerm, Rule, RuleSet
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import Forest
from rulegrove.services.data.metrics import auc
from rulegrove.services.methods.vote.candidates import Candidate, candidate, distinct
from rulegrove.services.methods.vote.rows import SearchRows
from rulegrove.services.rules.boxes import box_conditions, node_boxes
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.axes import axes_of, to_forest

N_TREES = 100
LEARNING_RATE = 0.01
INNER_FOLDS = 3
PENALTY_STEP = 1.25
MOST_PENALTIES = 30
POINTS_PER_LOGIT = POINTS_TO_DOUBLE_ODDS / math.log(2)


def rulefit(
    table: Table, dataset: Dataset, rows: Integers, most_terms: int, progress: Progress
) -> RuleSet:
    """Its weights are points, and its rules come most important first."""
    bits, seed = SearchRows.of(dataset, rows), dataset.settings.seed
    trees = _boosted_trees(dataset, rows, progress)
    nodes = node_boxes(trees, dataset.bins, range(trees.n_trees))
    rules = distinct(candidate(node.steps, None, bits) for node in nodes)
    slopes = _linear_terms(table, dataset, rows)
    matrix = np.empty((len(rows), len(rules) + len(slopes)))
    matrix[:, : len(rules)] = bits.unpacked(bits.packed(rule.rows for rule in rules)).T
    for position, values in enumerate(slopes.values(), start=len(rules)):
        matrix[:, position] = values - values.mean()

    model = _sparse_model(matrix, bits.bad, most_terms, seed, progress)
    of_rules, of_slopes = np.split(model.coef_[0] * POINTS_PER_LOGIT, [len(rules)])
    base = (model.intercept_[0] + math.log(dataset.odds_correction)) * POINTS_PER_LOGIT
    base -= of_slopes @ [values.mean() for values in slopes.values()]
    terms = zip(slopes, of_slopes.tolist(), strict=True)
    return RuleSet(
        _ranked_rules(rules, of_rules.round(2), dataset, len(rows)),
        Combination.POINTS,
        float(base),
        cutoff=0.0,
        linear_terms=tuple(replace(term, slope=term.slope * w) for term, w in terms if w),
    )


def rule_importance(weight: float, support: float) -> float:
    return abs(weight) * math.sqrt(support * (1 - support))


def _ranked_rules(
    rules: list[Candidate], points: Numbers, dataset: Dataset, n_rows: int
) -> tuple[Rule, ...]:
    used = [(rule, weight) for rule, weight in zip(rules, points.tolist(), strict=True) if weight]
    used.sort(key=lambda pair: -rule_importance(pair[1], pair[0].matched / n_rows))
    return tuple(
        Rule(f"R{number}", box_conditions(rule.box, dataset.bins), weight > 0, weight)
        for number, (rule, weight) in enumerate(used, start=1)
    )


def _boosted_trees(dataset: Dataset, rows: Integers, progress: Progress) -> Forest:
    axes, rng = axes_of(dataset.bins), np.random.default_rng(dataset.settings.seed)
    matrix, bad = axes.matrix(dataset.codes[rows]), dataset.outcome[rows]
    n_drawn = round(min(len(rows) / 2, 100 + 6 * math.sqrt(len(rows))))
    log_odds = np.full(len(rows), math.log(bad.mean() / (1 - bad.mean())))
    trees = []
    for _ in range(N_TREES):
        progress.raise_if_cancelled()
        drawn = rng.choice(len(rows), n_drawn, replace=False)
        risk = expit(log_odds[drawn])
        residual = bad[drawn] - risk
        tree = DecisionTreeRegressor(
            max_leaf_nodes=2 + int(rng.exponential(2)), random_state=int(rng.integers(2**31))
        )
        leaves = tree.fit(matrix[drawn], residual).apply(matrix)
        slope, curvature = (np.bincount(leaves[drawn], w) for w in (residual, risk * (1 - risk)))
        log_odds += LEARNING_RATE * slope[leaves] / curvature[leaves]  # A Newton step per leaf.
        trees.append(tree)
    return to_forest(trees, axes, np.zeros(1, dtype=np.int64), 1)


def _linear_terms(table: Table, dataset: Dataset, rows: Integers) -> dict[LinearTerm, Numbers]:
    """Each number column with its values, clipped and scaled to spread like a typical rule."""
    terms = {}
    for bins in dataset.bins:
        if not isinstance(bins, NumberBins):
            continue
        values = table.frame[bins.column].to_numpy()[rows]
        if not np.isfinite(values).any():
            continue
        low, fill, high = np.quantile(values[np.isfinite(values)], [0.025, 0.5, 0.975]).tolist()
        clipped = np.nan_to_num(values, nan=fill).clip(low, high)
        if low < high:
            slope = 0.4 / float(clipped.std())
            terms[LinearTerm(bins.column, slope, low, high, fill)] = slope * clipped
    return terms


def _sparse_model(
    matrix: Numbers, bad: Mask, most_terms: int, seed: int, progress: Progress
) -> Any:
    """Of the L1 penalties that leave few enough terms, the best by cross-validated AUC."""

    def fit(rows: Integers | slice, penalty: float) -> Any:
        progress.raise_if_cancelled()
        model = LogisticRegression(
            C=1 / (penalty * len(bad[rows])),
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=10,  # liblinear penalises the intercept too; this mostly spares it.
            tol=1e-3,
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return model.fit(matrix[rows], bad[rows])

    n_inner = min(INNER_FOLDS, int(bad.sum()), int((~bad).sum()))
    inner = list(StratifiedKFold(max(n_inner, 2), shuffle=True, random_state=seed).split(bad, bad))
    penalty = float(np.abs((bad - bad.mean()) @ matrix).max()) / len(bad)  # Just leaves no term.
    best, best_area = fit(slice(None), penalty), 0.0
    for _ in range(MOST_PENALTIES):
        penalty /= PENALTY_STEP
        model = fit(slice(None), penalty)
        if np.count_nonzero(model.coef_) > most_terms:
            break
        scores = (fit(rows, penalty).decision_function(matrix[held]) for rows, held in inner)
        area = np.mean([auc(bad[held], own) for (_, held), own in zip(inner, scores, strict=True)])
        if area > best_area:
            best, best_area = model, float(area)
    return best
