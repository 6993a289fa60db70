"""Grades, knock-outs on results, outputs and the matrix, against recounts of the scored rows."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.policy.scale import Scale
from rulegrove.models.table import describe_columns
from rulegrove.services.cli.parser import run_command
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.grading import (
    _best_starts,
    cut_grades,
    grade_records,
    grades_as_typed,
    typed_grades,
)
from rulegrove.services.policy.adjusting.incumbents import (
    ExistingScore,
    approving_values,
    decision_columns,
)
from rulegrove.services.policy.adjusting.knock_out_checks import knock_out_doubts
from rulegrove.services.policy.adjusting.matrix import decide_cells, matrix_of
from rulegrove.services.policy.adjusting.outputs import typed_output
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.policy.adjusting.swaps import compare
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.scorers import decided
from rulegrove.services.policy.exporting.rules_json import policy_json, read_policy_json
from rulegrove.services.policy.exporting.sql.proof import prove
from rulegrove.services.policy.mining.population import rows_among
from rulegrove.services.projects.grove import save_project
from rulegrove.services.runtime.progress import Progress

SCALE = Grades(("A", "B", "C"), (0.2, 0.4))


@pytest.fixture(scope="module")
def graded(points):
    return edit_project(points, edits.SetGrades(SCALE))


def training(project):
    return training_sample(project.table, policy_of(project).front.dataset)


def scored(project):
    return decided(deployed(project), project.table.frame)


def declining(project, formula, name="K1"):
    return edit_project(project, edits.SetKnockOut(KnockOut(name, formula, "decline")))


def with_columns(project, **columns):
    frame = project.table.frame.assign(**columns)
    table = replace(project.table, frame=frame, columns=describe_columns(frame))
    return replace(project, table=table)


def test_a_probability_on_a_bound_gets_the_safer_grade():
    assert list(SCALE.of(np.array([-41.0, -40, -39, -12, -11]))) == ["A", "A", "B", "B", "C"]


def test_the_cuts_are_the_best_of_all():
    rng = np.random.default_rng(0)
    scores, shares = np.sort(rng.normal(size=10)), np.full(10, 0.1)
    best = min(
        combinations(range(1, 10), 3),
        key=lambda starts: sum(len(part) * part.var() for part in np.split(scores, starts)),
    )
    assert _best_starts(scores, shares, 4) == list(best)


def test_cut_grades_all_have_rows_and_read_back_as_typed(points):
    grades = cut_grades(5, policy_of(points), points.table)
    assert set(grades.of(training(points).scores(policy_of(points).rule_set))) == set("ABCDE")
    assert typed_grades(grades_as_typed(grades)) == grades


@pytest.mark.parametrize(
    "text",
    [
        "A=20%,B=40%,C=100%",
        "A: 0.2, B: .4, C",
        "A\t20,0 %\r\nB\t40%\r\nC\t1\r\n",
        "A 0,2; B 0,4; C",
    ],
)
def test_a_master_scale_is_read_however_it_is_typed(text):
    assert typed_grades(text) == SCALE


@pytest.mark.parametrize(
    "text",
    ["A=2,B=5,C=100", "A=5%,B=2%,C", "A=1%,a=2%,C", "A=1%,B=9%", "A\t0\t0.1\nB\t0.1\t1", "A"],
)
def test_a_doubtful_master_scale_is_refused(text):
    with pytest.raises(InputError):
        typed_grades(text)


def test_the_grade_table_matches_a_recount_and_scipy(graded):
    sample = training(graded)
    rows = scored(graded).take(sample.rows).assign(bad=sample.bad)
    wanted = pd.cut(rows["probability"], [0, 0.2, 0.4, 1], labels=SCALE.names)
    assert rows["risk_grade"].tolist() == wanted.tolist()
    records = grade_records(graded.policy, sample)
    for record, (_, part) in zip(records, rows.groupby(wanted), strict=True):
        risk, n_bad = part["probability"].mean(), int(part["bad"].sum())
        tails = [binomtest(n_bad, len(part), risk, side).pvalue for side in ("less", "greater")]
        assert (record.share, record.predicted, record.bad_rate, record.p_value) == pytest.approx(
            (len(part) / len(rows), risk, n_bad / len(part), min(2 * min(tails), 1))
        )


def test_a_segment_gets_its_own_cutoff_and_everyone_stopped_a_reason(graded):
    before, frame = scored(graded), graded.table.frame
    project = declining(graded, "duration_in_month > 20 AND probability > 0.2")
    project = declining(project, "risk_grade = 'b' AND score < -30", "K2")
    stopped = (frame["duration_in_month"] > 20) & (before["probability"] > 0.2)
    stopped |= before["score"].between(-39, -31)
    after, was_declined = scored(project), before["decision"] == "decline"
    assert (stopped & ~was_declined).any()
    assert (after["decision"] == "decline").equals(stopped | was_declined)
    assert (after["reason_1"][stopped] != "").all()
    sample = training(project)
    assert list(sample.decisions(project.policy)) == list(after["decision"].take(sample.rows))


def test_a_column_of_the_data_named_score_keeps_its_name(graded, tmp_path):
    values = np.arange(len(graded.table), dtype=float)
    plain, project = declining(graded, "score > -20"), with_columns(graded, score=values)
    project = declining(declining(project, "score > 600"), "policy.score > -20", "K2")
    rows = scored(project)
    assert rows["knock_outs"].str.contains("K1").tolist() == list(values > 600)
    assert rows["knock_outs"].str.contains("K2").tolist() == list(rows["score"] > -20)
    assert (
        "policy.score" in knock_out_doubts(project.policy.knock_outs[0], project, project.policy)[0]
    )
    assert prove(deployed(project), Progress()).mismatches == 0
    for source, target in ((project, plain), (plain, project)):
        (path := tmp_path / "rules.json").write_text(policy_json(deployed(source)), "utf-8")
        with pytest.raises(InputError, match="would change its meaning"):
            read_policy_json(path, target.table)


def test_no_edit_takes_away_what_a_formula_reads(graded, vote):
    project = edit_project(graded, edits.SetScale(Scale()))
    project = declining(project, "risk_grade = 'C' OR scaled_score < 500")
    fewer = Grades(("A", "B"), (0.3,))
    for edit in (edits.SetGrades(None), edits.SetGrades(fewer), edits.SetScale(Scale(700))):
        with pytest.raises(InputError, match=r"K1 .* remove it first"):
            edit_project(project, edit)
    with pytest.raises(InputError, match="needs Points rules"):
        declining(vote, "probability > 0.3")


@pytest.mark.parametrize(
    ("name", "formula", "why"),
    [
        ("price", "age_in_years * 2", "protected"),
        ("Score", "score + 1", "Choose another name"),
        ("credit_amount", "score", "Choose another name"),
        ("a; b", "score", "starts with a letter"),
        ("tier", "COALESCE(housing, 'none')", "single quotes"),
        ("limit", "CASE WHEN risk_grade = 'Z' THEN 1 END", "not among A, B and C"),
    ],
)
def test_an_unsafe_output_is_refused(graded, name, formula, why):
    with pytest.raises(InputError, match=why):
        typed_output(name, formula, graded)


@pytest.mark.parametrize(
    "column", ["purpose", "credit_amount", "number_of_existing_credits_at_this_bank"]
)
def test_cells_of_the_matrix_stop_just_their_rows(graded, column):
    project = edit_project(graded, edits.SetCutoffs(Cutoffs(999, 999)))
    sample = training(project)
    matrix = matrix_of(column, project, sample)
    assert sum(cell.group.rows for line in matrix.cells for cell in line) == len(sample)
    project = decide_cells(matrix, [(0, 1), (0, 2), (1, 2)], "decline", project)
    project = decide_cells(matrix, [(0, 1)], "refer", project)
    rows = [matrix.cells[band][grade].group.rows for band, grade in ((0, 1), (0, 2), (1, 2))]
    assert np.bincount(sample.decisions(project.policy).codes)[1:].tolist() == [
        rows[0],
        sum(rows[1:]),
    ]
    stopped = [cell.stopped for cell in matrix_of(column, project, sample).cells[0]]
    assert stopped == [None, "refer", "decline"]
    assert not decide_cells(matrix, [(0, 1), (0, 2), (1, 2)], None, project).policy.knock_outs


def test_an_existing_score_approves_as_many_from_its_safe_end(graded):
    bureau = 700 - 99 * np.nan_to_num(graded.policy.front.dataset.outcome) + np.arange(700) / 10
    project = with_columns(graded, bureau=bureau)
    sample = training(project)
    found = compare(ExistingScore.of("bureau", project), project.policy, sample)
    was_approved, values = found.rows["Before"] == "approve", bureau[sample.rows]
    assert was_approved.sum() == (found.rows["After"] == "approve").sum()
    assert values[was_approved].min() > values[~was_approved].max()


def test_only_likely_columns_are_offered_as_past_decisions(points):
    is_early = np.arange(700) < 650  # The others have no outcome.
    project = with_columns(
        points,
        status=pd.Categorical(np.where(np.arange(700) % 3, "Accepted", "Rejected")),
        step=pd.Categorical(np.where(is_early, "P", "X")),
        declined=1.0 * (np.arange(700) % 2),
        tax_liens=1.0 * (np.arange(700) % 4),
    )
    found = {name: approving_values(name, project) for name in decision_columns(project)}
    assert found == {"status": ("Accepted",), "step": ("P",), "declined": ("0",)}


def test_the_command_grades_prices_scores_and_replays(points, loans, tmp_path, capsys):
    path, rows, out = (tmp_path / name for name in ("p.grove", "rows.csv", "out.csv"))
    save_project(points, path, Progress())
    loans.head(200).to_csv(rows, index=False)
    limit = "limit = CASE WHEN risk_grade = 'A' THEN credit_amount * 2 ELSE 5000 END"
    flags = ["--grades=4", "--output", limit, "--decline-if=risk_grade = 'D'", "--matrix=housing"]
    assert run_command(["policy", str(path), *flags, "--json"]) == 0
    printed, saved = json.loads(capsys.readouterr().out), path.read_bytes()
    assert [grade["name"] for grade in printed["test"]["grades"]] == list("ABCD")
    assert run_command(["policy", str(path), *flags]) == 0 and path.read_bytes() == saved
    assert run_command(["score", str(path), str(rows), "--out", str(out)]) == 0
    found = pd.read_csv(out)
    assert list(found)[-2:] == ["risk_grade", "limit"]
    wanted = np.where(found["risk_grade"] == "A", 2 * found["credit_amount"], 5000)
    assert found["limit"].tolist() == wanted.tolist() and found["limit"].nunique() > 1
    assert run_command(["replay", str(path)]) == 0


def test_rules_can_be_mined_among_grades(graded):
    request, sample = MiningRequest(among="risk_grade IN ('A', 'B')"), training(graded)
    wanted = scored(graded)["probability"].take(sample.rows) <= 0.4
    assert rows_among(request, graded, graded.policy, sample).tolist() == wanted.tolist()
