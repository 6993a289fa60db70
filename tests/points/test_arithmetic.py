"""The shortcuts give the answers of plain least squares and of scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.methods.points.fitting import Regression
from rulegrove.services.methods.points.losses import Logistic
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.methods.points.selection import Selection
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.rules.boxes import box_covers
from rulegrove.services.rules.overlap import signed_overlaps
from rulegrove.services.rules.row_bits import RowBits, pack
from rulegrove.services.runtime.progress import Progress


def test_bits_match_the_rows_of_any_box():
    rng = np.random.default_rng(0)
    codes, rows = rng.integers(0, 40, (300, 3), dtype=np.uint8), rng.permutation(300)[:131]
    bits = RowBits(codes, rows)
    for _ in range(50):
        box = tuple((column, int(rng.integers(2**40))) for column in range(rng.integers(4)))
        assert np.array_equal(bits.masks(bits.of(box)), box_covers(box, codes[rows]))


def test_overlap_is_the_lower_of_that_of_the_rows_matched_and_the_rows_missed():
    one, other = np.arange(100) < 80, np.arange(100) < 90
    assert signed_overlaps(pack(one), np.array([pack(other), pack(~other)]), 100).tolist() == [
        [10 / 20, 0],
        [0, 10 / 20],
    ]


@pytest.mark.parametrize("view", [0, 3])
def test_what_a_set_explains_is_the_fall_in_a_ridge_regressions_loss(lending, view):
    problem = Problem(lending.table, lending.pruned, RuleSettings(), Progress())
    pool, layout, sample = Pool(problem, 4, Progress()), problem.layout, problem.sample
    rules = pool.add(TreePaths(problem).candidates(3))[:12:2]
    used = layout.is_used & sample.views[view][sample.part_of[layout.rows]]
    matches, rows = layout.bits.masks(pool.bits[rules]).T[used] * 1.0, layout.rows[used]
    response = problem.target.response(view)[rows, 0]
    weights = (sample.weights * problem.target.fit.variance)[rows]
    model = Ridge(2.0).fit(matches, response, weights)
    loss = weights @ (response - model.predict(matches)) ** 2 + 2 * model.coef_ @ model.coef_
    whole = weights @ (response - np.average(response, weights=weights)) ** 2
    selection = Selection(pool, view, PointsSettings(ridge=2))
    # The rows of a word share a weight, hence the tolerance.
    assert selection.explained(rules) == pytest.approx(whole - loss, rel=0.05)
    assert selection.weights(rules)[:, 0] == pytest.approx(model.coef_, abs=0.1)


def test_points_are_a_logistic_regression_even_for_many_rules():
    rng = np.random.default_rng(0)
    matches, signs = rng.random((40, 25_000)) < 0.3, np.resize([1.0, -1.0], 40)
    bad = rng.logistic(size=25_000) < 0.5 * signs @ matches - 1
    regression = Regression(Logistic(), list(matches), np.ones(len(bad)), 2.0, Progress())
    model = LogisticRegression(C=0.5, tol=1e-8).fit(matches.T, bad)
    found = regression.signed_fit(bad[:, None] * 1.0, signs, 0.01)
    assert found[:, 0] == pytest.approx(model.coef_[0], abs=0.002)


def test_a_rule_that_would_need_the_wrong_sign_gets_no_points():
    rng = np.random.default_rng(0)
    matches = rng.random((2, 3000)) < 0.4
    bad = rng.logistic(size=3000) < matches.sum(axis=0) - 2
    regression = Regression(Logistic(), list(matches), np.ones(len(bad)), 1.0, Progress())
    first, second = regression.signed_fit(bad[:, None] * 1.0, np.array([1, -1]), 0.01)[:, 0]
    assert first > 0 == second
