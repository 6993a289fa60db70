import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import mutual_info_score, roc_auc_score

from rulegrove.models.settings.pipeline import Pruner, PruningSettings, Settings
from rulegrove.services.pipeline import grow
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.routing import mean_outputs
from rulegrove.services.teachers.pruning import orders
from rulegrove.services.teachers.pruning.prune import prune, ranked_trees
from tests.tables import table_of


def bits(text):
    return np.array([digit == "1" for digit in text])


BAD = bits("11110000")
VOTES = np.array([bits(tree) for tree in ("11100001", "11100011", "01110100", "10010010")])


@pytest.fixture
def offered(monkeypatch):
    """The merits that a pruner compares at each step."""
    seen, best = [], orders._best
    monkeypatch.setattr(
        orders, "_best", lambda merit, taken: seen.append(merit) or best(merit, taken)
    )
    return seen


def test_worked_mutual_information():
    assert orders.mutual_information(3, 4, 4, 8) == pytest.approx(0.1887, abs=5e-5)
    assert orders.mutual_information(0, 0, 0, 0) == 0


def test_worked_mrmr(offered):
    assert list(orders.mrmr_order(VOTES, BAD)) == [0, 2, 3, 1]
    assert_allclose(offered[0][1:], [-0.5, 0.1887, 0], atol=5e-5)


def test_worked_disc(offered):
    assert list(orders.disc_order(VOTES, BAD)) == [0, 1, 3, 2]
    assert_allclose(offered[0][1:], [1.4591, 1.0817, 1.0], atol=5e-5)


def test_worked_mdep():
    scores = orders.mdep_scores(VOTES, BAD, 0.2)
    assert_allclose(scores, [-2.3069, -1.4751, -3.2329, -2.4011], atol=5e-5)
    assert list(orders.mdep_order(VOTES, BAD, 0.2)) == [2, 3, 0, 1]


@pytest.mark.parametrize(("least", "kept"), [(1, [0, 2, 3]), (4, [0, 2, 3, 1])])
def test_worked_auc_greedy(least, kept):
    shares = VOTES.astype(float)
    assert list(orders.auc_greedy_order(shares, BAD))[:3] == [(0, 0.75), (2, 0.875), (3, 1.0)]
    ranked = ranked_trees(shares, BAD, PruningSettings(pruner="auc", min_trees=least))
    assert [tree for tree, is_kept in ranked if is_kept] == kept


def test_disc_updates_its_counts_as_a_recount_would():
    rng = np.random.default_rng(0)
    bad = rng.random(200) < 0.4
    votes = bad ^ (rng.random((9, 200)) < 0.35)
    order = list(orders.disc_order(votes, bad))
    for size in range(1, 8):
        taken = order[:size]
        right = (votes[taken].mean(axis=0) > 0.5) == bad
        merit = {
            k: mutual_info_score(votes[k, ~right], bad[~right])
            + np.mean([mutual_info_score(votes[k, right], votes[i, right]) for i in taken])
            for k in order[size:]
        }
        assert max(merit, key=merit.get) == order[size]


@pytest.mark.parametrize("pruner", Pruner)
def test_the_curves_cover_every_tree_and_match_scikit_learn(german_vote, pruner):
    forest, dataset = german_vote.forest, german_vote.forest.dataset
    pruned = prune(forest, PruningSettings(pruner=pruner), Progress())
    assert sorted(pruned.order) == list(range(100))
    assert pruner is Pruner.AUC or pruned.n_kept == 20
    curves = (dataset.training_rows, pruned.training_auc), (dataset.test_rows, pruned.test_auc)
    for rows, curve in curves:
        scores = mean_outputs(forest.trees, dataset.codes[rows], pruned.kept)[:, 1]
        expected = roc_auc_score(dataset.outcome[rows], scores)
        assert curve[pruned.n_kept - 1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("balance", [True, False])
def test_where_bad_rows_are_rare_only_balanced_pruning_sees_votes_for_bad(balance, monkeypatch):
    rng = np.random.default_rng(0)
    debt = rng.random(2000)
    table = table_of(debt=debt.round(2), y=(rng.random(2000) < 0.2 * debt) * 1)
    settings = Settings(data={"target": "y", "bad": ["1"]}, forest={"n_trees": 9, "max_depth": 2})
    seen = []
    monkeypatch.setattr(
        "rulegrove.services.teachers.pruning.prune.disc_order",
        lambda votes, bad: seen.extend([votes.mean(), bad.mean()]) or orders.disc_order(votes, bad),
    )
    prune(grow(table, settings, Progress()), PruningSettings(balance=balance), Progress())
    assert seen == pytest.approx(
        [0.55, 0.5] if balance else [0, 0.1], abs=0.15 if balance else 0.02
    )
