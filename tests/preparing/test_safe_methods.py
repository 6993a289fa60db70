"""Scorecard and Vote keep the safe defaults, and a table of counts gives its true rates."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.data.metrics import auc_interval
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.pipeline import build_forest, build_rules
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.progress import Progress
from tests.tables import table_of

N = 3000
OUTCOME = DataSettings(target="bad", bad=("1",), holdout=0)
FOREST = ForestSettings(n_trees=20, max_depth=4)


def built(table, method, data=OUTCOME, **rules):
    vote = VoteSettings(population=20, generations=10)
    settings = Settings(
        data=data, forest=FOREST, rules=RuleSettings(method=method, vote=vote, **rules)
    )
    return build_rules(Project(table, settings), Progress())


def scores(project, **changes):
    frame = project.table.frame.assign(**changes)
    return score_rows(project.working_rules.rule_set, frame).score


@pytest.fixture(scope="module")
def loans():
    """The old are risky, and those without a value are the safest."""
    rng = np.random.default_rng(0)
    age, debt, marks = rng.integers(20, 80, N), rng.random(N), rng.poisson(0.7, N) * 1.0
    is_blank = rng.random(N) < 0.15
    risk = -2 + 1.5 * (age > 65) + 2 * debt + np.where(is_blank, -1.5, 0.8 * marks)
    bad = rng.random(N) < expit(risk)
    return table_of(age=age, debt=debt, marks=np.where(is_blank, np.nan, marks), bad=bad)


@pytest.mark.parametrize("method", ["scorecard", "vote"])
def test_nobody_loses_for_being_older_or_gains_by_a_blank(loans, method):
    project = built(loans, method)
    by_age = np.array([scores(project, age=float(age)) for age in range(20, 80, 3)])
    assert (np.diff(by_age, axis=0) <= 0).all()
    assert "marks" in project.working_rules.rule_set.columns
    for column in ("marks", "debt"):
        known = loans.frame[column].notna()
        assert scores(project, **{column: np.nan})[known].mean() >= scores(project)[known].mean()


def test_a_direction_lifts_the_rule_for_age_and_never_the_one_for_blanks(loans):
    data = OUTCOME.changed(blank_means_never={"marks": True})
    project = built(loans, "scorecard", data, directions={"age": "raises"})
    assert (scores(project, age=70.0) > scores(project, age=40.0)).all()
    assert (scores(project, marks=np.nan) < scores(project, marks=0.0)).all()
    rules = project.working_rules.rule_set.rules
    assert "marks: never" in [describe_rule(rule, project.dictionary) for rule in rules]


def test_a_scorecard_names_no_category_as_risky_without_evidence():
    rng = np.random.default_rng(0)
    trade = np.array(["office"] * 1500 + ["mining"] * 600 + ["circus"] * 24 + ["poet"] * 4)
    bad = rng.random(len(trade)) < np.where(trade == "office", 0.1, 0.4)
    bad[trade == "poet"] = False
    rule_set = built(table_of(trade=trade, bad=bad), "scorecard").working_rules.rule_set
    named = {name for r in rule_set.rules if r.predicts_bad for name in r.conditions[0].labels}
    assert named == {"mining", "circus"}


@pytest.fixture(scope="module")
def counts():
    cells = pd.DataFrame(itertools.product("pqrst", (12, 24, 36), "wxyz"), columns=[*"sth"])
    rate = cells["s"].map(dict(zip("pqrst", (0.04, 0.08, 0.12, 0.2, 0.3), strict=True)))
    rng = np.random.default_rng(0)
    size = rng.integers(2000, 4000, len(cells))
    bads = rng.binomial(size, rate)
    rows = pd.concat([cells.assign(bad=1, k=bads), cells.assign(bad=0, k=size - bads)])
    return table_of(rows.reset_index(drop=True)), np.tile(rate, 2)


@pytest.mark.parametrize("teacher", ["forest", "boosted"])
def test_counts_give_the_true_rates(counts, teacher):
    table, rate = counts
    settings = Settings(
        data=OUTCOME.changed(roles={"k": Role.WEIGHT}), forest=ForestSettings(n_trees=20)
    )
    settings = settings.changed(rules=RuleSettings(method="scorecard"), teacher={"kind": teacher})
    project = build_rules(Project(table, settings), Progress())
    assert np.abs(probability(scores(project)) - rate).max() < 0.01
    assert np.abs(project.teacher.held_out - rate).mean() < 0.02


def test_counts_are_as_much_evidence_as_their_loans_and_a_cell_is_never_split(counts):
    table, rate = counts
    data = OUTCOME.changed(roles={"k": Role.WEIGHT}, holdout=0.25)
    dataset = prepare(table, data, Progress())
    assert dataset.test_rows.size and np.array_equal(*dataset.parts.reshape(2, -1))
    rows = dataset.test_rows
    bad, weights = dataset.outcome[rows] == 1, dataset.weights_of(rows)
    one_row_each = auc_interval(np.repeat(bad, weights), np.repeat(rate[rows], weights))
    assert auc_interval(bad, rate[rows], weights=weights) == pytest.approx(one_row_each)


def test_thresholds_lie_at_the_weighted_quantiles():
    x = np.random.default_rng(0).random(N)
    table = table_of(x=x, w=np.where(x < 0.5, 9.5, 1.0), bad=np.arange(N) % 2)
    cuts = prepare(table, OUTCOME.changed(roles={"w": Role.WEIGHT}), Progress()).bins[0].cuts
    assert np.mean(np.array(cuts) <= 0.5) > 0.85


@pytest.mark.parametrize("shuffled", [False, True])
def test_monthly_rows_without_an_identifier_flatter_no_figure(shuffled):
    rng, firm = np.random.default_rng(0), np.repeat(np.arange(400), 6)
    firm = rng.permutation(firm) if shuffled else firm
    table = table_of(
        sales=rng.integers(10, 90, 400)[firm],
        staff=rng.integers(1, 60, 400)[firm],
        margin=rng.integers(0, 40, 400)[firm],
        overdraft=rng.integers(0, 900, len(firm)),
        bad=(rng.random(400) < 0.3)[firm],
    )
    settings = Settings(data=OUTCOME.changed(holdout=0.25), forest=ForestSettings(n_trees=30))
    forest = build_forest(Project(table, settings), Progress()).forest
    dataset = forest.dataset
    assert not set(firm[dataset.test_rows]) & set(firm[dataset.training_rows])
    assert roc_auc_score(dataset.outcome, forest.held_out) < 0.6
