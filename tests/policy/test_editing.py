import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.models.settings.pipeline import Role
from rulegrove.services.pipeline import search_rules
from rulegrove.services.policy.adjusting.conditions import offered_columns, typed_bounds
from rulegrove.services.policy.adjusting.edit_wording import differences
from rulegrove.services.policy.adjusting.editing import (
    adopt_choice,
    edit_project,
    free_rule_id,
    has_other_choice,
    policy_of,
    user_name,
)
from rulegrove.services.policy.adjusting.refit import refit_points
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress

LONG = Rule("U1", (Interval("duration_in_month", low=40.5),), True, 1)


def first_rule(project):
    return project.working_rules.rule_set.rules[0]


def test_the_first_edit_starts_the_policy_and_is_logged(project):
    name = first_rule(project).id
    edited = edit_project(project, edits.SwitchRule(name, False), " audit ", test_visible=True)
    start, change = edited.policy.log
    assert project.policy is None and not first_rule(edited).enabled
    assert start.edit.rule_set == project.chosen_rules.rule_set
    assert (change.text, change.reason, change.user) == (
        f"Switched {name} off",
        "audit",
        user_name(),
    )
    assert change.time.utcoffset() is not None
    assert edited.policy.edits_with_test_visible == (change,)


def test_a_restored_version_brings_back_rules_and_cutoffs(project):
    saved = edit_project(project, edits.SaveVersion("Approved"))
    edited = edit_project(saved, edits.AddRule(LONG))
    edited = edit_project(edited, edits.SetCutoffs(Cutoffs(0.1, 0.9)))
    restored = edit_project(edited, edits.RestoreVersion("Approved")).policy
    assert (restored.rule_set, restored.cutoffs) == (saved.policy.rule_set, saved.policy.cutoffs)
    assert len(restored.log) == 5
    with pytest.raises(InputError, match="already"):
        edit_project(edited, edits.SaveVersion("approved"))


def test_adopting_other_rules_keeps_log_versions_and_live_record(points, vote, later, feed):
    edited = edit_project(feed(points, later).project, edits.SetCutoffs(Cutoffs(-30, 0)))
    assert not has_other_choice(edited)
    moved = replace(vote, policy=edited.policy)
    assert has_other_choice(moved)
    adopted = adopt_choice(moved)
    policy = adopted.policy
    assert not has_other_choice(adopted) and policy.front is vote.front
    assert policy.log[:3] == edited.policy.log and policy.live is edited.policy.live
    assert [v.rule_set for v in policy.versions] == [edited.policy.rule_set, policy.rule_set]


@pytest.mark.parametrize("method", ["points", "vote"])
def test_other_rules_take_over_at_the_nearest_approval_rate(points, vote, method):
    edited = edit_project(points, edits.SetCutoffs(Cutoffs(-50, -50)))
    other = replace(vote, policy=edited.policy) if method == "vote" else replace(edited, chosen=2)
    policy, rows = adopt_choice(other).policy, points.front.dataset.development_rows
    frame = points.table.frame.take(rows)
    wanted = (score_rows(edited.policy.rule_set, frame).score <= -50).mean()
    scores = score_rows(policy.rule_set, frame).score
    nearest = min(abs((scores <= score).mean() - wanted) for score in set(scores))
    assert abs((scores <= policy.cutoffs.refer_above).mean() - wanted) <= max(nearest, 0.01)
    assert policy.cutoffs != Cutoffs.of(policy.rule_set)


def test_the_outcome_and_protected_columns_are_neither_offered_nor_accepted(points):
    data = points.settings.data
    roles = data.roles | {"duration_in_month": Role.PROTECTED}  # Marked after the build.
    project = replace(points, settings=points.settings.changed(data=data.changed(roles=roles)))
    offered = offered_columns(project, policy_of(project))
    assert "purpose" in offered
    for name in ("creditability", "age_in_years", "duration_in_month", "loan_id"):
        assert name not in offered
        with pytest.raises(InputError, match=name):
            edit_project(project, edits.AddRule(Rule("U1", (Interval(name, 1),), True, 5)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"conditions": (CategorySet("purpose", ()),)}, "Nothing passes"),
        ({"conditions": (Interval("credit_amount", includes_missing=True),)}, "Everything"),
        ({"conditions": (Interval("purpose", 1),)}, "labels"),
        ({"weight": 2.5}, "whole"),
        ({"weight": -5}, "count towards"),
        ({"id": "R1"}, "already"),
    ],
)
def test_a_senseless_rule_is_refused(points, change, message):
    with pytest.raises(InputError, match=message):
        edit_project(points, edits.AddRule(replace(LONG, **change)))


def test_thresholds_are_read_exactly_or_refused():
    assert typed_bounds("x", " 0.1 ", "") == (0.1, math.inf)
    for low, high in (("1,500", ""), ("nan", ""), ("5", "5"), ("1e999", ""), ("1_0", "")):
        with pytest.raises(InputError):
            typed_bounds("x", low, high)


def test_a_removed_rules_name_is_not_given_again(points):
    project = edit_project(edit_project(points, edits.AddRule(LONG)), edits.RemoveRule("U1"))
    assert free_rule_id(project.policy) == "U2"


def test_refitting_unedited_rules_gives_their_own_points(points):
    refitted = edit_project(points, edits.RefitPoints()).policy.rule_set
    assert refitted == points.chosen_rules.rule_set


def test_refit_agrees_with_scikit_learn_on_the_training_rows(points):
    front, whole = points.front, points.chosen_rules.rule_set
    options = front.settings.points.changed(style="compact", outcome_share=1.0, generations=1)
    settings = front.settings.changed(points=options, max_rules=2)
    plain = search_rules(points.table, front.teacher, settings, Progress())
    rule_set = replace(whole, rules=whole.rules[:3])
    rows = front.dataset.development_rows
    matches = score_rows(rule_set, points.table.frame.iloc[rows]).matches.T
    model = LogisticRegression(C=1 / options.ridge, tol=1e-8).fit(
        matches, front.dataset.outcome[rows]
    )
    found = [rule.weight for rule in refit_points(rule_set, points.table, plain).rules]
    assert found == np.round(model.coef_[0] * 20 / math.log(2)).tolist()


def test_refit_ignores_test_outcomes(points):
    rule_set, front = edit_project(points, edits.AddRule(LONG)).policy.rule_set, points.front
    outcome = front.dataset.outcome.copy()
    outcome[front.dataset.test_rows] = 1 - outcome[front.dataset.test_rows]
    forest = replace(front.forest, dataset=replace(front.dataset, outcome=outcome))
    flipped = replace(front, teacher=replace(front.teacher, forest=forest))
    assert refit_points(rule_set, points.table, flipped) == refit_points(
        rule_set, points.table, front
    )


def test_refit_gives_no_points_against_the_data(points):
    contrary = replace(LONG, predicts_bad=False, weight=-30)
    project = edit_project(
        edit_project(points, edits.AddRule(contrary)), edits.RefitPoints(kept=())
    )
    assert project.policy.rule_set.rules[-1].weight == 0


def test_a_vote_cannot_be_refitted(vote):
    with pytest.raises(InputError, match="Only Points"):
        edit_project(vote, edits.RefitPoints())


def test_differences_name_each_kind_of_change(points):
    old = points.chosen_rules.rule_set
    a, b, c, *rest = old.rules
    rules = (replace(a, enabled=False), replace(b, weight=b.weight * 2), *rest, LONG)
    found = differences(old, Cutoffs(0, 0), replace(old, rules=rules), Cutoffs(0, 5))
    assert [(one.subject, one.change) for one in found] == [
        (a.id, "switched off"),
        (b.id, "new effect"),
        ("U1", "added"),
        (c.id, "removed"),
        ("Cut-offs", "changed"),
    ]


def test_a_policy_survives_saving(project, later, feed, tmp_path):
    project = edit_project(feed(project, later).project, edits.AddRule(LONG), "收入 <b>")
    project = edit_project(project, edits.SaveVersion("One"))
    save_project(project, tmp_path / "p.grove")
    opened = open_project(tmp_path / "p.grove")
    assert (opened.policy.log, opened.policy.versions) == (
        project.policy.log,
        project.policy.versions,
    )
    assert not has_other_choice(opened)
    assert feed(opened, later).project is opened
