import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.research.svm.covering import cover, foil_gain, quality
from rulegrove.services.research.svm.extraction import (
    cleaned_support_vectors,
    extract_rules,
    select_and_fit,
)
from rulegrove.services.research.svm.machine import Tuning, fit_machine
from rulegrove.services.research.svm.prototypes import build_prototypes
from rulegrove.services.research.svm.pruning import prune_by_auc
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.progress import Progress
from tests.data_files import data_file
from tests.small_tables import inputs_of, mixed_table
from tests.tables import table_of

QUICK = SvmSettings(n_splits=3, tuning_folds=3)


def test_foil_gain_and_quality():
    assert foil_gain((10, 10), (6, 1)) == pytest.approx(4.6656, abs=1e-4)
    assert (quality(6, 1, 10, 10), quality(6, 0, 10, 10)) == pytest.approx((3.3, 6.6))


def test_covering_finds_a_conjunction_and_then_what_is_left():
    a, b, c = np.indices((4, 4, 3)).reshape(3, -1)
    bad = ((a > 1) & (b > 1)) | ((a == 0) & (c == 0))
    inputs = inputs_of(table_of({"a": a, "b": b, "c": np.array(["x", "y", "z"])[c], "y": bad}))
    rules = cover(inputs, SvmSettings(), Progress())
    assert [sorted(describe_rule(rule).split(" AND ")) for rule in rules] == [
        ["a > 1", "b > 1"],
        ["a ≤ 0", 'c is "x"'],
    ]
    short = cover(inputs, SvmSettings(max_conditions=1), Progress())
    assert {len(rule.conditions) for rule in short} == {1}
    assert cover(inputs, SvmSettings(min_ratio=100), Progress()) == ()


def test_at_equal_quality_a_category_comes_before_a_number():
    table = table_of({"number": [0, 1] * 5, "label": ["no", "yes"] * 5, "y": [0, 1] * 5})
    rules = cover(inputs_of(table), SvmSettings(), Progress())
    assert [describe_rule(rule) for rule in rules] == ['label is "yes"']


def test_pruning_keeps_a_significant_rise_and_cuts_a_small_one():
    groups = np.repeat([1.0, 2, 3, 0, 1, 2, 3, 0], [25, 10, 2, 13, 5, 2, 1, 42])
    rules = [Rule(f"group {n}", (Interval("group", n - 1, n),), True) for n in (3, 1, 2)]
    steps = prune_by_auc(rules, pd.DataFrame({"group": groups}), np.arange(100) < 50, 0.05)
    assert_allclose([step.auc for step in steps], [0.70, 0.78, 0.79])
    assert_allclose([step.z for step in steps[1:]], [2.514, 0.581], atol=1e-3)
    assert [(step.rule.id, step.kept) for step in steps] == [
        ("R1", True),
        ("R2", True),
        ("R3", False),
    ]


def test_the_papers_three_rules_on_the_heart_data():
    frame = read_table(data_file("uci/heart_statlog.csv")).frame
    bad = (frame["heart_disease"] == "present").to_numpy()
    conditions = [
        (
            CategorySet("thal", ("reversible defect",)),
            CategorySet("chest_pain_type", ("asymptomatic",)),
        ),
        (Interval("age", low=58), CategorySet("exercise_induced_angina", ("yes",))),
        (Interval("major_vessels", 0, 1), CategorySet("sex", ("male",))),
    ]
    rules = [Rule(f"R{n}", both, True) for n, both in enumerate(conditions)]
    alone = [(np.sum(r.covers(frame) & bad), np.sum(r.covers(frame) & ~bad)) for r in rules]
    assert alone == [(63, 7), (29, 6), (37, 9)]
    last = [prune_by_auc(rules[:n], frame, bad, 0.5)[-1] for n in (1, 2, 3)]
    assert_allclose([step.auc for step in last], [0.7392, 0.7767, 0.8167], atol=1e-4)
    assert (last[2].true_positive_rate, last[2].false_positive_rate) == (92 / 120, 20 / 150)


@pytest.mark.parametrize("seed", range(3))
def test_invariants_of_the_extraction(seed):
    table = mixed_table(seed=seed)
    inputs = inputs_of(table)
    selected = select_and_fit(inputs, Tuning(2, 0.125), QUICK, seed, Progress())
    found = extract_rules(selected, table.frame, inputs.classes == 1, QUICK, Progress())
    chosen = selected.ranking.columns[: selected.ranking.n_chosen]
    assert found.rule_set.rules and set(found.rule_set.columns) <= set(chosen)
    assert np.all(np.diff([step.auc for step in found.derivation.steps if step.kept]) > 0)

    cleaned = cleaned_support_vectors(selected, Progress())
    assert 0 < len(cleaned) < len(selected.machine.solution.support)
    margins = selected.machine.margins(cleaned.values, Progress())
    assert np.array_equal(margins > 0, cleaned.classes == 1)

    left = inputs.classes == 1
    for rule in cover(inputs, QUICK, Progress()):
        assert len(rule.conditions) <= 5 and rule.predicts_bad
        assert np.sum(left & rule.covers(table.frame)) >= 2
        left &= ~rule.covers(table.frame)


def test_a_machine_that_flags_nobody_gives_the_default_and_the_reason():
    table = table_of({"x": np.arange(100) % 2, "y": np.arange(100) < 10})
    inputs = inputs_of(table)
    selected = select_and_fit(
        inputs, Tuning(2, 0.125), QUICK.changed(weigh_classes=False), 0, Progress()
    )
    found = extract_rules(
        selected, table.frame, inputs.classes == 1, QUICK.changed(weigh_classes=False), Progress()
    )
    assert (found.rule_set.rules, found.rule_set.base) == ((), 0)
    assert "none of its bad support vectors" in found.why_empty


def prototypes_of(table):
    inputs = inputs_of(table)
    machine = fit_machine(inputs, Tuning(8, 0.5))
    prototypes = build_prototypes(inputs, machine, 0, Progress())
    matches = score_rows(prototypes.rule_set, table.frame).matches
    flagged, by_prototype = prototypes.decide(matches, inputs.values, Progress())
    fidelity = np.mean(flagged == (machine.margins(inputs.values, Progress()) > 0))
    return prototypes, matches, by_prototype, fidelity


def test_two_far_clouds_give_one_box_each_around_its_prototype():
    bad = np.arange(200) % 2
    points = np.random.default_rng(0).normal(size=(200, 2)) + 20 * bad[:, None]
    table = table_of({"a": points[:, 0], "b": points[:, 1], "y": bad})
    prototypes, matches, by_prototype, fidelity = prototypes_of(table)
    centres = table.frame.groupby("y").mean()
    assert [rule.covers(centres).tolist() for rule in prototypes.rule_set.rules] == [
        [True, False],
        [False, True],
    ]
    assert fidelity == 1
    assert np.array_equal(by_prototype, ~matches.any(axis=0))


def test_a_class_on_both_sides_of_the_other_gets_a_box_on_each():
    x = np.random.default_rng(0).normal(size=150) + np.repeat([-20, 0, 20], 50)
    prototypes, _, _, fidelity = prototypes_of(table_of({"x": x, "y": np.abs(x) > 10}))
    assert sorted(rule.predicts_bad for rule in prototypes.rule_set.rules) == [False, True, True]
    assert fidelity == 1


def test_one_condition_may_list_several_categories():
    regions = list("abcdef") * 5
    inputs = inputs_of(table_of(region=regions, y=[int(r in "bde") for r in regions]))
    (rule,) = cover(inputs, SvmSettings(), Progress())
    assert rule.conditions == (CategorySet("region", ("b", "d", "e")),)
    assert len(cover(inputs, SvmSettings(group_categories=False), Progress())) == 3


def test_smoothing_ranks_a_wide_rule_above_a_tiny_faultless_one():
    tiny, wide = (8, 0, 100, 200), (40, 5, 100, 200)
    assert quality(*tiny) > quality(*wide) and quality(*tiny, 0.1) < quality(*wide, 0.1)
