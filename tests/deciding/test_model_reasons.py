"""What an imported model itself decides, and why."""

import numpy as np
import pandas as pd
import pytest

from rulegrove import RuleGroveClassifier
from rulegrove.models.errors import InputError
from rulegrove.services.cli.parser import run_command
from rulegrove.services.policy.deciding.case_decisions import decide_by_model, decide_case
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.scorers import scorer_for
from rulegrove.services.projects.grove import save_project
from rulegrove.services.runtime.progress import Progress
from tests.deciding.imitation import BAD, FRAME, imitating, stumps
from tests.teachers.makers import imported, one_hot, write_loans, xgboost_model


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return stumps(tmp_path_factory.mktemp("model"))


def test_the_reasons_are_the_columns_that_raise_the_makers_own_output_most(made):
    maker, project = made
    training = FRAME.iloc[project.model.dataset.training_rows]
    found = scorer_for(project, with_model_reasons=True).score(project.table.frame, Progress())
    declined = np.flatnonzero(found["model_verdict"] == "decline")
    assert np.array_equal(np.flatnonzero(found["model_reason_1"] != ""), declined)
    for row in declined[:8]:
        copies = FRAME.iloc[[row] * len(training)]
        margins = {
            name: maker.predict(
                one_hot(copies.assign(**{name: training[name].array})), output_margin=True
            ).mean()
            for name in FRAME
        }
        assert found["model_reason_code_1"][row] == min(margins, key=margins.get)
    told = found[["model_reason_1", "model_reason_2"]].astype(str)
    for sentence, is_true in {
        "Debt too high": FRAME["debt"] > FRAME["debt"].median(),
        "Income too low": FRAME["income"] < FRAME["income"].median(),
        "Late too high": FRAME["late"] > FRAME["late"].median(),
    }.items():
        given = (told == sentence).any(axis=1)
        assert given.any() and is_true[given].all()
    case = decide_by_model(project, project.model, project.table.frame.iloc[declined[:1]])
    assert case.model_reasons[0].sentence == found["model_reason_1"][declined[0]]


def test_a_clean_record_is_not_called_worse_than_that_of_others(tmp_path):
    is_blank = ~np.asarray(BAD, dtype=bool) & (np.arange(len(FRAME)) % 2 == 0)
    frame = FRAME.assign(late=np.where(is_blank, np.nan, np.arange(len(FRAME)) % 7 == 0))
    xgboost_model(one_hot(frame), BAD, tmp_path / "m.json", max_depth=1, n_estimators=10)
    project = imported(write_loans(tmp_path, frame, BAD), tmp_path / "m.json")
    found = scorer_for(project, with_model_reasons=True).score(project.table.frame, Progress())
    told = found.loc[frame["late"] == 0, [f"model_reason_{rank}" for rank in "1234"]].to_numpy()
    assert {sentence for sentence in told.flat if sentence.startswith("Late")} == {
        "Late, taken together with other details of the application"
    }


def test_where_imitating_rules_decide_otherwise_that_is_said_first(made, tmp_path):
    maker, project = made[0], imitating(made[1])
    save_project(project, path := tmp_path / "p.grove")
    FRAME.to_csv(tmp_path / "in.csv", index=False)
    arguments = [path, tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--model-reasons"]
    assert run_command(["score", *map(str, arguments)]) == 0
    found = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    risks = maker.predict_proba(one_hot(FRAME))[:, 1]
    differs = (risks > project.model.cutoff) != (found["decision"] == "decline")
    assert differs.any() and np.array_equal(
        found["warnings"].str.startswith("the model would"), differs
    )
    row = np.flatnonzero(differs & (found["decision"] == "approve"))[0]
    case = decide_case(deployed(project), project.table.frame.iloc[[row]])
    assert (
        case.dissent.startswith("The model would decline") and f"{risks[row]:.1%}" in case.dissent
    )
    assert case.model_reasons[0].code == found["model_reason_code_1"][row]
    by_python = RuleGroveClassifier.from_project(project).decide(FRAME, model_reasons=True)
    assert by_python["model_reason_1"].tolist() == found["model_reason_1"].tolist()


def test_a_forest_gives_no_reasons_of_its_own(german_points):
    with pytest.raises(InputError, match="boosted or an imported"):
        scorer_for(german_points, with_model_reasons=True)
