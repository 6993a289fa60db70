"""The checks on any policy, tried on rules that break the safe defaults."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.project import Project
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.models.search.front import FrontMember
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import adopt_choice, edit_project
from rulegrove.services.policy.deciding.scorers import scorer_for
from rulegrove.services.presenting.report import safeguards
from rulegrove.services.presenting.report.evidence import gather
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import rewording_note, without_customer_data
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay
from tests.tables import table_of

N = 1200
RNG = np.random.default_rng(0)
DEBT, AGE = RNG.integers(0, 100, N), RNG.integers(20, 80, N)
TRADE = np.array([f"Solo{n} Ltd" for n in range(30)] + ["mining", "office"] * 585)
TABLE = table_of(
    debt=np.where(RNG.random(N) < 0.1, np.nan, DEBT),
    age=AGE,
    birth_year=2024 - AGE,
    trade=TRADE,
    grade=RNG.choice([*"abc"], N),
    gender=RNG.choice([*"FM"], N),
    city=RNG.choice(["Lyon", "Nice"], N),
    months_since_default=np.where(RNG.random(N) < 0.5, np.nan, RNG.integers(1, 60, N)),
    bad=RNG.random(N) < expit(DEBT / 30 - 3 + (TRADE == "mining")),
)


def built(teacher="forest", **data):
    data = DataSettings(target="bad", bad=("1",), **data)
    settings = Settings(
        data=data,
        forest=ForestSettings(n_trees=5, max_depth=3),
        rules={"method": "scorecard"},
        teacher={"kind": teacher},
    )
    return build_rules(Project(TABLE, settings), Progress())


@pytest.fixture(scope="module")
def project():
    return built()


def with_rules(project, *rules):
    """Each is conditions and points. Totals above 15 are declined."""
    made = (Rule(f"R{n}", tuple(r[:-1]), r[-1] > 0, r[-1]) for n, r in enumerate(rules))
    member = FrontMember(RuleSet(tuple(made), Combination.POINTS, 0, 15), 0.5)
    front = replace(project.front, members=(member,), default=0, scorecard=None)
    return replace(project, front=front, chosen=0)


def with_knock_out(project, formula):
    return edit_project(project, edits.SetKnockOut(KnockOut("K1", formula, "decline")))


def points(project):
    return " ".join(safeguards.concerns(gather(project, Progress())))


def scored(project, **cases):
    frame = TABLE.frame.iloc[: len(next(iter(cases.values())))].assign(**cases)
    return scorer_for(project, False).score(frame, Progress())


HIGH_DEBT = Interval("debt", 70, includes_missing=True)


@pytest.mark.parametrize(
    ("rules", "point"),
    [
        ([(Interval("age", 65), 47)], "Applicants of 62 and over lose up to 47 points"),
        ([(Interval("age", 30, 50), HIGH_DEBT, -9)], "62 and over lose up to 9 points"),
        ([(Interval("birth_year", high=1960), 5)], "Older applicants lose up to 5 points"),
        ([(Interval("age", 30, 50, True), 9)], ""),
        ([(Interval("age", high=25, includes_missing=True), 9)], ""),
        ([(Interval("debt", 50), 20)], "better than the column's average in: debt (by 10 points)"),
        ([(Interval("debt", 50), 20), (Interval("debt", 0, 1, True, False), 10)], ""),
        ([(Interval("months_since_default", high=24), 20)], ""),
        ([(CategorySet("trade", ("mining", "Solo1 Ltd", "Solo2 Ltd"), True), 9)], '"Solo'),
        ([(CategorySet("trade", ("mining",), True), 9)], ""),
        ([(CategorySet("gender", ("F",), True), 9)], '"gender" (sex)'),
        ([(CategorySet("city", ("Nice",), True), 9)], "where someone lives"),
        ([(CategorySet("grade", ("c",), True), 9)], "lender's own opinion"),
    ],
)
def test_the_first_page_names_what_a_rule_set_breaks(project, rules, point):
    found = points(with_rules(project, *rules))
    assert point in found and bool(found) == bool(point)


def test_age_is_checked_in_knock_outs_and_without_customer_data(project):
    assert "62 and over are stopped by K1" in points(with_knock_out(project, "age > 70"))
    assert "Regulation B" not in points(with_knock_out(project, "age < 21"))
    stripped = without_customer_data(with_rules(project, (Interval("age", 65), 47)), Progress())
    assert "lose up to 47 points" in points(stripped)


def test_a_knock_out_obeys_the_roles(project):
    for formula in ("gender = 'F'", "city = 'Nice'"):
        with pytest.raises(InputError, match="role feature"):
            with_knock_out(project, formula)
    asked = with_knock_out(built(roles={"gender": Role.FEATURE}), "gender = 'F'")
    assert "tests protected traits" in points(asked)


def test_an_approval_that_hangs_on_a_blank_gets_a_warning(project):
    rules = [(Interval("debt", 70), 10), (Interval("age", high=25), 10)]
    project = with_rules(project, *rules, (Interval("months_since_default", high=24), 20))
    nan = np.nan
    cases = {"debt": [nan, nan, nan, 10], "age": [22, 40, nan, 22], "months_since_default": nan}
    warnings = scored(project, **cases)["warnings"]
    assert warnings.str.count("approval hangs on the blank").tolist() == [1, 0, 2, 0]
    assert "blank in debt" in scored(with_knock_out(project, "debt > 90"), **cases)["warnings"][1]


def test_a_policy_refers_those_whom_its_filter_kept_out_until_the_rule_is_removed():
    project = built(where="grade IN ('a', 'b')")
    cases = {"grade": pd.Categorical(["a", "c", None]), "debt": 0.0, "trade": "office"}
    owned = edit_project(project, edits.SetOwner("Risk"))
    for state in (project, owned):
        assert scored(state, **cases)["decision"].tolist() == ["approve", "refer", "refer"]
    assert replay(owned, Progress()).reproduced and "learnt only where" not in points(owned)
    removed = edit_project(owned, edits.RemoveKnockOut("P1"))
    assert set(scored(removed, **cases)["decision"]) == {"approve"}
    assert "learnt only where" in points(removed)
    other = built(where="grade <> 'a'")
    moved = adopt_choice(replace(other, policy=owned.policy))
    assert scored(moved, **cases)["decision"].tolist() == ["refer", "approve", "refer"]


@pytest.mark.parametrize("teacher", ["forest", "boosted"])
def test_no_value_of_fewer_than_ten_customers_is_saved(tmp_path, teacher):
    project = built(teacher, holdout=0)
    naming = Rule("U1", (CategorySet("trade", tuple(TRADE[:31])),), True, 9)
    project = edit_project(project, edits.AddRule(naming))
    save_project(without_customer_data(project, Progress()), tmp_path / "p.grove", Progress())
    with zipfile.ZipFile(tmp_path / "p.grove") as archive:
        assert not [name for name in archive.namelist() if b"Solo" in archive.read(name)]
    opened = open_project(tmp_path / "p.grove")
    whole, copy = (scorer_for(p).score(TABLE.frame, Progress()) for p in (project, opened))
    assert whole["score"].equals(copy["score"]) and "U1" in rewording_note(project)
