"""The spread of the trees for each row. It is no calibrated interval."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.table import Kind, kind_of
from rulegrove.models.teachers.explanations import Confidence, ConfidenceSettings, Origin, Ranking
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.rules.wording import describe_value
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.scope import held_out_rows, require_forest, shortened
from rulegrove.services.teachers.forest.routing import corrected, leaves_in_chunks

WIDEST_LEVEL = 0.999
NEAR_ZERO = 1e-12
MOST_GROUPS = 50
QUARTERS = 4
MEASURE_MEANINGS = {
    Ranking.MARGIN: "Margin is the likeliest class's probability less the runner-up's: "
    "the smaller, the less sure.",
    Ranking.DEVIATION: "Deviation is high less low, as a share of the prediction: "
    "the larger, the less sure.",
    Ranking.WIDTH: "Predictions reach zero or take both signs, so rows are ranked by plain "
    "width, high less low: the larger, the less sure.",
}


def tree_spread(forest: Model, settings: ConfidenceSettings, progress: Progress) -> Confidence:
    forest = require_forest(forest)
    dataset = forest.dataset
    rows, rows_used = held_out_rows(dataset)
    if settings.rows == "all":
        rows = np.arange(len(dataset.outcome))
        rows_used = Message.ALL_ROWS(rows=len(rows))
    outputs = forest.outputs[rows]
    likeliest = outputs.argmax(axis=1)
    shown = np.ones_like(likeliest) if forest.has_two_classes else likeliest
    prediction = outputs[np.arange(len(rows)), shown]

    low, high, scatter, agreement = np.full((4, len(rows)), np.nan)
    for part, leaves in leaves_in_chunks(forest.trees, dataset.codes[rows]):
        progress.report("Asking every tree", part.start, len(rows))
        by_tree = corrected(forest.trees.value.take(leaves, axis=0), dataset)
        own = by_tree[:, np.arange(leaves.shape[1]), shown[part]]
        low[part], high[part] = spread_bounds(own, settings.level)
        scatter[part] = own.std(axis=0)
        if dataset.classes:
            agreement[part] = np.mean(by_tree.argmax(axis=2) == likeliest[part], axis=0)

    if dataset.classes:
        ranked = np.sort(outputs, axis=1)
        ranking, measure = Ranking.MARGIN, ranked[:, -1] - ranked[:, -2]
    else:
        ranking, measure = relative_width(prediction, low, high)
    order = np.argsort(measure if ranking is Ranking.MARGIN else -measure, kind="stable")
    return Confidence(
        Origin.of(forest),
        settings,
        rows_used,
        dataset.task,
        dataset.classes,
        ranking,
        rows=rows[order],
        measure=measure[order],
        prediction=prediction[order],
        low=low[order],
        high=high[order],
        standard_deviation=scatter[order],
        likeliest=likeliest[order],
        agreement=agreement[order],
        actual=dataset.outcome[rows[order]],
    )


def spread_bounds(by_tree: Numbers, level: float) -> Numbers:
    """The low and the high value of each row, from trees x rows."""
    tail = (100 - level) / 2
    return np.asarray(np.percentile(by_tree, [tail, 100 - tail], axis=0))


def relative_width(prediction: Numbers, low: Numbers, high: Numbers) -> tuple[Ranking, Numbers]:
    if np.all(prediction > NEAR_ZERO) or np.all(prediction < -NEAR_ZERO):
        return Ranking.DEVIATION, (high - low) / np.abs(prediction)
    return Ranking.WIDTH, high - low


def share_inside(confidence: Confidence) -> float | None:
    """For a number: the share of the known true values that lie between low and high."""
    known = ~np.isnan(confidence.actual)
    if confidence.task is not Task.REGRESSION or not known.any():
        return None
    inside = (confidence.low <= confidence.actual) & (confidence.actual <= confidence.high)
    return float(inside[known].mean())


def confidence_by_group(confidence: Confidence, values: pd.Series) -> pd.DataFrame:
    """By category or by quartile of a whole column of the table, least confident group first."""
    own = values.iloc[confidence.rows]
    is_ordered = kind_of(own) in (Kind.NUMBER, Kind.DATE) and own.nunique() > QUARTERS
    codes, labels = _quartiles(own) if is_ordered else _commonest(own)
    codes[own.isna().to_numpy()] = len(labels)
    sizes, sums = np.bincount(codes), np.bincount(codes, confidence.measure)
    groups = [
        (label, int(size), float(total / size))
        for label, size, total in zip([*labels, "missing"], sizes, sums, strict=False)
        if size
    ]
    unsure_is_high = confidence.ranking is not Ranking.MARGIN
    groups.sort(key=lambda group: group[2], reverse=unsure_is_high)
    return pd.DataFrame(groups, columns=["group", "rows", "mean"])


def _quartiles(values: pd.Series) -> tuple[Integers, list[str]]:
    finite = values[np.isfinite(values)]
    cuts = finite.quantile([0.25, 0.5, 0.75], interpolation="lower").drop_duplicates()
    if (
        len(cuts) == 1 and cuts.iloc[0] == finite.max() > finite.min()
    ):  # One group would tell nothing.
        cuts = finite[finite < finite.max()].nlargest(1)
    if kind_of(values) is Kind.NUMBER:
        cuts = pd.Series(shortened(cuts.to_numpy()))
    names = [describe_value(cut) for cut in cuts]
    between = [f"over {low}, up to {high}" for low, high in pairwise(names)]
    codes = np.array([values > cut for cut in cuts]).sum(axis=0, dtype=np.int64)
    return np.asarray(codes), [f"up to {names[0]}", *between, f"over {names[-1]}"]


def _commonest(values: pd.Series) -> tuple[Integers, list[str]]:
    codes, distinct = pd.factorize(values)
    kept = np.argsort(-np.bincount(codes + 1)[1:], kind="stable")[:MOST_GROUPS]
    group_of = np.full(len(distinct) + 1, len(kept))
    group_of[kept] = np.arange(len(kept))
    others = counted(len(distinct) - len(kept), "other value")
    return group_of[codes], [*(describe_value(distinct[k]) for k in kept), others]


def interval_of_mean(confidence: Confidence) -> tuple[Numbers, Numbers]:
    """Where the mean of very many such trees would lie.

    Single trees end in nearly pure leaves, so for classes their own range is 0 to 1 for most rows.
    """
    n_trees = confidence.origin.forest.n_trees
    share = min(confidence.settings.level / 100, WIDEST_LEVEL)
    reach = ndtri(0.5 + share / 2) * confidence.standard_deviation / max(n_trees - 1, 1) ** 0.5
    return (confidence.prediction - reach).clip(0, 1), (confidence.prediction + reach).clip(0, 1)
