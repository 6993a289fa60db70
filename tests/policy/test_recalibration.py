"""Recalibration and the fairer alternative, on simulated books whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.live import PerformanceWindow
from rulegrove.models.policy.monitoring import State, Topic
from rulegrove.models.settings.pipeline import ForestSettings, Settings
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.adjusting.fairer import adopt_removal, fairer_alternatives
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.recalibration import propose_recalibration
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.progress import Progress
from tests.policy.conftest import QUICK
from tests.simulated_books import VIEWS, World, approving, as_booked, built, with_live_cases

WORLD = World(0.1)


@pytest.fixture(scope="module")
def lender():
    settings = Settings(forest=ForestSettings(n_trees=20), rules=QUICK)
    project = approving(built(WORLD.draw(1, 5000)[0], settings), 0.7)
    return edit_project(project, edits.SetGrades(Grades(("A", "B", "C"), (0.05, 0.15))))


def a_year_on(project, rows, months=None):
    window = edits.SetWindow(PerformanceWindow(12, "2017-01"))
    return edit_project(with_live_cases(project, rows, months), window)


@pytest.mark.parametrize("view", VIEWS[:2])
def test_probabilities_and_expectations_move_and_the_ranking_stays(lender, view):
    rows = as_booked(lender, *WORLD.draw(2, 8000, times=1.7), view, seed=1)
    project = a_year_on(lender, rows)
    record, found = monitor(project), propose_recalibration(project)
    assert record.verdict.finding(Topic.BAD_RATE).state is State.ACT and record.grades[1].differs
    moved = edit_project(project, found.edit)
    old, new = (score_rows(p.policy.rule_set, rows).score for p in (project, moved))
    assert set(new - old) == {found.edit.points} and found.is_clear
    assert probability(new).mean() == pytest.approx(rows["bad"].mean(), rel=0.02)
    approved = tuple((scores <= project.policy.cutoffs.refer_above).mean() for scores in (old, new))
    assert found.effects[1].approval_rates == pytest.approx(approved)
    assert propose_recalibration(moved).edit.points == 0
    for times, state in ((1.7, State.OK), (3, State.ACT)):  # Later loans, which it has not seen.
        later = edit_project(moved, edits.CountBatch(0, counts=False))
        later = a_year_on(later, as_booked(moved, *WORLD.draw(3, 8000, times), view, seed=1))
        assert monitor(later).verdict.finding(Topic.BAD_RATE).state is state


def test_immature_loans_do_not_count(lender):
    young = a_year_on(lender, WORLD.draw(2, 3000, times=0.2)[0], ["2016-11"] * 3000)
    with pytest.raises(InputError, match="mature"):
        propose_recalibration(young)
    found = propose_recalibration(a_year_on(young, WORLD.draw(3, 3000)[0]))
    assert found.edit.cases == 3000 and not found.is_clear


def test_a_refit_and_a_restored_version_keep_their_level(lender):
    saved = edit_project(lender, edits.SaveVersion("Before"))
    moved = edit_project(saved, edits.Recalibrate(15, 15.0, 1000))
    plain, kept = (edit_project(p, edits.RefitPoints()).policy.rule_set for p in (saved, moved))
    assert kept.base == plain.base + 15
    assert edit_project(moved, edits.RestoreVersion("Before")).policy.drift == 0


def test_a_proxy_is_named_and_its_removal_is_priced(lender):
    policy, frame = lender.policy, lender.table.frame
    is_poorer = frame["income"] * np.random.default_rng(0).lognormal(0, 0.2, len(frame)) < 42_000
    frame = frame.assign(group=pd.Categorical(np.where(is_poorer, "x", "y")), any=frame["channel"])
    sample = replace(training_sample(lender.table, policy.front.dataset), frame=frame)
    assert fairer_alternatives(policy, sample, "any", Progress()) is None
    found = fairer_alternatives(policy, sample, "group", Progress())
    best = max(found.alternatives, key=lambda alternative: alternative.ratio)
    assert "income" in [test.column for test in found.causes[0].source.conditions]
    assert (found.lowest.name, best.removal.column) == ("x", "income")
    assert found.present.ratio == pytest.approx(found.lowest.ratio) and best.ratio > 0.9

    fairer = adopt_removal(best.removal, lender).policy
    old, new = (sample.scores(p.rule_set) for p in (policy, fairer))
    cost = 2 * (roc_auc_score(sample.bad, old) - roc_auc_score(sample.bad, new))
    assert best.gini_cost[0] == pytest.approx(cost) and cost > 0
    approved = pd.Series(new <= fairer.cutoffs.refer_above)
    rates = approved.groupby(sample.values("group").to_numpy()).mean()
    assert rates.min() / rates.max() == pytest.approx(best.ratio, abs=0.02)
    assert approved.mean() == pytest.approx(0.7, abs=0.03)
    assert probability(new).mean() == pytest.approx(probability(old).mean(), rel=0.02)
