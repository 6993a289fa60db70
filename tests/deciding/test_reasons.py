from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.dictionary import RAW_NAMES, Dictionary, Entry
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.knock_outs import bound
from rulegrove.services.policy.deciding.reason_plan import approved_shares, reason_plan
from rulegrove.services.policy.deciding.reasons import names_met, rank_reasons
from rulegrove.services.policy.deciding.scorers import decided
from rulegrove.services.policy.deciding.sentences import OVERALL, Sentences
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress

NAN = float("nan")


def rule(points, *conditions, **more):
    return Rule(f"R{hash(conditions)}", conditions, points > 0, points, **more)


def above(name, points, low=0, **more):
    return rule(points, Interval(name, low=low), **more)


def told(rules, applicant, approved=None, knock_outs=(), dictionary=RAW_NAMES, vote=False):
    """The (code, sentence) pairs of one applicant. `approved` has the approved ones by column."""
    rule_set = RuleSet(tuple(rules), Combination.VOTE if vote else Combination.POINTS)
    frame = pd.DataFrame([applicant])
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))
    shares = ()
    if approved:
        others = pd.DataFrame(approved, dtype=float)
        shares = approved_shares(rule_set, others, np.ones(len(others), dtype=bool))
    table = Table("", frame, describe_columns(frame))
    plan = reason_plan(rule_set, shares, [bound(k, table) for k in knock_outs], dictionary)
    found = rank_reasons(plan, Sentences(rule_set, dictionary), frame, np.array([True]))
    return [(c[0], s[0]) for c, s in zip(found.codes, found.sentences, strict=True) if c[0]]


def codes(*arguments, **more):
    return [code for code, _ in told(*arguments, **more)]


def test_a_score_on_a_cutoff_gets_the_milder_decision():
    decisions = decide(np.array([9, 10, 11, 20, 21]), Cutoffs(10, 20))
    assert list(decisions) == ["approve", "approve", "refer", "refer", "decline"]


def test_the_four_largest_losses_are_ranked_and_a_missed_safe_rule_is_one():
    rules = [above("a", 5), above("b", 30), above("c", -20), above("d", 9), above("e", 7)]
    rules += [above("f", -50), above("g", 60), above("h", 99, enabled=False)]
    applicant = {"a": 1, "b": 1, "c": 0, "d": 1, "e": 1, "f": 1, "g": 0, "h": 1}
    assert [sentence for _, sentence in told(rules, applicant)] == [
        "B too high",
        "C too low",
        "D too high",
        "E too high",
    ]


def test_losses_are_measured_against_the_average_approved_applicant():
    # Three in four approved applicants carry a's 30 points too: it costs 7.5, and b costs 10.
    approved = {"a": [1, 1, 1, 0], "b": [0, 0, 0, 0]}
    assert codes([above("a", 30), above("b", 10)], {"a": 1, "b": 1}, approved) == ["b", "a"]


def test_a_value_is_no_reason_merely_because_a_blank_would_score_better():
    blank = Interval("derogatories", includes_numbers=False, includes_missing=True)
    rules = [rule(-25, blank), above("derogatories", 30, low=1), above("x", 10)]
    approved = {"derogatories": [NAN, NAN, 0, 0], "x": [0, 0, 0, 0]}
    assert codes(rules, {"derogatories": 0, "x": 1}, approved) == ["x"]
    assert codes(rules, {"derogatories": 2, "x": 1}, approved) == ["derogatories", "x"]


def test_a_missed_rule_is_blamed_on_the_condition_that_failed():
    safe = rule(-30, Interval("income", low=40_000), Interval("dti", high=35), reason="Too poor")
    assert told([safe], {"income": 700_000, "dti": 50}) == [("dti", "Dti too high")]
    assert told([safe], {"income": 700_000, "dti": NAN}) == [("dti", "Dti not provided")]


def test_a_band_says_on_which_side_it_was_missed():
    band = [rule(-20, Interval("YearsAtJob", 2, 30))]
    assert told(band, {"YearsAtJob": 1})[0][1] == "Years at job too low"
    assert told(band, {"YearsAtJob": 40})[0][1] == "Years at job too high"


def test_the_best_category_is_no_reason():
    rules = [rule(-30, CategorySet("grade", ("A",))), rule(-25, CategorySet("grade", ("B",)))]
    rules.append(above("x", 10))
    assert codes(rules, {"grade": "A", "x": 1}) == ["x"]
    assert codes(rules, {"grade": "B", "x": 1}) == ["x", "grade"]  # 10 points, then 5.


def test_the_banks_wording_is_used_where_it_is_true():
    terms = Dictionary((Entry("income", "Income", code="I1", reason="Income too low"),))
    rules = [rule(20, Interval("income", high=30_000, includes_missing=True))]
    huge = [KnockOut("K1", "income > 1000000", "refer")]
    for income, sentence in (
        (100, "Income too low"),
        (NAN, "Income not provided"),
        (2e6, "Income too high"),
    ):
        assert told(rules, {"income": income}, None, huge, terms) == [("I1", sentence)]
    assert told([above("a", 5, reason="Arrears")], {"a": 1}) == [("a", "Arrears")]


def test_columns_with_one_code_add_up_to_one_reason():
    terms = Dictionary((Entry("a", code="ARR"), Entry("c", code="ARR")))
    rules = [above("a", 10), above("b", 15), above("c", 11)]
    found = told(rules, {"a": 1, "b": 1, "c": 1}, dictionary=terms)
    assert found == [("ARR", "C too high"), ("b", "B too high")]


@pytest.mark.parametrize("formula", ["a > 5 OR b > 5", "NOT (a <= 5 AND b <= 5)"])
def test_knock_outs_come_first_and_name_only_the_side_that_holds(formula):
    knock_outs = [KnockOut("K1", "c IS NULL", "refer"), KnockOut("K2", formula, "decline")]
    applicant = {"a": 1, "b": 9, "c": NAN, "x": 1}
    assert codes([above("x", 500)], applicant, None, knock_outs) == ["b", "c", "x"]


def test_in_a_vote_each_voice_counts_as_a_point():
    rules = [above("a", 1), replace(above("b", 1), predicts_bad=False), above("c", 1)]
    assert codes(rules, {"a": 1, "b": 0, "c": 0}, vote=True) == ["a", "b"]


def test_someone_who_loses_nothing_is_told_of_the_score():
    assert told([above("a", 10)], {"a": 0}) == [("score", OVERALL)]


def test_reasons_agree_with_trying_every_approved_applicants_value(german_points):
    policy, frame = deployed(german_points), german_points.table.frame
    found = decided(policy, frame)
    training = german_points.front.dataset.development_rows
    approved = frame.iloc[training][(found["decision"] == "approve").to_numpy()[training]]
    column_of = {german_points.dictionary.code(name): name for name in policy.columns}
    for row in np.flatnonzero(found["decision"] != "approve")[:12]:
        copies, lost = frame.iloc[[row] * len(approved)], {}
        for name in policy.columns:
            swapped = copies.assign(**{name: approved[name].array})
            lost[name] = found["score"][row] - score_rows(policy.rule_set, swapped).score.mean()
        given = [lost[column_of[c]] for k in "1234" if (c := found[f"reason_code_{k}"][row])]
        largest = sorted((points for points in lost.values() if points > 0.1), reverse=True)[:4]
        assert given[: len(largest)] == pytest.approx(largest, abs=0.1) and min(given) > 0
    assert not found["reason_code_1"][found["decision"] == "approve"].astype(bool).any()
    stripped = deployed(without_customer_data(german_points, Progress()))
    pd.testing.assert_frame_equal(decided(stripped, frame), found)


def test_patterns_of_more_than_64_rules_stay_apart():
    names = [f"R{i}" for i in range(70)]
    matches = np.random.default_rng(0).random((70, 300)) < 0.02
    wanted = ["; ".join(names[i] for i in np.flatnonzero(row)) for row in matches.T]
    assert list(names_met(names, matches)) == wanted
