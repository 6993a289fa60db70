import math
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.policy import edits
from rulegrove.models.rules import Combination, Interval, Rule
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.policy.adjusting.editing import as_new_version, edit_project
from rulegrove.services.policy.monitoring.decay import decay
from rulegrove.services.policy.monitoring.drift import psi
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.policy.monitoring.update_rows import update_rows
from rulegrove.services.projects.grove import save_project
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN

TARGET = "creditability"
WAYS = pytest.mark.parametrize("dropped", [[], ["loan_id"]], ids=["identifier", "values"])


def flipped(rows):
    return rows.assign(**{TARGET: rows[TARGET].map({"good": "bad", "bad": "good"})})


@WAYS
def test_the_live_record_matches_a_recount_for_rules_on_and_off(project, later, feed, dropped):
    project = edit_project(
        project, edits.SwitchRule(project.chosen_rules.rule_set.rules[0].id, False)
    )
    record = monitor(feed(project, later.drop(columns=dropped)).project)
    scores = score_rows(project.policy.rule_set, read_table(GERMAN).frame.iloc[700:])
    bad = (later[TARGET] == "bad").to_numpy()
    assert [period.name for period in record.periods] == ["2020-08", "2020-09", "2020-10"]
    for period, rows in ((record.total, slice(None)), (record.periods[1], slice(100, 200))):
        assert period.auc == pytest.approx(roc_auc_score(bad[rows], scores.score[rows]))
        for rule, own, matched in zip(record.rules, period.records, scores.matches, strict=True):
            right = bad[rows][matched[rows]] == rule.predicts_bad
            assert (own.matched, own.correct) == (len(right), right.sum())


@WAYS
def test_the_same_cases_again_change_nothing(points, later, feed, dropped):
    rows = later.drop(columns=dropped)
    fed = feed(points, rows).project
    resaved = rows.iloc[::-1, ::-1].assign(purpose=lambda f: f["purpose"].str.upper(), score="1")
    for again in (rows, resaved, rows.iloc[50:90]):
        assert feed(fed, again, "again.csv").project is fed


@WAYS
def test_a_second_outcome_replaces_the_first_and_an_unknown_one_does_not(
    points, later, feed, dropped
):
    rows = later.drop(columns=dropped)
    good = rows[rows[TARGET] == "good"]
    second = pd.concat([flipped(good.iloc[:7]), good.iloc[7:20].assign(**{TARGET: ""})])
    result = feed(feed(points, rows).project, second, "second.csv")
    total = monitor(result.project).total
    assert (result.new, result.replaced, result.unchanged) == (0, 7, 13)
    assert (total.cases, total.known, total.bad) == (300, 300, 300 - len(good) + 7)
    assert feed(result.project, rows).project is result.project  # The old file undoes nothing.
    withdrawn = edit_project(result.project, edits.CountBatch(1, False))
    assert monitor(withdrawn).total.bad == 300 - len(good)


def test_gaps_and_new_statuses_are_unknown_not_good(points, later, feed):
    rows = later.copy()
    rows.loc[:99, TARGET] = ["Current", ""] * 50
    result = feed(points, rows)
    total = monitor(result.project).total
    assert (total.cases, total.known, result.unknown) == (300, 200, 100)
    assert any('"Current" (50)' in note for note in result.notes)


@pytest.mark.parametrize(
    ("first", "again"), [("9a{}", "9A{}"), ("009{}", "9{}"), ("09{}", '="09{}"')]
)
def test_an_identifier_is_known_however_a_spreadsheet_saves_it(points, later, feed, first, again):
    rows = later.head(20)
    fed = feed(points, rows.assign(loan_id=rows.index.map(first.format))).project
    resaved = rows.assign(loan_id=rows.index.map(again.format)).rename(
        columns={"loan_id": "Loan ID"}
    )
    assert feed(fed, resaved, "again.csv").project is fed


def test_letter_case_may_tell_identifiers_apart_and_na_is_none(points, later, feed):
    result = feed(points, later.head(4).assign(loan_id=["l0001", "L0001", "NA", "NA"]))
    assert result.new == 2
    assert 'Left out 2 rows whose "loan_id" is empty.' in result.notes


def test_an_outcome_with_a_decimal_comma_is_its_whole_number(points, later, feed):
    rows = later.head(3).assign(**{TARGET: ["1,0", "0,0", "0,0"]})
    total = monitor(feed(points, rows, bad=("1",), good=("0",)).project).total
    assert (total.known, total.bad) == (3, 1)


def test_applicants_who_are_alike_stay_two_cases(points, later, feed):
    rows = later.drop(columns="loan_id").iloc[[0, 0, 1]]
    assert feed(points, rows).new == 3


def test_a_few_coarse_columns_do_not_merge_different_files(points, later, feed):
    project = replace(points, chosen=0)
    rows = later[[*project.chosen_rules.rule_set.columns[:3], TARGET]]
    fed = feed(project, rows.iloc[:150]).project
    assert feed(fed, rows.iloc[:150]).project is fed
    assert feed(fed, rows.iloc[150:], "next.csv").new == 150


def test_bare_outcomes_join_to_the_projects_rows(points, loans, feed):
    rows = loans.iloc[640:710][["loan_id", TARGET]].set_axis(["Ref", "Status"], axis=1)
    result = feed(points, rows, outcome="Status", identifier="Ref", date="opened")
    record = monitor(result.project)
    assert record.total.bad == (loans[TARGET].iloc[640:700] == "bad").sum() and result.new == 60
    assert any("Left out 10 rows" in note for note in result.notes)
    assert "were training rows" in record.notes[0] and record.periods[0].name == "2020-07"


def test_bare_outcomes_join_to_a_scored_file_or_to_earlier_cases(points, later, feed):
    expected = monitor(feed(points, later).project).total
    bare = later[["loan_id", TARGET]].iloc[::-1]
    joined = feed(points, bare, applications=later.drop(columns=TARGET)).project
    waiting = feed(points, later.assign(**{TARGET: ""}), "decided.csv").project
    assert math.isnan(monitor(waiting).total.auc)
    assert monitor(joined).total == monitor(feed(waiting, bare).project).total == expected


@pytest.mark.parametrize(
    ("spoil", "choices", "message"),
    [
        (lambda rows: rows[["loan_id", TARGET]], {}, "No .loan_id. of outcomes.csv is found"),
        (lambda rows: rows[["opened", TARGET]], {}, "which the rules test"),
        (lambda rows: rows.assign(loan_id=""), {"identifier": "loan_id"}, "is empty"),
        (lambda rows: rows.assign(**{TARGET: "paid"}), {}, "Say which values are bad"),
        (lambda rows: rows, {"outcome": "status"}, 'no column "status"'),
        (lambda rows: rows, {"date": "purpose"}, "dates"),
        (lambda rows: rows, {"good": ("BAD",)}, "both bad and good"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused(points, later, feed, spoil, choices, message):
    with pytest.raises(InputError, match=message):
        feed(points, spoil(later), **choices)


def test_one_file_cannot_count_twice_by_being_joined_another_way(points, later, feed):
    with pytest.raises(InputError, match="count twice"):
        feed(feed(points, later).project, later, identifier="")
    with pytest.raises(InputError, match="count twice"):
        feed(feed(points, later[:200]).project, later[150:], "next.csv", identifier="")


def test_a_column_that_a_file_lacked_is_not_read_as_gaps(points, later, feed):
    spare = next(
        n
        for n in points.front.dataset.columns
        if n not in points.chosen_rules.rule_set.columns and points.table.frame[n].dtype == float
    )
    fed = feed(
        feed(points, later.iloc[:100]).project, later.iloc[100:].drop(columns=spare), "b.csv"
    )
    rule = Rule("U1", (Interval(spare, 1, includes_missing=True),), True, 5)
    record = monitor(edit_project(fed.project, edits.AddRule(rule)))
    assert record.total.cases == 100 and "Left out 200 cases" in record.notes[0]


def test_row_numbers_that_start_afresh_are_not_taken_for_known_applicants(points, later, feed):
    first = feed(points, later.iloc[:100].assign(loan_id=[f"L{n:04d}" for n in range(100)]))
    assert not any("training rows" in note for note in monitor(first.project).notes)
    again = later.iloc[100:200].assign(loan_id=[f"L{n:04d}" for n in range(100)])
    with pytest.raises(InputError, match="starts afresh"):
        feed(first.project, again, "b.csv")
    assert feed(first.project, again, "b.csv", identifier="").new == 100


def test_psi_matches_a_worked_example():
    found = psi(np.array([0.0, 1.0]), np.array([50.0, 50.0]), np.array([-3.0] * 8 + [7.0] * 2))
    assert found == pytest.approx(0.3 * math.log(1.6) - 0.3 * math.log(0.4))


def test_rules_decay_when_outcomes_turn_but_not_on_their_own_rows(points, loans, later, feed):
    own_rows = loans.iloc[points.front.dataset.development_rows]
    assert not monitor(feed(points, own_rows).project).decayed
    turned = feed(points, flipped(later)).project
    assert "R1" in monitor(turned).decayed and turned.policy.rule_set.rules[0].enabled


def test_decay_needs_twenty_hits_and_allows_for_a_worse_year():
    safe = RuleRecord(matched=300, correct=285, rows=1000, class_rows=850)
    assert not decay(safe, RuleRecord(19, 0, 1000, 850), Combination.POINTS)
    assert decay(safe, RuleRecord(20, 10, 1000, 850), Combination.POINTS)
    worse_year = RuleRecord(300, 186, 1000, 330)
    assert not decay(safe, worse_year, Combination.POINTS)
    assert "70%" in decay(safe, worse_year, Combination.VOTE)


def test_an_update_keeps_names_wording_and_the_record_of_dropped_rules(project, later, feed):
    project = feed(project, flipped(later)).project
    for rule in project.policy.rule_set.rules:
        project = edit_project(project, edits.ChangeRule(replace(rule, reason=f"Why {rule.id}")))
    old, proposal = project.policy.rule_set, propose_update(project, Progress())
    policy = as_new_version(project, proposal.edit, "Updated").policy
    new = {rule.id: rule for rule in policy.rule_set.rules}
    assert all(new[rule.id].reason == rule.reason for rule in old.rules)
    dropped = [replace(rule, enabled=False) for rule in old.rules if not new[rule.id].enabled]
    assert dropped and all(new[rule.id] == rule for rule in dropped)
    assert [version.rule_set for version in policy.versions] == [old, policy.rule_set]
    assert [trial.part.phrase for trial in proposal.trials] == ["live cases held back", "test rows"]


def test_an_update_learns_from_live_cases_but_never_from_test_rows(points, loans, later, feed):
    dataset = points.front.dataset
    fed = feed(feed(points, later).project, flipped(loans.iloc[dataset.test_rows]), "t.csv").project
    table = update_rows(fed.table, fed.policy, points.settings, 0, Progress()).table
    assert len(table) == len(dataset.development_rows) + 300
    plain = propose_update(feed(points, later).project, Progress())
    assert propose_update(fed, Progress()).edit == plain.edit
    assert propose_update(feed(points, flipped(later)).project, Progress()).edit != plain.edit


def test_no_live_customer_is_left_in_a_policy_without_rows(points, later, feed, tmp_path):
    def saved(project):
        save_project(project, tmp_path / "p.grove")
        with zipfile.ZipFile(tmp_path / "p.grove") as archive:
            return b"".join(archive.read(name) for name in archive.namelist())

    fed = feed(points, later.assign(purpose="Mrs Quibble's yacht")).project
    stripped = replace(fed, policy=fed.policy.without_rows())
    for secret in (b"L0700", b"Quibble"):
        assert secret in saved(fed) and secret not in saved(stripped)
    assert monitor(stripped) is None
