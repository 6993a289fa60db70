"""What a validator checks first, on made-up loans of two years."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.scale import Economics
from rulegrove.models.project import Project
from rulegrove.models.rules import Interval, Rule
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.exporting.stamp import fingerprint
from rulegrove.services.presenting.report import opening
from rulegrove.services.presenting.report.document import report_html
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress

RNG, ROW = np.random.default_rng(0), np.arange(2000)
DEBT = RNG.normal(size=2000).round(2)
BAD = 1.0 * (RNG.logistic(size=2000) < DEBT - 1)
LOANS = pd.DataFrame(
    {
        # The latest quarter of the rows starts within the 600 loans of July 2020.
        "issued": pd.to_datetime(
            np.repeat(["2019-01-01", "2020-01-01", "2020-07-01"], [700, 700, 600])
        ),
        "debt": DEBT,
        "group": pd.Categorical(np.array(["a", "b", "c"])[ROW % 3]),
        # A knock-out on this stops nobody in group a, 20% of b and 25% of c.
        "arrears": 1.0 * (np.array([0, 4, 5])[ROW % 3] > ROW // 3 % 20),
        "x7": BAD * 100,
        "bureau": np.where(ROW % 10, DEBT + RNG.normal(size=2000), np.nan),
        "lent": 1000.0 + ROW % 7,
        "bad": BAD,
    }
)


@pytest.fixture(scope="module")
def project():
    data = DataSettings(
        target="bad",
        bad=("1",),
        roles={"group": Role.PROTECTED, "x7": Role.IGNORED, "debt": Role.IGNORED}
        | {"bureau": Role.EXISTING_SCORE, "lent": Role.AMOUNT},
        split="date",
        split_column="issued",
        derived=(DerivedColumn(name="burden", formula="debt * 10"),),
    )
    settings = Settings(data=data, forest=ForestSettings(n_trees=10))
    settings = settings.changed(rules=settings.rules.changed(method="scorecard"))
    project = build_rules(Project(Table("l", LOANS, describe_columns(LOANS)), settings), Progress())
    for edit in (
        edits.SetCutoffs(Cutoffs(500, 500)),
        edits.SetKnockOut(KnockOut("K1", "arrears > 0", "decline")),
        edits.SaveVersion("Spring"),
        edits.SetOwner("Risk & <Policy>"),
    ):
        project = edit_project(project, edit)
    return project


def words(project):
    body = report_html(project, Progress()).split("<body>")[1]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def text(project):
    return words(project)


def test_the_first_page_sets_the_policy_against_the_incumbent_in_money(project):
    first_page = words(edit_project(project, edits.SetEconomics(Economics(0.5, 0.2))))
    first_page = first_page.partition("Contents")[0]
    tested = LOANS[1400:].dropna()
    ours = tested[tested["arrears"] == 0]
    theirs = tested.nsmallest(len(ours), "bureau")
    for name, approved in (("This policy", ours), ("as many", theirs), ("Approving all", tested)):
        lent, lost = approved["lent"].sum(), approved["lent"] @ approved["bad"]
        rates = f"{len(approved) / len(tested):.1%} {approved['bad'].mean():.1%}"
        profit = 0.2 * (lent - lost) - 0.5 * lost
        assert f"{name} {rates} {lent:,.0f} {lost:,.0f} {profit:,.0f}" in first_page
    assert '"bureau": Gini' in first_page and "540 test rows that have both" in first_page
    assert "Sign-off Role Name Decision Date Signature" in first_page


def test_many_points_for_attention_leave_room_for_the_sign_off(project, monkeypatch):
    points = [f"Point {number}: {'word ' * 35}" for number in range(12)]
    monkeypatch.setattr(opening, "concerns", lambda _: points)
    first_page, _, rest = words(project).partition("Contents")
    assert "Point 0:" in first_page and "Point 11:" not in first_page and "12 points" in first_page
    assert all((f"Point {n}:" in first_page) != (f"Point {n}:" in rest) for n in range(12))


def test_the_first_page_names_the_policy_and_the_true_split(project, text):
    first_page = text.partition("Contents")[0]
    assert first_page.index("K1: Decline if") < first_page.index("The verdict")
    for fact in (
        "Owner Risk & <Policy>",
        "Policy version Spring",
        fingerprint(deployed(project)),
        "Sample dates 2019-01-01 to 2020-07-01",
        "600 rows (30.0%) from 2020-07-01",
        "approves 85.0% of the test rows",
    ):
        assert fact in first_page


def test_a_group_below_four_fifths_is_named_and_one_at_it_is_not(text):
    assert "the highest group's for: c (0.750)." in text
    assert re.search(r"b 200 160 80.0% \S+ 0.800 c 200 150 75.0% \S+ 0.750 below four fifths", text)


def test_a_leak_is_called_one_however_it_was_left_out_or_used(project, text):
    assert "x7 Suspected leak" in text and "debt you marked it as ignored" in text
    leaking = edit_project(project, edits.SetKnockOut(KnockOut("K2", "x7 > 0", "refer")))
    assert "policy tests suspected leaks" in words(leaking)


def test_a_blank_that_beats_every_value_is_a_point_for_attention(project, text):
    blank = Interval("burden", includes_missing=True, includes_numbers=False)
    rules = project.policy.rule_set.rules
    rewarding = Rule("R99", (blank,), predicts_bad=False, weight=-300)
    rule_set = replace(project.policy.rule_set, rules=(*rules, rewarding))
    changed = replace(project, policy=replace(project.policy, rule_set=rule_set))
    assert "A blank scores better than the column's average in: burden (by" in words(changed)
    assert "A blank scores better" not in text


def test_vintages_match_a_recount(project, text):
    old = project.table.frame[:700]
    gini = 2 * roc_auc_score(old["bad"], score_rows(project.policy.rule_set, old).score) - 1
    row = rf"2019-01 training rows 700 \S+ {old['bad'].mean():.1%} \S+ \S+ {gini:.3f}"
    assert re.search(row, text) and re.search(r"to the test rows is 0\.0\d\d: stable", text)
    assert "burden debt * 10" in text


def test_rules_no_better_than_chance_are_called_so(project):
    rule_set = project.policy.rule_set
    idle = replace(rule_set, rules=tuple(replace(rule, enabled=False) for rule in rule_set.rules))
    project = replace(project, policy=replace(project.policy, rule_set=idle))
    assert "not clearly better than chance" in words(project)
