"""Replay of what an earlier release made: nothing is learnt again, yet tampering is found."""

from dataclasses import replace

import numpy as np
import pytest

from rulegrove.models.policy import edits
from rulegrove.services.cli.parser import run_command
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting import editing
from rulegrove.services.policy.adjusting.editing import adopt_choice, edit_project
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation import replay as replay_module
from rulegrove.services.validation.replay import replay
from rulegrove.services.validation.replaying import change_log, rebuilder
from tests.projects.make_fixture import FIXTURES
from tests.projects.tampering import (
    array_bytes,
    array_of,
    manifest_of,
    members_of,
    with_manifest,
    write_members,
)

RELEASED = FIXTURES / "version-2.grove"


def differing(project):
    return [check.figure for check in replay(project, Progress()).checks if not check.reproduced]


@pytest.mark.parametrize("name", ["version-1", "version-1-vote", "version-2"])
def test_a_released_project_replays_without_learning_again(name, monkeypatch, capsys):
    for step in ("prepare", "grow", "teach", "prune", "search_rules"):
        monkeypatch.delattr(rebuilder, step)
    monkeypatch.delattr(change_log, "relearn")
    monkeypatch.delattr(editing, "refit_points")
    monkeypatch.delattr(replay_module, "measure_stability")
    assert run_command(["replay", str(FIXTURES / f"{name}.grove")]) == 0
    printed = capsys.readouterr().out
    assert "Only RuleGrove 1.0.0" in printed and "the training, the pruning" in printed
    assert "Saved model's outputs" in printed and "Training AUCs" in printed


def reverse(array):
    return np.ascontiguousarray(array[::-1])


@pytest.mark.parametrize(
    ("path", "change", "figure"),
    [
        ("forest.dataset.outcome", reverse, "Outcomes"),
        ("forest.dataset.parts", reverse, "Training AUCs"),
        ("forest.dataset.codes", reverse, "Rows in their saved bins"),
        ("forest.trees.value", reverse, "Saved model's outputs"),
        ("forest.out_of_bag", reverse, "Saved model's outputs, test rows"),
        ("pruned.order", lambda order: order[::-1], "AUCs of the pruning"),
        ("front.members.0.training_auc", lambda area: area + 0.01, "Training AUCs"),
        ("comparison.candidates.0.front.members.0.training_auc", lambda _: 0.9, "Training AUCs"),
        ("policy.log.0.edit.rule_set.base", lambda base: base + 1, "Change 1: rules taken over"),
        ("policy.rule_set.rules.0.weight", lambda points: points + 1, "Policy after"),
        ("policy.versions.0.rule_set.base", lambda base: base + 1, 'Version "As found"'),
        ("policy.knock_outs", lambda knock_outs: knock_outs[:1], "Knock-outs"),
    ],
)
def test_a_tampered_released_file_is_found(path, change, figure, tmp_path):
    members = members_of(RELEASED)
    manifest = manifest_of(members)
    *parents, name = (int(step) if step.isdigit() else step for step in path.split("."))
    owner = manifest["project"]
    for step in parents:
        owner = owner[step]
    if isinstance(owner[name], str):
        members[owner[name]] = array_bytes(change(array_of(members[owner[name]])))
    else:
        owner[name] = change(owner[name])
    altered = write_members(tmp_path / "altered.grove", with_manifest(members, manifest))
    assert any(found.startswith(figure) for found in differing(open_project(altered)))


def test_changed_rows_of_a_released_project_are_found():
    project = open_project(RELEASED)
    frame = project.table.frame
    frame = frame.assign(duration_in_month=frame["duration_in_month"] + 12)
    found = differing(replace(project, table=replace(project.table, frame=frame)))
    assert {"Rows in their saved bins", "Saved model's outputs"} <= set(found)


def test_new_work_in_a_released_project_is_repeated_and_the_old_is_not(tmp_path):
    project = replace(edit_project(open_project(RELEASED), edits.RefitPoints()), comparison=None)
    n_changes = len(project.policy.log)
    for max_rules in (4, 3):
        rules = project.settings.rules.changed(max_rules=max_rules)
        project = replace(project, settings=project.settings.changed(rules=rules))
        project = adopt_choice(build_rules(project, Progress()))
    save_project(project, tmp_path / "p.grove")
    project = open_project(tmp_path / "p.grove")
    result = replay(project, Progress())
    figures = [check.figure for check in result.checks]
    assert result.reproduced and {"Front", "Forest"} <= set(figures)
    assert "foreign_worker" not in project.front.dataset.columns  # Today's defaults hold.
    assert sum("rules taken over" in figure for figure in figures) == 2
    assert {"change 1", f"change {n_changes}"} <= set(result.not_repeated)
    assert "the search" not in result.not_repeated and result.other_releases == ("1.0.0",)
