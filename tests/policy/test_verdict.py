"""The verdict, on made-up loans whose truth is known."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.monitoring import Grouping, State, Topic
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.periods import group_months
from rulegrove.services.policy.monitoring.trials import Trial
from rulegrove.services.presenting.updates import describe_update
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.progress import Progress


def applicants(seed, n=4000, strength=1.0, level=-1.6, year=2015):
    rng = np.random.default_rng(seed)
    debt, income = rng.normal(size=(2, n))
    return pd.DataFrame(
        {
            "loan_id": [f"L{seed}-{row}" for row in range(n)],
            "opened": [f"{year}-{month:02d}-01" for month in rng.integers(1, 13, n)],
            "debt": (50 + 10 * debt).round(1),
            "income": (5000 + 1000 * income).round(),
            "home": rng.choice(["own", "rent"], n),
            "bad": 1 * (rng.random(n) < expit(level + strength * (debt - 0.7 * income))),
        }
    )


@pytest.fixture(scope="module")
def lender(tmp_path_factory):
    path = tmp_path_factory.mktemp("verdict") / "loans.csv"
    applicants(0, 8000, year=2014).to_csv(path, index=False)
    data = DataSettings(target="bad", bad=("1",))
    rules = RuleSettings(points=PointsSettings(style="compact", population=12, generations=4))
    settings = Settings(data=data, forest=ForestSettings(n_trees=15, max_depth=6), rules=rules)
    project = build_rules(Project(read_table(path), settings), Progress())
    cutoff = project.chosen_rules.rule_set.cutoff
    return edit_project(project, edits.SetCutoffs(Cutoffs(cutoff, cutoff)))


@pytest.fixture
def verdict_on(lender, feed):
    return lambda rows, project=lender: monitor(feed(project, rows).project).verdict


def scores_of(project, rows):
    frame = rows.astype({"debt": float, "income": float, "home": "category"})
    return score_rows(project.policy.rule_set, frame).score


def test_an_unchanged_book_is_fine_and_its_figures_match_a_recount(lender, verdict_on):
    rows = applicants(1)
    verdict, scores = verdict_on(rows), scores_of(lender, rows)
    assert [finding.state for finding in verdict.findings] == [State.OK] * 6
    assert verdict.state is State.OK and not verdict.warnings
    gini = 2 * roc_auc_score(rows["bad"], scores) - 1
    assert verdict.finding(Topic.GINI).live == pytest.approx(gini)
    approved = scores <= lender.policy.cutoffs.refer_above
    record = verdict.decisions[0]
    assert (record.share, record.bad_rate, record.expected_bad_rate) == pytest.approx(
        (approved.mean(), rows["bad"][approved].mean(), probability(scores[approved]).mean())
    )


def test_a_falling_gini_calls_for_action_although_the_scores_are_stable(verdict_on):
    verdict = verdict_on(applicants(2, strength=0.45))
    assert verdict.finding(Topic.SCORE_PSI).state is State.OK
    assert verdict.state is State.ACT and "Gini has fallen" in verdict.headline


def test_a_worse_year_shows_in_the_bad_rate_and_not_in_the_ranking(verdict_on):
    verdict = verdict_on(applicants(3, level=-1.0))
    assert verdict.finding(Topic.BAD_RATE).state is State.ACT
    assert verdict.finding(Topic.GINI).state is State.OK


def test_drift_names_the_column_and_what_moved(verdict_on):
    rows = applicants(4)
    rows.loc[:1599, "income"] = np.nan
    rows.loc[:1599, "home"] = "boat"
    drifts = {drift.column: drift for drift in verdict_on(rows).columns}
    assert drifts["debt"].state is State.OK
    for name, words in (("income", "is missing"), ("home", "not seen in training")):
        assert drifts[name].state is State.ACT and words in drifts[name].largest_move
        assert (drifts[name].development_share, drifts[name].live_share) == (0, 0.4)


def test_booked_loans_are_compared_with_those_that_would_have_been_booked(lender, verdict_on):
    rows = applicants(5)
    verdict = verdict_on(rows[scores_of(lender, rows) <= lender.policy.cutoffs.refer_above])
    assert verdict.state is State.OK and "booked loans" in verdict.warnings[0]
    assert verdict.finding(Topic.APPROVAL_RATE).state is State.UNKNOWN


def test_a_bad_last_month_is_not_hidden_by_a_good_year(verdict_on):
    late = applicants(7, 400, strength=0).assign(opened="2016-01-01")
    finding = verdict_on(pd.concat([applicants(6, 8000), late])).finding(Topic.GINI)
    assert finding.state is State.WATCH and "In 2016-01 alone" in finding.text


def test_few_young_or_unfinished_loans_are_never_called_fine(verdict_on):
    assert verdict_on(applicants(8, 40)).state is State.UNKNOWN
    young = applicants(1).assign(opened=f"{date.today():%Y-%m}-01")
    unfinished = applicants(1).astype({"bad": object})
    unfinished.loc[2000:, "bad"] = None
    for rows in (young, unfinished):
        verdict = verdict_on(rows)
        assert verdict.state is State.UNKNOWN and verdict.warnings[0].startswith("Immature")


def test_knock_outs_count_in_the_approval_rate(lender, verdict_on):
    project = edit_project(lender, edits.SetKnockOut(KnockOut("K1", "home = 'rent'", "decline")))
    rows = applicants(9)
    approved = (scores_of(lender, rows) <= lender.policy.cutoffs.refer_above) & (rows.home == "own")
    verdict = verdict_on(rows, project)
    assert verdict.finding(Topic.APPROVAL_RATE).live == pytest.approx(approved.mean())
    assert verdict.state is State.OK


@pytest.mark.parametrize(
    ("sizes", "grouping", "expected"),
    [
        ([1, 1, 300, 300, 5], "month", {"2020-01 to 2020-03": 302, "2020-04 to 2020-05": 305}),
        ([80] * 6, "quarter", {"2020-Q1": 240, "2020-Q2": 240}),
        ([3] * 12, "year", {"2020": 36}),
    ],
)
def test_periods_are_chosen_to_hold_enough_cases(sizes, grouping, expected):
    months = [f"2020-{n:02d}" for n, size in enumerate(sizes, start=1) for _ in range(size)]
    chosen, periods = group_months(pd.Series([*months, ""], dtype="str"))
    assert chosen == Grouping(grouping)
    assert periods.value_counts().to_dict() == expected | {"no date": 1}


def test_an_update_is_called_better_only_beyond_chance():
    trial = Trial(Rows.LIVE, 900, 0.70, 0.73, (-0.01, 0.07), (0.8, 0.7))
    assert "not clearly better" in describe_update([trial])
    assert "70.0% of the live cases, against 80.0%" in describe_update([trial])
    assert "is better" in describe_update([replace(trial, gain_interval=(0.01, 0.05))])


def test_the_command_gives_the_verdict_and_takes_an_update_only_when_told(lender, tmp_path, capsys):
    path, outcomes = tmp_path / "p.grove", tmp_path / "later.csv"
    save_project(lender, path, Progress())
    rows = applicants(10, 8000)
    rows.assign(debt=100 - rows["debt"]).to_csv(outcomes, index=False)
    assert run_command(["feedback", str(path), str(outcomes), "--update", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["verdict"]["state"] == "act" and printed["update"]["trials"][0]["better"]
    assert open_project(path).policy.rule_set == lender.policy.rule_set
    assert run_command(["feedback", str(path), "--accept"]) == 0
    assert capsys.readouterr().out.startswith("Act: The policy needs review.")
    assert open_project(path).policy.rule_set != lender.policy.rule_set
