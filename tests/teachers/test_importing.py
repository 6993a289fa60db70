import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from rulegrove.models.errors import InputError
from rulegrove.models.settings.teacher import InputSource
from rulegrove.services.teachers.importing import model_files
from rulegrove.services.teachers.importing.model_files import read_model_file
from rulegrove.services.teachers.predicting import predict_outputs
from tests.data_files import data_file
from tests.teachers.makers import (
    JOBS,
    NUMBERS,
    PMML,
    catboost_document,
    imported,
    lightgbm_model,
    loans,
    one_hot,
    write_loans,
    xgboost_model,
)

FRAME, BAD = loans()
ONE_HOT = one_hot(FRAME)


@pytest.fixture
def data(tmp_path):
    return write_loans(tmp_path, FRAME, BAD)


def assert_agrees(project, expected):
    assert_allclose(project.model.probability, expected, atol=1e-6, rtol=0)
    few = predict_outputs(project.model, project.table.frame[:40])[:, 1]  # They take another way.
    assert_allclose(few, expected[:40], atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("inputs", "suffix", "options"),
    [
        (ONE_HOT, "json", {}),
        (ONE_HOT, "ubj", {"tree_method": "exact", "gamma": 2}),  # Pruning leaves deleted nodes.
        (FRAME, "ubj", {"enable_categorical": True, "max_cat_to_onehot": 1}),
        (FRAME, "json", {"enable_categorical": True, "booster": "dart", "rate_drop": 0.5}),
        (ONE_HOT, "json", {"num_parallel_tree": 3, "subsample": 0.6, "max_depth": 12}),
    ],
)
def test_xgboost_gives_its_own_probabilities(data, tmp_path, inputs, suffix, options):
    model = xgboost_model(inputs, BAD, path := tmp_path / f"m.{suffix}", **options)
    assert_agrees(imported(data, path), model.predict_proba(inputs)[:, 1])


def test_trees_past_the_best_iteration_are_not_used(data, tmp_path):
    fit = {"eval_set": [(ONE_HOT[400:], BAD[400:])], "verbose": False}
    options = {"n_estimators": 200, "early_stopping_rounds": 5}
    model = xgboost_model(ONE_HOT[:400], BAD[:400], tmp_path / "m.json", fit, **options)
    project = imported(data, tmp_path / "m.json")
    assert "stopped early" in project.model.notes[0]
    assert_agrees(project, model.predict_proba(ONE_HOT)[:, 1])


def test_a_number_that_stood_for_missing_can_be_given(tmp_path):
    inputs = FRAME[NUMBERS].fillna(-999)
    model = xgboost_model(inputs, BAD, tmp_path / "m.json", missing=-999)
    project = imported(write_loans(tmp_path, inputs, BAD), tmp_path / "m.json", missing_value=-999)
    assert_agrees(project, model.predict_proba(inputs)[:, 1])


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (ONE_HOT, {}),
        (FRAME, {"sigmoid": 0.7, "max_cat_to_onehot": 1}),
        (FRAME, {"zero_as_missing": True}),
        (FRAME, {"use_missing": False}),
        (FRAME, {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (FRAME.assign(still=pd.Categorical(["x"] * len(FRAME))), {}),
    ],
)
def test_lightgbm_gives_its_own_probabilities(data, tmp_path, inputs, options):
    model = lightgbm_model(inputs, BAD, path := tmp_path / "m.txt", **options)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_agrees(imported(data, path), model.predict_proba(inputs)[:, 1])


def test_catboost_gives_the_worked_probabilities(data, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(catboost_document()))
    leaf = (~(FRAME.debt <= 0.5)).astype(int) + 2 * (FRAME.late > 1.5)
    total = np.array([-1, 0.25, 0.5, 2])[leaf] + np.where(FRAME.late > 0.5, 0.5, -0.5)
    assert_agrees(imported(data, tmp_path / "m.json"), expit(2 * total + 0.1))


def test_pmml_that_scores_good_gives_the_worked_probabilities(data, tmp_path):
    (tmp_path / "m.pmml").write_text(PMML)
    debt, listed = FRAME.debt.fillna(0.5), FRAME.job.isin(["none of these", "sales, retail"])
    cases = [debt >= 0.5, (debt > 0.3) & listed, debt > 0.3, FRAME.job == "clerk"]
    total = np.select(cases, [-3, -2, 0, 2], 1) + np.where(FRAME.late < 1, 3, -1)
    assert_agrees(imported(data, tmp_path / "m.pmml"), 1 - expit(0.5 * total + 0.2))


def test_rows_that_pmml_would_not_score_are_left_out(data, tmp_path):
    (tmp_path / "m.pmml").write_text(PMML.replace('"defaultChild">', '"nullPrediction">'))
    dataset = imported(data, tmp_path / "m.pmml").model.dataset
    assert np.array_equal(dataset.parts == 0, FRAME.late.isna())


@pytest.mark.parametrize(
    "name",
    [
        "xgboost_hmeq_onehot.json",
        "xgboost_hmeq_categorical.ubj",
        "xgboost_german_early_stopping.json",
        "lightgbm_hmeq_categorical.txt",
        "lightgbm_german_onehot.txt",
        "pmml_german_forest.pmml",
        "pmml_hmeq_boosting.pmml",
        "catboost_hmeq_numeric.json",
    ],
)
def test_models_of_public_data_give_their_makers_probabilities(tmp_path, name):
    model = data_file(f"../models/{name}")
    source = data_file("credit/hmeq.csv" if "hmeq" in name else "credit/german_credit.csv")
    (tmp_path / "d.csv").write_bytes(source.read_bytes().replace(b"creditability", b"outcome"))
    expected = pd.read_csv(model.with_suffix(".expected.csv"))["probability"]
    assert_agrees(imported(tmp_path / "d.csv", model), expected.to_numpy())


def test_true_and_false_are_one_and_zero(tmp_path):
    inputs = FRAME[["debt"]].assign(was_late=FRAME.late > 0)
    model = xgboost_model(inputs, BAD, tmp_path / "m.json")
    project = imported(write_loans(tmp_path, inputs, BAD), tmp_path / "m.json")
    assert_agrees(project, model.predict_proba(inputs)[:, 1])


def test_a_model_of_good_is_turned_round(data, tmp_path):
    model = xgboost_model(ONE_HOT, 1 - BAD, tmp_path / "m.json")
    assert_agrees(imported(data, tmp_path / "m.json"), model.predict_proba(ONE_HOT)[:, 0])


def test_inputs_without_names_are_never_matched_by_position(data, tmp_path):
    inputs = FRAME[NUMBERS].assign(job=FRAME.job.cat.codes.replace(-1, np.nan)).to_numpy()
    model = xgboost_model(inputs, BAD, path := tmp_path / "m.json")
    with pytest.raises(InputError, match='No column matches the model\'s "f0"'):
        imported(data, path)
    mapping = {f"f{k}": InputSource(column=name) for k, name in enumerate(FRAME)}
    with pytest.raises(InputError, match="does not name the categories"):
        imported(data, path, mapping=mapping)
    mapping["f3"] = InputSource(column="job", categories=JOBS)
    assert_agrees(imported(data, path, mapping=mapping), model.predict_proba(inputs)[:, 1])


def test_category_names_that_xgboost_corrupts_are_not_trusted(tmp_path):
    frame = FRAME.assign(job=FRAME.job.cat.rename_categories(["café", "z", "北京", "上海"]))
    model = xgboost_model(frame, BAD, path := tmp_path / "m.json", enable_categorical=True)
    data = write_loans(tmp_path, frame, BAD)
    with pytest.raises(InputError, match="does not name the categories"):
        imported(data, path)
    mapping = {"job": InputSource(column="job", categories=tuple(frame.job.cat.categories))}
    assert_agrees(imported(data, path, mapping=mapping), model.predict_proba(frame)[:, 1])


def test_an_absent_category_is_zero_but_a_renamed_one_is_refused(tmp_path):
    model = xgboost_model(ONE_HOT, BAD, path := tmp_path / "m.json", n_estimators=40)
    kept = FRAME.job != "sales, retail"
    project = imported(write_loans(tmp_path, FRAME[kept], BAD[kept]), path)
    assert_agrees(project, model.predict_proba(ONE_HOT[kept])[:, 1])
    renamed = FRAME.assign(job=FRAME.job.cat.rename_categories({"sales, retail": "shop"}))
    with pytest.raises(InputError, match="job_sales_ retail"):
        imported(write_loans(tmp_path, renamed, BAD), path)


def refusal(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError) as caught:
        read_model_file(path)
    return str(caught.value)


def test_what_cannot_be_read_exactly_is_refused_by_name(tmp_path, monkeypatch):
    path, document = tmp_path / "m.json", catboost_document()
    lightgbm_model(FRAME[NUMBERS], BAD, path, linear_tree=True)
    assert "linear trees" in refusal(path, path.read_bytes())
    xgboost_model(ONE_HOT, np.arange(len(BAD)) % 3, path)
    assert "multi:softprob" in refusal(path, path.read_bytes())
    document["features_info"]["categorical_features"] = [{}]
    assert "categorical features" in refusal(path, json.dumps(document))
    assert "majorityVote" in refusal(path, PMML.replace('"sum">', '"majorityVote">'))
    assert "DOCTYPE" in refusal(path, '<!DOCTYPE a [<!ENTITY b "c">]><PMML/>')
    assert "save_model" in refusal(path, pickle.dumps({"trees": []}))
    assert "damaged" in refusal(path, '{"learner":' + "[" * 100_000)
    monkeypatch.setattr(model_files, "MAX_BYTES", 1000)
    assert "limit" in refusal(path, PMML)


def test_a_cycle_is_refused(tmp_path):
    xgboost_model(ONE_HOT, BAD, path := tmp_path / "m.json")
    document = json.loads(path.read_text())
    document["learner"]["gradient_booster"]["model"]["trees"][0]["left_children"][1] = 1
    assert "cycles" in refusal(path, json.dumps(document))


@pytest.mark.parametrize("kind", ["json", "ubj", "txt", "pmml", "catboost"])
def test_a_damaged_file_is_refused_or_read_but_never_crashes(tmp_path, kind):
    path = tmp_path / f"m.{kind}"
    if kind in ("json", "ubj"):
        xgboost_model(FRAME, BAD, path, n_estimators=2, enable_categorical=True)
    elif kind == "txt":
        lightgbm_model(FRAME, BAD, path, n_estimators=2)
    else:
        path.write_text(PMML if kind == "pmml" else json.dumps(catboost_document()))
    whole, rng, n_refused = path.read_bytes(), np.random.default_rng(0), 0
    for end in rng.integers(0, len(whole) - 3, 40):
        refusal(path, whole[:end])
    for _ in range(150):
        start = rng.integers(len(whole))
        patch = [b"", b"-1", b"99999999999", b"1e999", b"null", rng.bytes(1)][rng.integers(6)]
        path.write_bytes(whole[:start] + patch + whole[start + rng.integers(1, 3) :])
        try:
            read_model_file(path)
        except InputError:
            n_refused += 1
    assert n_refused > 15
