from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import ForestSettings, PruningSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.methods.vote.search import search_vote
from rulegrove.services.pipeline import grow
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.rules.front_view import front_view
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Cancelled, Progress
from rulegrove.services.teachers.pruning.prune import prune

SMALL = {"population": 20, "generations": 8}


def search(project, progress=None, start_from=(), vote=None, **limits):
    settings = RuleSettings(method="vote", vote={**SMALL, **(vote or {})}, **limits)
    return search_vote(project.table, project.pruned, settings, progress or Progress(), start_from)


def test_the_front_is_what_its_rules_score(german_vote):
    front = german_vote.front
    rows = front.dataset.development_rows
    for member in front.members:
        rules = member.rule_set.rules
        scores = score_rows(member.rule_set, german_vote.table.frame.iloc[rows])
        expected = roc_auc_score(front.dataset.outcome[rows], scores.score)
        assert member.training_auc == pytest.approx(expected)
        assert len(np.unique(scores.matches, axis=0)) == len(rules)
        assert [rule.id for rule in rules] == [f"R{n + 1}" for n in range(len(rules))]
        assert {rule.source_tree for rule in rules} <= set(front.teacher.kept)


def test_no_member_dominates_another_and_the_default_is_small_and_nearly_best(german_vote):
    members, default = german_vote.front.members, german_vote.front.default
    for smaller, larger in pairwise(members):
        assert smaller.rule_set.n_conditions < larger.rule_set.n_conditions
        assert smaller.training_auc < larger.training_auc
    areas = [member.training_auc for member in members]
    assert areas[default - 1] < areas[-1] - 0.01 <= areas[default]
    best = search(german_vote, pick="best", vote={"pick_tolerance": 0.2})
    assert best.default == len(best.members) - 1


def test_each_generation_is_published_and_the_best_never_worsens(german_vote):
    seen = []
    front = search(german_vote, Progress(on_partial=seen.append))
    assert [generation.number for generation in seen] == list(range(9))
    best = [max(area for _, area in generation.front) for generation in seen]
    assert best == sorted(best) and best[-1] > best[0]
    assert search(german_vote).members == front.members


def test_stop_keeps_the_front_so_far_and_cancel_keeps_nothing(german_vote):
    progress = Progress(on_partial=lambda generation: generation.number == 3 and progress.stop())
    front = search(german_vote, progress)
    assert (front.generations, front.stopped_early) == (3, True)
    progress = Progress(on_partial=lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        search(german_vote, progress)


@pytest.mark.parametrize("shorten", [False, True])
def test_every_limit_holds(german_vote, shorten):
    limits = {"max_rules": 4, "max_conditions": 6, "max_rule_length": 2, "min_coverage": 0.15}
    front = search(german_vote, vote={"shorten": shorten}, **limits)
    frame = german_vote.table.frame.iloc[front.dataset.development_rows]
    for rule_set in (member.rule_set for member in front.members):
        assert len(rule_set.rules) <= 4 and rule_set.n_conditions <= 6
        assert all(
            len(r.conditions) <= 2 and r.covers(frame).mean() >= 0.15 for r in rule_set.rules
        )


@pytest.mark.parametrize(
    ("name", "direction", "sign"),
    [("duration_in_month", "raises", 1), ("age_in_years", "lowers", -1)],
)
def test_the_score_is_monotone_in_a_directed_column(german_vote, name, direction, sign):
    frames = [german_vote.table.frame.assign(**{name: float(n)}) for n in range(2, 62, 6)]

    def steps(**limits):
        rule_set = search(german_vote, vote={"phi": 0.6}, **limits).members[-1].rule_set
        return sign * np.diff([score_rows(rule_set, frame).score for frame in frames], axis=0)

    directed = steps(directions={name: direction})
    assert steps(may_turn=(name,)).min() < 0 <= directed.min() < directed.max()


def test_a_search_starts_from_existing_rules(german_vote):
    old = search(german_vote, vote={"shorten": True, "generations": 30}).members[-1].rule_set
    seen = []
    tiny = {"generations": 1, "phi": 0.01, "population": 4}
    front = search(german_vote, Progress(on_partial=seen.append), [old], tiny)
    assert front.n_candidates > search(german_vote, vote=tiny).n_candidates
    assert max(seen[0].population, key=lambda point: point[1])[0] == old.n_conditions
    inherited = {rule.conditions for rule in front.members[-1].rule_set.rules}
    assert len(inherited & {rule.conditions for rule in old.rules}) > len(old.rules) / 2


def test_the_labels_of_test_rows_change_no_rule(german_vote):
    dataset, table = german_vote.forest.dataset, german_vote.table
    frame = table.frame.copy()
    frame.loc[dataset.test_rows, "creditability"] = "bad"
    rows, changed = (dataset.training_rows, dataset.test_rows), replace(table, frame=frame)
    pruned = Fold(changed, german_vote.settings, None, rows, 0, Progress()).pruned
    front = search_vote(changed, pruned, german_vote.settings.rules, Progress())
    assert front.members == german_vote.front.members


def test_trees_without_a_split_are_refused_in_words(german):
    settings = german.settings.changed(forest=ForestSettings(n_trees=3, min_leaf_rows=5000))
    pruned = prune(grow(german.table, settings, Progress()), PruningSettings(), Progress())
    with pytest.raises(InputError, match="The trees give no rule"):
        search(replace(german, pruned=pruned))


def test_the_search_ends_when_it_has_converged_which_is_not_a_stop(german_vote):
    seen = []
    own = {"generations": 600, "patience": 4}
    front = search(german_vote, Progress(on_partial=seen.append), vote=own)
    best = np.array([max(area for _, area in generation.front) for generation in seen])
    rises = best[4:] - best[:-4]
    assert rises[-1] < 0.003 <= rises[:-1].min()
    assert front.generations < 600 and not front.stopped_early and not front.notes
    assert "still improving" in search(german_vote, vote={"generations": 6, "patience": 5}).notes[0]


def test_every_broad_rule_matches_a_twentieth_of_the_training_rows(german_vote):
    rows = german_vote.table.frame.iloc[german_vote.front.dataset.development_rows]

    def narrowest(variant):
        members = search(german_vote, vote={"variant": variant}).members
        return min(rule.covers(rows).mean() for m in members for rule in m.rule_set.rules)

    assert narrowest("published") < 0.05 <= narrowest("broad")


def test_the_front_is_plotted_by_the_conditions_that_the_search_minimises(german_vote):
    seen = []
    front = search(german_vote, Progress(on_partial=seen.append))
    sizes = [member.rule_set.n_conditions for member in front.members]
    assert list(front_view(front).sizes) == sizes
    assert seen[-1].counts_conditions and set(sizes) <= {size for size, _ in seen[-1].front}
