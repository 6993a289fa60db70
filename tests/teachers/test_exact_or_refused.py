"""Models whose files leave something open. Each is refused, and its cure makes it exact."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.teacher import InputSource, TeacherSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.pipeline import build_forest
from rulegrove.services.projects.grove import open_project
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import with_teacher
from rulegrove.services.teachers.importing.xgboost_json import read_xgboost
from tests.tables import table_of
from tests.teachers.makers import (
    JOBS,
    NUMBERS,
    imported,
    lightgbm_model,
    loans,
    one_hot,
    write_loans,
    xgboost_model,
)
from tests.teachers.test_importing import assert_agrees

FRAME, BAD = loans()
FULL = FRAME.fillna({"debt": 0.3, "late": 0, "job": "clerk"})


def rewritten(path, change):
    document = json.loads(path.read_text())
    change(document["learner"])
    path.write_text(json.dumps(document))


def test_dart_weights_are_found_where_xgboost_3_4_keeps_them(tmp_path):
    def as_in_3_4(learner):
        old = learner["gradient_booster"]
        if "weight_drop" in old:
            model = old["gbtree"]["model"] | {"weight_drop": old["weight_drop"]}
            learner["gradient_booster"] = {"name": "gbtree", "model": model}

    inputs = one_hot(FRAME)
    model = xgboost_model(inputs, BAD, path := tmp_path / "m.json", booster="dart", rate_drop=0.5)
    rewritten(path, as_in_3_4)
    project = imported(write_loans(tmp_path, FRAME, BAD), path)
    assert_agrees(project, model.predict_proba(inputs)[:, 1])


def test_unsigned_categories_that_ubjson_stores_as_signed(tmp_path):
    inputs = FULL.assign(job=FULL.job.cat.rename_categories([1, 2, 3, 4]))
    xgboost_model(inputs, BAD, path := tmp_path / "m.json", enable_categorical=True)
    document = json.loads(path.read_text())
    stored = document["learner"]["gradient_booster"]["model"]["cats"]["enc"]
    stored[3] = {"type": 12, "values": np.array([1, 9, 40_000, 60_000], "u2").view("i2")}
    assert read_xgboost(document).inputs[3].categories == ("1", "9", "40000", "60000")


def test_a_best_iteration_counts_unasked_only_if_its_saver_used_it(tmp_path):
    inputs, data = one_hot(FRAME), write_loans(tmp_path, FRAME, BAD)
    model = xgboost_model(inputs, BAD, path := tmp_path / "m.json", num_parallel_tree=2)
    rewritten(path, lambda learner: learner.update(attributes={"best_iteration": "2"}))
    with pytest.raises(InputError, match="first 6 of 24 trees") as refusal:
        imported(data, path)
    assert "--model-trees" in refusal.value.flags and "--" not in str(refusal.value)
    assert_agrees(imported(data, path, model_trees="all"), model.predict_proba(inputs)[:, 1])
    best = model.predict_proba(inputs, iteration_range=(0, 3))[:, 1]
    assert_agrees(imported(data, path, model_trees="best"), best)

    def as_in_1_3(learner):
        del learner["gradient_booster"]["model"]["gbtree_model_param"]["num_parallel_tree"]

    rewritten(path, as_in_1_3)
    with pytest.raises(InputError, match="how many of its 24 trees a round has"):
        imported(data, path, model_trees="best")
    assert_agrees(imported(data, path, model_trees=6), best)


@pytest.mark.parametrize(
    "changed",
    [
        StandardScaler().set_output(transform="pandas").fit_transform,
        MinMaxScaler().set_output(transform="pandas").fit_transform,
        lambda frame: frame.assign(income=np.log(frame.income)),
        lambda frame: frame.assign(debt=100 * frame.debt),
    ],
)
@pytest.mark.parametrize("maker", [xgboost_model, lightgbm_model])
def test_a_model_of_other_units_is_refused(tmp_path, maker, changed):
    maker(changed(FRAME[NUMBERS]), BAD, path := tmp_path / "m.json")
    with pytest.raises(InputError, match="behind a scaler, or in other units"):
        imported(write_loans(tmp_path, FRAME, BAD), path)


def test_a_narrower_population_is_scored_and_a_doubt_can_be_overruled(tmp_path):
    model = xgboost_model(FRAME[NUMBERS], BAD, path := tmp_path / "m.json")
    rich = FRAME.income > FRAME.income.median()
    project = imported(write_loans(tmp_path, FRAME[rich], BAD[rich]), path)
    assert_agrees(project, model.predict_proba(FRAME[rich][NUMBERS])[:, 1])
    richer = FRAME.assign(income=FRAME.income + 1e6)
    project = imported(write_loans(tmp_path, richer, BAD), path, inputs_confirmed=True)
    assert_agrees(project, model.predict_proba(richer[NUMBERS])[:, 1])


def test_a_model_of_a_sparse_matrix_needs_zero_as_missing(tmp_path):
    matrix, data = sparse.csr_matrix(one_hot(FULL)), write_loans(tmp_path, FULL, BAD)
    model = xgboost_model(matrix, BAD, path := tmp_path / "m.json")
    rewritten(path, lambda learner: learner.update(feature_names=list(one_hot(FULL))))
    with pytest.raises(InputError, match="sparse matrix"):
        imported(data, path)
    assert_agrees(imported(data, path, missing_value=0), model.predict_proba(matrix)[:, 1])


def test_a_code_is_asked_about_only_if_the_model_took_it_for_missing(tmp_path):
    inputs = FRAME[NUMBERS].fillna(-999)
    data = write_loans(tmp_path, inputs, BAD)
    xgboost_model(inputs, BAD, path := tmp_path / "m.json", missing=-999)
    with pytest.raises(InputError, match="If -999 stood for missing"):
        imported(data, path)
    model = xgboost_model(inputs, BAD, path)
    assert_agrees(imported(data, path), model.predict_proba(inputs)[:, 1])


@pytest.mark.parametrize("word", ["?", "NA"])
def test_a_category_that_is_read_as_missing_is_refused_until_it_is_matched(tmp_path, word):
    names = [JOBS[0], word, *JOBS[2:]]
    frame = FULL.assign(job=FULL.job.cat.rename_categories(names))
    data, path = write_loans(tmp_path, frame, BAD), tmp_path / "m.json"
    xgboost_model(one_hot(frame), BAD, path, n_estimators=40)
    with pytest.raises(InputError, match="category that is read as missing"):
        imported(data, path)
    model = lightgbm_model(frame, BAD, path)
    with pytest.raises(InputError, match=r"job=clerk\|\|pay"):
        imported(data, path)
    mapping = {"job": InputSource(column="job", categories=(JOBS[0], "", *JOBS[2:]))}
    assert_agrees(imported(data, path, mapping=mapping), model.predict_proba(frame)[:, 1])


def test_a_list_of_ordered_categories_is_not_given_to_another_input(tmp_path):
    import lightgbm

    grade = pd.Categorical(FULL.late.clip(upper=3).astype(int) + 1, ordered=True)
    frame = FULL[["debt"]].assign(grade=grade, branch=FULL.job.cat.codes)
    rows = lightgbm.Dataset(frame, BAD, categorical_feature=["branch"])
    model = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, rows, 12)
    model.save_model(path := tmp_path / "m.txt")
    data = write_loans(tmp_path, frame, BAD)
    mapping = {"grade": InputSource(column="grade", categories=tuple("1234"))}
    with pytest.raises(InputError, match="ordered pandas category"):
        imported(data, path, mapping=mapping)
    mapping["branch"] = InputSource(column="branch", categories=tuple("0123"))
    assert_agrees(imported(data, path, mapping=mapping), model.predict(frame))


def test_one_flag_takes_unnamed_inputs_in_the_columns_order(tmp_path, capsys):
    model = xgboost_model(FRAME[NUMBERS].to_numpy(), BAD, tmp_path / "m.json")
    fit = ["fit", write_loans(tmp_path, FRAME, BAD), "--target", "outcome", "--bad", "bad"]
    fit = [*map(str, [*fit, "--model", tmp_path / "m.json", "--out", tmp_path / "p.grove"])]
    assert run_command(fit) == 2 and "--map-in-order" in capsys.readouterr().err
    assert run_command([*fit, "--map-in-order"]) == 2 and "3 inputs" in capsys.readouterr().err
    assert run_command([*fit, "--map-in-order", "--drop", "job"]) == 0
    expected = model.predict_proba(FRAME[NUMBERS].to_numpy())[:, 1]
    assert_agrees(open_project(tmp_path / "p.grove"), expected)


def pmml_tree(strategy, nodes, invalid="returnInvalid"):
    values = "".join(f'<Value value="{job}"/>' for job in "abcd")
    return f"""<PMML version="4.4"><DataDictionary>
    <DataField name="job" optype="categorical" dataType="string">{values}</DataField>
    </DataDictionary><TreeModel functionName="classification" missingValueStrategy="{strategy}">
    <MiningSchema><MiningField name="job" invalidValueTreatment="{invalid}"/></MiningSchema>
    {nodes}</TreeModel></PMML>"""


def node(jobs, share, *children, default=""):
    test = f"""<SimpleSetPredicate field="job" booleanOperator="isIn">
        <Array type="string">{" ".join(jobs)}</Array></SimpleSetPredicate>"""
    return f"""<Node id="{jobs}" score="good" defaultChild="{default}">{test if jobs else "<True/>"}
        <ScoreDistribution value="bad" recordCount="{share}"/>
        <ScoreDistribution value="good" recordCount="{100 - share}"/>{"".join(children)}</Node>"""


NESTED = node("ab", 20, node("a", 10), node("b", 45), default="b"), node("cd", 60)
FLAT = node("a", 10), node("b", 45), node("c", 60), node("d", 60)


@pytest.mark.parametrize(
    ("strategy", "root", "blank"),
    [
        ("defaultChild", node("", 30, *NESTED, default="ab"), 0.45),
        ("defaultChild", node("", 30, *FLAT, default="d"), 0.6),
        ("lastPrediction", node("", 30, *FLAT), 0.3),
        ("nullPrediction", node("", 30, *NESTED), np.nan),
        ("none", node("", 30, *FLAT), np.nan),
    ],
    ids=range(5),
)
def test_pmml_children_that_share_out_the_categories(tmp_path, strategy, root, blank):
    (tmp_path / "m.pmml").write_text(pmml_tree(strategy, root, "asIs"))
    frame = FRAME[["debt"]].assign(job=np.resize(["a", "b", "c", "d", None, "new"], len(FRAME)))
    model = imported(write_loans(tmp_path, frame, BAD), tmp_path / "m.pmml").model
    found = np.where(model.dataset.parts == 0, np.nan, model.probability)
    assert_allclose(found[:6], [0.1, 0.45, 0.6, 0.6, blank, np.nan])


def test_pmml_that_leaves_a_listed_category_without_a_leaf_is_refused(tmp_path):
    (tmp_path / "m.pmml").write_text(pmml_tree("none", node("", 30, *FLAT[:3])))
    with pytest.raises(InputError, match="reach no leaf"):
        imported(write_loans(tmp_path, FRAME, BAD), tmp_path / "m.pmml")


def scored_by(scores, data, **teacher):
    columns = {"debt": FULL.debt, "s": scores} | ({"bad": BAD} if data.target else {})
    teacher = TeacherSettings(kind="scores", score_column="s", **teacher)
    project = Project(table_of(columns), with_teacher(Settings(data=data), teacher))
    return build_forest(project, Progress()).model


@pytest.mark.parametrize(("code", "declared"), [(9999, ()), (0, ()), (555, (555,))])
def test_a_code_for_no_score_is_set_apart(code, declared):
    true = (700 - 100 * FULL.debt - 20 * FULL.late).round() + 0.5
    has_none = np.arange(len(BAD)) % 10 == 0
    codes = {"s": declared} if declared else {}
    data = DataSettings(target="bad", bad=("1",), special_codes=codes)
    model = scored_by(np.where(has_none, code, true), data)
    assert np.array_equal(model.dataset.parts == 0, has_none)
    found = roc_auc_score(BAD[~has_none], model.probability[~has_none])
    assert found == pytest.approx(roc_auc_score(BAD[~has_none], -true[~has_none]))


def test_percentages_without_an_outcome_need_a_direction():
    percent = (30 + 40 * FULL.debt + FULL.late).clip(1, 99)
    with pytest.raises(InputError, match="more risk or less") as refusal:
        scored_by(percent, DataSettings())
    assert "--higher-is" in refusal.value.flags
    assert_allclose(
        scored_by(percent, DataSettings(), higher_is="riskier").probability, percent / 100
    )
