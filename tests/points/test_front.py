from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.rules import Interval, Rule
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.progress import Cancelled, Progress
from tests.points.loans import loans, rule_sets, search, with_forest
from tests.tables import table_of


@pytest.fixture(scope="module")
def german_points(german_points):
    """The sample's Compact rules."""
    settings = german_points.settings.changed(rules=RuleSettings(points={"style": "compact"}))
    return build_rules(replace(german_points, settings=settings), Progress())


def training(project):
    rows = project.forest.dataset.development_rows
    return project.table.frame.iloc[rows], project.forest.dataset.outcome[rows] == 1


def test_members_grow_in_size_and_in_their_true_training_auc(german_points):
    frame, bad = training(german_points)
    members = german_points.front.members
    aucs = [roc_auc_score(bad, score_rows(m.rule_set, frame).score) for m in members]
    assert [member.training_auc for member in members] == pytest.approx(aucs)
    assert np.all(np.diff(aucs) > 0)
    assert np.all(np.diff([len(member.rule_set.rules) for member in members]) > 0)
    assert len(members) >= 12


def test_points_are_whole_and_agree_with_each_rules_own_bad_rate(german_points):
    frame, bad = training(german_points)
    for rule_set in rule_sets(german_points.front):
        matches = score_rows(rule_set, frame).matches
        assert len(np.unique([*matches, *~matches], axis=0)) == 2 * len(matches)
        assert [r.id for r in rule_set.rules] == [f"R{n + 1}" for n in range(len(matches))]
        assert rule_set.base == round(rule_set.base)
        for rule, matched in zip(rule_set.rules, matches, strict=True):
            assert rule.weight == round(rule.weight) != 0
            assert (rule.weight > 0) == rule.predicts_bad == (bad[matched].mean() > bad.mean())
            assert rule.source_tree in german_points.pruned.kept or len(rule.conditions) == 1


def test_the_default_is_the_smallest_member_that_is_nearly_best(german_points, lending):
    front = german_points.front
    ginis = [2 * member.training_auc - 1 for member in front.members]
    least = front.settings.points.knee_share * ginis[-1]
    assert ginis[front.default - 1] < least <= ginis[front.default]
    best = search(lending, pick="best")
    assert best.default == len(best.members) - 1


def test_the_sample_comes_close_to_its_forest_on_test_rows(german_points):
    dataset = german_points.forest.dataset
    rows, rule_set = dataset.test_rows, german_points.front.members[-1].rule_set
    own = score_rows(rule_set, german_points.table.frame).score[rows]
    forest = roc_auc_score(dataset.outcome[rows], german_points.forest.outputs[rows, 1])
    assert roc_auc_score(dataset.outcome[rows], own) > forest - 0.03


@pytest.mark.parametrize("search_rows", [32_000, 1000])
def test_planted_rules_are_found_with_their_points(search_rows):
    project = with_forest(loans(6000), find_special_codes=False)
    front = search(project, max_rules=3, points={"search_rows": search_rows, "style": "clear"})
    frame, found = project.table.frame, front.members[-1].rule_set.rules
    northern_debt = (frame.debt > 60) & (frame.region == "north")
    for planted, log_odds in ((northern_debt, 3), (frame.income.isna(), 2)):
        (rule,) = [rule for rule in found if np.mean(rule.covers(frame) == planted) > 0.99]
        assert rule.weight == pytest.approx(log_odds * 20 / np.log(2), rel=0.2)


@pytest.mark.parametrize("undersample", [False, True])
def test_probabilities_and_flags_match_the_true_bad_rate(undersample):
    project = with_forest(loans(), undersample=undersample)
    frame, bad = training(project)
    scores = score_rows(search(project).members[-1].rule_set, frame)
    assert probability(scores.score).mean() == pytest.approx(bad.mean(), abs=0.005)
    assert scores.flagged.mean() == pytest.approx(bad.mean(), abs=0.05)


def test_every_generation_is_published_with_a_fair_estimate(lending):
    seen = []
    front = search(lending, Progress(on_partial=seen.append))
    assert [generation.number for generation in seen] == list(range(6))
    assert set(seen[-1].front) <= set(seen[-1].population)
    estimates, largest = dict(seen[-1].front), front.members[-1]
    # Only the finished set's estimate allows for the safeguard on blanks.
    assert estimates[len(largest.rule_set.rules)] == pytest.approx(largest.estimated_auc, abs=0.002)
    assert largest.estimated_auc < largest.training_auc


def test_stop_keeps_the_front_so_far(lending):
    progress = Progress(on_partial=lambda generation: generation.number == 2 and progress.stop())
    front = search(lending, progress)
    assert (front.generations, front.stopped_early) == (2, True)
    assert len(front.members) > 3


def test_stop_before_the_first_generation_still_gives_a_rule(lending):
    progress = Progress()
    progress.stop()
    front = search(lending, progress)
    assert front.stopped_early
    assert len(front.members[0].rule_set.rules) == 1


@pytest.mark.parametrize("stage", ["Collecting", "Refining", "Searching", "Giving"])
def test_cancel_ends_every_stage(lending, stage):
    progress = Progress(lambda activity, *_: activity.startswith(stage) and progress.cancel())
    with pytest.raises(Cancelled):
        search(lending, progress)


def test_given_rules_join_the_search_on_the_present_cuts(lending):
    good = search(lending, max_rules=3).members[-1].rule_set

    def nudged(condition):
        is_interval = isinstance(condition, Interval)
        return replace(condition, low=condition.low + 0.3) if is_interval else condition

    rules = [replace(r, conditions=tuple(map(nudged, r.conditions))) for r in good.rules]
    given = replace(good, rules=(*rules, Rule("X", (Interval("gone", high=1),), True)))
    stopped = Progress()
    stopped.stop()  # So the search can build no set of three by itself.
    assert search(lending, stopped, [given], max_rules=3).members[-1].rule_set == good


def test_a_meaningless_column_of_many_labels_earns_no_place():
    """Sorted by their training bad rate, forty random branches look like a strong signal."""
    frame = loans(4000).frame
    branches = np.random.default_rng(1).integers(0, 40, len(frame))
    project = with_forest(table_of(frame.assign(branch=[f"b{n}" for n in branches])))
    rule_set = search(project, max_rules=6, pick="best").members[-1].rule_set
    assert {"debt", "region", "income", "term"} <= set(rule_set.columns)
    assert "branch" not in rule_set.columns
