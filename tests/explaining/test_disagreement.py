from dataclasses import replace

import numpy as np
import pytest

from rulegrove.models.rules import Rule
from rulegrove.services.rules.boxes import box_covers
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.disagreement import find_disagreement, straying_boxes
from rulegrove.services.teachers.explaining.scope import rules_of
from rulegrove.services.teachers.forest.routing import predict


def test_a_planted_segment_is_found_and_noise_is_not(forests):
    table, forest = forests["two classes"]
    dataset, noise = forest.dataset, np.random.default_rng(0).normal(0, 0.05, len(table))
    planted = ((table.frame["home"] == "own") & (table.frame["debt"] > 60)).to_numpy()
    (box, is_high), *_ = straying_boxes(dataset, noise - 0.3 * planted, Progress())
    assert not is_high and np.mean(box_covers(box, dataset.codes) == planted) > 0.98
    assert straying_boxes(dataset, noise, Progress()) == []


@pytest.mark.parametrize("built", ["german_points", "german_vote"])
def test_rows_and_segments_match_scoring_the_test_rows(request, built):
    project = request.getfixturevalue(built)
    forest, rules = project.forest, project.chosen_rules
    found = find_disagreement(project.table, rules, Progress())
    test = project.table.frame.iloc[forest.dataset.test_rows]
    by_forest = predict(forest, test)[:, 1] > forest.cutoff
    differs = by_forest != score_rows(rules.rule_set, test).flagged
    assert sorted(found.rows) == list(test.index[differs])
    assert found.decisions.false_negatives == np.sum(differs & by_forest)
    assert found.segments
    for segment in found.segments:
        inside = Rule("segment", segment.conditions, True).covers(test)
        assert segment.rows == inside.sum()
        if inside.any():
            assert segment.decided_differently == pytest.approx(differs[inside].mean())


def test_rules_from_another_forest_are_not_compared(german_points):
    forest = german_points.forest
    other = replace(forest, settings=forest.settings.changed(n_trees=7))
    assert rules_of(german_points, forest).rule_set == german_points.chosen_rules.rule_set
    assert rules_of(german_points, other) is None
