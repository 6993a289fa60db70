"""The shortcuts give the answers of plain least squares and of scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.methods.points.candidates import ForestCandidates
from rulegrove.services.methods.points.gains import gains_of_adding
from rulegrove.services.methods.points.limits import Limits
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.scorecard import fit_scorecard
from rulegrove.services.methods.points.target import least_squares
from rulegrove.services.rules.boxes import box_covers
from rulegrove.services.rules.row_bits import RowBits
from rulegrove.services.runtime.progress import Progress


def test_bits_match_the_rows_of_any_box():
    rng = np.random.default_rng(0)
    codes, rows = rng.integers(0, 40, (300, 3), dtype=np.uint8), rng.permutation(300)[:131]
    bits = RowBits(codes, rows)
    for _ in range(50):
        box = tuple((column, int(rng.integers(2**40))) for column in range(rng.integers(4)))
        assert np.array_equal(bits.masks(bits.of(box)), box_covers(box, codes[rows]))


def test_a_gain_is_the_fall_in_a_ridge_regressions_loss(lending):
    settings = RuleSettings()
    problem = least_squares(lending.forest, settings.points)
    pool = Pool(problem, Limits(lending.forest.dataset, settings), 2.0, Progress())
    ForestCandidates(lending.pruned, pool, Progress())
    matches = problem.rows.masks(pool.bits).T.astype(float)

    def loss(rules):
        model = Ridge(2.0).fit(matches[:, rules], problem.response, problem.weights)
        errors = problem.response - model.predict(matches[:, rules])
        return problem.weights @ errors**2 + 2.0 * model.coef_ @ model.coef_

    rules = [int(np.abs(pool.gradient_sums).argmax())]
    for _ in range(4):
        gains = gains_of_adding(
            rules, pool.gram_rows(rules), pool.gram_diagonal, pool.gradient_sums, pool.signs
        )
        rules.append(int(gains.argmax()))
        assert gains.max() == pytest.approx(loss(rules[:-1]) - loss(rules), rel=1e-3)
    assert pool.gram(rules) == pytest.approx(pool.gram_rows(rules)[:, rules])


def test_points_are_a_rounded_logistic_regression_even_for_many_rules():
    rng = np.random.default_rng(0)
    matches, signs = rng.random((40, 25_000)) < 0.3, np.resize([1.0, -1.0], 40)
    bad = rng.logistic(size=25_000) < 0.5 * signs @ matches - 1
    card = fit_scorecard(list(matches), signs, bad * 1.0, bad.sum(), 2.0, Progress())
    model = LogisticRegression(C=0.5, tol=1e-8).fit(matches.T, bad)
    assert card.points == pytest.approx(model.coef_[0] * 20 / np.log(2), abs=0.51)
    assert np.array_equal(card.scores, card.base + card.points @ matches)


def test_a_rule_that_would_need_the_wrong_sign_gets_no_points():
    rng = np.random.default_rng(0)
    matches = rng.random((2, 3000)) < 0.4
    bad = rng.logistic(size=3000) < matches.sum(axis=0) - 2
    card = fit_scorecard(list(matches), np.array([1, -1]), bad * 1.0, bad.sum(), 1.0, Progress())
    assert card.points[0] > 0 == card.points[1]
