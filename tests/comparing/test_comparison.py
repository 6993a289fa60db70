import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp, rankdata
from sklearn.metrics import roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.search.comparison import Candidate, EntrantKey, Recipe, Source
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.preparing.lender_opinion import lender_opinions
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.presenting.comparison import comparison_fields, describe_verdict
from rulegrove.services.presenting.report.document import report_html
from rulegrove.services.presenting.text import text_table
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing import candidates
from rulegrove.services.validation.comparing.comparison import compare_candidates
from rulegrove.services.validation.replay import replay
from tests.tables import table_of

SCORES = ("bureau", "grade", "band", "patchy")


def built(roles=(), **data):
    rng = np.random.default_rng(1)
    debt, income = rng.integers(0, 100, (2, 3000))
    risk = (debt - income) / 30 - 1
    grades = np.digitize(risk + rng.normal(0, 3, 3000), [-4, -2, 0, 2])
    table = table_of(
        debt=debt,
        income=income,
        bureau=600 - 30 * risk + rng.normal(0, 1, 3000),  # Higher is safer.
        grade=np.array(list("ABCDE"))[grades],
        band=np.array(["teal", "red", "sky", "ash", "oak"])[grades],
        patchy=np.where(rng.random(3000) < 0.3, np.nan, risk),
        weight=rng.integers(1, 5, 3000),
        y=(rng.random(3000) < 1 / (1 + np.exp(-risk))).astype(int),
    )
    roles = dict.fromkeys((*SCORES, "weight"), Role.IGNORED) | dict(roles)
    rules = RuleSettings(method="scorecard")
    quick = {"population": 8, "generations": 3}
    settings = Settings(
        data=DataSettings(target="y", bad=("1",), roles=roles, **data),
        forest=ForestSettings(n_trees=10, max_depth=4),
        rules=rules.changed(points=rules.points.changed(**quick), vote=rules.vote.changed(**quick)),
    )
    return build_rules(Project(table, settings), Progress())


@pytest.fixture(scope="module")
def graded():
    return built({"grade": Role.EXISTING_SCORE})


@pytest.fixture(scope="module")
def with_all(graded):
    return candidates.build_candidates(graded, list(Recipe), Progress())


def compared(project, against=None):
    if against:
        project = candidates.with_side(project, "reference", EntrantKey.of_column(against))
    return compare_candidates(project, Progress()).comparison


def held_out(project):
    frame = project.table.frame.iloc[project.front.dataset.test_rows]
    scores = score_rows(project.chosen_rules.rule_set, frame).score
    return frame.assign(ours=scores, theirs=frame.grade.astype(str).map("ABCDE".index))


def test_gini_ks_and_the_paired_interval_agree_with_other_routes(graded):
    found, rows = compared(graded), held_out(graded)
    assert "grade" not in graded.front.dataset.columns
    assert (found.challenger.name, found.reference.name) == ("Current rules", "grade")
    for own, scores in ((found.challenger, rows.ours), (found.reference, rows.theirs)):
        assert own.gini[0] == pytest.approx(2 * roc_auc_score(rows.y, scores) - 1)
        assert own.ks == pytest.approx(ks_2samp(scores[rows.y == 1], scores[rows.y == 0]).statistic)
    bad, scores = rows.y.to_numpy() == 1, rows[["ours", "theirs"]].to_numpy()
    leads = []
    for drawn in np.random.default_rng(0).integers(0, len(rows), (300, len(rows))):
        ours, theirs = rankdata(scores[drawn], axis=0)[bad[drawn]].mean(axis=0)
        leads.append(2 * (ours - theirs) / (~bad[drawn]).sum())
    _, low, high = found.challenger.gini_difference
    assert high - low == pytest.approx(2 * 1.96 * np.std(leads), rel=0.15)
    assert describe_verdict(found).startswith('"Current rules" is better than "grade"')


def test_a_tied_grade_is_approved_in_proportion(graded):
    found, rows = compared(graded), held_out(graded)
    # On average over the ways to order tied rows, each carries its grade's bad rate.
    expected = rows.groupby("theirs").y.transform("mean").iloc[np.argsort(rows.theirs.to_numpy())]
    assert found.reference.bad_rate == pytest.approx(expected.iloc[: int(0.8 * 750)].mean())


def test_the_swap_set_holds_the_rows_that_change_sides():
    project = built()
    project = candidates.with_side(project, "challenger", EntrantKey.of_column("bureau"))
    project = candidates.with_side(project, "reference", EntrantKey.of_column("patchy"))
    found, rows = compared(project), held_out(project).dropna()
    ours, theirs = (s.rank() <= round(0.8 * len(rows)) for s in (-rows.bureau, rows.patchy))
    swapped_in, swapped_out = found.swaps[:2]
    assert found.rows == len(rows) == sum(group.rows for group in found.swaps)
    assert swapped_in.rows == swapped_out.rows > 0
    assert swapped_in.rows == pytest.approx((ours & ~theirs).sum(), abs=2)
    assert any("lack a score" in caution for caution in found.cautions)


def test_scores_are_read_whichever_way_they_run(graded):
    rows, bureau = held_out(graded), compared(graded, "bureau")
    assert bureau.reference.gini[0] == pytest.approx(2 * roc_auc_score(rows.y, -rows.bureau) - 1)
    assert describe_verdict(bureau).startswith("The data cannot tell")
    ginis = {own.name: own.gini for own in compared(graded, "band").entrants}
    assert ginis["band"] == ginis["grade"]
    with pytest.raises(InputError, match="cannot be a score"):
        compared(graded, "y")


def test_weights_reach_the_figures():
    project = built({"weight": Role.WEIGHT})
    found, rows = compared(project, "bureau").reference, held_out(project)
    area = roc_auc_score(rows.y, -rows.bureau, sample_weight=rows.weight)
    assert found.gini[0] == pytest.approx(2 * area - 1)
    repeated = rows.loc[rows.index.repeat(rows.weight.astype(int))].sort_values("bureau")
    assert found.bad_rate == pytest.approx(repeated.y.iloc[len(repeated) // 5 :].mean(), abs=3e-4)


def test_candidates_are_named_and_built_once(with_all):
    names = [own.name for own in compared(with_all).entrants]
    assert names[:4] == ["Clear", "Compact", "Vote", "Scorecard"]
    again = candidates.build_candidates(with_all, list(Recipe), Progress())
    assert again.comparison.candidates == with_all.comparison.candidates
    with pytest.raises(InputError, match="already"):
        candidates.rename_candidate(with_all, "Compact", " vote ")


def test_a_candidate_from_another_split_is_left_out_until_rebuilt(graded):
    kept = candidates.keep_chosen(graded, "First")
    settings = kept.settings.changed(data=kept.settings.data.changed(seed=5))
    moved = build_rules(replace(kept, settings=settings), Progress())
    assert "First" not in [own.name for own in compared(moved).entrants]
    assert '"First" is left out' in compared(moved).cautions[0]
    with pytest.raises(InputError, match="other data settings"):
        candidates.make_policy(moved, EntrantKey(Source.CANDIDATE, "First"))
    assert compared(candidates.rebuild_candidates(moved, Progress())).challenger.name == "First"


def test_a_candidate_becomes_the_policy_and_all_is_saved_and_replayed(with_all, tmp_path):
    project = with_all
    for name in ("Vote", "Compact"):
        project = candidates.make_policy(project, EntrantKey(Source.CANDIDATE, name))
        assert deployed(project).rule_set == candidates.find_candidate(project, name).rule_set
    save_project(project, tmp_path / "p.grove", Progress())
    opened = open_project(tmp_path / "p.grove")
    assert replay(opened, Progress()).reproduced


def test_replay_notices_a_changed_candidate(graded):
    members = tuple(replace(m, rule_set=replace(m.rule_set, base=9)) for m in graded.front.members)
    forged = Candidate("Forged", replace(graded.front, members=members), 0)
    checks = replay(candidates.with_plan(graded, candidates=(forged,)), Progress()).checks
    assert [check.figure for check in checks if not check.reproduced] == ['Candidate "Forged"']


def test_the_comparison_outlives_the_rows_and_is_reported(with_all, tmp_path):
    save_project(without_customer_data(with_all, Progress()), tmp_path / "p.grove", Progress())
    opened, found = open_project(tmp_path / "p.grove"), compared(with_all)
    assert all(not own.front.dataset.outcome.size for own in opened.comparison.candidates)
    kept, first = (text_table(comparison_fields(one), 200) for one in (compared(opened), found))
    assert kept == first
    assert f"Gini {found.challenger.gini[0]:.3f} against" in report_html(opened, Progress())


def test_without_held_out_rows_it_says_so():
    with pytest.raises(InputError, match="needs held-out rows"):
        compared(built(holdout=0))


def test_the_command_prints_json_and_keeps_its_choices(graded, tmp_path, capsys):
    path = str(tmp_path / "p.grove")
    save_project(graded, tmp_path / "p.grove", Progress())
    flags = ["--keep", "Mine", "--against", "BUREAU", "--approve-share", "0.7"]
    assert run_command(["compare", path, *flags]) == 0
    assert "Approving 70%" in capsys.readouterr().out
    assert run_command(["compare", path, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert [document[key] for key in ("challenger", "reference", "better")] == [
        "Mine",
        "bureau",
        None,
    ]
    table = pd.DataFrame(document["candidates"]).set_index("name")
    assert table.gini["grade"] == pytest.approx(compared(graded).reference.gini[0])
    assert run_command(["compare", path, "--against", "nobody"]) == 2
    assert "neither a column" in capsys.readouterr().err


def test_the_lenders_own_opinion_is_recognised():
    opinions = ["sub_grade", "int_rate", "ProsperRating (Alpha)", "BorrowerAPR", "installment"]
    others = ["fico_score", "job_grade", "installment_rate_of_income", "revol_util", "upgrade"]
    assert lender_opinions(opinions + others) == opinions
    assert lender_opinions(["installment", "bill_apr", "bill_may"]) == []
