import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn import inspection

from rulegrove.models.errors import InputError
from rulegrove.models.project import RulesInContext
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.dependence import partial_dependence
from rulegrove.services.teachers.forest.routing import predict
from tests.explaining.forests import TARGETS, twin, worked_example


def curve(found):
    return [point.forest for point in found.points]


@pytest.mark.parametrize(
    ("column", "expected"), [("x0", [15, 45]), ("x1", [20, 40]), ("unused", [30, 30])]
)
def test_the_worked_tree(column, expected):
    found = partial_dependence(*worked_example(), column, Progress())
    assert curve(found) == expected == found.row_curves.mean(axis=0).tolist()


@pytest.mark.parametrize("task", ["two classes", "many classes", "number"])
def test_a_numbers_curve_equals_scikit_learns(forests, task):
    table, forest = forests[task]
    dataset, (estimator, axes) = forest.dataset, twin(forest)
    found = partial_dependence(table, forest, "debt", Progress())
    codes = np.searchsorted(dataset.bins[0].cuts, [point.number for point in found.points])
    expected = inspection.partial_dependence(
        estimator.set_params(n_jobs=1),
        axes.matrix(dataset.codes[dataset.development_rows]),
        [0],
        custom_values={0: codes.astype(float)},
        method="brute",
    )["average"]
    assert len(found.points) == 50
    assert_allclose(curve(found), expected[found.output if task == "many classes" else 0])


@pytest.mark.parametrize("task", TARGETS)
def test_labels_gaps_and_special_codes_equal_scoring_the_altered_table(forests, task):
    table, forest = forests[task]
    before, rows = table.frame.copy(), table.frame.iloc[forest.dataset.development_rows]
    tried = {"home": {"rent": "rent", "own": "own"}, "income": {"missing": np.nan, "-9": -9.0}}
    for column, values in tried.items():
        found = partial_dependence(table, forest, column, Progress())
        apart = {point.label: point.forest for point in found.points if point.number is None}
        for label, value in values.items():
            outputs = predict(forest, rows.assign(**{column: value}))
            assert apart[label] == pytest.approx(outputs[:, found.output].mean())
    assert_frame_equal(table.frame, before)


def test_the_rules_own_curve_steps_at_their_threshold(forests):
    table, forest = forests["two classes"]
    rules = (
        Rule("R1", (Interval("debt", low=50),), True, 20),
        Rule("R2", (CategorySet("home", ("rent",)),), True, 20, enabled=False),
    )
    context = RulesInContext("Policy", RuleSet(rules, Combination.POINTS), forest.dataset)
    found = partial_dependence(table, forest, "debt", Progress(), rules=context)
    expected = [2 / 3 if point.number > 50 else 1 / 2 for point in found.points]
    assert_allclose([point.rules for point in found.points], expected)


def test_the_raw_outcome_is_that_of_the_training_rows(forests):
    table, forest = forests["number"]
    rows = table.frame.iloc[forest.dataset.development_rows]
    groups = {"home": ("own", rows["home"] == "own"), "debt": ("0 to under 10", rows["debt"] < 10)}
    for column, (label, inside) in groups.items():
        bands = partial_dependence(table, forest, column, Progress()).bands
        band = next(band for band in bands if band.label == label)
        assert (band.rows, band.outcome) == (inside.sum(), pytest.approx(rows.loss[inside].mean()))


def test_a_column_outside_the_forest_is_refused(forests):
    with pytest.raises(InputError, match='does not use "loss"'):
        partial_dependence(*forests["number"], "loss", Progress())
