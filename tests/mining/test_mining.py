import json
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import FormulaColumn, KnockOut
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.policy.scale import Economics
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.settings.rules import Direction
from rulegrove.models.table import kind_of
from rulegrove.services.cli.parser import run_command
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.samples import project_samples, sample_of
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.knock_outs import fires
from rulegrove.services.policy.mining.formulas import formula_for
from rulegrove.services.policy.mining.mine import adopt_mined, mine, request_for
from rulegrove.services.policy.mining.record import Bench
from rulegrove.services.presenting.mining import MinedView, better_of, money_saved
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.project_file import ProjectFile
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay
from tests.mining.pockets import in_pockets
from tests.simulated_books import approving


def stopped_by(rules, frame):
    return np.any([fires(rule.knock_out, frame) for rule in rules], axis=0)


def with_roles(project, **roles):
    data = project.settings.data
    return replace(
        project, settings=project.settings.changed(data=data.changed(roles=data.roles | roles))
    )


def test_planted_pockets_are_found_within_the_budget(pockets, mined):
    frame, training = pockets.table.frame, pockets.front.dataset.development_rows
    stopped = stopped_by(mined.sets[-1], frame)
    assert stopped[in_pockets(frame)].mean() > 0.9
    shares = [stopped_by(rules, frame)[training].mean() for rules in mined.sets]
    assert shares == sorted(shares) and len(shares) > 2 and shares[-1] <= 0.06
    assert all(rule.source_tree is not None for rule in mined.sets[-1][:2])
    assert 0.7 < mined.retained <= 1


def test_noise_yields_no_rules(noise):
    assert not mine(noise, MiningRequest(among="all"), Progress()).sets


def test_limits_directions_and_roles_hold(pockets):
    settings = pockets.front.settings.changed(directions={"debt": Direction.LOWERS_RISK})
    project = with_roles(
        replace(pockets, front=replace(pockets.front, settings=settings)), income=Role.PROTECTED
    )
    found = mine(project, MiningRequest(0.06, 2, 2, "all"), Progress())
    assert found.sets and all(len(rules) <= 2 for rules in found.sets)
    for knock_out in (rule.knock_out for rules in found.sets for rule in rules):
        assert len(knock_out.columns) <= 2
        assert "income" not in knock_out.formula and "debt >" not in knock_out.formula


def test_the_record_is_that_of_a_real_engine(pockets, mined):
    project = edit_project(
        with_roles(pockets, loan=Role.AMOUNT), edits.SetEconomics(Economics(0.6, 0.1))
    )
    view = MinedView.of(project, mined, -1)
    record, test = (
        view.records[Rows.TEST],
        project.table.frame.take(project.front.dataset.test_rows),
    )
    either = " OR ".join(f"({k.formula})" for k in view.knock_outs)
    figures = "count(*), sum(bad), sum(CASE WHEN bad = 1 THEN 0.6 ELSE -0.1 END * loan)"
    rows, bad, saved = duckdb.sql(f"SELECT {figures} FROM test WHERE {either}").fetchall()[0]
    assert (record.together.rows, record.together.bad) == (rows, bad)
    assert money_saved(record.together, project) == pytest.approx(saved)
    scores = score_rows(policy_of(project).rule_set, test).score
    last = np.sort(scores)[-rows]
    above, tied = test["bad"][scores > last], test["bad"][scores == last]
    assert record.cutoff.rows == rows
    assert record.lead == pytest.approx(bad - above.sum() - (rows - len(above)) * tied.mean())


def test_the_verdict_names_the_better_of_rules_and_cutoff(pockets, mined):
    def verdict(project, rules):
        return better_of(MinedView.measured(project, mined.request, rules, 1).fairest)

    rules = [rule.knock_out for rule in mined.sets[-1]]
    blind = pockets
    for rule in policy_of(pockets).rule_set.rules:
        blind = edit_project(blind, edits.SwitchRule(rule.id, False))
    useless = KnockOut(
        "M1",
        "loan > 28000",
        "decline",
        columns=(FormulaColumn("loan", kind_of(pockets.table.frame["loan"])),),
    )
    assert [verdict(blind, rules), verdict(pockets, [useless]), verdict(blind, [useless])] == [
        "rules",
        "cutoff",
        "unclear",
    ]


def test_mining_for_loss_favours_large_loans(pockets):
    project = with_roles(pockets, loan=Role.AMOUNT)
    frame, lost = project.table.frame, {}
    for aim in (None, "bad"):
        found = mine(project, request_for(project, 0.025, among="ALL", aim=aim), Progress())
        lost[aim] = (frame["loan"] * frame["bad"])[stopped_by(found.sets[-1], frame)].sum()
    assert lost[None] > 1.1 * lost["bad"]


def test_the_safest_of_the_declined_are_only_a_list(pockets):
    project = approving(pockets, 0.6)
    found = mine(project, MiningRequest(0.2, among="declined"), Progress())
    view = MinedView.of(project, found, -1)
    assert view.fairest.together.bad_rate < 0.8 * view.fairest.among.bad_rate
    assert "Few declined applicants ever have an outcome" in view.sentences()[-1]
    with pytest.raises(InputError, match="list to review"):
        adopt_mined(project, found, -1)


@pytest.mark.parametrize(
    "condition",
    [
        Interval("x", 1, 5),
        Interval("x", high=-1, includes_missing=True, never=(-9,)),
        Interval("x", low=2, also=(-9,), never=(99,)),
        Interval("x", includes_numbers=False, includes_missing=True, also=(99,)),
        Interval("x", never=(-9, 99)),
        CategorySet("it's", ("a", "b'c")),
        CategorySet("it's", ("a",), includes_missing=True, negated=True),
        CategorySet("it's", (), negated=True),
    ],
)
def test_a_formula_matches_the_rows_of_its_rule(condition):
    frame = pd.DataFrame(
        {
            "x": [np.nan, -9, -2, 1, 3, 5, 7, 99] * 2,
            "it's": pd.Categorical(["a", "b'c", "d", None] * 4),
            "y": [0.0] * 8 + [1.0] * 8,
        }
    )
    rule = Rule("M1", (condition, Interval("y", low=0)), True)
    codes = (*getattr(condition, "also", ()), *getattr(condition, "never", ()))
    columns = tuple(
        FormulaColumn(n, kind_of(frame[n]), "", codes * (n == "x")) for n in (condition.column, "y")
    )
    assert (
        fires(KnockOut("M1", formula_for(rule), "decline", columns=columns), frame)
        == rule.covers(frame)
    ).all()


def test_the_command_adopts_logs_and_replays(pockets, tmp_path, capsys):
    path, among = tmp_path / "p.grove", "channel <> 'web'"
    save_project(pockets, path)
    assert (
        run_command(["mine", str(path), "--budget", "0.08", "--among", among, "--adopt", "--json"])
        == 0
    )
    printed, project = json.loads(capsys.readouterr().out), ProjectFile(path).open()
    assert [(r["id"], r["formula"]) for r in printed["rules"]] == [
        (k.id, k.formula) for k in project.policy.knock_outs
    ]
    training = project_samples(project.table, project.front.dataset)[Rows.TRAINING]
    assert printed["training"]["among"]["rows"] == (training.values("channel") != "web").sum()
    # Rules that were only tried on some rows must not decline the others.
    assert not training.forced(project.policy)[training.values("channel") == "web"].any()
    # The channel is a reason only where a rule tests it again, beyond its segment.
    triggers = [trigger for r in deployed(project).reasons.reasons for trigger in r.triggers]
    blaming = {t.knock_out.id for t in triggers if t.column == "channel"}
    knock_outs = project.policy.knock_outs
    assert blaming == {k.id for k in knock_outs if k.formula.count("channel") > 1}
    assert len(blaming) < len(knock_outs)
    assert any("Mined" in change.text and among in change.text for change in project.policy.log)
    checks = {check.figure: check.reproduced for check in replay(project, Progress()).checks}
    assert all(checks.values()) and any("mined" in figure for figure in checks)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"budget": 5}, "such as 0.03"),
        ({"budget": 0.001}, "Raise the budget"),
        ({"among": "debt > 500"}, "at least 10 of each"),
        ({"among": "dept > 5"}, "dept"),
        ({"among": "bad = 1"}, "0 good loans"),
        ({"aim": "loss"}, "role amount"),
    ],
)
def test_what_cannot_be_mined_is_refused(pockets, asked, message):
    with pytest.raises(InputError, match=message):
        mine(pockets, request_for(pockets, **asked), Progress())


def test_a_row_that_counts_many_loans_is_as_much_evidence(pockets):
    frame = pockets.table.frame[:2]
    sample = sample_of(
        Rows.TRAINING, frame, np.arange(2), np.array([1.0, 0]), np.array([200.0, 800]), True
    )
    found = Bench(pockets, MiningRequest(among="all"), sample)
    exact = binomtest(200, 1000).proportion_ci(method="wilson")
    assert found.group(np.ones(2, dtype=bool)).bad_rate_interval == pytest.approx(exact, abs=1e-4)
