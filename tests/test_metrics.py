import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from rulegrove.services.data import metrics

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=2, max_size=40).filter(
    lambda rows: len({bad for bad, _ in rows}) == 2
)


@given(ROWS)
def test_figures_match_scikit_learn_and_scipy(rows):
    bad, scores = np.array([row[0] for row in rows]), np.array([float(row[1]) for row in rows])
    flagged = scores > 3
    found = metrics.classification(bad, scores, flagged)
    own = found.confusion
    assert found.auc == pytest.approx(reference.roc_auc_score(bad, scores))
    distance = stats.ks_2samp(scores[bad], scores[~bad]).statistic
    assert found.ks == pytest.approx(distance)
    assert own.accuracy == pytest.approx(reference.accuracy_score(bad, flagged))
    expected = reference.precision_recall_fscore_support(
        bad, flagged, average="binary", zero_division=0
    )
    assert (own.precision, own.recall, own.f1) == pytest.approx(expected[:3])
    curve = reference.roc_curve(bad, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(metrics.roc_curve(bad, scores), curve)


@pytest.mark.parametrize(("hits", "rows"), [(0, 5), (18, 20), (50, 50), (300, 1000)])
def test_wilson_interval_matches_scipy(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert metrics.wilson_interval(hits, rows) == pytest.approx(tuple(expected), abs=1e-12)


def test_auc_intervals_are_delongs_from_all_pairs():
    rng = np.random.default_rng(0)
    bad = rng.random(600) < 0.3
    scores = np.round(bad + rng.normal(size=600), 1)
    rival = scores + rng.normal(size=600)

    def wins(of):
        return (np.sign(of[bad, None] - of[~bad]) + 1) / 2

    def interval(pairs):
        radius = stats.norm.ppf(0.975) * np.hypot(*(stats.sem(pairs.mean(axis)) for axis in (0, 1)))
        return pairs.mean(), pairs.mean() - radius, pairs.mean() + radius

    assert metrics.auc_interval(bad, scores) == pytest.approx(interval(wins(scores)))
    expected = interval(wins(scores) - wins(rival))
    assert metrics.auc_interval(bad, scores, rival) == pytest.approx(expected)


def test_the_cutoff_flags_as_many_rows_as_are_bad():
    scores = np.arange(100.0)
    assert np.sum(scores > metrics.flagging_cutoff(scores % 10 == 0, scores)) == 10
