"""No sentence may be false of the applicant, and a draft is not called ready."""

from dataclasses import replace

import pytest

from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.rules import CategorySet, Interval
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.readiness import describe_unworded, unworded_reasons
from rulegrove.services.policy.exporting.history import describe_readiness
from tests.deciding.letters import NAN, above, letters_for, rule, sentences, told

YEARS = {"YearsAtJob": [1, 3, 7, 7, 7, 25, 40]}


def worded(column, wording, **more):
    return Dictionary((Entry(column, reason=wording, **more),))


def said(rules, value, others=YEARS, **more):
    (sentence,) = sentences(rules, {next(iter(others)): value}, others, **more)
    return sentence


def test_nobody_above_the_median_is_told_that_a_number_is_too_low():
    short = [rule(17, Interval("YearsAtJob", high=20))]
    terms = worded("YearsAtJob", "Employment too recent", name="Time in job", unit="years")
    assert said(short, 3) == "Years at job too low"
    assert said(short, 19) == "Years at job of 20 or less"
    assert said(short, 3, dictionary=terms) == "Employment too recent"
    assert said(short, 19, dictionary=terms) == "Time in job of 20 years or less"
    neutral = worded("YearsAtJob", "Employment too recent", neutral_reason="Length of employment")
    assert said(short, 19, dictionary=neutral) == "Length of employment"


def test_a_band_says_on_which_side_it_was_missed_or_that_it_was_hit():
    safe, risky = (
        [rule(-20, Interval("YearsAtJob", 2, 30))],
        [rule(9, Interval("YearsAtJob", 5, 9))],
    )
    assert [said(safe, 1), said(safe, 40)] == ["Years at job too low", "Years at job too high"]
    assert said(risky, 7) == "Years at job above 5 and at most 9"


@pytest.mark.parametrize(
    ("wording", "if_low"), [("Job too short", "Job too short"), ("工龄短", "Years at job too low")]
)
def test_one_wording_never_goes_to_both_sides(wording, if_low):
    safe, terms = [rule(-20, Interval("YearsAtJob", 2, 30))], worded("YearsAtJob", wording)
    assert said(safe, 1, dictionary=terms) == if_low
    assert said(safe, 40, dictionary=terms) == "Years at job too high"


def test_a_wording_for_the_other_side_is_not_used():
    small = [rule(20, Interval("loan", high=2))]
    terms = worded("loan", "Amount too large")
    assert said(small, 1, {"loan": [1, 5, 9]}, dictionary=terms) == "Loan too low"


def test_a_blank_and_a_special_code_are_not_too_low():
    rules = [rule(20, Interval("income", high=30, includes_missing=True))]
    more = {"others": {"income": [10, 50, 60]}, "codes": (-9.0,)}
    more["dictionary"] = worded("income", "Not enough income")
    assert said(rules, 10, **more) == "Not enough income"
    assert said(rules, NAN, **more) == "Income not provided"
    assert said(rules, -9, **more) == "Income reported only as code -9"


def test_a_blank_that_means_never_and_a_value_that_is_worse_than_a_blank():
    others, never = {"record": [NAN, NAN, 30, 50]}, Dictionary(never=("record",))
    present = [rule(16, Interval("record"))]
    assert said(present, 80, others, dictionary=never) == "Record: an event is on record"
    assert said([rule(-16, Interval("record"))], NAN, others, dictionary=never) == (
        "Record: none on record"
    )
    assert said(present, 80, others, dictionary=worded("record", "Judgment")) == "Judgment"
    both = [*present, above("record", 20, low=40)]
    assert said(both, 0, others, dictionary=worded("record", "Many records")) == (
        "Record stated, which scores less well than a blank"
    )


def test_an_unseen_category_does_not_get_the_wording_of_the_known_ones():
    rules = [rule(20, CategorySet("savings", ("high",), negated=True))]
    more = {"others": {"savings": ["high", "low"]}, "dictionary": worded("savings", "Few savings")}
    assert said(rules, "LOW ", **more) == "Few savings"
    assert said(rules, "millions", **more) == "Savings not of a kind that we can assess"


def test_a_missed_rule_is_blamed_on_the_condition_that_failed():
    safe = rule(-30, Interval("income", low=40), Interval("dti", high=35), reason="Too poor")
    others = {"income": [50, 50, 10], "dti": [10, 20, 40]}
    assert told([safe], {"income": 700, "dti": 50}, others) == [("dti", "Dti too high")]
    assert told([safe], {"income": 700, "dti": NAN}, others) == [("dti", "Dti not provided")]
    assert told([above("dti", 5, 30, reason="Debts")], {"dti": 50}, others) == [("dti", "Debts")]


def test_a_knock_out_gets_a_sentence_about_its_own_cause():
    rules, others = [rule(20, Interval("income", high=30))], {"income": [10, 50], "dti": [1, 2]}
    knock_outs = [KnockOut("K1", "dti > 60 OR income > 1000", "refer", code="K")]
    applicant, terms = {"income": 2000, "dti": 5}, worded("income", "Not enough income")
    assert told(rules, applicant, others, knock_outs, terms) == [("K", "Income too high")]


def test_the_sentences_that_can_be_given_are_listed():
    letters = letters_for([rule(17, Interval("YearsAtJob", high=20, includes_missing=True))], YEARS)
    assert [sentence.text for sentence in letters.possible("YearsAtJob")] == [
        "Years at job too low",
        "Years at job of 20 or less",
        "Years at job not provided",
    ]


@pytest.mark.parametrize("fixture", ["german_points", "german_vote"])
def test_the_sample_is_ready_and_is_not_once_a_name_is_raw(request, fixture):
    project = request.getfixturevalue(fixture)
    policy = deployed(project)
    assert "is ready" in describe_readiness(policy) and not describe_unworded(policy)
    column = next(name for name in policy.columns if "_" in name)
    entries = (*project.dictionary_entries, Entry(column, name=column))
    policy = deployed(replace(project, dictionary_entries=entries))
    assert list(unworded_reasons(policy)) == [column] and "ready" not in describe_readiness(policy)
    assert f"1 reason without a wording ({column})" in describe_unworded(policy)
