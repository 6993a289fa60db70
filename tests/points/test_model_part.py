"""The teacher earns its part, and the front says how large that was."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.teacher import TeacherSettings
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.boxes import node_boxes
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.points.loans import drawn, rule_sets, search, with_forest
from tests.simulated_books import built
from tests.tables import table_of


def exclusive_or(n_rows, seed):
    rng = np.random.default_rng(seed)
    columns = {name: rng.integers(0, 100, n_rows) for name in ("a", "b", "c", "noise")}
    differ = (columns["a"] > 50) != (columns["b"] > 50)
    truth = 2.2 * differ + 0.8 * (columns["c"] > 60) - 1.8
    return table_of(columns | {"y": drawn(rng, truth)}), truth


def clear(project, **options):
    return search(project, points={"style": "clear", **options}, max_rules=0, max_conditions=10)


def with_teacher(project, **changes):
    return replace(project, pruned=replace(project.pruned, **changes))


@pytest.fixture(scope="module")
def crossed():
    return with_forest(exclusive_or(3000, 0)[0], holdout=0)


@pytest.fixture(scope="module")
def front(crossed):
    return clear(crossed)


def test_columns_that_matter_only_together_are_found(front):
    fresh, truth = exclusive_or(20_000, 1)
    rule_set = front.members[front.default].rule_set
    found = roc_auc_score(fresh.frame.y, score_rows(rule_set, fresh.frame).score)
    assert found > roc_auc_score(fresh.frame.y, truth) - 0.005
    assert rule_set.n_conditions <= 6 and "noise" not in rule_set.columns
    assert not front.notes


def test_the_search_goes_on_where_no_single_condition_is_worth_having():
    rng = np.random.default_rng(28)
    columns = {name: rng.integers(0, 100, 1000) for name in ("a", "b", "noise")}
    truth = 3 * ((columns["a"] > 50) != (columns["b"] > 50)) - 3
    front = clear(with_forest(table_of(columns | {"y": drawn(rng, truth)}), holdout=0))
    assert {"a", "b"} <= set(front.members[front.default].rule_set.columns)


def test_the_front_records_what_the_teacher_added(front, german_points):
    assert front.model_part.joint > front.model_part.additive + 0.1 and front.model_part.share > 0.3
    additive = german_points.front.model_part
    assert (additive.joint, additive.share) == (additive.additive, 0)


def test_the_same_trees_with_other_probabilities_give_other_rules(german_points):
    """These know of an interaction that the rows alone show too faintly."""
    frame, forest = german_points.table.frame, german_points.forest
    inside = ((frame.duration_in_month > 18) & (frame.credit_amount <= 3000)).to_numpy()
    bad = forest.dataset.outcome == 1
    knowing = np.where(inside, 0.15 + 0.8 * bad, forest.held_out)
    informed = replace(forest, out_of_bag=np.column_stack([1 - knowing, knowing]))
    plain, taught = clear(german_points), clear(with_teacher(german_points, forest=informed))
    assert plain.model_part.share == 0 < taught.model_part.share
    assert rule_sets(plain) != rule_sets(taught)


def test_a_score_from_elsewhere_that_knows_more_gives_better_rules():
    def book(n_rows, seed):
        rng = np.random.default_rng(seed)
        values = rng.integers(0, 100, (12, n_rows))
        truth = 0.9 * (values[:8] > 50).sum(axis=0) - 4.5
        columns = {f"x{n}": column for n, column in enumerate(values)}
        return table_of(columns | {"pd": expit(truth), "y": drawn(rng, truth)})

    small, fresh, areas = book(300, 0), book(20_000, 1).frame, []
    data = DataSettings(target="y", bad=("1",), holdout=0, roles={"pd": "ignored"})
    for teacher in (TeacherSettings(), TeacherSettings(kind="scores", score_column="pd")):
        project = build_rules(Project(small, Settings(data=data, teacher=teacher)), Progress())
        areas.append(roc_auc_score(fresh.y, score_rows(project.chosen_rules.rule_set, fresh).score))
    assert areas[1] > areas[0] + 0.01


def test_a_teacher_of_noise_gets_no_weight(crossed):
    shuffled = np.random.default_rng(0).permutation(crossed.forest.out_of_bag)
    project = with_teacher(crossed, forest=replace(crossed.forest, out_of_bag=shuffled))
    assert clear(project).model_part.share == 0


def test_rules_of_several_conditions_come_only_from_the_kept_trees_paths(crossed, front):
    trees, bins = crossed.forest.trees, crossed.forest.dataset.bins
    joined = [rule for rule in rule_sets(front)[-1].rules if len(rule.conditions) > 1]
    assert joined
    for rule in joined:
        assert rule.source_tree in crossed.pruned.kept
        paths = (
            {bins[c].column for c, _ in n.box} for n in node_boxes(trees, bins, [rule.source_tree])
        )
        assert any({test.column for test in rule.conditions} <= path for path in paths)


def test_trees_of_one_split_give_rules_of_one_condition(crossed):
    stumps = with_forest(crossed.table, holdout=0, forest={"max_depth": 1})
    assert all(own.n_conditions == len(own.rules) for own in rule_sets(clear(stumps)))


def test_a_step_that_matters_only_beside_another_column_is_admitted():
    """More owed goes with more owned, and is the risk, although alone it looks safe."""
    rng = np.random.default_rng(0)
    owned = rng.normal(50, 15, 4000).round()
    owed = (owned + rng.normal(0, 7, 4000)).round()
    table = table_of(owned=owned, owed=owed, y=drawn(rng, 0.12 * owed - 0.18 * owned + 2))
    assert np.corrcoef(owed, table.frame.y)[0, 1] < 0
    front = clear(with_forest(table, holdout=0))
    case = table.frame.head(1).assign(owned=50.0)
    little, much = (
        score_rows(rule_sets(front)[-1], case.assign(owed=n)).score[0] for n in (35.0, 65.0)
    )
    assert much > little + 30


def test_a_cliff_gets_its_own_cut_though_a_rounder_number_is_near():
    rng = np.random.default_rng(0)
    debt = rng.integers(0, 101, 4000) * 1.0
    rows = pd.DataFrame({"debt": debt, "bad": 1.0 * (rng.random(4000) < 0.1 + 0.8 * (debt > 43))})
    (rule,) = built(rows).chosen_rules.rule_set.rules
    assert rule.conditions[0].low == 43
