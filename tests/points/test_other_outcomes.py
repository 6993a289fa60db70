from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.deciding.scorers import predicted
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.predictions import assess_predictions
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.contributions import explain_case
from rulegrove.services.teachers.explaining.disagreement import find_disagreement
from rulegrove.services.teachers.predicting import predict_outputs
from rulegrove.services.validation.replay import replay
from tests.other_outcomes import FINE, GOOD, PLAIN, RARE, built, unbuilt


def on_test_rows(project):
    rules = project.chosen_rules
    frame = project.table.frame.iloc[rules.dataset.test_rows].reset_index(drop=True)
    return frame, predicted(rules.rule_set, frame), assess_predictions(project, rules)[Rows.TEST]


def test_planted_amounts_come_back_round_and_in_the_outcomes_unit(predicting):
    project = predicting["price"]
    rule_set = project.chosen_rules.rule_set
    homes = pd.DataFrame({"area": [60.0, 150, 150], "street": ["lake", "mill", "lake"]})
    homes = homes.assign(rooms=3.0, luck=0.5)
    assert_allclose(predicted(rule_set, homes).rules_prediction, [1e5, 1.4e5, 2e5], atol=4000)
    assert all(
        amount % 1000 == 0 for amount in (rule_set.base, *(r.weight for r in rule_set.rules))
    )
    assert "luck" not in rule_set.columns
    evidence = project.front.members[project.chosen].evidence
    assert all(e.low < r.weight < e.high for e, r in zip(evidence, rule_set.rules, strict=True))


def test_the_figures_of_a_number_are_those_of_scikit_learn(predicting):
    frame, added, found = on_test_rows(project := predicting["price"])
    prices = frame.price, added.rules_prediction
    assert found.measures["r2"] == pytest.approx(metrics.r2_score(*prices))
    assert found.measures["mae"] == pytest.approx(metrics.mean_absolute_error(*prices))
    matched = frame.price[project.chosen_rules.rule_set.rules[0].covers(frame)]
    assert (found.records[0].rows, found.records[0].mean) == (len(matched), matched.mean())


def test_a_share_is_never_predicted_outside_its_range(predicting):
    rule_set, frame = predicting["loss"].chosen_rules.rule_set, predicting["loss"].table.frame
    doubled = replace(
        rule_set, rules=tuple(replace(r, weight=2 * r.weight) for r in rule_set.rules)
    )
    assert predicted(doubled, frame).rules_prediction.max() == 1
    assert predicted(replace(rule_set, base=-0.5), frame).rules_prediction.min() == 0


def test_the_figures_of_many_classes_are_those_of_scikit_learn(predicting):
    frame, added, found = on_test_rows(project := predicting["grade"])
    rule_set, truth = project.chosen_rules.rule_set, frame.grade.astype(str)
    shares = added.filter(like="probability").set_axis(rule_set.classes, axis=1)
    assert_allclose(shares.sum(axis=1), 1)
    areas = [metrics.roc_auc_score(truth == name, shares[name]) for name in set(truth)]
    assert found.measures["auc"] == pytest.approx(np.mean(areas))
    matrix = metrics.confusion_matrix(truth, added.rules_prediction, labels=rule_set.classes)
    assert np.array_equal(found.confusion, matrix) and found.measures["accuracy"] > 0.9
    assert shares[[PLAIN, GOOD, FINE]].mean().tolist() == pytest.approx(
        [(truth == name).mean() for name in (PLAIN, GOOD, FINE)], abs=0.04
    )
    for rule, record in zip(rule_set.rules, found.records, strict=True):
        is_of_class = truth[rule.covers(frame)] == rule_set.classes[rule.main_class]
        assert record.mean == pytest.approx((is_of_class == (rule.weight > 0)).mean())


def test_a_class_too_rare_to_learn_is_named_and_gets_no_points(predicting):
    front = predicting["grade"].front
    assert [note for note in front.notes if f'"{RARE}"' in note and "Too few" in note]
    rare = front.dataset.classes.index(RARE)
    assert not any(rule.class_points[rare] for m in front.members for rule in m.rule_set.rules)


def test_a_direction_binds_a_number_and_is_refused_for_classes():
    rule_set = built("price", directions={"area": "lowers"}).front.members[-1].rule_set
    homes = pd.DataFrame(
        {"area": np.arange(40.0, 200), "street": "lake", "rooms": 3.0, "luck": 0.5}
    )
    assert np.all(np.diff(predicted(rule_set, homes).rules_prediction) <= 0)
    with pytest.raises(InputError, match="no higher and lower"):
        built("grade", directions={"area": "raises"})


def test_a_blank_that_training_hardly_saw_goes_with_most_rows(predicting):
    rule_set = predicting["loss"].chosen_rules.rule_set
    (step,) = (rule for rule in rule_set.rules if describe_rule(rule).startswith("area"))
    assert step.conditions[0].includes_missing == (step.conditions[0].low == 100)


@pytest.mark.parametrize(
    ("target", "teacher"), [("price", "boosted"), ("grade", "boosted"), ("grade", "fuzzy")]
)
def test_other_models_teach_and_are_imitated(target, teacher, tmp_path):
    project = built(target, teacher, imitate=True)
    frame, added, found = on_test_rows(project)
    outputs = predict_outputs(project.model, frame)
    ours = added.filter(like="probability") if target == "grade" else added[["rules_prediction"]]
    fidelity = metrics.r2_score(outputs, ours, multioutput="variance_weighted")
    assert found.fidelity == pytest.approx(fidelity) and fidelity > 0.8
    save_project(project, tmp_path / "p.grove", Progress())
    assert_allclose(predict_outputs(open_project(tmp_path / "p.grove").model, frame), outputs)
    if (target, teacher) == ("price", "boosted"):
        assert explain_case(project.model, frame).prediction == pytest.approx(outputs[0, 0])


@pytest.mark.parametrize("target", ["price", "grade"])
def test_a_project_replays_and_keeps_its_figures_without_rows(predicting, target, tmp_path):
    project = predicting[target]
    checks = replay(project, Progress()).checks
    assert all(check.reproduced for check in checks) and "Chosen" in checks[-1].figure
    save_project(without_customer_data(project, Progress()), tmp_path / "p.grove", Progress())
    bare = open_project(tmp_path / "p.grove")
    kept = assess_predictions(bare, bare.chosen_rules)[Rows.TEST]
    assert not len(bare.table) and kept.measures == on_test_rows(project)[2].measures


def test_the_map_lists_the_rows_on_which_rules_and_model_differ(predicting):
    project = replace(predicting["grade"], chosen=0)
    frame, added, _ = on_test_rows(project)
    differs = predict_outputs(project.model, frame).argmax(1) != added.rules_prediction.cat.codes
    found = find_disagreement(project.table, project.chosen_rules, Progress())
    assert sorted(found.rows) == project.front.dataset.test_rows[differs].tolist()
    assert found.segments and found.decisions.accuracy == pytest.approx(1 - differs.mean())


def test_what_needs_bad_and_good_says_so(predicting):
    with pytest.raises(InputError, match="need an outcome of bad and good"):
        policy_of(predicting["price"])
    with pytest.raises(InputError, match="need two classes"):
        build_rules(unbuilt("grade", method="vote"), Progress())
    with pytest.raises(InputError, match="predicts classes"):
        built("price", "fuzzy")
