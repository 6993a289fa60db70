import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import accuracy_score

from rulegrove.models.research.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import ReadOptions
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.comparisons import compare, corrected_interval
from rulegrove.services.research.experiments.conclusions import conclusion
from rulegrove.services.research.experiments.metrics import accuracy_at
from rulegrove.services.research.experiments.plan import plan_folds
from rulegrove.services.research.experiments.runner import run_experiment
from rulegrove.services.research.experiments.summary import (
    Ranking,
    critical_difference,
    rank_methods,
)
from rulegrove.services.research.experiments.tables import by_data_set
from rulegrove.services.runtime.progress import Progress

PRUNERS = EXPERIMENTS["pruners"]
FOLDS = np.array([0.70, 0.74, 0.72, 0.78, 0.76])
NOISE = np.array([0.01, -0.01, 0.005, -0.005, 0])


def file_of(name="a", **areas):
    methods = tuple(
        MethodResult(
            method,
            tuple({"auc": a} for a in own),
            ("",) * len(own),
            is_reference=method == "Reference",
        )
        for method, own in areas.items()
    )
    rows = np.arange(0)
    return FileResult(
        name, "", ReadOptions(), False, Settings(), 0, 0, 5, methods, rows, rows, test_ratio=0.25
    )


def result_of(*files):
    return ExperimentResult("pruners", ExperimentSettings(), files)


def test_the_interval_is_the_paired_t_interval_widened_for_overlap():
    plain = ttest_rel(FOLDS + NOISE + 0.02, FOLDS).confidence_interval()
    assert corrected_interval(NOISE + 0.02, 0)[1:] == pytest.approx(tuple(plain))
    gap = compare(result_of(file_of(A=FOLDS + NOISE + 0.02, B=FOLDS)), "auc").difference("A", "B")
    assert gap.high - gap.low == pytest.approx(1.5 * (plain.high - plain.low))  # √(0.45 / 0.2)


@pytest.mark.parametrize(
    ("lead", "verdict"), [(0.012, "could be chance"), (0.03, "is beyond chance")]
)
def test_the_conclusion_names_the_best_its_lead_and_whether_that_is_chance(lead, verdict):
    file = file_of(B=FOLDS, A=FOLDS + NOISE + lead, Reference=FOLDS + 0.1)
    text = conclusion(PRUNERS, result_of(file))
    assert text.startswith(f"A has the best AUC, {0.74 + lead:.3f}, and B is next.")
    assert f"{lead:.3f} {verdict}" in text and "Reference has 0.840: better beyond chance" in text


def test_no_winner_is_named_at_chance_and_no_certainty_claimed_after_one_fold():
    assert "No method is shown to beat" in conclusion(PRUNERS, result_of(file_of(A=FOLDS - 0.22)))
    assert "cannot tell" in conclusion(PRUNERS, result_of(file_of(A=[0.8], B=[0.7])))


def test_files_are_the_blocks_when_there_are_several():
    result = result_of(file_of("a", A=FOLDS, B=FOLDS - 0.1), file_of("b", A=FOLDS + 0.1, B=FOLDS))
    table = by_data_set(result, "auc")
    assert list(table.index) == ["a", "b", "Mean"]
    assert table.to_numpy() == pytest.approx(np.array([[0.74, 0.64], [0.84, 0.74], [0.79, 0.69]]))
    assert rank_methods(result, "auc").mean_ranks == {"A": 1, "B": 2}


def test_the_critical_difference_and_its_bars_match_demsars_example():
    least = critical_difference(14, 4)
    assert least == pytest.approx(1.25, abs=0.005)
    ranking = Ranking(
        "auc", "file", 14, {"a": 1.0, "b": 2.0, "c": 3.1, "d": 3.9}, critical_difference=least
    )
    assert ranking.alike == [(1.0, 2.0), (2.0, 3.1), (3.1, 3.9)]


def test_accuracy_at_one_cut_off_gives_nothing_for_declining_few():
    rng = np.random.default_rng(0)
    bad, scores = np.arange(100) < 30, rng.random(100)
    expected = accuracy_score(bad, scores > np.quantile(scores, 0.7))
    assert accuracy_at(0.3, bad, scores) == pytest.approx(expected)
    assert accuracy_at(0.3, bad, np.zeros(100)) == pytest.approx(0.3 * 0.3 + 0.7 * 0.7)
    weights = rng.integers(1, 4, 100)
    copied = accuracy_at(0.3, bad.repeat(weights), scores.repeat(weights))
    assert accuracy_at(0.3, bad, scores, weights * 1.0) == pytest.approx(copied)


def test_repeats_draw_other_folds_of_the_same_rows(small):
    plan = plan_folds(PRUNERS, small, ExperimentSettings(folds=3, repeats=2))
    tests = [test.tolist() for _, test in plan.splits]
    assert len(tests) == 6 and tests[0] not in tests[1:]
    assert set().union(*tests[:3]) == set().union(*tests[3:])


def test_the_published_protocol_balances_first_and_judges_rules_on_rows_of_no_fold(small):
    published, options = EXPERIMENTS["published"], ExperimentSettings(folds=2, methods=["Vote"])
    plan = plan_folds(published, small, options)
    used, aside = np.concatenate(plan.splits[0]), plan.validation_rows
    assert (len(used), len(aside)) == (406, 44) and not set(used) & set(aside)
    assert plan.outcome[used].mean() == plan.outcome[aside].mean() == 0.5
    assert plan.settings.forest.min_leaf_rows == 1 and plan.settings.data.drop_incomplete_rows
    (vote,) = run_experiment(published, [small], options, Progress()).files[0].methods
    for rule, record in zip(vote.rule_set.rules, vote.records, strict=True):
        hits = aside[rule.covers(small.table.frame.iloc[aside])]
        right = small.table.frame.creditability.iloc[hits] == (
            "bad" if rule.predicts_bad else "good"
        )
        assert (record.matched, record.correct) == (len(hits), right.sum())


def test_vote_without_pruning_has_more_candidates_and_the_references_are_right(small):
    experiment = EXPERIMENTS["vote-pruning"]
    result = run_experiment(experiment, [small], ExperimentSettings(folds=2), Progress())
    pruned, whole, _, logistic, everyone = (method.metrics[0] for method in result.files[0].methods)
    assert whole["candidates"] > 3 * pruned["candidates"] and logistic["auc"] > 0.7
    assert (everyone["auc"], everyone["declined"]) == (0.5, 0)
    assert everyone["accuracy"] == pytest.approx(0.7, abs=0.01)
    assert "Approve everyone" not in rank_methods(result, "accuracy").mean_ranks
    assert experiment.conclude(result).startswith("With pruning Vote has AUC 0.")
