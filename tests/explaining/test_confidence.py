import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes

from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.teachers.explanations import ConfidenceSettings, Ranking
from rulegrove.services.pipeline import grow
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.confidence import (
    confidence_by_group,
    relative_width,
    share_inside,
    spread_bounds,
    tree_spread,
)
from tests.explaining.forests import table_of, twin


def spread(forest, **settings):
    return tree_spread(forest, ConfidenceSettings(**settings), Progress())


def test_the_worked_five_trees_and_identical_trees():
    by_tree = np.array([[10.0, 12, 14, 16, 28], [7] * 5]).T
    low, high = spread_bounds(by_tree, 95)
    ranking, deviation = relative_width(by_tree.mean(axis=0), low, high)
    assert ranking is Ranking.DEVIATION
    assert_allclose([low, high, deviation], [[10.2, 7], [26.8, 7], [1.0375, 0]])


@pytest.mark.parametrize("predictions", [[-1.0, 2.0], [0.0, 2.0]])
def test_predictions_that_reach_zero_are_ranked_by_plain_width(predictions):
    ranking, width = relative_width(np.array(predictions), np.zeros(2), np.array([3.0, 4.0]))
    assert (ranking, width.tolist()) == (Ranking.WIDTH, [3, 4])


def test_a_numbers_bounds_are_percentiles_of_scikit_learns_trees(forests):
    _, forest = forests["number"]
    found, (estimator, axes) = spread(forest, level=80), twin(forest)
    matrix = axes.matrix(forest.dataset.codes[found.rows])
    by_tree = [tree.predict(matrix) for tree in estimator.estimators_]
    assert_allclose([found.low, found.high], np.percentile(by_tree, [10, 90], axis=0))
    assert sorted(found.rows) == forest.dataset.test_rows.tolist()
    assert np.all(np.diff(found.measure) <= 0)


@pytest.mark.parametrize("task", ["two classes", "many classes"])
def test_classes_are_ranked_by_the_margin_of_scikit_learns_probabilities(forests, task):
    _, forest = forests[task]
    found, (estimator, axes) = spread(forest, rows="all"), twin(forest)
    matrix = axes.matrix(forest.dataset.codes[found.rows])
    ranked = np.sort(estimator.predict_proba(matrix))
    assert_allclose(found.measure, ranked[:, -1] - ranked[:, -2], atol=1e-12)
    votes = [tree.predict(matrix) == found.likeliest for tree in estimator.estimators_]
    assert_allclose(found.agreement, np.mean(votes, axis=0))
    assert len(found.rows) == 600 and np.all(np.diff(found.measure) >= 0)


def test_larger_leaves_narrow_the_spread_so_it_is_no_calibrated_interval():
    table = table_of(**load_diabetes(as_frame=True).frame)
    shares = []
    for leaf in (1, 5, 20):
        trees = ForestSettings(min_leaf_rows=leaf, max_depth=0, column_share=1)
        settings = Settings(data=DataSettings(target="target"), forest=trees)
        shares.append(share_inside(spread(grow(table, settings, Progress()))))
    assert_allclose(shares, [0.91, 0.78, 0.52], atol=0.08)


def test_groups_are_the_categories_with_pandas_means(forests):
    table, forest = forests["two classes"]
    found = spread(forest)
    homes = table.frame["home"].iloc[found.rows].to_numpy()
    expected = pd.Series(found.measure).groupby(homes).mean().sort_values()
    groups = confidence_by_group(found, table.frame["home"])
    assert list(groups["group"]) == list(expected.index)
    assert_allclose(groups["mean"], expected)


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        (
            [*range(1, 401), *[np.nan] * 200],
            {"up to 100": 100, "over 100, up to 200": 100, "over 300": 100, "missing": 200},
        ),
        ([*range(10), *[99] * 590], {"up to 9": 10, "over 9": 590}),
        (np.arange(600) / 7, {"up to 21.3": 150, "over 21.3, up to 42.7": 149}),
        ([np.nan] * 600, {"missing": 600}),
        (pd.date_range("2020-01-01", periods=600), {"up to 2020-05-29": 150}),
        ([f"name {k}" for k in range(600)], {"550 other values": 550}),
    ],
)
def test_any_column_groups_every_row(forests, values, sizes):
    values = pd.Series(values)
    values = values.astype(float) if values.dtype == int else values
    groups = confidence_by_group(spread(forests["number"][1], rows="all"), values)
    assert sizes.items() <= dict(zip(groups["group"], groups["rows"], strict=True)).items()
    assert groups["rows"].sum() == 600
