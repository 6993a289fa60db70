import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from rulegrove.models.bins import CategoryBins, NumberBins
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.methods.vote.candidates import (
    Candidate,
    as_rules,
    candidate,
    shortened,
    smoothed_precision,
    ways,
)
from rulegrove.services.methods.vote.preselection import count_marks, preselect
from rulegrove.services.methods.vote.rows import SearchRows, search_rows
from rulegrove.services.methods.vote.space import VoteSpace
from rulegrove.services.rules.boxes import box_conditions, code_set
from rulegrove.services.rules.scoring import vote_score
from rulegrove.services.rules.snapping import snapped_box
from rulegrove.services.runtime.progress import Progress


def rule(correct=1, matched=1, length=1, says_bad=True, rows=1):
    return Candidate(tuple((c, 1) for c in range(length)), 0, rows, matched, correct, says_bad)


def space_of(rules, bad, **settings):
    rows = SearchRows(np.zeros((len(bad), 1), dtype=np.uint8), np.array(bad, dtype=bool))
    return VoteSpace(rules, rows, RuleSettings(**settings), Progress())


WORKED = [
    rule(*r) for r in ((18, 20, 2), (9, 9, 4), (30, 50, 1), (3, 3, 6), (24, 30, 5), (5, 8, 2))
]


@pytest.fixture(scope="module")
def leaves(german_vote):
    forest = german_vote.forest
    nodes = [node for node in ways(forest, range(5), Progress()) if node.is_leaf]
    return nodes, SearchRows.of(forest.dataset, forest.dataset.training_rows)


def test_worked_marks_and_size():
    assert count_marks(WORKED, 0.5).tolist() == [3, 1, 2, 1, 1, 1]
    candidates, marks, _ = preselect(WORKED, 0.5)
    assert (candidates, marks) == ([WORKED[0], WORKED[2]], [3, 2])
    assert_allclose(space_of(candidates, [1, 0]).objectives([(0,), (0, 1)])[:, 1], [2 / 3, 1])


def test_each_ranking_marks_exactly_its_share():
    assert count_marks([rule(n, 100) for n in range(100)], 0.07).sum() == 3 * 7


def test_a_class_without_a_candidate_gets_its_best_rule_and_a_note():
    good = [rule(2, 4, 7, says_bad=False), rule(2, 2, 7, says_bad=False)]
    candidates, _, notes = preselect([*WORKED, *good], 0.3)
    assert [c for c in candidates if not c.predicts_bad] == [good[1]]
    assert "no rule that says good" in notes[0]


def test_worked_votes():
    bad_votes, good_votes = np.array([[2, 0, 1, 0, 0, 1]]), np.array([[0, 0, 1, 0, 1, 0]])
    assert_allclose(vote_score(bad_votes, good_votes)[0], [5 / 6, 0.5, 0.5, 0.5, 0.25, 0.75])
    errors = space_of([rule()], [1, 1, 1, 0, 0, 0]).errors(bad_votes, good_votes)
    assert 1 - errors[0] == pytest.approx(0.6667, abs=5e-5)


def test_the_search_auc_is_scikit_learns_even_with_hundreds_of_votes():
    rng = np.random.default_rng(0)
    bad, matches, says_bad = (
        rng.random(90) < 0.4,
        rng.random((700, 90)) < 0.8,
        rng.random(700) < 0.5,
    )
    rules = [rule(says_bad=s, rows=code_set(m)) for s, m in zip(says_bad, matches, strict=True)]
    subsets = [tuple(range(n)) for n in (1, 7, 700)]
    for subset, (error, _) in zip(subsets, space_of(rules, bad).objectives(subsets), strict=True):
        own, side = matches[: len(subset)], says_bad[: len(subset)]
        score = (own[side].sum(axis=0) + 0.5) / (own.sum(axis=0) + 1)
        assert 1 - error == pytest.approx(roc_auc_score(bad, score))


@pytest.mark.parametrize(("guided", "gains"), [(False, 0.5), (True, 1.5)])
def test_mutation_adds_as_many_rules_as_it_drops_or_if_guided_three_times_as_many(guided, gains):
    own = {"guided_mutation": guided}
    space, rng = space_of([rule()] * 1000, [1, 0], vote=own), np.random.default_rng(0)
    parent = tuple(range(10))
    children = [set(child) for _ in range(1000) for child in space.breed(parent, parent, rng)]
    assert np.mean([len(child - set(parent)) for child in children]) == pytest.approx(
        gains, abs=0.06
    )
    assert np.mean([len(set(parent) - child) for child in children]) == pytest.approx(0.5, abs=0.06)


def test_every_row_matches_exactly_one_rule_of_each_tree(german_vote, leaves):
    nodes, rows = leaves
    dataset = german_vote.forest.dataset
    frame = german_vote.table.frame.iloc[dataset.training_rows]
    for tree in range(2):
        own = [candidate(node.steps, tree, rows) for node in nodes if node.tree == tree]
        matches = pd.DataFrame([r.covers(frame) for r in as_rules(own, dataset.bins)])
        assert (matches.sum() == 1).all()
        assert sorted(matches.sum(axis=1)) == sorted(r.matched for r in own)


def test_shortening_widens_a_rule_and_keeps_its_precision(leaves):
    nodes, rows = leaves
    saved = 0
    for node in nodes:
        whole = candidate(node.steps, 0, rows)
        short = candidate(shortened(node.steps, rows, 0.05), 0, rows)
        same_class = short.predicts_bad == whole.predicts_bad
        correct = short.correct if same_class else short.matched - short.correct
        assert short.length <= whole.length and short.rows & whole.rows == whole.rows
        assert smoothed_precision(correct, short.matched) >= whole.precision - 0.05
        saved += whole.length - short.length
    assert saved > len(nodes)


@pytest.mark.parametrize(
    ("settings", "bad", "good"),
    [({}, 225, 225), ({"balance": False}, 225, 525), ({"max_rows": 100}, 50, 50)],
)
def test_the_rows_searched_are_training_rows_balanced_and_capped(german_vote, settings, bad, good):
    dataset = german_vote.forest.dataset
    rows = search_rows(dataset, VoteSettings(**settings))
    assert set(rows) <= set(dataset.training_rows)
    assert np.bincount(dataset.outcome[rows].astype(int)).tolist() == [good, bad]


def test_an_old_rule_snaps_to_the_nearest_cuts():
    bins = (
        NumberBins("age", (20, 30, 40), True),
        CategoryBins("job", (("a",), ("b",), ("c",), ()), 3, 0),
    )
    old = Rule("R9", (Interval("age", 22, 39, True), CategorySet("job", ("B", "gone"))), True)
    snapped = box_conditions(snapped_box(old, bins), bins)
    assert snapped == (Interval("age", 20, 40, True), CategorySet("job", ("b",)))
    for lost in (Interval("income", 1), Interval("job", 1), Interval("age", 29, 31)):
        assert snapped_box(Rule("R1", (lost,), True), bins) is None
