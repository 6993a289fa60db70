"""A forest knows its training rows by heart, so rules must learn from its out-of-bag opinion."""

from dataclasses import replace

import numpy as np
import pytest

from rulegrove.services.pipeline import search_rules
from rulegrove.services.runtime.progress import Progress


@pytest.mark.parametrize("style", ["clear", "compact"])
def test_rules_follow_the_out_of_bag_probabilities_and_not_the_in_sample_ones(german_points, style):
    project, forest = german_points, german_points.forest
    rules = project.settings.rules
    points = rules.points.changed(style=style, generations=2, outcome_share=0.5)
    settings = rules.changed(points=points, max_rules=6)

    def rule_sets(**outputs):
        teacher = replace(project.pruned, forest=replace(forest, **outputs))
        front = search_rules(project.table, teacher, settings, Progress())
        return [member.rule_set for member in front.members]

    usual, by_heart = rule_sets(), np.eye(2)[forest.dataset.outcome.astype(int)] * 0.8 + 0.1
    assert rule_sets(outputs=by_heart) == usual
    assert rule_sets(out_of_bag=by_heart) != usual
