import json
from dataclasses import replace

import pytest

from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.rules import Interval, Rule
from rulegrove.models.search.front import Generation
from rulegrove.services.cli.parser import run_command
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import adopt_choice, as_new_version, edit_project
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay
from rulegrove.services.validation.stability import measure_stability

OWN = Rule("U1", (Interval("duration_in_month", low=40.5),), True, 1)


def differing(project):
    return [check.figure for check in replay(project, Progress()).checks if not check.reproduced]


def stopping_at(number):
    def watch(partial):
        if isinstance(partial, Generation) and partial.number >= number:
            progress.stop()

    progress = Progress(on_partial=watch)
    return progress


def test_every_kind_of_edit_replays_from_the_saved_file(points, vote, later, feed, tmp_path):
    project = points
    for edit in (
        edits.SwitchRule("R2", False),
        edits.AddRule(OWN),
        edits.ChangeRule(replace(OWN, conditions=(Interval("duration_in_month", low=33),))),
        edits.RemoveRule("R3"),
        edits.RefitPoints(),
        edits.SetCutoffs(Cutoffs(-30, 0)),
        edits.SaveVersion("Ours"),
    ):
        project = edit_project(project, edit)
    project = feed(project, later).project
    project = as_new_version(project, propose_update(project, stopping_at(3)).edit, "Updated")
    project = feed(project, later.iloc[:40].assign(creditability="bad"), "wrong.csv").project
    project = adopt_choice(replace(project, chosen=0))
    project = adopt_choice(replace(vote, policy=project.policy))
    project = as_new_version(project, propose_update(project, Progress()).edit, "Updated")
    project = edit_project(project, edits.CountBatch(1, False))
    imported = edits.Import("rules.json", points.chosen_rules.rule_set, Cutoffs(1, 2))
    project = edit_project(
        as_new_version(project, imported, "Imported"), edits.RestoreVersion("Ours")
    )
    save_project(project, tmp_path / "p.grove")
    result = replay(open_project(tmp_path / "p.grove"), Progress())
    assert result.reproduced
    assert sum("updated rules" in check.figure for check in result.checks) == 2


def test_a_search_that_was_stopped_replays(project):
    stopped = build_rules(replace(project, front=None, chosen=0), stopping_at(2))
    assert stopped.front.stopped_early and not differing(stopped)
    if project.front.members != stopped.front.members:  # Points may settle in two generations.
        unstopped = replace(stopped.front, stopped_early=False, generations=12)
        assert "Front" in differing(replace(stopped, front=unstopped))


def test_a_change_that_bypassed_the_log_is_found(points):
    policy = edit_project(points, edits.SwitchRule("R2", False)).policy
    secret = replace(policy, rule_set=points.chosen_rules.rule_set, cutoffs=Cutoffs(1, 2))
    found = differing(replace(points, policy=secret))
    assert {"Policy after 2 changes", "Cut-offs", "Policy AUC, training rows"} <= set(found)
    assert "Forest" not in found


def test_stability_is_measured_again(points):
    stability = measure_stability(points, 1, Progress())
    assert not differing(replace(points, stability=stability))
    invented = replace(stability, overlaps=((1.0,),) * len(stability.overlaps))
    assert differing(replace(points, stability=invented)) == ["Stability of the rules"]


def test_changed_data_is_found(points):
    frame = points.table.frame
    table = replace(
        points.table, frame=frame.assign(credit_amount=frame["credit_amount"][::-1].to_numpy())
    )
    assert {"Thresholds", "Forest", "Front"} <= set(differing(replace(points, table=table)))


@pytest.fixture
def run(capsys):
    def run(*arguments):
        code = run_command([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


def test_the_commands_feed_back_once_and_replay(project, later, run, tmp_path):
    grove, outcomes = tmp_path / "p.grove", tmp_path / "outcomes.csv"
    save_project(project, grove)
    assert run("feedback", grove)[0] == 2
    later.to_csv(outcomes, index=False, sep=";")
    code, out, _ = run("feedback", grove, outcomes, "--json")
    printed, once = json.loads(out), grove.read_bytes()
    assert (code, printed["new"], len(printed["periods"])) == (0, 300, 3)
    assert printed["live"]["bad"] == (later["creditability"] == "bad").sum()
    assert "Nothing changed" in run("feedback", grove, outcomes)[1] and grove.read_bytes() == once
    code, out, _ = run("replay", grove)
    assert code == 0 and "Every figure is reproduced" in out


def test_feedback_takes_other_columns_and_statuses(points, later, run, tmp_path):
    grove, outcomes = tmp_path / "p.grove", tmp_path / "outcomes.csv"
    save_project(points, grove)
    rows = later.rename(columns={"opened": "booked"})
    rows["default"] = rows.pop("creditability").map({"bad": "1.0", "good": "0.0"})
    rows.to_csv(outcomes, index=False)
    flags = ("--target", "Default", "--bad", "1", "--good", "0", "--date", "booked", "--json")
    printed = json.loads(run("feedback", grove, outcomes, *flags)[1])
    assert (printed["live"]["known"], printed["periods"][0]["name"]) == (300, "2020-08")


def test_replay_exits_with_two_when_a_figure_differs(points, run, tmp_path):
    policy = edit_project(points, edits.SaveVersion("One")).policy
    save_project(
        replace(points, policy=replace(policy, cutoffs=Cutoffs(1, 2))), tmp_path / "p.grove"
    )
    code, out, error = run("replay", tmp_path / "p.grove", "--json")
    assert code == 2 and not json.loads(out)["reproduced"] and "Cut-offs" in error
