from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import friedmanchisquare
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.project import Project
from rulegrove.models.settings.experiments import ExperimentSettings, PhiSettings
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.entry import Contender, Trial
from rulegrove.services.research.experiments.metrics import METRICS, trial_metrics
from rulegrove.services.research.experiments.plan import Source, plan_folds
from rulegrove.services.research.experiments.quick import quick_options
from rulegrove.services.research.experiments.restoring import rules_in_context
from rulegrove.services.research.experiments.runner import run_experiment
from rulegrove.services.research.experiments.summary import (
    failure_text,
    friedman,
    mean_and_spread,
    rank_methods,
)
from rulegrove.services.research.experiments.tables import export_result, summary_records
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress

PRUNERS, BASELINES = EXPERIMENTS["pruners"], EXPERIMENTS["baselines"]


def with_methods(**methods):
    return replace(PRUNERS, contenders=lambda _: [Contender(*pair) for pair in methods.items()])


def guess(fold):
    scores = np.random.default_rng(fold.number).random(len(fold.test_rows))
    return Trial(scores > 0.5, scores)


def run(experiment, *sources, progress=None, **options):
    return run_experiment(
        experiment, sources, ExperimentSettings(**options), progress or Progress()
    )


def source_with(outcomes):
    frame = pd.DataFrame({"x": np.arange(len(outcomes)) % 7.0, "y": pd.Categorical(list(outcomes))})
    settings = Settings(data=DataSettings(target="y", holdout=0))
    return Source(Table("made", frame, describe_columns(frame)), settings)


@pytest.fixture(scope="module")
def baselines(small):
    return run_experiment(BASELINES, [small], quick_options(BASELINES), Progress())


def test_worked_friedman():
    table = np.array([(0.78, 0.74, 0.77, 0.79), (0.66, 0.64, 0.67, 0.65), (0.72, 0.69, 0.71, 0.70)])
    ranks, statistic, p_value = friedman(table)
    assert_allclose(ranks, [1.667, 4, 2, 2.333], atol=5e-4)
    assert (statistic, p_value) == pytest.approx((5.8, 0.1218), abs=5e-5)


def test_friedman_corrects_for_ties_as_scipy_does():
    table = np.random.default_rng(0).integers(3, size=(8, 4)).astype(float)
    assert friedman(table)[1:] == pytest.approx(tuple(friedmanchisquare(*table.T)))
    assert friedman(np.ones((3, 2)))[1:] == (0, 1)


def test_figures_for_many_classes_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(3, size=60), rng.dirichlet([1, 1, 1], 60)
    metrics = trial_metrics(Trial(scores.argmax(axis=1), scores), truth, 3)
    expected = precision_recall_fscore_support(truth, scores.argmax(axis=1), average="macro")
    assert [metrics[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    assert metrics["auc"] == pytest.approx(roc_auc_score(truth, scores, multi_class="ovr"))


def test_folds_are_shared_prepared_inside_and_free_of_sealed_rows(small):
    seen = []

    def spy(fold):
        seen.append(fold.dataset)
        return guess(fold)

    run(with_methods(a=spy, b=spy), small)
    held_out = select(small.table, small.settings.data).parts == Part.TEST
    assert seen[::2] == seen[1::2]
    assert sorted(np.concatenate([d.test_rows for d in seen[::2]])) == list(
        np.flatnonzero(~held_out)
    )
    assert all(np.isnan(d.outcome[held_out]).all() and not d.parts[held_out].any() for d in seen)
    assert len({dataset.bins for dataset in seen}) == 5


def test_a_failing_method_gives_its_reason_and_the_rest_go_on(small):
    def flaky(fold):
        if fold.number == 1:
            raise InputError("Too few rows.")
        return guess(fold)

    result = run(with_methods(flaky=flaky, broken=lambda _: 1 / 0, a=guess, b=guess), small)
    first, broken, sound, _ = result.files[0].methods
    assert failure_text(first) == "Failed in 1 of 5 folds: Too few rows."
    assert "ZeroDivisionError" in failure_text(broken) and not failure_text(sound)
    assert [record["folds"] for record in summary_records(result)] == [4, 0, 5, 5]
    assert rank_methods(result, "auc").mean_ranks == {"a": 1.5, "b": 1.5}


def test_a_saved_failure_is_worded_anew(small, tmp_path, monkeypatch):
    def refusing(_):
        raise InputError(Message.TOO_FEW_FOR_SVM(least=3))

    result = run(with_methods(refusing=refusing, broken=lambda _: 1 / 0, a=guess), small)
    save_project(Project(small.table, small.settings, experiments=(result,)), tmp_path / "p.grove")
    monkeypatch.setattr(Message.TOO_FEW_FOR_SVM, "_value_", "至少 {least} 行")
    monkeypatch.setattr(Message.OWN_FAULT, "_value_", "内部错误 {kind}")
    refused, broken, _ = open_project(tmp_path / "p.grove").experiments[0].files[0].methods
    assert set(refused.failures) == {"至少 3 行"}
    assert set(broken.failures) == {"内部错误 ZeroDivisionError"}


@pytest.mark.parametrize("ending", ["cancel", "stop"])
def test_ending_early_keeps_the_finished_folds(small, ending):
    published = []
    progress = Progress(on_partial=lambda result: published.append(result.finished_folds))

    def end_in_third(fold):
        if fold.number == 2:
            getattr(progress, ending)()
        return guess(fold)

    result = run(with_methods(a=end_in_third, b=guess), small, progress=progress)
    assert published == [0, 1, 2]
    assert (result.finished_folds, result.planned_folds) == (2, 5)


def test_shared_work_is_done_once_and_charged_to_all_who_use_it(small, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(
        "rulegrove.services.research.experiments.fold.perf_counter", lambda: clock[0]
    )

    def spend(seconds, *_):
        clock[0] += seconds

    def forest(fold):
        return spend(1, fold.shared("forest", lambda: spend(10))) or guess(fold)

    def pruned(fold):
        fold.shared("pruned", lambda: spend(100, fold.shared("forest", lambda: spend(10))))
        return forest(fold)

    result = run(with_methods(a=pruned, b=forest, c=pruned, d=guess), small, folds=2)
    assert [mean_and_spread(m, "seconds")[0] for m in result.files[0].methods] == [111, 11, 111, 0]
    assert clock[0] == 2 * 113


def test_only_ranks_over_files_have_a_p_value(small):
    def peek(fold):
        truth = fold.dataset.outcome[fold.test_rows]
        return Trial(truth, truth)

    experiment = with_methods(guess=guess, peek=peek)
    assert np.isnan(rank_methods(run(experiment, small), "auc").p_value)
    ranking = rank_methods(run(experiment, small, source_with("aab" * 30)), "auc")
    assert (ranking.over, ranking.mean_ranks, ranking.chi2) == ("file", {"guess": 2, "peek": 1}, 2)


def test_a_rare_class_lowers_the_folds_and_is_bad_by_default():
    plan = plan_folds(PRUNERS, source_with("a" * 30 + "bbb"), ExperimentSettings())
    assert len(plan.splits) == 3 and plan.settings.data.bad == ("b",)
    assert len(plan.notes) == 2


@pytest.mark.parametrize(
    ("outcomes", "options", "message"),
    [
        ("a" * 30 + "b", {}, "only 1 row"),
        ("abc" * 20, {}, "needs two classes"),
        ("ab" * 20, {"folds": 1}, "at least 2 folds"),
        ("ab" * 20, {"methods": ["magic"]}, 'no method "magic"'),
    ],
)
def test_what_cannot_run_is_refused_before_any_training(outcomes, options, message):
    with pytest.raises(InputError, match=message):
        run(PRUNERS, source_with(outcomes), **options)


def test_the_phi_grid_has_both_its_ends():
    assert PhiSettings().grid == (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_with_shuffled_labels_every_method_scores_about_a_half(small, name):
    experiment = EXPERIMENTS[name]
    options = quick_options(experiment).changed(shuffle_labels=True, max_rows=0, folds=3)
    result = run_experiment(experiment, [small], options, Progress())
    noise = 2 / result.files[0].rows ** 0.5  # Balancing leaves fewer rows.
    for record in summary_records(result):
        assert record["failure"] is None and set(experiment.metrics) <= set(METRICS)
        assert record["auc"] == pytest.approx(0.5, abs=noise), record["method"]


def test_with_true_labels_every_baseline_beats_chance(baselines):
    records = summary_records(baselines)[:-2]  # The two references have no rules.
    assert len(records) >= 9 and sum("(after " in record["method"] for record in records) == 5
    assert min(record["auc"] for record in records) > 0.54
    assert all(record["rules"] >= 1 and record["conditions_per_rule"] >= 1 for record in records)


def test_a_saved_result_gives_its_rules_and_their_rows_back(small, baselines, tmp_path):
    save_project(
        Project(small.table, small.settings, experiments=(baselines,)), tmp_path / "p.grove"
    )
    project = open_project(tmp_path / "p.grove")
    (result,), table = project.experiments, project.table
    file = result.files[0]
    assert file.methods == baselines.files[0].methods and result.started == baselines.started
    for method in file.methods[1:-2]:
        shown = rules_in_context(result, file, method, table, Progress())
        rows = shown.dataset.test_rows
        score = score_rows(shown.rule_set, table.frame).score[rows]
        expected = roc_auc_score(shown.dataset.outcome[rows], score)
        assert method.metrics[0]["auc"] == pytest.approx(expected)
    bare = result.without_rows().files[0]
    assert bare.methods == file.methods and not bare.training_rows.size + bare.test_rows.size
    with pytest.raises(InputError, match="without customer data"):
        rules_in_context(result, bare, bare.methods[1], table, Progress())


def test_only_settings_that_shaped_a_result_put_it_out_of_date(small):
    result, settings = run(with_methods(a=guess), small), small.settings
    assert result.is_current(settings.changed(rules={"max_rules": 3}))
    assert not result.is_current(settings.changed(forest={"n_trees": 3}))
    reseeded = settings.changed(data=settings.data.changed(seed=1))
    assert not result.is_current(reseeded)
    assert run(with_methods(a=guess), replace(small, is_project=False)).is_current(reseeded)


def test_exports_hold_the_figures_and_keep_text_as_text(small, tmp_path):
    named = replace(small, table=replace(small.table, name="=1+1"))
    result = run(with_methods(a=guess, b=guess), named)
    mean = np.mean([metrics["auc"] for metrics in result.files[0].methods[0].metrics])
    for name in ("r.csv", "r.xlsx"):
        export_result(result, tmp_path / name, Progress())
    first = pd.read_csv(tmp_path / "r.csv", encoding="utf-8-sig").iloc[0]
    assert (first.file, first.auc) == ("'=1+1", pytest.approx(mean))
    sheets = pd.read_excel(tmp_path / "r.xlsx", sheet_name=None, engine="calamine")
    assert list(sheets)[:5] == ["Summary", "Folds", "Ranks", "Notes", "Settings"]
    assert (sheets["Summary"].file[0], sheets["Summary"].auc[0]) == ("=1+1", pytest.approx(mean))
    assert len(sheets["Folds"]) == 10 and "forest.n_trees" in set(sheets["Settings"].setting)


def test_a_fault_in_the_detail_costs_no_figure(small):
    result = run(replace(with_methods(a=guess), summarise=lambda _: 1 / 0), small)
    assert result.finished_folds == 5 and "detail view is incomplete" in result.files[0].notes[-1]
