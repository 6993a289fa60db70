from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import f1_score, r2_score, roc_auc_score

from rulegrove.models.rules import Rule
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.services.pipeline import grow
from rulegrove.services.rules.boxes import box_conditions, box_covers, node_boxes
from rulegrove.services.runtime.progress import Cancelled, Progress
from rulegrove.services.teachers.forest.axes import axes_of
from rulegrove.services.teachers.forest.decision_path import decision_path
from rulegrove.services.teachers.forest.performance import forest_metrics
from rulegrove.services.teachers.forest.routing import leaves_in_chunks, predict
from tests.tables import table_of


@pytest.fixture(scope="module")
def loans():
    """Gaps, a special code and labels, all of which matter to the outcome."""
    rng = np.random.default_rng(1)
    income = rng.lognormal(8, 0.5, 1500)
    months = rng.choice([-9.0, np.nan, *range(12)], 1500)
    job = rng.choice(["clerk", "smith", "none", None], 1500)
    risk = -1.5 + 2 * (months == -9) + np.isnan(months) + (job == "none") - np.log(income / 3000)
    noisy = risk + rng.logistic(size=1500)
    return table_of(
        income=income,
        months=months,
        job=job,
        status=np.where(noisy > 0, "bad", "good"),
        band=np.array(["low", "mid", "high"])[np.digitize(noisy, [-2, 0])],
        loss=noisy,
    )


def forest_for(loans, target, n_trees=60, **data):
    roles = dict.fromkeys(("status", "band", "loss"), "ignored")
    codes = {"months": (-9.0,)}
    data = DataSettings(target=target, roles=roles, special_codes=codes, seed=7, **data)
    return grow(loans, Settings(data=data, forest=ForestSettings(n_trees=n_trees)), Progress())


@pytest.mark.parametrize(("target", "bad"), [("status", ("bad",)), ("band", ()), ("loss", ())])
def test_our_arrays_give_the_outputs_of_one_scikit_learn_fit(loans, target, bad):
    forest = forest_for(loans, target, bad=bad)
    data, rows = forest.dataset, forest.dataset.training_rows
    matrix = axes_of(data.bins).matrix(data.codes)
    common = {"max_depth": 10, "min_samples_leaf": 5, "random_state": 7, "oob_score": True}
    if data.classes:
        model = RandomForestClassifier(60, **common).fit(matrix[rows], data.outcome[rows])
        expected, out_of_bag = model.predict_proba(matrix), model.oob_decision_function_
    else:
        model = RandomForestRegressor(60, max_features=1 / 3, **common)
        model.fit(matrix[rows], data.outcome[rows])
        expected, out_of_bag = model.predict(matrix)[:, None], model.oob_prediction_[:, None]
    assert_allclose(predict(forest, loans.frame), expected, atol=1e-12)
    assert_allclose(forest.outputs, expected, atol=1e-12)
    assert_allclose(forest.out_of_bag[rows], out_of_bag, atol=1e-12)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_small_draws_that_miss_a_class_give_the_trees_of_scikit_learn(weight):
    rng = np.random.default_rng(2)
    income = np.where(np.arange(900) < 4, np.nan, rng.lognormal(8, 0.5, 900))
    band = np.where(np.arange(900) % 300 == 9, "rare", rng.choice(["low", "top"], 900))
    table = table_of(income=income, age=rng.normal(40, 9, 900), band=band, weight=rng.random(900))
    data = DataSettings(target="band", roles={"weight": "weight" if weight else "ignored"}, seed=7)
    settings = Settings(data=data, forest=ForestSettings(n_trees=20, max_rows_per_tree=100))
    forest = grow(table, settings, Progress())
    data, rows = forest.dataset, forest.dataset.training_rows
    assert (data.weights is None) == (weight is None)
    matrix = axes_of(data.bins).matrix(data.codes)
    model = RandomForestClassifier(20, max_depth=10, min_samples_leaf=5, max_samples=100)
    model.set_params(random_state=7).fit(matrix[rows], data.outcome[rows], data.weights_of(rows))
    assert any(len(set(data.outcome[rows][drawn])) < 3 for drawn in model.estimators_samples_)
    assert_allclose(forest.outputs, model.predict_proba(matrix), atol=1e-12)


def test_a_printed_leaf_rule_matches_exactly_the_rows_that_reach_the_leaf(loans):
    forest = forest_for(loans, "status", n_trees=3, bad=("bad",))
    data = forest.dataset
    ((_, leaves),) = leaves_in_chunks(forest.trees, data.codes)
    boxes = [box for box in node_boxes(forest.trees, data.bins, range(3)) if box.is_leaf]
    assert len(boxes) == forest.trees.n_leaves
    for leaf in boxes:
        reach = leaves[leaf.tree] == leaf.node
        rule = Rule("R", box_conditions(leaf.box, data.bins), True)
        assert np.array_equal(rule.covers(loans.frame), reach)
        assert np.array_equal(box_covers(leaf.box, data.codes), reach)


def test_decision_paths_hold_for_the_case_and_average_to_the_forest(loans):
    forest = forest_for(loans, "status", n_trees=5, bad=("bad",))
    for row in range(20):
        case = loans.frame.iloc[[row]]
        paths = [decision_path(forest, tree, case) for tree in range(5)]
        assert_allclose(np.mean([p[-1][0].output for p in paths], axis=0), forest.outputs[row])
        for taken, other in paths[0][1:]:
            assert taken.condition.covers(case[taken.condition.column])[0]
            assert not other.condition.covers(case[other.condition.column])[0]


def test_undersampled_probabilities_return_to_the_true_bad_rate(loans):
    forest = forest_for(loans, "status", bad=("bad",), undersample=True)
    data = forest.dataset
    assert data.outcome[data.training_rows].mean() == 0.5
    true_rate = data.outcome[data.development_rows].mean()
    assert true_rate < 0.35
    for outputs in (forest.outputs, forest.linear_outputs):
        assert outputs[data.test_rows, 1].mean() == pytest.approx(true_rate, abs=0.03)


def test_figures_of_many_classes_and_numbers_match_scikit_learn(loans):
    forest = forest_for(loans, "band")
    rows = forest.dataset.test_rows
    truth, shares = forest.dataset.outcome[rows], forest.outputs[rows]
    measures = forest_metrics(forest, on_test=True).forest.measures
    assert measures["auc"] == pytest.approx(roc_auc_score(truth, shares, multi_class="ovr"))
    assert measures["f1"] == pytest.approx(f1_score(truth, shares.argmax(1), average="macro"))
    forest = forest_for(loans, "loss")
    rows = forest.dataset.test_rows
    expected = r2_score(forest.dataset.outcome[rows], forest.outputs[rows, 0])
    assert forest_metrics(forest, on_test=True).forest.measures["r2"] == pytest.approx(expected)


def test_cancel_ends_training_between_batches(german):
    def cancel_after_first_batch(activity, done, total):
        seen.append((activity, done))
        if activity == "Growing trees" and done:
            progress.cancel()

    seen, progress = [], Progress(cancel_after_first_batch)
    with pytest.raises(Cancelled):
        grow(german.table, german.settings.changed(forest=ForestSettings(n_trees=2000)), progress)
    assert seen[-1][0] == "Growing trees" and seen[-1][1] < 2000


def test_a_tree_with_a_cycle_cannot_exist(german_points):
    trees = german_points.forest.trees
    left = trees.left.copy()
    left[trees.roots[0]] = trees.roots[0]
    with pytest.raises(ValueError, match="cycles"):
        replace(trees, left=left)
