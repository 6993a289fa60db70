"""Which columns are given as reasons, and in what order."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import SetCutoffs, SetReference
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.data.patterns import names_met
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.applicants import Applicants, matcher
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.letters import by_column, points_lost
from rulegrove.services.policy.deciding.scorers import decided
from rulegrove.services.policy.deciding.shapley import PER_POINT, loss_terms
from rulegrove.services.policy.exporting.sql.proof import prove
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.deciding.letters import NAN, above, codes, rule, told
from tests.deciding.shapley_by_hand import shapley_values
from tests.exporting.awkward import with_rules

HALVES = {name: [0, 1] for name in "abcdefghx"}


def losses(terms, frame):
    holds = matcher(frame)
    return pd.DataFrame({c: points_lost(t, holds) / PER_POINT for c, t in by_column(terms).items()})


def random_policy(seed, lengths):
    """Related columns with blanks, and rules of either sign with limits on either side or both."""
    random, names = np.random.default_rng(seed), list("abcdefghi")[: max(lengths)]
    values = random.normal(size=(60, len(names))) + random.normal(size=(60, 1))
    frame = pd.DataFrame(values, columns=names).mask(random.random(values.shape) < 0.1)
    bounds = [(-np.inf, 0.8), (-0.8, np.inf), (-1.5, 1.5), (0.3, np.inf)]

    def condition(name):
        return Interval(name, *bounds[random.integers(4)], bool(random.integers(2)))

    rules = [
        rule(int(random.choice([-40, -7, 4, 25])), *map(condition, random.choice(names, n, False)))
        for n in lengths
    ]
    rules = tuple(replace(one, id=f"R{n}") for n, one in enumerate(rules))
    return RuleSet(rules, Combination.POINTS), frame, random.uniform(0.5, 3, len(frame))


def test_a_score_on_a_cutoff_gets_the_milder_decision():
    decisions = decide(np.array([9, 10, 11, 20, 21]), Cutoffs(10, 20))
    assert list(decisions) == ["approve", "approve", "refer", "refer", "decline"]


@pytest.mark.parametrize("seed", range(3))
def test_losses_are_the_shapley_values(seed):
    rule_set, frame, weights = random_policy(seed, [1, 1, 2, 2, 3, 4, 5])
    found = losses(loss_terms(rule_set, Applicants(frame, weights).share), frame)
    for row in range(4):
        wanted = shapley_values(
            lambda rows: score_rows(rule_set, rows).score,
            frame[row : row + 1],
            frame,
            "abcde",
            weights,
        )
        assert found.iloc[row].to_dict() == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("is_brief", [False, True])
def test_losses_add_up_to_the_distance_from_the_average_however_long_the_rules(is_brief):
    rule_set, frame, weights = random_policy(0, [1, 2, 4, 5, 6, 7, 9])
    found = losses(loss_terms(rule_set, Applicants(frame, weights).share, is_brief), frame)
    scores = score_rows(rule_set, frame).score
    wanted = scores - np.average(scores, weights=weights)
    assert found.sum(axis=1).to_numpy() == pytest.approx(wanted, abs=0.02)


def test_the_four_largest_losses_are_ranked_and_a_missed_safe_rule_is_one():
    rules = [above("a", 5), above("b", 30), above("c", -20), above("d", 9), above("e", 7)]
    rules += [above("f", -50), above("g", 60), above("h", 99, enabled=False)]
    applicant = {"a": 1, "b": 1, "c": 0, "d": 1, "e": 1, "f": 1, "g": 0, "h": 1}
    assert codes(rules, applicant, HALVES) == ["b", "c", "d", "e"]


def test_what_nearly_everyone_carries_is_a_small_loss_or_a_trivial_one():
    others = {"a": [1] * 9 + [0], "b": [0] * 10, "c": [1] * 9 + [0]}
    rules = [above("a", 30), above("b", 10), above("c", 9)]  # They cost 3, 10 and 0.9.
    assert codes(rules, {"a": 1, "b": 1, "c": 1}, others) == ["b", "a"]


def test_someone_who_fails_both_sides_of_a_safe_rule_is_charged_on_both():
    rules = [rule(-24, Interval("a", high=0), Interval("b", high=0)), above("married", 6)]
    others = {"a": [0, 0, 0, 1], "b": [0, 0, 0, 1], "married": [0, 1, 0, 1]}
    assert codes(rules, {"a": 2, "b": 2, "married": 1}, others) == ["a", "b", "married"]


def test_a_value_is_a_reason_where_a_blank_would_score_better():
    rules = [rule(16, Interval("months_since_record")), above("x", 10)]
    others = {"months_since_record": [NAN, NAN, NAN, 30], "x": [0, 1, 0, 1]}
    assert codes(rules, {"months_since_record": 80, "x": 1}, others) == ["months_since_record", "x"]


def test_columns_with_one_code_add_up_to_one_reason():
    terms = Dictionary((Entry("a", code="ARR"), Entry("c", code="ARR")))
    rules = [above("a", 10), above("b", 15), above("c", 11)]
    found = told(rules, {"a": 1, "b": 1, "c": 1}, HALVES, dictionary=terms)
    assert found == [("ARR", "C too high"), ("b", "B too high")]


@pytest.mark.parametrize("formula", ["a > 5 OR b > 5", "NOT (a <= 5 AND b <= 5)"])
def test_knock_outs_come_first_and_name_only_the_side_that_holds(formula):
    knock_outs = [KnockOut("K1", "c IS NULL", "refer"), KnockOut("K2", formula, "decline")]
    applicant = {"a": 1, "b": 9, "c": NAN, "x": 1}
    assert codes([above("x", 500)], applicant, HALVES, knock_outs) == ["b", "c", "x"]


def test_the_segment_of_a_knock_out_is_no_reason():
    knock_out = KnockOut("K1", "a > 0 AND b > 5", "decline", segment_columns=("a",))
    assert codes([above("x", 500)], {"a": 1, "b": 9, "x": 1}, HALVES, [knock_out]) == ["b", "x"]


def test_in_a_vote_each_voice_counts_as_a_point():
    rules = [above("a", 1), replace(above("b", 1), predicts_bad=False), above("c", 1)]
    assert codes(rules, {"a": 1, "b": 0, "c": 0}, HALVES, vote=True) == ["a", "b"]


def test_someone_better_than_average_everywhere_is_told_what_is_furthest_from_its_best():
    rules = [above("a", 20), above("a", 50, low=5), above("x", 10)]
    rules += [rule(-12, CategorySet("grade", ("A",))), rule(-9, CategorySet("grade", ("B",)))]
    others = {"a": [9, 9, 0], "x": [1, 1, 0], "grade": ["C", "C", "A"]}
    assert codes(rules, {"a": 1, "x": 0, "grade": "B"}, others) == ["a", "grade"]


def test_the_best_values_meet_a_safe_rule_that_needs_several_columns():
    safe = rule(-30, Interval("a", low=5), Interval("b", low=5), Interval("c", low=5))
    others = {name: [0, 0] for name in "abc"}
    assert codes([safe], {"a": 9, "b": 0, "c": 0}, others) == ["b", "c"]


@pytest.mark.parametrize(
    ("fixture", "reference"), [("german_points", Reference.ALL), ("german_vote", Reference.CUTOFF)]
)
def test_under_a_strict_cutoff_everyone_gets_a_reason_also_in_sql(request, fixture, reference):
    project = request.getfixturevalue(fixture)
    scores = score_rows(project.working_rules.rule_set, project.table.frame).score
    cutoff = float(np.quantile(scores, 0.03, method="lower"))
    project = edit_project(project, SetCutoffs(Cutoffs(cutoff, cutoff)))
    policy = deployed(edit_project(project, SetReference(reference)))
    found = decided(policy, project.table.frame)
    assert np.array_equal(found["reason_1"] != "", found["decision"] != "approve")
    assert policy.reasons.has_shortfalls and not prove(policy, Progress()).mismatches


def test_the_other_reference_is_those_who_only_just_pass(german_points):
    rules = (
        Rule("R1", (Interval("duration_in_month", low=12),), True, 20),
        Rule("R2", (Interval("age_in_years", high=30),), True, 8),
    )
    project = with_rules(german_points, RuleSet(rules, Combination.POINTS, cutoff=20))
    frame = project.table.frame
    stopped = frame[(frame["duration_in_month"] > 12) & (frame["age_in_years"] <= 30)].head(1)

    def letter(project):
        return decided(deployed(project), stopped)["reasons"][0]

    assert letter(project).startswith("Loan term") and "| Age" in letter(project)
    # All who only just pass have a long loan too.
    assert letter(edit_project(project, SetReference(Reference.CUTOFF))) == "Age too low"


def test_patterns_of_more_than_64_rules_stay_apart():
    names = [f"R{i}" for i in range(70)]
    matches = np.random.default_rng(0).random((70, 300)) < 0.02
    wanted = ["; ".join(names[i] for i in np.flatnonzero(row)) for row in matches.T]
    assert list(names_met(names, matches)) == wanted
