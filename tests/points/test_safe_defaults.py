"""What holds for the rules of both styles, however the data argues against it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rulegrove.models.rules import CategorySet
from rulegrove.services.rules.scoring import probability, score_rows
from tests.points.loans import drawn, rule_sets, search, with_forest
from tests.simulated_books import built
from tests.tables import table_of

STYLES = pytest.mark.parametrize("style", ["clear", "compact"])


@pytest.fixture(scope="module")
def tempting():
    """The old are riskier, blanks are safer, and so is a blank that means never."""
    rng, n_rows = np.random.default_rng(0), 4000
    age, reports = rng.integers(20, 85, n_rows), rng.poisson(0.5, n_rows) * 1.0
    used, job = rng.integers(0, 100, n_rows) * 1.0, rng.choice(["clerk", "cook", "vet"], n_rows)
    blank, no_job, never = rng.random((3, n_rows)) < [[0.2], [0.1], [0.5]]
    risk = 1.0 * (age < 30) + 1.2 * (age > 65) + 0.9 * reports + 1.5 * (used > 60) * (job == "cook")
    return with_forest(
        table_of(
            age=age,
            reports=np.where(blank, np.nan, reports),
            used=np.where(no_job, np.nan, used),
            job=pd.Series(job).mask(no_job),
            months_since_last_default=np.where(never, np.nan, rng.integers(1, 80, n_rows)),
            y=drawn(rng, risk - 1.5 - 2 * blank - 2 * no_job - never),
        ),
        holdout=0,
    )


@pytest.fixture(scope="module", params=["clear", "compact"])
def sets(request, tempting):
    return rule_sets(search(tempting, points={"style": request.param}, max_rules=12))


def test_nobody_loses_points_for_being_older(tempting, sets):
    cases = tempting.table.frame.head(60)
    for rule_set in sets:
        by_age = [score_rows(rule_set, cases.assign(age=age)).score for age in range(20, 90, 3)]
        assert np.diff(by_age, axis=0).max() <= 0
    assert "age" in sets[-1].columns


def test_a_direction_lifts_the_rule_on_age(tempting):
    rule_set = rule_sets(search(tempting, may_turn=("age",)))[-1]
    case = tempting.table.frame.head(1)
    middle, old = (score_rows(rule_set, case.assign(age=age)).score[0] for age in (50, 80))
    assert old > middle + 15


@pytest.mark.parametrize("column", ["reports", "used", "job"])
def test_a_blank_scores_no_better_than_the_average_whatever_else_a_row_holds(
    tempting, sets, column
):
    frame = tempting.table.frame
    shares, cases = frame[column].value_counts(normalize=True), frame.head(40)
    grid = cases.loc[cases.index.repeat(len(shares))].assign(**{column: [*shares.index] * 40})
    blanked = cases.assign(**{column: cases[column].mask(np.ones(40, dtype=bool))})
    for rule_set in sets:
        averages = score_rows(rule_set, grid).score.reshape(40, -1) @ shares.to_numpy()
        assert np.all(score_rows(rule_set, blanked).score >= averages - 1e-6)


def test_a_blank_is_not_made_the_worst_value_either(tempting, sets):
    case = tempting.table.frame.head(1)
    blank, many = (score_rows(sets[-1], case.assign(reports=n)).score[0] for n in (np.nan, 3.0))
    assert blank < many - 15


def test_a_blank_that_means_never_keeps_its_advantage(tempting, sets):
    case = tempting.table.frame.head(1)
    never, once = (
        score_rows(sets[-1], case.assign(months_since_last_default=n)).score[0]
        for n in (np.nan, 40.0)
    )
    assert never < once - 15


@STYLES
def test_no_category_is_named_as_risky_without_evidence(style):
    rng = np.random.default_rng(1)
    sizes = {"A": 900, "B": 800, "C": 700, "D": 600, "E": 500, "F": 60, "G": 5, "H": 3}
    dealer = np.repeat(list(sizes), list(sizes.values()))
    bad = drawn(rng, np.isin(dealer, ["D", "E"]) * 1.2 - 1.5) * ~np.isin(dealer, ["G", "H"])
    bad[dealer == "F"] = np.arange(60) < 16  # The overall rate.
    table = table_of(dealer=[f"dealer {name.lower() * 3}" for name in dealer], y=bad)
    named = {
        label
        for rule_set in rule_sets(search(with_forest(table, holdout=0), points={"style": style}))
        for rule in rule_set.rules
        for test in rule.conditions
        if isinstance(test, CategorySet) and test.negated != rule.predicts_bad
        for label in test.labels
    }
    assert named and named <= {"dealer ddd", "dealer eee"}


def test_rows_that_count_loans_give_each_segment_its_rate():
    grid = pd.MultiIndex.from_product(
        [range(1, 6), ["new", "old"], [0, 1]], names=["band", "kind", "y"]
    )
    frame = grid.to_frame(index=False)
    rates = expit(-3 + 0.35 * frame.band + 0.5 * (frame.kind == "new"))
    frame["loans"] = np.round(20_000 * np.where(frame.y == 1, rates, 1 - rates))
    project = with_forest(table_of(frame), holdout=0, roles={"loans": "weight"})
    front = search(project, points={"style": "clear"})
    found = probability(score_rows(front.members[front.default].rule_set, frame).score)
    assert found == pytest.approx(rates, abs=0.012)


def test_long_service_adds_risk_only_on_stronger_evidence_than_other_columns():
    rng = np.random.default_rng(0)
    debt, years = rng.integers(0, 10, (2, 12_000)) * 1.0
    bad = 1.0 * (rng.random(12_000) < expit(-3.2 + 0.35 * debt + 0.22 * (years > 6)))

    def columns(name):
        return built(
            pd.DataFrame({"debt": debt, name: years, "bad": bad})
        ).chosen_rules.rule_set.columns

    assert "open_accounts" in columns("open_accounts")
    assert "years_at_job" not in columns("years_at_job")
