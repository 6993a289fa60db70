from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from rulegrove.models.errors import InputError
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.pipeline import build_forest
from rulegrove.services.policy.deciding import score_file as module
from rulegrove.services.policy.deciding.score_file import score_file
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Cancelled, Progress
from tests.data_files import GERMAN
from tests.exporting.awkward import with_rules

LONG = Rule("R1", (Interval("duration_in_month", low=24),), True, 20)
CAR = Rule("R2", (CategorySet("purpose", ("car (used)",)),), False, -20)
ADDED = ["score", "probability", "decision", "rules", "reasons", "forest_probability", "warnings"]
ADDED += [f"reason{part}_{rank}" for part in ("_code", "") for rank in range(1, 5)]


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def rows():
    return as_text(GERMAN).head(4)


@pytest.fixture
def two_rules(german_points):
    return with_rules(german_points, RuleSet((LONG, CAR), Combination.POINTS, cutoff=0))


@pytest.fixture
def scored(tmp_path):
    def run(project, rows):
        rows.to_csv(tmp_path / "in.csv", index=False)
        done = score_file(project, tmp_path / "in.csv", tmp_path / "out.csv", Progress())
        return as_text(tmp_path / "out.csv"), done

    return run


def test_the_command_echoes_the_input_and_adds_the_results(german_points, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CELLS_PER_STEP", 3000)
    saved, target = tmp_path / "p.grove", tmp_path / "out.csv"
    save_project(german_points, saved)
    assert run_command(["score", str(saved), str(GERMAN), "--out", str(target)]) == 0
    source, out = as_text(GERMAN), as_text(target)
    assert list(out) == [*source, *ADDED]
    assert out[list(source)].equals(source)
    wanted = score_rows(german_points.working_rules.rule_set, german_points.table.frame)
    assert np.array_equal(out["score"].astype(float), wanted.score)
    assert np.array_equal(out["decision"] == "decline", wanted.flagged)
    assert np.array_equal(out["reasons"] != "", wanted.flagged)
    assert np.allclose(out["forest_probability"].astype(float), german_points.forest.outputs[:, 1])


def test_odd_cells_are_warned_of_on_their_own_row(two_rules, rows, scored):
    rows["duration_in_month"] = ["30", "30", "", "soon"]
    rows["purpose"] = [" CAR (Used)", "yacht", "car (used)", "car (used)"]
    out, done = scored(two_rules, rows)
    assert out["score"].tolist() == ["0", "20", "-20", "-20"]
    assert out["rules"].tolist() == ["R1; R2", "R1", "R2", "R2"]
    assert out["reasons"][1] == "Loan term too high | Loan purpose not of a kind that we can assess"
    clean, unseen, missing, unreadable = out["warnings"]
    assert (clean, unseen) == ("", 'purpose "yacht" was not seen in training')
    assert "duration_in_month is missing" in missing
    assert '"soon" is not a number' in unreadable
    assert (done.rows_with_warnings, done.decisions) == (3, {"approve": 3, "decline": 1})


def test_a_number_well_outside_the_training_values_is_warned_of(two_rules, rows, scored):
    rows["duration_in_month"] = ["0", "120", "999", "-9"]  # The sample's run from 4 to 72.
    out, _ = scored(two_rules, rows)
    warning = "duration_in_month is well outside the values seen in training"
    assert out["warnings"].tolist() == ["", "", warning, warning]


def test_a_vote_shows_ties_and_silence_and_no_probability(german_points, rows, scored):
    vote = RuleSet((replace(LONG, weight=1), replace(CAR, weight=1)), Combination.VOTE)
    rows["duration_in_month"] = ["30", "6", "30", "6"]
    rows["purpose"] = ["car (used)", "business", "business", "car (used)"]
    out, _ = scored(with_rules(german_points, vote), rows)
    assert out["warnings"].tolist() == ["the votes are tied", "no rule applies", "", ""]
    assert out["score"].tolist() == ["0.5", "0.5", "0.75", "0.25"]
    assert "probability" not in out


def test_a_column_that_a_rule_needs_is_named_and_nothing_written(two_rules, rows, scored, tmp_path):
    with pytest.raises(InputError, match="purpose"):
        scored(two_rules, rows.drop(columns="purpose"))
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_column_that_only_the_forest_or_an_idle_rule_needs_may_be_absent(two_rules, rows, scored):
    rule_set = replace(two_rules.policy.rule_set, rules=(LONG, replace(CAR, enabled=False)))
    out, done = scored(with_rules(two_rules, rule_set), rows.drop(columns="purpose"))
    assert set(out["forest_probability"]) == {""}
    assert any('"purpose"' in note for note in done.notes)


def test_an_input_column_named_like_a_result_is_kept(two_rules, rows, scored):
    out, done = scored(two_rules, rows.assign(Score="700", input_score="1"))
    assert set(out["input_input_Score"]) == {"700"}
    assert any("input_input_Score" in note for note in done.notes)


def test_formulas_stay_text_and_everything_else_as_it_was(two_rules, rows, scored, tmp_path):
    rows["note"] = ["=1+1", "-5.50", "007", 'a, "b"\nc']
    out, _ = scored(two_rules, rows)
    assert out["note"].tolist() == ["'=1+1", "-5.50", "007", 'a, "b"\nc']
    score_file(two_rules, tmp_path / "in.csv", tmp_path / "out.xlsx", Progress())
    head, *cells = (
        CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    )
    sheet = pd.DataFrame(cells, columns=head)
    assert sheet["note"].tolist() == rows["note"].tolist()
    assert sheet["duration_in_month"].tolist() == rows["duration_in_month"].astype(float).tolist()


def test_the_input_is_never_overwritten(two_rules, rows, tmp_path):
    rows.to_csv(source := tmp_path / "in.csv", index=False)
    with pytest.raises(InputError, match="overwrite"):
        score_file(two_rules, source, tmp_path / "." / "in.csv", Progress())
    assert as_text(source).equals(rows)


def test_cancelling_keeps_the_earlier_output(two_rules, tmp_path):
    (target := tmp_path / "out.csv").write_bytes(b"earlier")
    progress = Progress(on_report=lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        score_file(two_rules, GERMAN, target, progress)
    assert target.read_bytes() == b"earlier"


def test_rules_that_are_out_of_date_do_not_score(german_points, rows, scored):
    settings = german_points.settings.changed(forest=ForestSettings(n_trees=7))
    with pytest.raises(InputError, match="out of date"):
        scored(replace(german_points, settings=settings), rows)


def test_a_project_without_customer_data_scores_alike(german_points, scored):
    bare, rows = without_customer_data(german_points, Progress()), as_text(GERMAN).head(50)
    assert scored(bare, rows)[0].equals(scored(german_points, rows)[0])


def test_an_unreadable_cell_that_only_the_forest_uses_is_warned_of(two_rules, rows, scored):
    out, _ = scored(two_rules, rows.assign(credit_amount=["1", "lots", "2", "3"]))
    assert '"lots" is not a number' in out["warnings"][1]


def forest_only(german, **data):
    settings = Settings(data=DataSettings(**data), forest=ForestSettings(n_trees=5))
    return build_forest(replace(german, settings=settings), Progress())


def test_a_forest_alone_predicts_a_number(german, rows, scored):
    project = forest_only(german, target="credit_amount")
    out, _ = scored(project, rows.drop(columns="credit_amount"))
    assert np.allclose(out["prediction"].astype(float), project.forest.outputs[:4, 0])


def test_a_forest_alone_predicts_one_of_many_classes(german, rows, scored):
    project = forest_only(german, target="housing")
    out, _ = scored(project, rows)
    classes, outputs = project.forest.dataset.classes, project.forest.outputs[:4]
    assert out["prediction"].tolist() == [classes[i] for i in outputs.argmax(axis=1)]
    assert np.allclose(out[[f"probability_{name}" for name in classes]].astype(float), outputs)
