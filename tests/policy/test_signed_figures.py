"""Money, figures at the cut-off and the words that must mean one thing, each recomputed."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.services.cli.parser import run_command
from rulegrove.services.cli.policy_summary import policy_document
from rulegrove.services.policy.adjusting.curves import policy_counts, score_bands
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.adjusting.samples import project_samples
from rulegrove.services.policy.adjusting.waterfall import knock_out_waterfall
from rulegrove.services.policy.deciding.case_decisions import KNOCKED_OUT, decide_case, decide_rows
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.presenting.history import log_fields
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress

CUTOFF = -50


@pytest.fixture(scope="module")
def strict(points):
    return edit_project(points, edits.SetCutoffs(Cutoffs(CUTOFF, CUTOFF)))


def held_out(project):
    rows = project.table.frame.take(project.front.dataset.test_rows)
    return rows, score_rows(project.policy.rule_set, rows).score > CUTOFF


@pytest.mark.parametrize("are_counts", [False, True])
def test_profit_is_the_sum_of_weight_times_amount_times_margin_or_loss(strict, are_counts):
    weights = np.random.default_rng(0).integers(1, 20, len(strict.table)).astype(float)
    pruned = strict.policy.front.teacher
    dataset = replace(pruned.dataset, weights=weights, weights_are_counts=are_counts)
    pruned = replace(pruned, forest=replace(pruned.forest, dataset=dataset))
    policy = replace(strict.policy, front=replace(strict.policy.front, teacher=pruned))
    project = edit_project(replace(strict, policy=policy), edits.SetEconomics(Economics(0.6, 0.15)))
    rows, declined = held_out(project)
    earned = np.where(rows["creditability"] == "bad", -0.6, 0.15) * rows["credit_amount"]
    expected = (earned * weights[dataset.test_rows])[~declined].sum()
    assert policy_document(project)["test"]["profit"] == pytest.approx(expected)


def test_accuracy_recall_and_agreement_are_those_of_the_policys_cutoff(strict, tmp_path, capsys):
    save_project(strict, tmp_path / "p.grove")
    assert run_command(["rules", str(tmp_path / "p.grove"), "--json"]) == 0
    printed, (rows, declined) = json.loads(capsys.readouterr().out), held_out(strict)
    bad, model = (rows["creditability"] == "bad").to_numpy(), strict.model
    by_model = model.held_out[rows.index] > model.cutoff
    assert printed["flagged_above"] == CUTOFF != strict.policy.rule_set.cutoff
    assert [printed["test"][name] for name in ("accuracy", "recall", "agreement")] == pytest.approx(
        [(declined == bad).mean(), declined[bad].mean(), (declined == by_model).mean()]
    )


def test_without_rows_figures_of_another_cutoff_are_not_shown(strict):
    kept = without_customer_data(strict, Progress())
    moved = edit_project(kept, edits.SetCutoffs(Cutoffs(7, 7)))
    whole, same, other = (assess_in(p, p.working_rules).test for p in (strict, kept, moved))
    assert same.classification == whole.classification
    assert np.isnan(other.classification.confusion.accuracy) and np.isnan(other.agreement)
    assert other.classification.auc == whole.classification.auc


def test_knocked_out_is_one_count_in_every_table(strict):
    project = strict
    for knock_out in (
        KnockOut("K1", "duration_in_month > 30", "decline"),
        KnockOut("K2", "credit_amount > 2500", "refer"),
    ):
        project = edit_project(project, edits.SetKnockOut(knock_out))
    policy, frame = project.policy, project.table.frame
    passes = score_rows(policy.rule_set, frame).score <= CUTOFF
    expected = ((frame["duration_in_month"] > 30) | passes & (frame["credit_amount"] > 2500)).sum()
    sample = project_samples(project.table, policy.front.dataset)[Rows.ALL]
    bands = score_bands(policy.rule_set, policy.cutoffs, policy_counts(policy, sample))
    steps = knock_out_waterfall(policy, sample)
    assert sum(band.group.rows for band in bands if band.is_knocked_out) == expected
    assert sum(step.stopped.rows for step in steps if step.knock_out) == expected
    assert decide_rows(deployed(project)).filters[KNOCKED_OUT].sum() == expected


def test_a_scale_rewords_earlier_changes_and_the_grounds_of_a_decision(strict):
    scaled = edit_project(strict, edits.SetScale(Scale(600, 50, 20)))
    lowest = round(600 - 20 * np.log2(50) - CUTOFF)
    rows, declined = held_out(strict)
    for project, logged, grounds in (
        (strict, f"above {CUTOFF}", f"is above the cut-off of {CUTOFF} (higher is riskier)"),
        (scaled, f"below {lowest}", f"is below the cut-off of {lowest} (higher is safer)"),
    ):
        log = next(field for field in log_fields(project.policy) if field.title == "Change")
        assert f"decline {logged}" in log.values[1]
        assert grounds in decide_case(deployed(project), rows[declined][:1]).grounds[0]


def test_a_file_that_comes_again_may_bring_a_column_but_undoes_no_correction(points, later, feed):
    first = later.drop(columns="age_in_years")
    corrected = feed(feed(points, first).project, first[:1].assign(creditability="bad")).project
    again = feed(corrected, later, "again.csv")
    assert again.added_columns == ["age_in_years"] and (again.new, again.replaced) == (0, 0)
    outcomes = again.project.policy.live.batches[-1].cases["bad"]
    assert list(outcomes) == [1, *(later["creditability"][1:] == "bad")]
