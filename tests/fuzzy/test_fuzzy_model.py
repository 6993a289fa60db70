import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Settings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.pipeline import build_rules
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.fuzzy.model import judge_case, model_tree
from rulegrove.services.teachers.fuzzy.one_tree import follow_row
from rulegrove.services.teachers.predicting import predict_outputs
from rulegrove.services.validation.replay import replay
from tests.small_tables import mixed_table

SETTINGS = Settings(
    data={"target": "y", "bad": ["1"]},
    teacher={"kind": "fuzzy", "fuzzy": {"n_trees": 12}},
    rules={"method": "vote", "vote": {"population": 8, "generations": 2}},
)


@pytest.fixture(scope="module")
def project():
    return build_rules(Project(mixed_table(400), SETTINGS), Progress())


def test_the_probability_is_what_the_drawn_paths_add_up_to(project):
    model, frame = project.model.predictor, project.table.frame
    trees = [model_tree(model, number) for number in range(12)]
    assert any(node.is_cut for tree in trees for node in tree.nodes)
    for row in range(0, 400, 25):
        ends = [(tree, follow_row(tree, frame, row)[-1]) for tree in trees]
        shares = [tree.shares(end)[1] for tree, end in ends]
        assert project.model.probability[row] == pytest.approx(np.mean(shares))
        found = judge_case(model, frame.iloc[[row]])
        fuzzy = np.mean([tree.fuzzy_probabilities(end) for tree, end in ends], axis=0)
        assert_allclose(found.fuzzy_probabilities, fuzzy)
        assert found.votes[1] == sum(tree.verdict(end) for tree, end in ends)


def test_training_rows_are_judged_out_of_bag(project):
    model, dataset = project.model, project.model.dataset
    training, test = (
        [roc_auc_score(dataset.outcome[rows], p[rows]) for p in (model.held_out, model.probability)]
        for rows in (dataset.training_rows, dataset.test_rows)
    )
    assert 0.85 < training[0] < training[1] and 0.85 < test[0] == test[1]


def test_it_is_saved_replays_and_scores_new_cases_without_its_rows(project, tmp_path):
    new = mixed_table(50, seed=1).frame
    for name, own in (("whole", project), ("bare", without_customer_data(project, Progress()))):
        save_project(own, tmp_path / f"{name}.grove")
        opened = open_project(tmp_path / f"{name}.grove")
        assert_allclose(predict_outputs(opened.model, new), predict_outputs(project.model, new))
    checks = replay(open_project(tmp_path / "whole.grove"), Progress()).checks
    assert checks and all(check.reproduced for check in checks)


def test_a_damaged_tree_is_refused(project):
    model = project.model.predictor
    with pytest.raises(ValueError, match="parents before"):
        replace(model, trees=replace(model.trees, parent=model.trees.parent[::-1]))


def test_the_command_gives_a_rows_path_through_every_tree(project, tmp_path, capsys):
    save_project(project, tmp_path / "p.grove")
    assert run_command(["explain", str(tmp_path / "p.grove"), "--row", "3", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    mean = np.mean([tree["fuzzy_bad"] for tree in printed["trees"]])
    assert len(printed["trees"]) == 12 and all(tree["path"] for tree in printed["trees"])
    assert printed["fuzzy_probabilities"]["bad"] == pytest.approx(mean)
    assert run_command(["explain", str(tmp_path / "p.grove"), "--row", "3"]) == 0
    assert "The fuzzy forest says" in capsys.readouterr().out
