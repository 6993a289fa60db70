import numpy as np
import pytest
from numpy.testing import assert_allclose

from rulegrove.models.teachers.forest import LEAF
from rulegrove.services.research.c45.rules import (
    gain_ratio,
    grow_c45_tree,
    learn_c45_rules,
    pessimistic_error,
)
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.raw_trees.splits import Members, measure_splits
from tests.small_tables import WEATHER, inputs_of, mixed_table, weather_inputs
from tests.tables import table_of


def test_gain_ratio_puts_outlook_at_the_root_of_the_weather_tree():
    inputs = weather_inputs()
    splits = measure_splits(inputs, Members.from_copies(np.ones((1, 14), dtype=int)))
    assert_allclose(gain_ratio(splits)[0], [0.1564, 0.0188, 0.1518, 0.0488], atol=1e-4)
    tree = grow_c45_tree(inputs, Progress())
    tested = [inputs.columns[column].name for column in tree.column if column != LEAF]
    assert tested == ["outlook", "windy", "humidity"]


@pytest.mark.parametrize(
    ("errors", "matches", "limit"),
    [(0, 4, 0.2929), (0, 3, 0.37), (0, 2, 0.5), (1, 7, 0.3407), (3, 3, 1)],
)
def test_pessimistic_error(errors, matches, limit):
    assert pessimistic_error(np.array(errors), np.array(matches)) == pytest.approx(limit, abs=1e-4)


def test_weather_rules_keep_only_what_the_default_does_not_say():
    rule_set = learn_c45_rules(weather_inputs(), Progress())
    assert [(describe_rule(rule), rule.predicts_bad) for rule in rule_set.rules] == [
        ('outlook is "sunny" AND humidity is "high"', True),
        ('outlook is "rainy" AND windy is "T"', True),
    ]
    flagged = score_rows(rule_set, table_of(WEATHER).frame).flagged
    assert np.array_equal(flagged, WEATHER["play"] == "no")


def test_every_split_has_two_branches_of_at_least_two_rows():
    tree = grow_c45_tree(inputs_of(mixed_table()), Progress())
    large = np.bincount(tree.parent[1:], tree.counts[1:].sum(axis=1) >= 2, len(tree.parent))
    assert large[tree.column != LEAF].min() >= 2


def test_two_cuts_on_one_column_become_one_interval():
    x = np.arange(90)
    inputs = inputs_of(table_of({"x": x, "y": (x > 30) & (x <= 50)}))
    rule_set = learn_c45_rules(inputs, Progress())
    assert [describe_rule(rule) for rule in rule_set.rules] == ["30 < x ≤ 50"]


def test_a_planted_pattern_is_found_through_noise_and_gaps():
    rule_set = learn_c45_rules(inputs_of(mixed_table(600)), Progress())
    later = mixed_table(2000, seed=1).frame
    assert np.mean(score_rows(rule_set, later).flagged == later["y"]) > 0.88
    assert len(rule_set.rules) < 12


def test_without_any_gain_the_majority_is_all_there_is():
    rule_set = learn_c45_rules(inputs_of(table_of({"x": [0] * 6, "y": [1, 1, 0] * 2})), Progress())
    assert (rule_set.rules, rule_set.base) == ((), 1)
