from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.services.policy.adjusting.curves import (
    approval_curve,
    decision_groups,
    score_bands,
    score_counts,
)
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.impact import policy_metrics, rule_impacts
from rulegrove.services.policy.adjusting.incumbents import PastDecisions
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.swaps import approval_by_group, compare
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.rules.scoring import score_rows


def sample_of(project, name=Rows.TRAINING):
    return project_samples(project.table, project.front.dataset)[name]


def switched(rule_set, position):
    rules = list(rule_set.rules)
    rules[position] = replace(rules[position], enabled=not rules[position].enabled)
    return replace(rule_set, rules=tuple(rules))


@pytest.mark.parametrize("rows", [Rows.TRAINING, Rows.ALL])
def test_each_rules_worth_matches_a_plain_recount(project, rows):
    rule_set, sample = switched(project.chosen_rules.rule_set, 1), sample_of(project, rows)
    frame, known = project.table.frame.iloc[sample.rows], sample.known
    matched = {rule: set(np.flatnonzero(rule.covers(frame))) for rule in rule_set.rules}
    for position, impact in enumerate(rule_impacts(rule_set, sample)):
        rule = impact.rule
        others = [other for other in rule_set.active if other is not rule]
        alike = [matched[other] for other in others if other.predicts_bad == rule.predicts_bad]
        assert impact.only == len(matched[rule].difference(*alike))
        shared = [len(matched[rule] & matched[o]) / len(matched[rule] | matched[o]) for o in others]
        assert impact.overlap == pytest.approx(max(shared))
        assert impact.bad_rate == pytest.approx(np.nanmean(sample.outcome[list(matched[rule])]))
        scores = score_rows(switched(rule_set, position), frame).score
        expected = roc_auc_score(sample.bad[known], scores[known])
        assert impact.auc_if_switched == pytest.approx(expected)


def test_with_every_rule_off_nothing_is_ranked(project):
    rule_set = project.chosen_rules.rule_set
    off = replace(rule_set, rules=tuple(replace(rule, enabled=False) for rule in rule_set.rules))
    assert policy_metrics(off, Cutoffs.of(off), sample_of(project)).auc == 0.5
    assert all(impact.only == impact.matched for impact in rule_impacts(off, sample_of(project)))


def test_the_approval_curve_and_loss_match_a_worked_example():
    frame = pd.DataFrame({"amount": [100.0, 300, 200, 400, 900]})
    sample = Sample(Rows.ALL, frame, np.arange(5), np.array([0, 1, 0, 1, np.nan]))
    counts = score_counts(np.array([1.0, 2, 2, 3, 1]), sample, "amount")
    curve = approval_curve(counts)
    assert curve.approval_rate == pytest.approx([0.4, 0.8, 1])
    assert curve.bad_rate == pytest.approx([0, 1 / 3, 0.5])
    assert curve.loss_rate == pytest.approx([0, 0.5, 0.7])
    assert [group.rows for group in decision_groups(counts, Cutoffs(1, 2))] == [2, 2, 1]


def test_a_dragged_cutoff_is_short_and_approves_the_share_it_was_dragged_to(project):
    sample = sample_of(project)
    scores = sample.scores(project.chosen_rules.rule_set)
    curve = approval_curve(score_counts(scores, sample))
    for rate in curve.approval_rate:
        cutoff = curve.cutoff_near(rate)
        assert np.mean(scores <= cutoff) == pytest.approx(rate) and cutoff == round(cutoff, 4)


def test_bands_hold_every_row_once_and_a_vote_predicts_no_probability(project, vote):
    rule_set, sample = project.chosen_rules.rule_set, sample_of(project)
    scores = sample.scores(rule_set)
    cutoffs = Cutoffs(*np.quantile(scores, [0.45, 0.85]))
    bands = score_bands(rule_set, cutoffs, score_counts(scores, sample))
    assert sum(band.group.rows for band in bands) == len(sample)
    for band in bands:
        inside = (scores >= band.low) & (scores <= band.high)
        assert band.group.bad_rate == pytest.approx(sample.bad[inside].mean())
        assert set(decide(scores[inside], cutoffs)) == {band.group.name}
        if project is vote:
            assert np.isnan(band.predicted)
        else:
            assert band.predicted == pytest.approx(np.mean(1 / (1 + 2 ** (-scores[inside] / 20))))


def test_the_swap_set_between_versions_matches_a_recount(project):
    old, sample = project.chosen_rules.rule_set, sample_of(project)
    new, cutoffs = switched(old, 0), Cutoffs.of(old)
    was, now = (sample.scores(rules) > old.cutoff for rules in (old, new))
    before, after = (replace(policy_of(project), rule_set=r, cutoffs=cutoffs) for r in (old, new))
    swaps = {swap.group.name: swap for swap in compare(before, after, sample).swaps}
    assert (was != now).any() and sum(swap.group.rows for swap in swaps.values()) == len(sample)
    for name, rows in (("Newly approved", was & ~now), ("Newly declined", now & ~was)):
        assert swaps[name].rows.tolist() == np.flatnonzero(rows).tolist()
        assert swaps[name].group.bad == sample.bad[rows].sum()


def test_past_refusals_without_an_outcome_are_not_counted_as_good(points):
    rule_set, sample = points.chosen_rules.rule_set, sample_of(points, Rows.ALL)
    past = pd.Categorical(["Accepted"] * 649 + [None] + ["Rejected"] * 50)
    sample = replace(sample, frame=sample.frame.assign(past=past))
    swaps = compare(PastDecisions("past", ("accepted",)), policy_of(points), sample).swaps
    groups = {swap.group.name: swap.group for swap in swaps}
    assert groups["Newly approved"].rows == (sample.scores(rule_set)[650:] <= rule_set.cutoff).sum()
    assert np.isnan(groups["Newly approved"].bad_rate) and groups["No past decision"].rows == 1


@pytest.mark.parametrize("column", ["personal_status_and_sex", "age_in_years"])
def test_approval_rates_by_group_match_pandas(points, column):
    rule_set, sample = points.chosen_rules.rule_set, sample_of(points)
    decisions, values = decide(sample.scores(rule_set), Cutoffs.of(rule_set)), sample.values(column)
    keys = pd.qcut(values, 5) if column == "age_in_years" else values
    expected = pd.Series(decisions == "approve", values.index).groupby(keys, observed=True).mean()
    groups = approval_by_group(decisions, sample, column)
    assert [group.approved.share for group in groups] == pytest.approx(expected.tolist())
    assert max(group.ratio for group in groups if group.rows >= 30) == 1
