import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.metrics import r2_score, roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.teacher import BoostingSettings, TeacherSettings
from rulegrove.models.teachers.explanations import ConfidenceSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_forest
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.projects.grove import open_project
from rulegrove.services.projects.stripping import save_without_customer_data
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.confidence import tree_spread
from rulegrove.services.teachers.explaining.contributions import explain_case
from rulegrove.services.teachers.explaining.dependence import partial_dependence
from rulegrove.services.teachers.explaining.importance import permutation_importance
from rulegrove.services.teachers.explaining.paths import tree_path
from tests.teachers.makers import imported, loans, one_hot, write_loans, xgboost_model

FRAME, BAD = loans()
OUTCOME = ["--target", "outcome", "--bad", "bad"]
SMALL = ["--max-conditions", 3, "--style", "compact", "--set", "rules.points.generations=2"]
FEW_TREES = ["--set", "teacher.boosting.learning_rate=0.3"]


@pytest.fixture
def run(capsys):
    def run(*arguments, expecting=0):
        code = run_command([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert code == expecting, err
        return err if code else out

    return run


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.json"
    model = xgboost_model(one_hot(FRAME), BAD, path)
    return model, path, model.predict_proba(one_hot(FRAME))[:, 1].astype(float)


@pytest.mark.parametrize("kind", ["boosted", "imported", "scores"])
def test_the_whole_job_goes_through_with_each_teacher(run, tmp_path, maker, kind):
    _, path, expected = maker
    flags = {
        "boosted": ["--teacher", kind, *FEW_TREES],
        "imported": ["--model", path, "--style", "clear"],
    }
    data = write_loans(tmp_path, FRAME.assign(pd=expected) if kind == "scores" else FRAME, BAD)
    project, scored = tmp_path / "p.grove", tmp_path / "scored.csv"
    fit = ["fit", data, *OUTCOME, *SMALL, *flags.get(kind, ["--scores", "pd"]), "--out", project]
    assert ("may flatter" in run(*fit)) == (kind != "boosted")
    model = open_project(project).model
    assert "pd" not in model.dataset.columns
    run("replay", project)
    assert json.loads(run("explain", project, "--disagreement", "--json"))["agreement"] > 0.7
    run("report", project, "--out", tmp_path / "r.html")
    assert ("may flatter" in (tmp_path / "r.html").read_text("utf-8")) == (kind != "boosted")

    save_without_customer_data(open_project(project), tmp_path / "bare.grove", Progress())
    assert not open_project(tmp_path / "bare.grove").model.held_out.size
    run("score", tmp_path / "bare.grove", data, "--out", scored)
    found = pd.read_csv(scored)
    assert found["forest_probability"].isna().all()
    wanted = model.probability if kind == "boosted" else expected
    assert_allclose(found["model_probability"], wanted, atol=1e-6)
    run("score", project, write_loans(tmp_path, FRAME), "--out", scored)
    assert_allclose(pd.read_csv(scored)["score"], found["score"])


def test_boosting_is_cross_fitted_and_blind_to_test_rows(tmp_path):
    def trained(bad):
        frame = FRAME.assign(day=pd.date_range("2020-01-01", periods=len(FRAME)))
        data = DataSettings(target="outcome", bad=("bad",), split="date", split_column="day")
        teacher = TeacherSettings(kind="boosted", boosting=BoostingSettings(learning_rate=0.3))
        table = read_table(write_loans(tmp_path, frame, bad))
        return build_forest(Project(table, Settings(data=data, teacher=teacher)), Progress()).model

    model = trained(BAD)
    rows, test = model.dataset.training_rows, model.dataset.test_rows
    seen, unseen = (roc_auc_score(BAD[rows], p[rows]) for p in (model.probability, model.held_out))
    assert seen - 0.02 > unseen > 0.8
    assert model.predictor.ensemble.n_trees < 1000
    assert np.array_equal(trained(BAD.mask(BAD.index.isin(test), 1 - BAD)).held_out, model.held_out)


def test_imitation_needs_no_outcome_and_reports_its_fidelity(run, tmp_path, maker):
    _, path, expected = maker
    data, project = write_loans(tmp_path, FRAME, BAD), tmp_path / "p.grove"
    assert "--target" in run("fit", data, "--model", path, "--out", project, expecting=2)
    run("fit", data, "--model", path, "--imitate", *SMALL, "--max-conditions", 6, "--out", project)
    run("replay", project)
    run("score", project, data, "--out", tmp_path / "s.csv")
    saved, document = open_project(project), json.loads(run("rules", project, "--json"))
    rows, fidelity = saved.model.dataset.test_rows, document["test"]["fidelity"]
    found = pd.read_csv(tmp_path / "s.csv").iloc[rows]
    by_rules, by_model = (
        found["decision"] == "decline",
        found["model_probability"] > saved.model.cutoff + 1e-9,
    )
    assert fidelity["r2"] == pytest.approx(
        r2_score(logit(expected[rows]), logit(found["probability"])), abs=1e-5
    )
    assert fidelity["agreement"] == pytest.approx(np.mean(by_rules == by_model))
    assert fidelity["declines_recovered"] == pytest.approx(by_rules[by_model].mean())
    assert "outcome" not in saved.chosen_rules.rule_set.columns
    assert fidelity["r2"] > 0.7 and saved.chosen_rules.rule_set.n_conditions <= 6
    before, after = (
        p.working_rules.rule_set for p in (saved, edit_project(saved, edits.RefitPoints(), ""))
    )
    assert_allclose([r.weight for r in after.rules], [r.weight for r in before.rules], atol=1)


def test_outcomes_change_no_imitating_rule(run, tmp_path, maker):
    def rules(bad):
        flags = ["--model", maker[1], "--imitate", "--holdout", 0, "--higher-is", "riskier"]
        data = write_loans(tmp_path, FRAME, bad)
        run("fit", data, *OUTCOME, *SMALL, *flags, "--out", tmp_path / "p.grove")
        return open_project(tmp_path / "p.grove").chosen_rules.rule_set

    assert rules(BAD) == rules(np.random.default_rng(0).permutation(BAD))


def test_an_imitating_policy_is_updated_by_a_forest(run, tmp_path, maker):
    data, path = write_loans(tmp_path, FRAME[:400], BAD[:400]), tmp_path / "p.grove"
    flags = ["--model", maker[1], "--imitate"]
    run("fit", data, *OUTCOME, *SMALL, *flags, "--out", path)
    run("feedback", path, write_loans(tmp_path, FRAME[400:], BAD[400:]))
    project = open_project(path)
    proposal = propose_update(project, Progress())
    assert any("A forest guided" in note for note in proposal.notes)
    assert not proposal.edit.search.settings.rules.imitate


def test_credit_scores_are_turned_round_and_rows_without_one_left_out(run, tmp_path, maker):
    scores = pd.Series(600 - 40 * logit(maker[2])).mask(FRAME.index < 7)
    data = write_loans(tmp_path, FRAME.assign(bureau=scores), BAD)
    printed = run(
        "fit", data, *OUTCOME, *SMALL, "--scores", "bureau", "--out", tmp_path / "p.grove"
    )
    assert "read as safer" in printed and "7 rows" in printed
    model = open_project(tmp_path / "p.grove").model
    rows = model.dataset.development_rows
    assert rows.min() >= 7 and np.corrcoef(logit(model.held_out[rows]), scores[rows])[0, 1] < -0.999
    assert model.held_out[rows].mean() == pytest.approx(BAD[rows].mean(), abs=1e-3)
    assert "score column" in run("explain", tmp_path / "p.grove", "--importance", expecting=2)


def test_an_imported_model_is_explained_in_the_tables_own_columns(tmp_path, maker):
    model, path, expected = maker
    project = imported(write_loans(tmp_path, FRAME, BAD), path)
    table, trained = project.table, project.model
    for row in range(0, 600, 60):
        case = table.frame.iloc[[row]]
        found = explain_case(trained, case)
        terms = {term.column: term.amount for term in found.terms}
        assert set(terms) == set(FRAME)
        assert found.bias + sum(terms.values()) == pytest.approx(logit(expected[row]), abs=1e-5)
        steps = [taken for t in range(12) for taken, _ in tree_path(trained, t, case).steps[1:]]
        for name, amount in terms.items():
            assert sum(s.contribution for s in steps if s.column == name) == pytest.approx(amount)
    rows = trained.dataset.development_rows
    assert found.bias == pytest.approx(logit(expected[rows]).mean(), abs=1e-5)

    points = partial_dependence(table, trained, "job", Progress()).points
    for point in points:
        job = None if point.label == "missing" else point.label
        altered = FRAME.assign(job=pd.Categorical([job] * len(FRAME), FRAME.job.cat.categories))
        assert point.forest == pytest.approx(
            model.predict_proba(one_hot(altered))[rows, 1].mean(), abs=1e-6
        )
    assert len(points) == 5
    importance = permutation_importance(trained, Progress(), table=table)
    assert {one.column for one in importance.columns if one.mean > 0.01} == set(FRAME)
    with pytest.raises(InputError, match="bagging"):
        tree_spread(trained, ConfidenceSettings(), Progress())
