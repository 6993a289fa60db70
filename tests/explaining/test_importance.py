from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import inspection, metrics

from rulegrove.models.settings.pipeline import Role, Settings
from rulegrove.models.teachers.explanations import ImportanceSettings, Loss
from rulegrove.services.pipeline import grow
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.importance import (
    harm_of_shuffles,
    permutation_importance,
)
from rulegrove.services.teachers.explaining.reduction import drop_useless_columns
from tests.explaining.forests import loans, table_of, trained, twin, worked_example

SCORES = {
    Loss.AUC: lambda y, model, x: metrics.roc_auc_score(y, model.predict_proba(x)[:, 1].round(12)),
    Loss.ERROR_RATE: lambda y, model, x: metrics.accuracy_score(y, model.predict(x)),
    Loss.MSE: lambda y, model, x: -metrics.mean_squared_error(y, model.predict(x)),
    Loss.RMSE: lambda y, model, x: -metrics.root_mean_squared_error(y, model.predict(x)),
    Loss.R2: lambda y, model, x: metrics.r2_score(y, model.predict(x)),
}
DROP_NOISE = ImportanceSettings(drop_threshold=0.015)


def test_the_worked_tree_with_each_column_reversed_and_in_every_order():
    _, forest = worked_example()
    rows = np.arange(4)
    _, reversed_ = harm_of_shuffles(forest, rows, [rows[::-1]], Loss.MSE, Progress())
    orders = [np.array(order) for order in permutations(rows)]
    _, every = harm_of_shuffles(forest, rows, orders, Loss.MSE, Progress())
    assert reversed_[:, 0].tolist() == [1000, 500, 0]
    assert every.mean(axis=1).tolist() == [500, 250, 0]


def test_a_column_that_no_tree_uses_has_no_importance():
    last = permutation_importance(worked_example()[1], Progress()).columns[-1]
    assert (last.column, last.mean, last.spread) == ("unused", 0, 0)


def scikit_learns_shuffles(n_rows, repeats, seed):
    """It shuffles the order again each time, and applies it to the column as last shuffled."""
    rng = np.random.RandomState(np.random.RandomState(seed).randint(np.iinfo(np.int32).max + 1))
    order, shuffles = np.arange(n_rows), [np.arange(n_rows)]
    for _ in range(repeats):
        rng.shuffle(order)
        shuffles.append(shuffles[-1][order])
    return shuffles[1:]


@pytest.mark.parametrize(
    ("task", "loss"),
    [
        ("two classes", Loss.AUC),
        ("undersampled", Loss.AUC),
        ("many classes", Loss.ERROR_RATE),
        *(("number", loss) for loss in (Loss.MSE, Loss.RMSE, Loss.R2)),
    ],
)
def test_the_same_shuffles_give_scikit_learns_importance(forests, task, loss):
    _, forest = forests[task]
    (estimator, axes), rows = twin(forest), forest.dataset.test_rows
    expected = inspection.permutation_importance(
        estimator.set_params(n_jobs=1),
        forest.dataset.codes[rows],
        forest.dataset.outcome[rows],
        scoring=lambda model, codes, y: SCORES[loss](y, model, axes.matrix(codes)),
        n_repeats=3,
        random_state=5,
    )
    shuffles = scikit_learns_shuffles(len(rows), 3, seed=5)
    _, harm = harm_of_shuffles(forest, rows, shuffles, loss, Progress())
    assert_allclose(harm, expected.importances, rtol=1e-7, atol=1e-9)


def test_the_columns_that_drive_the_outcome_come_first_on_test_rows(forests):
    found = permutation_importance(forests["two classes"][1], Progress())
    assert [column.column for column in found.columns[:2]] == ["debt", "home"]
    assert (found.rows_used, found.loss) == ("150 test rows", Loss.AUC)
    assert found.columns[0].spread > 0


def test_without_test_rows_it_says_which_rows_it_used():
    found = permutation_importance(trained("number", holdout=0)[1], Progress())
    assert found.rows_used == "600 training rows (there are no test rows)"


def test_the_forest_after_dropping_is_the_one_that_its_settings_train(forests):
    table, forest = forests["two classes"]
    found = drop_useless_columns(table, forest, DROP_NOISE, Progress())
    assert {"noise0", "noise1"} <= set(found.dropped) and not {"debt", "home"} & set(found.dropped)
    kept = Settings(data=found.reduced.data, forest=found.reduced.forest)
    reduced, rows = grow(table, kept, Progress()), forest.dataset.test_rows
    assert set(reduced.dataset.columns) == set(forest.dataset.columns) - set(found.dropped)
    actual = forest.dataset.outcome[rows]
    expected = [metrics.roc_auc_score(actual, f.outputs[rows, 1]) for f in (forest, reduced)]
    assert_allclose([found.metrics[0].full, found.metrics[0].reduced], expected)
    assert found.is_current(kept) and not found.is_current(Settings())


def test_test_rows_have_no_part_in_what_is_dropped(forests):
    table, forest = forests["number"]
    frame = table.frame.copy()
    frame.loc[forest.dataset.test_rows, ["loss", "debt"]] = 7.0
    found = [
        drop_useless_columns(*trained("number", own), ImportanceSettings(), Progress())
        for own in (table, replace(table, frame=frame))
    ]
    assert found[0].validation == found[1].validation
    assert found[0].metrics != found[1].metrics


def test_one_column_and_the_amount_at_risk_always_stay():
    table, forest = trained("many classes", roles={"noise0": Role.AMOUNT})
    found = drop_useless_columns(table, forest, ImportanceSettings(drop_threshold=9), Progress())
    assert set(forest.dataset.columns) - set(found.dropped) == {"debt", "noise0"}


def test_dropping_twin_columns_gives_a_warning():
    frame = loans("status").frame
    table = table_of(**frame, echo=pd.Series(np.exp(frame["noise0"])))
    found = drop_useless_columns(*trained("two classes", table), DROP_NOISE, Progress())
    assert '"noise0" with "echo"' in found.notes[0] or '"echo" with "noise0"' in found.notes[0]
