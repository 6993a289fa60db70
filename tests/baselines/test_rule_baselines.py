import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.settings.experiments import BaselineSettings
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.methods.vote.candidates import leaf_candidates, ways
from rulegrove.services.methods.vote.rows import SearchRows, search_rows
from rulegrove.services.research.baselines.evolving import AccuracySpace, irfre, tsrem
from rulegrove.services.research.baselines.hill_climbing import Hill, climbed_rules, rule_score
from rulegrove.services.research.baselines.rulefit import rule_importance, rulefit
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.progress import Progress

SMALL = BaselineSettings(repeats=2, steps=400)


@pytest.fixture(scope="module")
def searched(german_vote):
    dataset = german_vote.forest.dataset
    rows = search_rows(dataset, german_vote.settings.rules.vote)
    nodes = list(ways(german_vote.forest, range(20), Progress()))
    return nodes, SearchRows.of(dataset, rows), german_vote.table.frame.iloc[rows], dataset


def test_worked_rule_scores():
    assert rule_score(18, 2) == pytest.approx(3.8)
    assert rule_score(18, 2, 3) == pytest.approx(9.8)
    assert rule_score(5, 5) == pytest.approx(0.5556, abs=5e-5)


def test_worked_rulefit_importance():
    assert rule_importance(-0.8, 0.25) == pytest.approx(0.3464, abs=5e-5)


@pytest.mark.parametrize("downhill", [False, True])
def test_only_dhc_goes_downhill_and_neither_ends_below_its_start(searched, downhill):
    nodes, rows, frame, dataset = searched
    hill = Hill(leaf_candidates(nodes, rows), rows, downhill)
    right = [p.right for p in hill.climb(2000, np.random.default_rng(0), Progress())]
    assert (right != sorted(right)) == downhill
    rule_set = climbed_rules(hill, dataset.bins, BaselineSettings(repeats=1), 0, Progress())
    assert np.sum(score_rows(rule_set, frame).flagged == rows.bad) == max(right) > right[0]


def test_irfre_counts_a_row_that_no_rule_matches_as_wrong(searched):
    nodes, rows, _, _ = searched
    leaves = leaf_candidates(nodes, rows)
    error = AccuracySpace(leaves, rows, RuleSettings(), Progress()).objectives([(0,)])[0, 0]
    assert error == pytest.approx(1 - leaves[0].correct / len(rows))


@pytest.mark.parametrize(("search", "shorten_by"), [(irfre, None), (tsrem, 0.05)])
def test_the_evolved_baselines_learn_and_repeat_themselves(
    german_vote, searched, search, shorten_by
):
    nodes, rows, _, dataset = searched
    given = leaf_candidates(nodes, rows, shorten_by), rows, dataset.bins, SMALL, 0, Progress()
    rule_set = search(*given)
    score = score_rows(rule_set, german_vote.table.frame).score[dataset.test_rows]
    assert roc_auc_score(dataset.outcome[dataset.test_rows], score) > 0.62
    assert search(*given) == rule_set


def test_rulefit_finds_a_planted_slope_and_a_planted_rule():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(50, 10, 2000), "noise": rng.normal(size=2000)})
    frame["kind"] = pd.Categorical(rng.choice(list("abc"), 2000))
    risk = 1 / (1 + np.exp(2 - 0.1 * (frame.x - 50) - 2.5 * (frame.kind == "b")))
    frame["y"] = (rng.random(2000) < risk).astype(float)
    table = Table("planted", frame, describe_columns(frame))
    dataset = prepare(table, DataSettings(target="y", bad=("1",)), Progress())
    rule_set = rulefit(table, dataset, dataset.training_rows, 12, Progress())
    assert len(rule_set.rules) + len(rule_set.linear_terms) <= 12
    assert "kind" in {condition.column for condition in rule_set.rules[0].conditions}
    assert [term.column for term in rule_set.linear_terms if term.slope > 0][:1] == ["x"]
    assert np.abs(probability(score_rows(rule_set, frame).score) - risk).mean() < 0.06
