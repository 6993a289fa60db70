import numpy as np
import pandas as pd
import pytest

from rulegrove.models.dictionary import RAW_NAMES
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.presenting.cases import fired_rules
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.scoring import probability, score_rows, verdicts
from rulegrove.services.rules.wording import describe_condition
from tests.tables import table_of

NUMBERS = pd.Series([-9, 0, 5, 999, np.nan])
LABELS = pd.Series([" RENT", "own", "boat", None], dtype="category")


@pytest.mark.parametrize(
    ("condition", "text", "passing"),
    [
        (Interval("x", 0, 5), "0 < x ≤ 5", [2]),
        (Interval("x", high=0, includes_missing=True), "x ≤ 0 (or missing)", [0, 1, 4]),
        (Interval("x", 0, also=(-9.0,), never=(999.0,)), "x > 0 (but not 999; or -9)", [0, 2]),
        (Interval("x", includes_missing=True, includes_numbers=False), "x is missing", [4]),
        (Interval("x"), "x has a value", [0, 1, 2, 3]),
        (Interval("x", never=(-9.0,)), "x is not -9", [1, 2, 3]),
        (CategorySet("x", ("Own", "rent")), 'x is "Own" or "rent"', [0, 1]),
        (CategorySet("x", ("rent",), negated=True), 'x is not "rent"', [1, 2]),
        (CategorySet("x", ("own",), includes_missing=True), 'x is "own" (or missing)', [1, 3]),
        (CategorySet("x", (), includes_missing=True), "x is missing", [3]),
    ],
)
def test_what_is_printed_is_what_runs(condition, text, passing):
    assert describe_condition(condition) == text
    values = NUMBERS if isinstance(condition, Interval) else LABELS
    assert np.flatnonzero(condition.covers(values)).tolist() == passing


def above(column, predicts_bad, weight=1.0, **more):
    return Rule(column, (Interval(column, low=0),), predicts_bad, weight, **more)


FRAME = table_of(a=[1, 1, 0, 0], b=[0, 1, 1, 0]).frame


def test_twenty_points_double_the_odds():
    rule_set = RuleSet((above("a", True, 40), above("b", False, -20)), Combination.POINTS, -20, 0)
    scores = score_rows(rule_set, FRAME)
    assert scores.score.tolist() == [20, 0, -40, -20]
    assert probability(scores.score) == pytest.approx([2 / 3, 1 / 2, 1 / 5, 1 / 3])
    assert scores.flagged.tolist() == [True, False, False, False]
    working, _ = fired_rules(rule_set, FRAME.iloc[[1]], None, RAW_NAMES, with_others=False)
    assert working.startswith("-20 to start + 40 − 20 = 0 points")


def test_a_tie_and_no_rule_are_shown_as_such():
    rule_set = RuleSet((above("a", True), above("b", False)), Combination.VOTE)
    scores = score_rows(rule_set, FRAME)
    assert scores.score.tolist() == [0.75, 0.5, 0.25, 0.5]
    assert list(verdicts(rule_set, scores)) == ["bad", "tied", "good", "no rule applies"]


def test_the_first_active_rule_decides():
    rules = (above("b", False), above("a", True))
    assert score_rows(RuleSet(rules, Combination.FIRST_MATCH), FRAME).score.tolist() == [1, 0, 0, 0]
    rules = (above("b", False, enabled=False), above("a", True))
    assert score_rows(RuleSet(rules, Combination.FIRST_MATCH), FRAME).score.tolist() == [1, 1, 0, 0]


def test_a_rules_figures_are_those_of_its_rows(german_points):
    rules = german_points.chosen_rules
    test = german_points.table.frame.take(rules.dataset.test_rows)
    records = assess_in(german_points, rules).test.records
    for rule, record in zip(rules.rule_set.rules, records, strict=True):
        right = test["creditability"] == ("bad" if rule.predicts_bad else "good")
        matched = right[rule.covers(test)]
        assert record.coverage == len(matched) / 250
        assert record.precision == pytest.approx(matched.mean())
        assert record.class_lift == pytest.approx(matched.mean() / right.mean())
        bad = test["creditability"] == "bad"
        lift = bad[rule.covers(test)].mean() / bad.mean()
        assert record.lift(rule.predicts_bad) == pytest.approx(lift)
