"""Knock-outs, the user's own rules, targets for the cut-off, the scale and the dictionary."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.dictionary import RAW_NAMES, Dictionary, Entry
from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.models.rules import Interval, Rule
from rulegrove.services.data.dictionary import read_dictionary
from rulegrove.services.policy.adjusting import targets
from rulegrove.services.policy.adjusting.curves import approval_curve, policy_counts
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.policy.adjusting.waterfall import knock_out_waterfall
from rulegrove.services.policy.deciding.knock_outs import bound, describe_knock_out
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay

LONG = KnockOut("K1", "duration_in_month > 40", "decline")
RENTS = KnockOut("K2", "housing = 'rent'", "refer")
OWN = Rule("U1", (Interval("credit_amount", low=7777),), True, 200.0)


def edited(project, *changes):
    for change in changes:
        project = edit_project(project, change)
    return project


@pytest.fixture
def guarded(points):
    return edited(points, edits.SetKnockOut(RENTS), edits.SetKnockOut(LONG))


def test_refit_and_update_leave_the_users_judgement_alone(guarded, later, feed):
    first = guarded.policy.rule_set.rules[0]
    doubled = replace(first, weight=2 * first.weight)
    project = edited(guarded, edits.AddRule(OWN), edits.ChangeRule(doubled), edits.RefitPoints())
    project = feed(project, later).project
    project = edit_project(project, propose_update(project, Progress()).edit)
    assert {OWN, doubled} <= set(project.policy.rule_set.active)
    assert project.policy.knock_outs == guarded.policy.knock_outs
    assert replay(project, Progress()).reproduced
    released = edit_project(project, edits.RefitPoints(kept=())).policy.rule_set
    assert next(rule.weight for rule in released.rules if rule.id == "U1") < 100


def test_a_version_holds_its_knock_outs_and_scale(guarded):
    changes = (edits.SaveVersion("Signed"), edits.RemoveKnockOut("K1"), edits.SetScale(Scale()))
    policy = edited(guarded, *changes, edits.RestoreVersion("Signed")).policy
    assert (policy.knock_outs, policy.scale) == (guarded.policy.knock_outs, None)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_waterfall_and_the_targets_agree_with_counting_by_hand(guarded, is_weighted):
    policy = guarded.policy
    sample = training_sample(guarded.table, policy.front.dataset)
    weights = np.where(sample.bad | (not is_weighted), 1.0, 5.0)
    weights /= weights.mean()
    sample = replace(sample, weights=weights if is_weighted else None)
    scores = sample.scores(policy.rule_set)
    long = (sample.values("duration_in_month") > 40).to_numpy()
    rents, low = (
        (sample.values("housing") == "rent").to_numpy(),
        scores > policy.cutoffs.refer_above,
    )
    wanted = [long, low & ~long, rents & ~low & ~long, ~(rents | low | long)]
    for step, rows in zip(knock_out_waterfall(policy, sample), wanted, strict=True):
        assert step.stopped.rows == rows.sum()
        assert step.stopped.share == pytest.approx(np.average(rows, weights=weights))
        assert step.stopped.bad_rate == pytest.approx(
            np.average(sample.bad, weights=weights * rows)
        )

    def approved(cutoff):
        return weights * ((scores <= cutoff) & ~long & ~rents)

    curve, each = approval_curve(policy_counts(policy, sample)), np.unique(scores)
    reached = approved(targets.for_approval_share(curve, policy.cutoffs, 0.6).refer_above).mean()
    assert abs(reached - 0.6) == pytest.approx(min(abs(approved(c).mean() - 0.6) for c in each))
    limit = 0.8 * np.average(sample.bad, weights=weights)
    safe = [c for c in each if approved(c) @ sample.bad <= limit * approved(c).sum()]
    found = targets.for_bad_rate(curve, policy.cutoffs, limit).refer_above
    assert (approved(found) == approved(max(safe))).all()
    earned = np.where(sample.bad, -0.5, 0.2)
    best = targets.for_most_profit(curve, policy.cutoffs, Economics(0.5, 0.2)).refer_above
    assert approved(best) @ earned == pytest.approx(max(approved(c) @ earned for c in each))
    assert "knock-outs leave only" in targets.describe_miss(curve, Cutoffs(999, 999), 0.99)


@pytest.mark.parametrize("scale", [Scale(), Scale(700, 32, 45), Scale(200, 19.5, 15)])
def test_a_cutoff_on_the_scale_decides_as_it_reads(points, scale):
    units, scores = ScoreUnits(points.chosen_rules.rule_set, scale), np.arange(-200.0, 100)
    at_stated_odds = -20 * np.log2(scale.odds)
    assert units.value([at_stated_odds, at_stated_odds - 20]).tolist() == [
        scale.points,
        scale.points + scale.pdo,
    ]
    for cutoff in (-77.5, -40, 3):
        shown = units.cutoff_value(cutoff)
        assert ((units.value(scores) >= shown) == (scores <= cutoff)).all()
        assert units.cutoff_at(shown) == np.floor(cutoff)


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        ("", 40000, "40,000"),
        ("$", -1234.5, "-$1,234.5"),
        ("months", 36, "36 months"),
        ("%", 13.5, "13.5%"),
        ("0.0%", 0.385, "38.5%"),
        ("#,##0 €", 1500.25, "1,500.25 €"),
        ("0", 2007, "2007"),
        ("1000 EUR", 40, "40 1000 EUR"),
    ],
)
def test_a_rule_reads_in_the_banks_terms_and_is_never_rounded(unit, value, text):
    terms = Dictionary((Entry("inc", "Annual income", unit),))
    assert describe_condition(Interval("inc", high=value), terms) == f"Annual income ≤ {text}"


def test_a_knock_out_in_words_keeps_its_brackets(points):
    formula = (
        "(job IS NULL OR housing IN ('rent', 'own')) AND credit_amount / (1 + age_in_years) > 1e3"
    )
    assert describe_knock_out(bound(KnockOut("", formula, "refer"), points.table)) == (
        '(job is missing OR housing is "rent" or "own") '
        "AND credit_amount / (1 + age_in_years) > 1,000"
    )


def test_a_files_labels_fill_the_dictionary_and_a_sheet_adds_to_them(points, tmp_path):
    project = replace(points, table=replace(points.table, column_labels={"job": "Occupation"}))
    pd.DataFrame({"Name": ["JOB"], "Reason code": ["007"]}).to_csv(tmp_path / "d.csv", index=False)
    sheet = read_dictionary(tmp_path / "d.csv", project.table, project.dictionary)
    described = edit_project(project, edits.DescribeColumns(sheet.entries, "d.csv"))
    assert described.dictionary.entry("job") == Entry("job", "Occupation", code="007")
    (tmp_path / "d.csv").write_text("column,label\njob,One\njob,Two\n")
    with pytest.raises(InputError, match="twice"):
        read_dictionary(tmp_path / "d.csv", project.table, RAW_NAMES)
