import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from rulegrove import RuleGroveClassifier, RuleGroveRegressor, open_project
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay
from tests.data_files import GERMAN, ROOT
from tests.other_outcomes import FINE, GOOD, PLAIN, RARE, houses
from tests.projects.full_project import scores_of

QUICK = {"n_trees": 8, "settings": {"rules.points.generations": 2, "rules.points.population": 8}}
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "A weight is no count of rows: bootstrap "
    "samples and the evidence for a rule go by the rows there are.",
}


@pytest.fixture(scope="module")
def loans():
    frame = pd.read_csv(GERMAN)
    frame.loc[::9, ["credit_amount", "purpose"]] = None
    return frame.drop(columns="creditability"), frame["creditability"]


@pytest.fixture(scope="module")
def fitted(loans):
    return RuleGroveClassifier(**QUICK).fit(*loans)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    estimator = RuleGroveClassifier(max_conditions=4, **QUICK)
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert set(failed) == set(EXPECTED_FAILURES) and len(results) > 45, failed


@pytest.mark.filterwarnings("ignore")
def test_the_regressor_passes_the_checks_that_the_classifier_does_not_cover():
    checks = estimator_checks_generator(RuleGroveRegressor(max_conditions=4, **QUICK))
    wanted = [pair for pair in checks if "regressor" in pair[1].func.__name__]
    for estimator, check in wanted:
        check(estimator)
    assert len(wanted) > 4


@pytest.mark.filterwarnings("ignore:Too few")
def test_many_classes_keep_their_own_order_and_type(predicting):
    homes = houses()
    # As text, 10 comes before 2.
    grades = homes.grade.map({PLAIN: 10, GOOD: 2, FINE: 1, RARE: 7}).to_numpy()
    frame = homes[["area", "rooms", "street"]]
    fitted = RuleGroveClassifier(max_conditions=4, **QUICK).fit(frame, grades)
    assert fitted.classes_.tolist() == [1, 2, 7, 10] and fitted.score(frame, grades) > 0.9
    assert roc_auc_score(grades == 2, fitted.predict_proba(frame)[:, 1]) > 0.9
    assert RuleGroveClassifier.from_project(predicting["grade"]).score(homes, homes.grade) > 0.9
    assert RuleGroveRegressor.from_project(predicting["price"]).score(homes, homes.price) > 0.9


def test_points_raise_the_risk_of_bad_though_bad_sorts_first(fitted, loans):
    frame, outcome = loans
    assert fitted.classes_.tolist() == ["bad", "good"] and fitted.bad_ == "bad"
    assert roc_auc_score(outcome == "bad", fitted.predict_proba(frame)[:, 0]) > 0.75
    assert roc_auc_score(outcome == "good", fitted.decision_function(frame)) > 0.75
    assert fitted.rules_["rule"].str.contains("status_of_existing_checking_account").any()


def test_the_saved_project_scores_a_file_alike_and_replays(fitted, loans, tmp_path):
    fitted.save(str(tmp_path / "loans.grove"))
    project = open_project(str(tmp_path / "loans.grove"))
    loans[0].to_csv(tmp_path / "loans.csv", index=False)
    scores = scores_of(project, tmp_path, tmp_path / "loans.csv")
    np.testing.assert_allclose(fitted.predict_proba(loans[0])[:, 0], scores["probability"])
    assert fitted.decide(loans[0])["decision"].tolist() == scores["decision"].tolist()
    again = RuleGroveClassifier.from_project(project).predict_proba(loans[0].iloc[:, ::-1])
    np.testing.assert_allclose(again[:, 1], scores["probability"])
    assert replay(project, Progress()).reproduced


def test_the_type_of_a_column_and_the_index_change_nothing(fitted, loans):
    frame = loans[0]
    other = frame.astype({"purpose": "category", "credit_amount": "Int64", "age_in_years": "str"})
    other = other.assign(housing=frame["housing"].str.upper()).set_axis(frame.index[::-1])
    np.testing.assert_array_equal(fitted.predict_proba(other), fitted.predict_proba(frame))
    np.testing.assert_array_equal(
        fitted.predict_proba(frame[3:4]), fitted.predict_proba(frame)[3:4]
    )


def test_a_word_among_numbers_is_named(fitted, loans):
    frame = loans[0].astype({"duration_in_month": object})
    frame.loc[0, "duration_in_month"] = "twelve"
    with pytest.warns(UserWarning, match='"twelve" in "duration_in_month" count as missing'):
        fitted.predict(frame)


def test_it_works_in_pipelines_and_searches(loans):
    frame, bad = loans[0], loans[1] == "bad"
    pipeline = make_pipeline(FunctionTransformer(), RuleGroveClassifier(**QUICK))
    assert cross_val_score(pipeline, frame, bad, cv=2, scoring="roc_auc").min() > 0.65
    grid = {"max_conditions": [1, 10]}
    search = GridSearchCV(RuleGroveClassifier(**QUICK), grid, cv=2, scoring="roc_auc")
    assert search.fit(frame, bad).best_params_ == {"max_conditions": 10}


def test_weights_set_the_bad_rate(loans):
    frame, outcome = loans
    weights = np.where(outcome == "good", 10.0, 1.0)
    risk = RuleGroveClassifier(**QUICK).fit(frame, outcome, weights).predict_proba(frame)[:, 0]
    assert np.average(risk, weights=weights) == pytest.approx(300 / 7300, rel=0.05)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"bad": "awful"}, "not among"), ({"settings": {"forest.trees": 5}}, 'no setting "trees"')],
)
def test_a_wrong_parameter_is_named(loans, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        RuleGroveClassifier(**parameters).fit(*loans)


def test_the_manuals_example_runs_without_qt(tmp_path):
    example = (ROOT / "docs" / "python.md").read_text("utf-8").split("```")[1]
    program = example.removeprefix("python") + "import sys; assert 'PySide6' not in sys.modules"
    (tmp_path / "german_credit.csv").write_bytes(GERMAN.read_bytes())
    variables = {**os.environ, "PYTHONPATH": str(ROOT / "packaging")}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=variables, check=True)
    assert (tmp_path / "loans.grove").exists()


def test_it_imitates_a_column_of_scores(loans):
    frame, outcome = loans
    scored = frame.assign(pd=np.where(frame["age_in_years"] > 40, 0.6, 0.1))
    fitted = RuleGroveClassifier(scores="pd", imitate=True).fit(scored, outcome)
    np.testing.assert_allclose(fitted.predict_proba(scored)[:, 0], scored["pd"], atol=0.02)
    assert fitted.rule_set_.columns == ("age_in_years",)


@pytest.fixture(scope="module")
def mortgages():
    rng = np.random.default_rng(0)
    ltv, income = rng.integers(5, 11, 1200) / 10, rng.permutation(90_000)[:1200] + 20_000
    bad = rng.random(1200) < 0.1 + 0.4 * (ltv > 0.8) + 0.2 * (income < 50_000)
    return pd.DataFrame({"ltv": ltv, "income": income}), bad


def quick(**parameters):
    return RuleGroveClassifier(method="scorecard", n_trees=3, **parameters)


def test_float32_values_decide_as_they_were_written(mortgages):
    X, y = mortgages
    model = quick().fit(X, y)
    assert model.decide(X.astype("float32")).equals(model.decide(X))
    assert quick().fit(X.astype("float32"), y).rules_.equals(model.rules_)


def test_the_safe_defaults_hold_and_are_told_as_warnings(mortgages):
    X, y = mortgages
    rng = np.random.default_rng(1)
    X = X.assign(
        v=rng.choice([*"FM"], len(y)), recoveries=y * 50, s=rng.normal(size=len(y)) + 2.3 * y
    )
    with pytest.warns(UserWarning) as caught:
        model = quick().fit(X, y)
    told = " ".join(str(warning.message) for warning in caught)
    assert all(f'"{name}"' in told for name in ("v", "recoveries", "s"))
    assert model.project_.front.dataset.columns == ("ltv", "income", "s")
    chosen = quick(use=["v"], drop=["recoveries"], protected="income", drop_leaks=True).fit(X, y)
    assert chosen.project_.front.dataset.columns == ("ltv", "v")


def test_an_array_uses_every_column_and_moved_ones_get_a_warning(mortgages):
    X, y = mortgages
    order = X["income"].argsort()
    model = quick().fit(X.to_numpy()[order], y[order])
    assert set(model.rule_set_.columns) == {"x0", "x1"}
    with pytest.warns(UserWarning, match="lies far"):
        model.predict(X.to_numpy()[:, ::-1])


def test_bands_from_pandas_keep_their_order(mortgages):
    X, y = mortgages
    X = X.assign(income=pd.cut(X["income"], [0, 50_000, 80_000, 100_000, 200_000]))
    model = quick().fit(X, y)
    bins = model.project_.front.dataset.bins[1]
    assert bins.labels[: bins.n_ordered] == tuple(map(str, X["income"].cat.categories))
    assert len(np.unique(model.predict_proba(X.assign(ltv=0.5))[:, 1])) > 1
