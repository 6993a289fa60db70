from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score

from rulegrove.models.research.fuzzy import FuzzyNode, FuzzyTree
from rulegrove.models.settings.fuzzy import Formula, FuzzySettings, Voting
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_trees import Trees
from rulegrove.services.data.preparing.raw_inputs import raw_values
from rulegrove.services.research.fuzzy.precision_recall import precision_recall
from rulegrove.services.research.fuzzy.weather import weather_example
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.fuzzy.forests import FuzzyForest, class_weights, grow_fuzzy_forest
from rulegrove.services.teachers.fuzzy.one_tree import example_tree, follow_row
from tests.small_tables import inputs_of, mixed_table, weather_inputs
from tests.tables import table_of

INPUTS = weather_inputs()
WEATHER_TREE = grow_fuzzy_forest(
    INPUTS,
    FuzzySettings(columns_tried=4, formula="entropy_per_branch"),
    0,
    Progress(),
    np.ones((1, 14), dtype=int),
)


def stumps(counts, weights):
    """A forest whose trees are single leaves."""
    numbers, zeros = np.arange(len(counts)), np.zeros(len(counts), dtype=int)
    nothing = zeros * np.nan
    trees = Trees(numbers, zeros, numbers, zeros, np.array(counts), zeros + LEAF, nothing, nothing)
    return FuzzyForest(trees, zeros * 1.0, np.array(weights)), numbers[:, None]


def test_the_weather_tree():
    tree = example_tree(WEATHER_TREE, INPUTS.columns, None)
    assert tree.threshold == pytest.approx(-0.4295, abs=1e-4)
    found = [
        (n.parent, n.condition and describe_condition(n.condition), n.counts) for n in tree.nodes
    ]
    assert found == [
        (0, None, (9, 5)),
        (0, 'humidity is "high"', (3, 4)),
        (0, 'humidity is "normal"', (6, 1)),
        (1, 'outlook is "overcast"', (2, 0)),
        (1, 'outlook is "rainy"', (1, 1)),
        (1, 'outlook is "sunny"', (0, 3)),
        (2, 'windy is "F"', (4, 0)),
        (2, 'windy is "T"', (2, 1)),
        (4, 'windy is "F"', (1, 0)),
        (4, 'windy is "T"', (0, 1)),
        (7, 'outlook is "overcast"', (1, 0)),
        (7, 'outlook is "rainy"', (0, 1)),
        (7, 'outlook is "sunny"', (1, 0)),
    ]
    importances = [node.importance for node in tree.nodes if node.importance is not None]
    assert_allclose(importances, [-0.3183, 0.0427, -0.0977, 0.5, 0.3061], atol=1e-4)


@pytest.mark.parametrize(
    ("threshold", "leaves", "right"), [(None, 8, 14), (-0.5, 8, 14), (0, 5, 13), (0.1, 2, 10)]
)
def test_cutting_the_weather_tree(threshold, leaves, right):
    ends = WEATHER_TREE.trees.route(INPUTS.values)
    verdicts = WEATHER_TREE.decide(ends, threshold, Voting.MAJORITY)
    assert WEATHER_TREE.leaves_per_tree(threshold) == leaves
    assert np.sum(verdicts.classes == INPUTS.classes) == right


def test_fuzzy_probabilities_of_the_cut_weather_nodes():
    tree = example_tree(WEATHER_TREE, INPUTS.columns, 0.1)
    assert_allclose(tree.class_weights, [5 / 14, 9 / 14])
    assert [node.is_cut for node in tree.nodes] == [False, True, True] + [False] * 5
    assert [node.splits_below for node in tree.nodes[:3]] == [5, 2, 2]
    for probabilities in (
        [tree.fuzzy_probabilities(1), tree.fuzzy_probabilities(2)],
        WEATHER_TREE.fuzzy_probabilities[1:3],
    ):
        assert_allclose(probabilities, [(0.1531, 0.3673), (0.3061, 0.0918)], atol=1e-4)


def test_weights_can_overturn_a_majority():
    forest, ends = stumps([(3, 2)], class_weights(np.array([9, 5])))
    assert_allclose(forest.fuzzy_probabilities[0], [0.2143, 0.2571], atol=1e-4)
    assert forest.decide(ends, None, Voting.MAJORITY).classes[0] == 1
    leaf = FuzzyNode(0, None, (3, 2), None, False, 0)
    assert FuzzyTree((leaf,), 0, (5 / 14, 9 / 14)).verdict(0) == 1


def test_weights_of_many_classes_and_of_an_absent_one():
    assert_allclose(class_weights(np.array([50, 30, 20, 0])), [0.1935, 0.3226, 0.4839, 0], 1e-3)


def test_the_voting_modes_differ_and_the_sum_settles_a_tied_vote():
    forest, ends = stumps([(4, 0), (4, 0), (0, 4)], (0.2, 0.8))
    assert forest.decide(ends, None, Voting.MAJORITY).classes[0] == 0
    assert forest.decide(ends, None, Voting.SUM).classes[0] == 1
    assert_allclose(forest.decide(ends, None, Voting.SUM).scores[0], [1 / 3, 2 / 3])
    assert forest.decide(ends[1:], None, Voting.MAJORITY).classes[0] == 1


def test_raising_the_threshold_never_adds_leaves_and_never_cuts_a_root():
    forest = grow_fuzzy_forest(inputs_of(mixed_table()), FuzzySettings(n_trees=20), 0, Progress())
    leaves = [forest.leaves_per_tree(threshold) for threshold in np.linspace(-1, 0.6, 17)]
    assert leaves == sorted(leaves, reverse=True)
    assert leaves[0] > leaves[-1] >= 2


def test_with_equal_class_counts_the_weights_change_no_decision():
    frame = mixed_table().frame.groupby("y").head(100).reset_index(drop=True)
    inputs = inputs_of(table_of(frame))
    forest = grow_fuzzy_forest(inputs, FuzzySettings(n_trees=15), 0, Progress())
    ends, unweighted = forest.trees.route(inputs.values), replace(forest, class_weights=np.ones(2))
    for voting in Voting:
        assert np.array_equal(
            forest.decide(ends, -0.2, voting).classes, unweighted.decide(ends, -0.2, voting).classes
        )


def test_a_gap_or_a_new_label_stops_a_row_at_the_split():
    later = table_of(
        {
            "outlook": ["foggy", None, "sunny"],
            "temperature": ["hot"] * 3,
            "humidity": ["high", "high", None],
            "windy": ["T"] * 3,
        }
    )
    ends = WEATHER_TREE.trees.route(raw_values(INPUTS.columns, later.frame))
    assert WEATHER_TREE.trees.counts[ends[0]].tolist() == [[3, 4], [3, 4], [9, 5]]


@pytest.mark.parametrize("threshold", [None, -0.3])
def test_the_drawn_tree_sends_every_row_where_the_forest_does(threshold):
    table = mixed_table(150)
    inputs = inputs_of(table, special_codes={"months": (-7,)})
    forest = grow_fuzzy_forest(inputs, FuzzySettings(n_trees=3), 0, Progress())
    tree = example_tree(forest, inputs.columns, threshold)
    ends = forest.trees.route(raw_values(inputs.columns, table.frame))[tree.number - 1]
    for row, node in enumerate(forest.deciding_nodes(threshold)[ends]):
        path = follow_row(tree, table.frame, row)
        assert len(path) == forest.trees.depth[node] + 1
        assert_allclose(tree.fuzzy_probabilities(path[-1]), forest.fuzzy_probabilities[node])


@pytest.mark.parametrize(("n_classes", "n_rows"), [(2, 80), (3, 80), (2, 20_000)])
def test_average_precision_matches_scikit_learn_and_the_area_under_the_steps(n_classes, n_rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_rows)
    scores = np.round(rng.normal(size=(n_rows, n_classes)) + np.eye(n_classes)[truth], 2)
    curve = precision_recall("any", truth, scores)
    classes = range(n_classes == 2, n_classes)
    expected = np.mean([average_precision_score(truth == k, scores[:, k]) for k in classes])
    assert curve.average_precision == pytest.approx(expected)
    assert np.diff(curve.recall, prepend=0) @ curve.precision == pytest.approx(expected, abs=0.005)
    assert len(curve.recall) <= 200


def test_the_default_importance_cuts_a_useless_split_and_keeps_a_strong_one_of_many_values():
    rng = np.random.default_rng(0)
    first, strong = rng.random(4000) < 0.5, rng.integers(4, size=4000)
    bad = rng.random(4000) < np.where(first, 0.03, np.array([0.3, 0.5, 0.7, 0.9])[strong])
    inputs = inputs_of(table_of(first=first * 1, strong=np.array(list("abcd"))[strong], y=bad * 1))
    cut = {}
    for formula in ("gain_per_branch", "entropy_per_branch"):
        settings = FuzzySettings(columns_tried=2, formula=formula)
        forest = grow_fuzzy_forest(inputs, settings, 0, Progress(), np.ones((1, 4000), dtype=int))
        useless, telling = forest.trees.merit[[2, 1]]
        cut[formula] = "useless" if useless < telling else "telling"
    assert cut == {"gain_per_branch": "useless", "entropy_per_branch": "telling"}
    assert FuzzySettings().formula == "gain_per_branch"


def test_the_worked_example_is_the_weather_table():
    old, new = (weather_example(f) for f in (Formula.ENTROPY_PER_BRANCH, Formula.GAIN_PER_BRANCH))
    assert_allclose(old.importances, [-0.3801, -0.5976, -0.3183, -0.4220], atol=1e-4)
    assert_allclose(new.gains, [0.247, 0.029, 0.152, 0.048], atol=1e-3)  # Quinlan's own.
    assert_allclose(new.importances, np.divide(new.gains, [3, 3, 2, 2]), atol=1e-9)
