from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.reasons import Reasons
from rulegrove.services.rules.scoring import score_rows


def above(name, points, **more):
    return Rule(name.upper(), (Interval(name, low=0),), points > 0, points, **more)


def reasons(rules, combination=Combination.POINTS, **row):
    rule_set = RuleSet(tuple(rules), combination)
    frame = pd.DataFrame([row])
    return Reasons(rule_set).ranked(score_rows(rule_set, frame).matches)[0].split(" | ")


def test_a_score_on_a_cutoff_gets_the_milder_decision():
    decisions = decide(np.array([9, 10, 11, 20, 21]), Cutoffs(10, 20))
    assert list(decisions) == ["approve", "approve", "refer", "refer", "decline"]


def test_the_four_largest_losses_are_ranked_and_a_missed_safe_rule_is_one():
    rules = [above("a", 5), above("b", 30), above("c", -20), above("d", 9), above("e", 7)]
    rules += [above("f", -50), above("g", 60), above("h", 99, enabled=False)]
    found = reasons(rules, a=1.0, b=1.0, c=0.0, d=1.0, e=1.0, f=1.0, g=0.0, h=1.0)
    assert found == ["b > 0", "Not met: c > 0", "d > 0", "e > 0"]


def test_a_safe_rule_is_no_reason_for_someone_in_a_better_band():
    best = Rule("R1", (CategorySet("grade", ("A",)),), False, -30)
    second = Rule("R2", (CategorySet("grade", ("B",)),), False, -25)
    rules = [best, second, above("x", 10)]
    assert reasons(rules, grade="A", x=1.0) == ["x > 0"]
    assert reasons(rules, grade="B", x=1.0) == ["x > 0", 'Not met: grade is "A"']  # 10, then 5


def test_rules_worded_alike_add_up_to_one_reason():
    rules = [above("a", 10, reason="Arrears"), above("b", 15), above("c", 10, reason="Arrears")]
    assert reasons(rules, a=1.0, b=1.0, c=1.0) == ["Arrears", "b > 0"]


def test_a_votes_reasons_are_the_rules_that_voted_bad():
    rules = [above("a", 1), replace(above("b", 1), predicts_bad=False), above("c", 1)]
    assert reasons(rules, Combination.VOTE, a=1.0, b=0.0, c=0.0) == ["a > 0"]
    assert reasons(rules, Combination.VOTE, a=0.0, b=1.0, c=0.0) == ["Too few rules vote good"]


def test_patterns_of_more_than_64_rules_stay_apart():
    rules = tuple(above(f"c{i}", 1) for i in range(70))
    matches = np.random.default_rng(0).random((70, 300)) < 0.02
    wanted = ["; ".join(rules[i].id for i in np.flatnonzero(row)) for row in matches.T]
    assert Reasons(RuleSet(rules, Combination.POINTS)).rules_met(matches).tolist() == wanted
