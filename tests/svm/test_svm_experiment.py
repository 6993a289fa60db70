from dataclasses import replace

import numpy as np
import pytest

from rulegrove.models.project import Project
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.research.experiments.runner import run_experiment
from rulegrove.services.research.experiments.svm import MACHINE, SVM, SVM_RULES
from rulegrove.services.runtime.progress import Progress
from tests.data_files import data_file
from tests.small_tables import mean_metrics, mixed_table
from tests.tables import table_of

SETTINGS = Settings(data=DataSettings(target="y", bad=("1",), holdout=0))
QUICK = SvmSettings(n_splits=2, tuning_folds=3)


def run(table, folds=1, shuffle=False, **own):
    options = ExperimentSettings(folds=folds, shuffle_labels=shuffle, svm=QUICK.changed(**own))
    return run_experiment(SVM, [Source(table, SETTINGS, may_leak=False)], options, Progress())


def test_statlog_heart():
    table = read_table(data_file("uci/heart_statlog.csv"))
    settings = Settings(data=DataSettings(target="heart_disease", bad=("present",), holdout=0))
    as_specified = {"group_categories": False, "smoothing": 0, "weigh_classes": False}
    svm = SvmSettings(n_splits=10, tuning_folds=5, **as_specified)
    options = ExperimentSettings(folds=10, methods=(MACHINE, SVM_RULES), svm=svm)
    metrics = mean_metrics(run_experiment(SVM, [Source(table, settings)], options, Progress()))
    rules = metrics[SVM_RULES]
    assert metrics[MACHINE]["accuracy"] == pytest.approx(0.85, abs=0.05)
    assert (rules["accuracy"], rules["fidelity"]) == pytest.approx((0.81, 0.85), abs=0.05)
    assert (rules["rules"], rules["conditions_per_rule"]) == pytest.approx((4.3, 2.7), abs=1)


def test_every_method_learns_a_planted_pattern_and_the_detail_survives_saving(tmp_path):
    result = run(mixed_table(500), folds=2, required_accuracy=0.999)
    assert min(own["accuracy"] for own in mean_metrics(result).values()) > 0.8
    assert sum("below the required 0.999" in note for note in result.files[0].notes) == 2
    save_project(replace(Project(mixed_table(500)), experiments=(result,)), tmp_path / "p.grove")
    assert open_project(tmp_path / "p.grove").experiments[0].files[0].detail == (
        result.files[0].detail
    )


def test_with_shuffled_labels_every_method_is_at_chance():
    metrics = mean_metrics(run(mixed_table(1500), folds=2, shuffle=True, max_rows=200))
    assert [own["auc"] for own in metrics.values()] == pytest.approx([0.5] * 4, abs=0.06)


def test_changing_test_labels_changes_no_rule():
    def rule_sets(table):
        rows = np.arange(200), np.arange(200, 300)
        fold = Fold(table, SETTINGS, ExperimentSettings(svm=QUICK), rows, 0, Progress())
        trials = [contender.run(fold) for contender in SVM.contenders(fold.options)]
        return [trial.rule_set for trial in trials if trial.rule_set is not None]

    frame = mixed_table().frame
    flipped = frame.assign(y=np.where(frame.index < 200, frame["y"], 1 - frame["y"]))
    learnt = rule_sets(table_of(frame))
    assert len(learnt) == 3 and all(rule_set.rules for rule_set in learnt)
    assert learnt == rule_sets(table_of(flipped))


def test_a_large_table_is_subsampled_and_the_result_says_how():
    x = np.random.default_rng(0).normal(size=3000)
    file = run(table_of({"x": x, "y": x > np.quantile(x, 0.95)}), max_rows=150).files[0]
    assert file.detail.folds[0].derivation.n_rows == 150
    assert "random 150 training rows" in file.notes[0]
    assert "30% of the sample and 5% of the table" in file.notes[0]


def test_too_few_bad_rows_fail_the_machines_with_a_reason_but_not_c45():
    methods = run(table_of({"x": np.arange(40) // 2, "y": np.arange(40) < 3})).files[0].methods
    assert ["at least 3 bad" in m.failures[0] for m in methods[:4]] == [True, True, False, True]
