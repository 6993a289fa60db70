from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

from rulegrove.models.project import Project
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.research.experiments.fuzzy import (
    CREDAL_FOREST,
    FUZZY,
    FUZZY_FOREST,
    PLAIN_FOREST,
)
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.research.experiments.runner import run_experiment
from rulegrove.services.runtime.progress import Progress
from tests.small_tables import mean_metrics, mixed_table
from tests.tables import table_of

WORKED = "entropy_per_branch"  # The formula for which the expected figures were worked out.


def run(table, data=None, folds=0, shuffle=False, methods=(), **own):
    data = (data or DataSettings(target="y", bad=("1",))).changed(holdout=0)
    options = ExperimentSettings(
        folds=folds,
        shuffle_labels=shuffle,
        methods=methods,
        fuzzy=FuzzySettings(formula=WORKED, **own),
    )
    return run_experiment(FUZZY, [Source(table, Settings(data=data))], options, Progress())


def test_wisconsin_diagnostic():
    frame = load_breast_cancer(as_frame=True).frame
    result = run(table_of(frame), DataSettings(target="target", bad=("0",)))
    metrics = mean_metrics(result)
    assert result.finished_folds == 9
    assert all(own["accuracy"] >= 0.94 and own["auc"] > 0.98 for own in metrics.values())
    assert metrics[FUZZY_FOREST]["leaves"] == pytest.approx(15.2, abs=1)
    assert result.files[0].detail.sweep[0].leaves == pytest.approx(17.8, abs=1)


def test_on_german_credit_the_weights_trade_accuracy_for_recall(german):
    asked = {"table": german.table, "data": german.settings.data, "n_trees": 50}
    metrics = mean_metrics(run(**asked, methods=(PLAIN_FOREST, FUZZY_FOREST)))
    summed = mean_metrics(run(**asked, methods=(FUZZY_FOREST,), voting="sum"))[FUZZY_FOREST]
    found = [
        [own["accuracy"], own["recall"], own["auc"]]
        for own in (metrics[PLAIN_FOREST], metrics[FUZZY_FOREST], summed)
    ]
    expected = [[0.761, 0.39, 0.791], [0.718, 0.50, 0.746], [0.659, 0.71, 0.746]]
    assert np.all(np.abs(np.subtract(found, expected)) < [0.03, 0.07, 0.03])


def test_three_classes():
    settings = DataSettings(target="target", target_as_classes=True)
    result = run(table_of(load_iris(as_frame=True).frame), settings, folds=3, n_trees=20)
    assert min(own["accuracy"] for own in mean_metrics(result).values()) > 0.9
    assert [curve.average_precision > 0.9 for curve in result.files[0].detail.curves] == [True] * 3


def test_with_shuffled_labels_every_forest_is_at_chance():
    metrics = mean_metrics(run(mixed_table(900), folds=3, shuffle=True, n_trees=20))
    assert [own["auc"] for own in metrics.values()] == pytest.approx([0.5] * 3, abs=0.06)


def test_the_sweep_agrees_with_a_run_at_that_threshold():
    asked = {"table": mixed_table(), "folds": 3, "n_trees": 10, "methods": (FUZZY_FOREST,)}
    point = next(p for p in run(**asked).files[0].detail.sweep if p.threshold == -0.2)
    fixed = mean_metrics(run(**asked, fix_threshold=True, threshold=-0.2))[FUZZY_FOREST]
    assert (point.accuracy, point.leaves) == pytest.approx((fixed["accuracy"], fixed["leaves"]))


def test_a_large_table_is_subsampled_and_the_result_says_so():
    file = run(mixed_table(), folds=2, n_trees=5, max_rows=100).files[0]
    assert sum(file.detail.tree.nodes[0].counts) == 100
    assert ["random 100 training rows" in note for note in file.notes] == [True]


def test_without_the_fuzzy_forest_there_are_only_curves():
    detail = run(mixed_table(), folds=2, n_trees=5, methods=(CREDAL_FOREST,)).files[0].detail
    assert (len(detail.curves), detail.sweep, detail.tree) == (1, (), None)


def test_the_detail_is_repeatable_and_survives_saving(tmp_path):
    first, second = (run(mixed_table(), folds=2, n_trees=5) for _ in range(2))
    save_project(replace(Project(mixed_table()), experiments=(first,)), tmp_path / "p.grove")
    reopened = open_project(tmp_path / "p.grove").experiments[0]
    assert reopened.files[0].detail == second.files[0].detail
