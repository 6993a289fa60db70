from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.messages import Message
from rulegrove.models.rules import Interval
from rulegrove.models.search.evidence import Trend
from rulegrove.models.table import describe_columns
from rulegrove.services.methods.points.columns import roundest_cuts
from rulegrove.services.methods.points.trends import find_trend
from rulegrove.services.rules.column_profile import column_profile
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.progress import Progress
from tests.points.loans import drawn, loans, rule_sets, search, with_forest
from tests.points.planted import planted, planted_rules
from tests.tables import table_of


def clear(project, progress=None, **limits):
    return search(project, progress, points={"style": "clear"}, **{"max_rules": 0, **limits})


def default_of(front):
    return front.members[front.default]


def scores_along(rule_set, row, column, values):
    frame = row.loc[row.index.repeat(len(values))].assign(**{column: values})
    return score_rows(rule_set, frame).score


@pytest.fixture(scope="module")
def seven():
    project = with_forest(planted(10_000, 100), holdout=0)
    return project, clear(project, max_conditions=14)


@pytest.fixture(scope="module")
def front(lending):
    return clear(lending, max_conditions=10)


def test_a_special_code_that_passes_a_threshold_is_named():
    rng = np.random.default_rng(3)
    days = np.where(rng.random(3000) < 0.15, 365243, rng.integers(-6000, 0, 3000)).astype(float)
    table = table_of(days=days, y=drawn(rng, np.where(days > 0, 1, days / 2000)))
    rules = default_of(clear(with_forest(table))).rule_set.rules
    tests = [test for rule in rules for test in rule.conditions]
    passed = [test for test in tests if test.covers(pd.Series([365243.0]))[0]]
    assert any(test.includes_numbers for test in passed)
    assert all("365243" in describe_condition(test) for test in passed)


def test_planted_rules_come_out_whole_with_intervals_round_their_true_points(seven):
    project, front = seven
    member, frame = default_of(front), project.table.frame
    assert member.rule_set.n_conditions <= 11
    matches, covered = score_rows(member.rule_set, frame).matches, 0
    for rows, log_odds in planted_rules(frame):
        (found,) = np.flatnonzero((matches == rows.to_numpy()).all(axis=1))
        evidence = member.evidence[found]
        assert evidence.frequency == 1 and not evidence.is_weak
        covered += evidence.low <= log_odds * 20 / np.log(2) <= evidence.high
    assert covered >= 5
    assert sum(len(rule.conditions) > 1 for rule in member.rule_set.rules) == 2


def test_the_estimate_is_that_of_new_rows(seven):
    fresh = planted(30_000, 101).frame
    for member in seven[1].members[2::3]:
        area = roc_auc_score(fresh.y, score_rows(member.rule_set, fresh).score)
        assert member.estimated_auc == pytest.approx(area, abs=0.015)


def test_on_pure_noise_the_estimate_says_so_where_the_training_auc_does_not():
    rng, fronts = np.random.default_rng(0), []
    for _ in range(4):
        columns = {f"x{n}": rng.normal(size=600) for n in range(6)}
        table = table_of(columns | {"y": rng.integers(0, 2, 600)})
        fronts.append(clear(with_forest(table, holdout=0), max_conditions=5))
    assert (
        np.mean([front.members[-1].estimated_auc for front in fronts]) < 0.5 + 0.03
    )  # 2.5 standard errors.
    assert np.mean([front.members[-1].training_auc for front in fronts]) > 0.55
    assert all(Message.NO_SIGNAL() in front.notes for front in fronts)


def test_effects_that_only_add_up_give_no_and_and_noise_gets_no_rule():
    rng = np.random.default_rng(1)
    income, used = rng.integers(10, 100, 1500) * 100, rng.integers(0, 100, 1500)
    noise = {"a": rng.integers(0, 100, 1500), "b": rng.choice(list("PQRS"), 1500)}
    bad = drawn(rng, -1 - income / 3000 + used / 40)
    front = clear(with_forest(table_of(income=income, used=used, y=bad, **noise)))
    for rule_set in rule_sets(front):
        assert set(rule_set.columns) <= {"income", "used"}
        assert rule_set.n_conditions == len(rule_set.rules)
        assert all(rule.predicts_bad for rule in rule_set.rules)


def test_a_column_is_monotone_unless_it_clearly_turns(lending, front):
    trends = {own.column: own.trend for own in front.trends}
    assert (trends["debt"], trends["term"]) == (Trend.RISES, Trend.VALLEY)
    rule_set, frame = front.members[-1].rule_set, lending.table.frame
    for row in range(8):
        assert np.all(np.diff(scores_along(rule_set, frame[row:][:1], "debt", range(100))) >= 0)
    short, middle, long = scores_along(rule_set, frame[:1], "term", [20, 50, 78])
    assert short > middle < long


def test_a_turn_needs_evidence_unless_the_user_expects_one():
    rows, bads = np.full(5, 100.0), np.array([30.0, 20, 12, 10, 16])
    assert find_trend(rows, bads, 0.15)[0] is Trend.FALLS
    assert find_trend(rows, bads, 0.15, must_turn=True) == (Trend.VALLEY, 3)
    clear_turn = 100 * np.array([30.0, 20, 12, 10, 26])
    assert find_trend(100 * rows, clear_turn, 0.15) == (Trend.VALLEY, 3)


def test_a_direction_overrules_the_turn_but_not_what_is_reported(lending):
    front = clear(lending, max_conditions=8, directions={"term": "lowers"})
    assert {own.column: own.trend for own in front.trends}["term"] is Trend.VALLEY
    for rule_set in rule_sets(front):
        scores = scores_along(rule_set, lending.table.frame[:1], "term", range(18, 80))
        assert np.all(np.diff(scores) <= 0)


@pytest.mark.parametrize(
    ("column", "values"), [("debt", range(100)), ("term", range(18, 80)), ("months", range(60))]
)
def test_a_missing_value_without_evidence_scores_as_the_worst(lending, front, column, values):
    for rule_set in rule_sets(front):
        for row in range(4):
            case = lending.table.frame[row:][:1]
            *known, missing = scores_along(rule_set, case, column, [*values, np.nan])
            assert missing == max(known)


@pytest.mark.parametrize(
    "limits",
    [{"max_rules": 3}, {"max_conditions": 4}, {"max_rule_length": 1}, {"min_coverage": 0.3}],
)
def test_every_limit_is_kept(lending, limits):
    limits = {"max_rules": 9, "max_conditions": 7, "max_rule_length": 3, "min_coverage": 0} | limits
    frame = lending.table.frame.iloc[lending.forest.dataset.development_rows]
    for rule_set in rule_sets(clear(lending, **limits)):
        assert len(rule_set.rules) <= limits["max_rules"]
        assert rule_set.n_conditions <= limits["max_conditions"]
        for rule in rule_set.rules:
            assert len(rule.conditions) <= limits["max_rule_length"]
            assert rule.covers(frame).mean() >= limits["min_coverage"]


def test_without_test_rows_the_order_of_rows_and_columns_changes_nothing():
    table = loans(800)
    frame = table.frame.sample(frac=1, random_state=0).reset_index(drop=True).iloc[:, ::-1]
    mixed = replace(table, frame=frame, columns=describe_columns(frame))
    one, other = (with_forest(own, holdout=0) for own in (table, mixed))
    assert np.array_equal(one.forest.trees.value, other.forest.trees.value)
    assert one.teacher.kept == other.teacher.kept
    assert rule_sets(clear(one, max_conditions=8)) == rule_sets(clear(other, max_conditions=8))


def test_the_test_rows_labels_change_nothing():
    table = replace(loans(1000), second_file_rows=300)
    frame = table.frame.copy()
    frame.loc[700:, "y"] = 1 - frame.loc[700:, "y"]
    projects = (with_forest(own, split="file") for own in (table, replace(table, frame=frame)))
    one, other = (clear(project, max_conditions=6).members for project in projects)
    assert one == other


def test_rules_are_grouped_by_column_with_their_steps_in_order(german_points):
    rules = german_points.chosen_rules.rule_set.rules
    tested = [tuple(condition.column for condition in rule.conditions) for rule in rules]
    assert tested == sorted(tested, key=tested.index)
    steps = [r.conditions[0].low for r in rules if r.conditions[0].column == "duration_in_month"]
    assert len(steps) > 1 and steps == sorted(steps)


def test_cuts_are_round_and_leave_no_narrow_band():
    incomes = np.random.default_rng(0).lognormal(10.8, 0.5, 2000)
    cuts = np.array(roundest_cuts(incomes, 0.18, 20))
    assert np.all(cuts % 1000 == 0) and {30_000, 50_000, 100_000} <= set(cuts)
    assert np.histogram(incomes, [0, *cuts, np.inf])[0].min() >= 20
    assert roundest_cuts(np.repeat([12.0, 24, 36], 100), 0.18, 20) == (12, 24)


def test_fixed_cuts_and_rounding_steps_are_the_only_thresholds():
    project = with_forest(loans(), cuts={"term": (33, 66)}, rounding={"debt": 25})
    bounds = {"term": set(), "debt": set()}
    for rule in clear(project, max_conditions=8).members[-1].rule_set.rules:
        for own in rule.conditions:
            if isinstance(own, Interval) and own.column in bounds:
                bounds[own.column] |= {own.low, own.high} - {-np.inf, np.inf}
    assert bounds["term"] == {33, 66}
    assert bounds["debt"] and bounds["debt"] <= {0, 25, 50, 75}


def test_weights_give_the_bad_rate_that_the_rows_stand_for():
    frame = loans(1500).frame
    table = table_of(dict(frame.assign(weight=np.where(frame.y == 1, 1.0, 10.0))))
    front = clear(with_forest(table, holdout=0, roles={"weight": "weight"}), max_conditions=6)
    risks = probability(score_rows(default_of(front).rule_set, frame).score)
    expected, found = (np.average(v, weights=table.frame.weight) for v in (frame.y, risks))
    assert found == pytest.approx(expected, rel=0.03)


def test_the_live_front_counts_conditions_and_stop_keeps_it(lending):
    seen = []
    progress = Progress(on_partial=lambda g: (seen.append(g), g.number == 1 and progress.stop()))
    front = clear(lending, progress, max_conditions=6)
    assert (front.generations, front.stopped_early, seen[-1].counts_conditions) == (1, True, True)
    largest = front.members[-1]
    assert (largest.rule_set.n_conditions, largest.estimated_auc) in seen[-1].front


def test_an_edited_rule_loses_its_evidence_and_the_others_keep_theirs(front):
    member = front.members[-1]
    first, *others = member.rule_set.rules
    edited = replace(member.rule_set, rules=(replace(first, weight=999.0), *others))
    assert evidence_for(front, edited) == (None, *member.evidence[1:])


def test_a_columns_profile_agrees_with_its_rows(lending, front):
    rule_set, dataset = front.members[-1].rule_set, lending.forest.dataset
    frame = lending.table.frame.iloc[dataset.development_rows]
    profile = column_profile(rule_set, lending.table, dataset, "income")
    blank = frame[frame.income.isna()]
    assert (profile.names[-1], profile.rows[-1]) == ("missing", len(blank))
    assert profile.bad_rates[-1] == pytest.approx(blank.y.mean())
    alone = tuple(rule for rule in rule_set.rules if len(rule.conditions) == 1)
    without, with_income = scores_along(
        replace(rule_set, rules=alone), blank[:1], "income", [np.nan, 1e9]
    )
    assert profile.points[-1] - profile.points[-2] == without - with_income > 0
