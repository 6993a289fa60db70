"""The verdict compares like with like, on simulated books whose truth is known."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.live import PerformanceWindow
from rulegrove.models.policy.monitoring import Grouping, State, Topic
from rulegrove.models.search.comparison import ComparisonPlan
from rulegrove.models.settings.pipeline import ForestSettings, Settings
from rulegrove.models.table import describe_columns
from rulegrove.services.policy.adjusting.editing import apply_edit, edit_project, policy_of
from rulegrove.services.policy.monitoring.maturity import typed_window
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.presenting.report.blocks import Bullets, Text
from rulegrove.services.presenting.report.evidence import gather
from rulegrove.services.presenting.report.opening import opening
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.simulated_books import (
    VIEWS,
    World,
    approving,
    as_booked,
    built,
    with_knock_out,
    with_live_cases,
)

WORLD = World(0.15)
ALL, APPROVED, OVERRIDES = VIEWS


@pytest.fixture(scope="module")
def found():
    settings = Settings(forest=ForestSettings(n_trees=10, max_depth=4))
    return built(WORLD.draw(0, 6000)[0], settings)


@pytest.fixture(scope="module")
def lender(found):
    return approving(found, 0.7)


def record_of(project, rows, months=None):
    return monitor(with_live_cases(project, rows, months), Grouping.YEAR)


def booked(project, view=APPROVED, way=0, times=1.0, n=6000):
    return as_booked(project, *WORLD.draw(1, n, times), view, way)


def scores_of(project, rows):
    return score_rows(policy_of(project).rule_set, rows).score


@pytest.mark.parametrize(
    ("view", "way", "share_now"),
    [
        *((OVERRIDES, way, 0.7) for way in range(4)),
        *((APPROVED, way, share) for way in (0, 1) for share in (0.5, 0.95)),
    ],
)
def test_overrides_and_a_moved_cutoff_neither_raise_nor_hide_an_alarm(lender, view, way, share_now):
    now = approving(lender, share_now)
    stable = record_of(now, booked(lender, view, way))
    assert stable.verdict.state is State.OK and not stable.decayed
    worse = record_of(now, booked(lender, view, way, times=1.5)).verdict
    assert worse.state is State.ACT and "went bad" in worse.headline


def test_a_knock_out_added_since_and_a_file_of_booked_loans_move_no_verdict(lender):
    now = with_knock_out(lender, "late > 1")
    applicants = WORLD.draw(2, 1000)[0].assign(bad=np.nan)
    project = with_live_cases(now, booked(lender, way=1))
    verdict = record_of(project, applicants, ["2016-01"] * 1000).verdict
    is_approved = scores_of(now, applicants) <= now.policy.cutoffs.refer_above
    approved = (is_approved & (applicants["late"] <= 1)).mean()
    assert verdict.state is State.OK
    assert verdict.finding(Topic.APPROVAL_RATE).live == pytest.approx(approved)


def test_loans_that_have_moved_into_a_knock_outs_segment_are_no_overrides(lender):
    now, rows = with_knock_out(lender, "channel = 'web'"), booked(lender, ALL)
    is_risky = scores_of(now, rows) > now.policy.cutoffs.decline_above
    rows.loc[is_risky & (rows.index % 4 > 0), "channel"] = "web"
    finding = record_of(now, rows).verdict.finding(Topic.OVERALL_BAD_RATE)
    assert finding.live == pytest.approx(rows["bad"].mean()) and "overrides" not in finding.text


def test_the_expected_bad_rate_is_that_of_development_rows_with_the_same_scores(lender):
    rows, development = booked(lender, way=1), lender.table.frame
    rows = pd.concat([rows, rows[scores_of(lender, rows) > np.median(scores_of(lender, rows))]])
    rate_at = development["bad"].groupby(scores_of(lender, development)).mean()
    expected = pd.Series(scores_of(lender, rows)).map(rate_at).mean()
    finding = record_of(lender, rows).verdict.finding(Topic.BAD_RATE)
    assert finding.expected == pytest.approx(expected, rel=0.06)


def test_running_loans_are_set_aside_and_the_mature_ones_judged(lender):
    rows = booked(lender, ALL, times=1.5, n=8000)
    months = np.repeat(["2015-03", "2018-03"], 4000)
    rows.loc[(months == "2018-03") & (rows.index % 4 > 0), "bad"] = np.nan
    verdict = record_of(lender, rows, months).verdict
    old = rows[:4000][scores_of(lender, rows[:4000]) <= lender.policy.cutoffs.refer_above]
    assert verdict.state is State.ACT and "1,000 of the 5,000" in verdict.warnings[0]
    assert verdict.finding(Topic.BAD_RATE).live == pytest.approx(old["bad"].mean())


def test_the_verdict_says_what_holds_it_back_until_a_window_is_set(lender):
    rows = booked(lender, ALL, times=1.5)
    rows.loc[rows.index // 12 % 3 == 0, "bad"] = np.nan
    project = with_live_cases(lender, rows)
    held_back = monitor(project).verdict
    assert held_back.state is State.WATCH and "Immature loans hold" in held_back.headline
    for months, n_judged, state in ((12, 12, State.ACT), (18, 6, State.ACT), (36, 0, State.WATCH)):
        window = edits.SetWindow(typed_window(months, "2016/12/31"))
        record = monitor(edit_project(project, window))
        assert record.window == PerformanceWindow(months, "2016-12")
        assert [p.mature_share for p in record.periods] == [1] * n_judged + [0] * (12 - n_judged)
        assert record.verdict.state is state
    with pytest.raises(InputError, match="2024-06"):
        typed_window(12, "2016-13")


def test_young_loans_can_condemn_a_policy_but_teach_no_update(lender):
    rows = booked(lender, ALL, times=1.5)
    project = with_live_cases(lender, rows, [f"{date.today():%Y-%m}"] * len(rows))
    assert monitor(project).verdict.state is State.ACT
    with pytest.raises(InputError, match="mature"):
        propose_update(project, Progress())


def test_a_rule_is_cleared_only_on_enough_evidence(lender):
    rules = lender.policy.rule_set.rules
    strongest = next(r.id for r in rules if [c.column for c in r.conditions] == ["debt"])
    few, many = (record_of(lender, booked(lender, ALL, n=n)) for n in (60, 8000))
    assert (few.state_of(strongest), many.state_of(strongest)) == (State.UNKNOWN, State.OK)


def test_a_score_that_is_better_on_live_outcomes_reaches_the_first_page(lender):
    noise = np.random.default_rng(9).normal(size=len(lender.table))
    frame = lender.table.frame.assign(bureau=600 - 5 * lender.table.frame["debt"] + 50 * noise)
    project = replace(
        lender,
        table=replace(lender.table, frame=frame, columns=describe_columns(frame)),
        comparison=ComparisonPlan(columns=("bureau",)),
    )
    rows, probability = WORLD.draw(3, 4000, times=1.5)
    assert "lack their columns" in " ".join(record_of(project, rows).notes)
    project = with_live_cases(project, rows.assign(bureau=600 - 300 * probability))
    (rival,) = monitor(project).rivals
    ginis = [2 * roc_auc_score(rows["bad"], s) - 1 for s in (probability, scores_of(lender, rows))]
    assert [rival.gini, rival.policy_gini] == pytest.approx(ginis) and rival.is_better
    page = list(opening(gather(project, Progress())))
    texts = [b.text for b in page if isinstance(b, Text)]
    texts += [item for b in page if isinstance(b, Bullets) for item in b.items]
    assert texts[0].startswith("On live cases (Act)") and "of the approved went bad" in texts[0]
    assert any('"bureau" is better than the policy' in text for text in texts)
    assert not any("No check raised" in text for text in texts)


def test_an_update_on_approved_loans_alone_keeps_the_approval_rate(found):
    project = replace(found, policy=policy_of(found))
    project = with_live_cases(project, booked(project, way=1))
    after = apply_edit(project.policy, propose_update(project, Progress()).edit, project.table)
    rows = WORLD.draw(4, 20_000)[0]
    before, now = (
        (score_rows(policy.rule_set, rows).score <= policy.cutoffs.refer_above).mean()
        for policy in (project.policy, after)
    )
    assert now == pytest.approx(before, abs=0.02)
