"""A sample with every bad loan and a tenth of the good ones must tell of the whole book."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import accuracy_score, precision_score, roc_auc_score

from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.metrics import auc_interval, share_interval
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.adjusting.impact import policy_metrics, rule_impacts
from rulegrove.services.policy.adjusting.samples import project_samples
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.progress import Progress

DATA = DataSettings(target="bad", bad=("1",), roles={"w": Role.WEIGHT})
QUICK = RuleSettings(points=PointsSettings(population=12, generations=4))
COMPACT = QUICK.changed(points=QUICK.points.changed(style="compact"))
SETTINGS = Settings(data=DATA, forest=ForestSettings(n_trees=20), rules=QUICK)


def book(seed, n):
    rng = np.random.default_rng(seed)
    debt, income = rng.normal(size=(2, n)).round(2)
    bad = rng.random(n) < expit(-4 + debt - 0.6 * income)
    whole = pd.DataFrame({"debt": debt, "income": income, "bad": 1.0 * bad})
    sample = whole.assign(w=np.where(bad, 1.0, 10.0))[bad | (rng.random(n) < 0.1)]
    return whole, sample.reset_index(drop=True)


def table_of(frame):
    return Table("loans", frame, describe_columns(frame))


WHOLE, SAMPLE = book(0, 20_000)


@pytest.fixture(scope="module")
def project():
    return build_rules(Project(table_of(SAMPLE), SETTINGS), Progress())


def predicted_bad_rate(project):
    return probability(score_rows(project.working_rules.rule_set, WHOLE).score).mean()


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"rules": COMPACT},
        {"rules": SETTINGS.rules.changed(method="scorecard")},
        {"teacher": SETTINGS.teacher.changed(kind="boosted"), "rules": COMPACT},
        {"data": DATA.changed(undersample=True), "rules": COMPACT},
    ],
    ids=["default", "compact", "scorecard", "boosted", "undersampled"],
)
def test_teacher_points_and_cut_off_are_calibrated_to_the_whole_book(project, change):
    built = build_rules(replace(project, settings=SETTINGS.changed(**change)), Progress())
    rate, rule_set = WHOLE["bad"].mean(), built.working_rules.rule_set
    assert SAMPLE["bad"].mean() > 6 * rate and "w" not in built.front.dataset.columns
    taught = np.average(built.teacher.held_out, weights=SAMPLE["w"])
    assert taught == pytest.approx(rate, rel=0.35)
    assert predicted_bad_rate(built) == pytest.approx(rate, rel=0.12)
    assert score_rows(rule_set, WHOLE).flagged.mean() == pytest.approx(rate, rel=0.6)


def test_refitting_keeps_the_calibration(project):
    refitted = edit_project(project, edits.RefitPoints())
    assert predicted_bad_rate(refitted) == pytest.approx(WHOLE["bad"].mean(), rel=0.12)


def test_metrics_are_those_of_scikit_learn_with_weights():
    frame = SAMPLE.assign(w=SAMPLE["w"] * np.where(SAMPLE["debt"] > 0.5, 3, 1))
    settings = SETTINGS.changed(rules=SETTINGS.rules.changed(method="scorecard"))
    project = build_rules(Project(table_of(frame), settings), Progress())
    rules = project.working_rules
    rule_set, test = rules.rule_set, frame.iloc[rules.dataset.test_rows]
    scores, bad, weights = score_rows(rule_set, test), test["bad"], test["w"]
    found, area = (
        assess_in(project, rules).test,
        roc_auc_score(bad, scores.score, sample_weight=weights),
    )
    assert (found.classification.auc, found.auc_interval[0]) == pytest.approx((area, area))
    accuracy = accuracy_score(bad, scores.flagged, sample_weight=weights)
    assert found.classification.confusion.accuracy == pytest.approx(accuracy)
    of_class = bad == rule_set.rules[0].predicts_bad
    precision = precision_score(of_class, scores.matches[0], sample_weight=weights)
    assert found.records[0].precision == pytest.approx(precision)
    assert found.records[0].matched == scores.matches[0].sum()

    sample = project_samples(project.table, rules.dataset)[Rows.TEST]
    approved = policy_metrics(rule_set, Cutoffs.of(rule_set), sample).approved
    assert approved.share == pytest.approx(np.average(~scores.flagged, weights=weights))
    without = scores.score - rule_set.rules[0].weight * scores.matches[0]
    impact = rule_impacts(rule_set, sample)[0]
    assert impact.auc_if_switched == pytest.approx(
        roc_auc_score(bad, without, sample_weight=weights)
    )


def test_weighted_intervals_cover_the_truth_about_95_times_in_100():
    whole = book(1, 400_000)[0]
    rate, area = whole["bad"].mean(), roc_auc_score(whole["bad"], whole["debt"])
    covered = []
    for seed in range(200):
        sample = book(seed + 2, 5000)[1]
        bad, scores, weights = (sample[name].to_numpy() for name in ("bad", "debt", "w"))
        low, high = share_interval(bad == 1, weights)
        _, least, most = auc_interval(bad == 1, scores, weights=weights)
        covered.append((low < rate < high, least < area < most))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


@pytest.mark.parametrize(
    ("weight", "cause"), [(-1, "negative"), (np.nan, "missing"), (np.inf, "too large")]
)
def test_a_faulty_weight_is_refused_with_its_row(weight, cause):
    frame = SAMPLE.copy()
    frame.loc[6, "w"] = weight
    with pytest.raises(InputError, match=f"is {cause} in 1 row, first in row 7"):
        select(table_of(frame), DATA)


def test_a_weight_of_zero_leaves_the_row_out():
    frame = SAMPLE.copy()
    frame.loc[6, "w"] = 0
    assert np.flatnonzero(select(table_of(frame), DATA).parts == Part.LEFT_OUT).tolist() == [6]
