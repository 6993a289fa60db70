"""The segments and rows on which a rule set is no faithful account of its model.

Segments are found on training rows, and their figures are then taken on test rows.
"""

from dataclasses import replace

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from rulegrove.models.arrays import Codes, Integers, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.project import RulesInContext
from rulegrove.models.rules import Combination
from rulegrove.models.table import Table
from rulegrove.models.teachers.explanations import Disagreement, Origin, Segment
from rulegrove.models.teachers.forest import as_outputs
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.metrics import confusion
from rulegrove.services.rules.boxes import Box, box_conditions, box_covers, node_boxes
from rulegrove.services.rules.scoring import probability, rule_outputs, score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.scope import held_out_rows, sampled
from rulegrove.services.teachers.forest.axes import axes_of, to_forest

MOST_SEGMENTS = 5  # For the gap in decisions, and as many for that in probabilities.
MOST_PLOTTED_ROWS = 1000
MOST_SEARCH_ROWS = 30_000
SEARCH_TREES = 6
LEAST_EVIDENCE = 4.0  # Standard errors; high, because the best of many segments is taken.
NEEDS_RULES = "There are no rules from this model to compare it with. Build the rules first."


def find_disagreement(
    table: Table, rules: RulesInContext | None, progress: Progress
) -> Disagreement:
    if rules is None or rules.model is None:
        raise InputError(NEEDS_RULES)
    forest, dataset = rules.model, rules.dataset
    rows, rows_used = held_out_rows(dataset)
    progress.report("Comparing rules and model")
    scores = score_rows(rules.as_applied, table.frame)
    if not rules.rule_set.decides:
        return _of_predictions(rules, forest, rule_outputs(rules.rule_set, scores), progress)
    # Held out, so that what the model has learnt by heart is no fault of the rules.
    by_forest = forest.held_out
    forest_flags = by_forest > forest.cutoff
    flag_gap = forest_flags.astype(float) - scores.flagged
    differs, is_bad = flag_gap != 0, dataset.outcome == 1
    if rules.rule_set.combination is Combination.POINTS:
        by_rules = probability(scores.score)
        views, distance = (by_forest, by_rules), np.abs(by_forest - by_rules)
        gaps = [flag_gap, by_forest - by_rules]
    else:  # A vote has no probability, so only its decisions compare.
        by_rules, distance = scores.score, np.abs(by_forest - forest.cutoff)
        views, gaps = (forest_flags.astype(float), scores.flagged.astype(float)), [flag_gap]

    segments: dict[Box, Segment] = {}
    codes = dataset.codes[rows]
    for gap in gaps:
        for box, milder in straying_boxes(dataset, gap, progress):
            inside = rows[box_covers(box, codes)]
            holds = bool(gap[inside].sum() * (1 if milder else -1) > 0)
            means = [_mean(per_row, inside, dataset) for per_row in (differs, *views, is_bad)]
            conditions = box_conditions(box, dataset.bins)
            found = Segment(conditions, gap is flag_gap, milder, holds, len(inside), *means)
            segments.setdefault(box, found)
    plotted, _ = sampled(rows, "row", MOST_PLOTTED_ROWS, dataset.settings.seed)
    apart = _furthest_first(rows[differs[rows]], distance)
    return Disagreement(
        Origin.of(forest),
        rules.as_applied,
        rules.title,
        rows_used,
        confusion(forest_flags[rows], scores.flagged[rows], dataset.weights_of(rows)),
        tuple(sorted(segments.values(), key=lambda segment: not segment.is_confirmed)),
        apart,
        by_forest[apart],
        by_rules[apart],
        forest_flags[apart],
        is_bad[apart],
        np.column_stack([by_forest[plotted], by_rules[plotted], flag_gap[plotted]]),
    )


def _of_predictions(
    rules: RulesInContext, model: Model, ours: Numbers, progress: Progress
) -> Disagreement:
    """Two numbers differ if they lie further apart than the model's typical error, its RMSE."""
    dataset, theirs = rules.dataset, as_outputs(model.held_out, rules.dataset)
    rows, rows_used = held_out_rows(dataset)
    truth, tolerance = dataset.outcomes_of(np.arange(len(ours))), 0.0
    likeliest = np.arange(len(ours)), theirs.argmax(axis=1)
    distance = np.abs(theirs - ours).sum(axis=1)
    if dataset.classes:
        by_model, by_rules = (1.0 * outputs.argmax(axis=1) for outputs in (theirs, ours))
        gap = sides = 1.0 * (by_model != by_rules)
    else:
        by_model, by_rules, gap = theirs[:, 0], ours[:, 0], (theirs - ours)[:, 0]
        squares = _mean((by_model - dataset.outcome) ** 2, dataset.development_rows, dataset)
        tolerance = float(f"{np.sqrt(squares or 0):.2g}")
        sides = np.sign(gap) * (distance > tolerance)
    segments, differs = [], sides != 0
    for box, _ in straying_boxes(dataset, gap, progress):
        is_inside = box_covers(box, dataset.codes)
        known, inside = (r[is_inside[r]] for r in (dataset.development_rows, rows))
        shifts = (theirs - ours)[known].mean(axis=0)
        k = int(np.abs(shifts).argmax())
        holds = bool((theirs - ours)[inside, k].sum() * shifts[k] > 0)
        per_row = (differs, theirs[:, k], ours[:, k], truth[:, k])
        share, model_mean, mean, actual = (_mean(values, inside, dataset) for values in per_row)
        found = (box_conditions(box, dataset.bins), False, bool(shifts[k] > 0), holds, len(inside))
        segment = Segment(*found, share, model_mean, mean, actual)
        segments.append(replace(segment, label=dataset.classes[k]) if dataset.classes else segment)
    plotted, _ = sampled(rows, "row", MOST_PLOTTED_ROWS, dataset.settings.seed)
    apart = _furthest_first(rows[differs[rows]], distance)
    return Disagreement(
        Origin.of(model),
        rules.rule_set,
        rules.title,
        rows_used,
        confusion(sides[rows] > 0, sides[rows] < 0, dataset.weights_of(rows)),
        tuple(sorted(segments, key=lambda segment: not segment.is_confirmed)),
        apart,
        by_model[apart],
        by_rules[apart],
        sides[apart] > 0,
        np.zeros(len(apart), dtype=bool),
        np.column_stack([theirs[likeliest], ours[likeliest], sides])[plotted],
        dataset.outcome[apart],
        tolerance,
    )


def straying_boxes(dataset: Dataset, gap: Numbers, progress: Progress) -> list[tuple[Box, bool]]:
    """Boxes of one or two columns where the gap stands out, and whether it is high there.

    The clearest comes first. Its rows are then set aside, so that the next is a new finding.
    """
    seed = dataset.settings.seed
    rows, _ = sampled(dataset.development_rows, "row", MOST_SEARCH_ROWS, seed)
    codes, gap = dataset.codes[rows], gap[rows]
    least_rows = max(20, len(rows) // 100)
    found: list[tuple[Box, bool]] = []
    left = np.ones(len(rows), dtype=bool)
    while len(found) < MOST_SEGMENTS and left.sum() >= 2 * least_rows and np.ptp(gap[left]):
        progress.report("Looking for segments", len(found), MOST_SEGMENTS)
        own_codes, own_gap = codes[left], gap[left]
        evidence = {}
        for box in _candidates(dataset, own_codes, own_gap, least_rows):
            inside, whole = own_gap[box_covers(box, own_codes)], gap[box_covers(box, codes)]
            excess = inside.mean() - own_gap.mean()
            # It must stray from zero as a whole, and not just from the other rows.
            if excess * inside.mean() > 0 and excess * whole.mean() > 0:
                size = min(abs(excess), abs(inside.mean()), abs(whole.mean()))
                evidence[box, bool(excess > 0)] = size * len(inside) ** 0.5 / own_gap.std()
        best = max(evidence, key=evidence.__getitem__, default=None)
        if best is None or evidence[best] < LEAST_EVIDENCE:
            break
        found.append(best)
        left &= ~box_covers(best[0], codes)
    return found


def rows_in_segment(disagreement: Disagreement, segment: int, table: Table) -> Integers:
    """Which of the rows decided differently lie in it, as positions among those."""
    conditions = disagreement.segments[segment].conditions
    inside = [c.covers(table.frame[c.column].iloc[disagreement.rows]) for c in conditions]
    return np.flatnonzero(np.all(inside, axis=0))


def _candidates(dataset: Dataset, codes: Codes, gap: Numbers, least_rows: int) -> list[Box]:
    """The nodes of small trees fitted to the gap: one from all columns, the rest from a half."""
    axes = axes_of(dataset.bins)
    matrix = axes.matrix(codes)
    trees = [
        DecisionTreeRegressor(
            max_depth=3,
            min_samples_leaf=least_rows,
            max_features=0.5 if k else None,
            random_state=dataset.settings.seed + k,
        ).fit(matrix, gap)
        for k in range(SEARCH_TREES)
    ]
    forest = to_forest(trees, axes, np.zeros(1, dtype=np.int64), 1)
    nodes = node_boxes(forest, dataset.bins, range(SEARCH_TREES), max_columns=2)
    return list(dict.fromkeys(tuple(sorted(node.box)) for node in nodes))


def _furthest_first(rows: Integers, distance: Numbers) -> Integers:
    return rows[np.argsort(-distance[rows], kind="stable")]


def _mean(per_row: np.ndarray, rows: Integers, dataset: Dataset) -> float | None:
    return float(np.average(per_row[rows], weights=dataset.weights_of(rows))) if rows.size else None
