from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import xlogy
from sklearn.linear_model import LogisticRegression

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.search.scorecard import Exclusion
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.scorecard import Binning, ScorecardSettings
from rulegrove.services.methods.scorecard import editing, monotone
from rulegrove.services.methods.scorecard.table import bin_rows, is_monotone
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.monitoring.feedback import feed_back, usual_choices
from rulegrove.services.policy.monitoring.outcome_file import read_outcome_file
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.presenting.report.document import report_html
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import probability, score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay
from tests.tables import table_of


def loans(n_rows=4000):
    rng = np.random.default_rng(0)
    debt, months = rng.integers(0, 100, n_rows), rng.integers(0, 60, n_rows)
    months = np.where(rng.random(n_rows) < 0.1, -7, months)
    income = np.where(rng.random(n_rows) < 0.15, np.nan, rng.lognormal(8, 0.5, n_rows).round())
    region = rng.choice(["north", "south", "east", "west"], n_rows)
    extra = rng.normal(0, 20, n_rows)
    log_odds = -2.6 + debt / 40 - extra / 60 + 1.2 * np.isnan(income) + 0.9 * (region == "north")
    log_odds += np.where(months == -7, 1, -months / 60) + 0.4 * (region == "east")
    return {
        "debt": debt,
        "echo": (debt + extra).round(),  # Risky by itself, but safer for a given debt.
        "months": months,
        "income": income,
        "region": region,
        "noise": rng.integers(0, 4, n_rows),
        "y": (rng.random(n_rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
    }


def fitted(columns=None, data=(), scorecard=(), **rules):
    data = {"target": "y", "bad": ("1",), "special_codes": {"months": (-7,)}, **dict(data)}
    settings = Settings(
        data=DataSettings(**data),
        forest=ForestSettings(n_trees=5, max_depth=3),
        rules=RuleSettings(
            method="scorecard", scorecard=ScorecardSettings(**dict(scorecard)), **rules
        ),
    )
    return build_rules(Project(table_of(**(columns or loans())), settings), Progress())


def rebinned(project, name, binning):
    rules = editing.with_binning(project.settings.rules, name, binning)
    return build_rules(replace(project, settings=project.settings.changed(rules=rules)), Progress())


def column_of(project, name):
    return next(own for own in project.front.scorecard.columns if own.column == name)


def training_frame(project):
    return project.table.frame.iloc[project.front.dataset.development_rows]


@pytest.fixture(scope="module")
def card():
    return fitted()


@pytest.mark.parametrize("seed", range(5))
def test_the_partition_is_as_good_as_the_best_of_all(seed, monkeypatch):
    monkeypatch.setattr(monotone, "RELATIVE_GAIN", 0)
    rng = np.random.default_rng(seed)
    rows = rng.integers(5, 60, 9).astype(float)
    bads = rng.binomial(rows.astype(int), np.linspace(0.1, 0.7, 9)).astype(float)

    def value(starts):
        edges = [0, *starts, 9]
        n, b = (np.array([x[i:j].sum() for i, j in pairwise(edges)]) for x in (rows, bads))
        if n.min() < 30 or np.any(np.diff(b / n) <= 0):
            return -np.inf
        fit = 2 * (xlogy(b, b / n) + xlogy(n - b, 1 - b / n)).sum()
        return fit - monotone.MIN_GAINS[0] * len(starts)

    best = max(value(c) for size in range(4) for c in combinations(range(1, 9), size))
    found = monotone.monotone_partition(rows - bads, bads, rows, (1,), 30, 4)
    assert value(found) == pytest.approx(best)


def test_the_table_agrees_with_a_crosstab(card):
    frame, debt = training_frame(card), column_of(card, "debt")
    counts = pd.crosstab(pd.cut(frame.debt, [-np.inf, *debt.binning.cuts, np.inf]), frame.y)
    goods, bads = (counts[outcome] / counts[outcome].sum() for outcome in (0, 1))
    rows = bin_rows(debt, card.chosen_rules.rule_set, card.dictionary)
    assert len(rows) > 3
    assert [row.rows for row in rows] == counts.sum(axis=1).tolist()
    assert_allclose([row.woe for row in rows], np.log(goods / bads))
    assert debt.information_value == pytest.approx(((goods - bads) * np.log(goods / bads)).sum())


def test_points_are_a_logistic_regression_on_the_weights_of_evidence():
    project = fitted(data={"safeguards": False}, scorecard={"shrinkage": 0})
    frame, rule_set = training_frame(project), project.chosen_rules.rule_set
    columns = [column_of(project, name) for name in rule_set.columns]
    woe = [c.woe @ [own.condition.covers(frame[c.column]) for own in c.bins] for c in columns]
    model = LogisticRegression(C=1e6).fit(np.column_stack(woe), frame.y)
    coefficients = project.front.scorecard.coefficients[-1]
    assert_allclose([coefficients[c.column] for c in columns], -model.coef_[0], atol=0.01)
    ours = probability(score_rows(rule_set, frame).score)
    assert_allclose(ours, model.predict_proba(np.column_stack(woe))[:, 1], atol=0.02)
    assert all(len(r.conditions) == 1 and r.weight == round(r.weight) for r in rule_set.rules)


def test_each_value_is_in_one_bin_with_missing_and_codes_apart(card):
    for column in card.front.scorecard.columns:
        values = card.table.frame[column.column].copy()
        values.iloc[0] = np.nan
        assert set(sum(own.condition.covers(values).astype(int) for own in column.bins)) == {1}
        assert is_monotone(column)
    assert column_of(card, "months").apart == (-7,)
    assert column_of(card, "income").apart == (None,)


def test_a_missing_value_without_evidence_gets_the_worst_points(card):
    applicants = card.table.frame.iloc[[0] * 3].assign(debt=[0, 99, np.nan])
    low, high, missing = score_rows(card.chosen_rules.rule_set, applicants).score
    assert low < high == missing


def test_columns_are_chosen_by_information_value_and_sign(card):
    demanding = fitted(
        scorecard={"min_information_value": column_of(card, "debt").information_value}
    )
    assert column_of(demanding, "region").exclusion is Exclusion.LOW_INFORMATION
    assert column_of(card, "echo").exclusion is Exclusion.WRONG_SIGN
    assert set(card.chosen_rules.rule_set.columns) == {"debt", "months", "income", "region"}
    without = fitted(scorecard={"use": {"debt": False}}).chosen_rules.rule_set
    assert set(without.columns) == {"echo", "months", "income", "region"}


def test_many_categories_of_noise_get_one_bin():
    branches = np.random.default_rng(1).choice([f"branch {i}" for i in range(50)], 4000)
    assert (
        column_of(fitted(loans() | {"branch": branches}), "branch").exclusion is Exclusion.ONE_BIN
    )


def test_ordered_categories_form_ranges_and_a_turn_needs_leave():
    columns = loans()
    steps = ["0-19", "20-39", "40-59", "60-79", "80+"]
    columns["band"] = np.where(
        columns["noise"] == 0, "unknown", np.array(steps)[columns["debt"] // 20]
    )
    columns["ends"] = (columns["debt"] + 50) % 100
    project = fitted(columns, may_turn=("ends",))
    *ranges, apart = column_of(project, "band").binning.groups
    assert len(ranges) > 2
    assert [name for group in ranges for name in group] == steps
    assert apart == ("unknown",)
    assert not is_monotone(column_of(project, "ends"))
    assert is_monotone(column_of(fitted(columns), "ends"))


def test_limits_and_directions_hold():
    project = fitted(max_rules=7, min_coverage=0.2, directions={"months": "raises"})
    frame = training_frame(project)
    for member in project.front.members:
        assert len(member.rule_set.rules) <= 7
        assert all(rule.covers(frame).mean() >= 0.2 for rule in member.rule_set.rules)
    assert not column_of(project, "months").binning.cuts
    with pytest.raises(InputError, match="No column is left"):
        fitted(scorecard={"min_information_value": 1})


def test_a_weight_counts_as_repeated_rows():
    columns = loans()
    weights = np.where(columns["y"] == 0, 3, 1)
    bins = {"debt": Binning(cuts=(30, 60)), "region": Binning(groups=(("north",), ("east",)))}
    options = {"bins": bins, "use": dict.fromkeys(("echo", "months", "income", "noise"), False)}
    options["shrinkage"] = 0
    weighted = fitted(
        columns | {"w": weights}, {"holdout": 0, "roles": {"w": Role.WEIGHT}}, options
    )
    repeated = {name: np.repeat(values, weights) for name, values in columns.items()}
    ours, theirs = (
        p.chosen_rules.rule_set for p in (weighted, fitted(repeated, {"holdout": 0}, options))
    )
    assert (ours.rules, ours.base) == (theirs.rules, theirs.base)


def test_held_out_outcomes_change_nothing():
    columns = loans() | {"day": pd.date_range("2015-01-01", periods=4000)}
    by_date = {"split": "date", "split_column": "day"}
    first = fitted(columns, by_date)
    columns["y"][first.front.dataset.test_rows] ^= 1
    assert fitted(columns, by_date).front.members == first.front.members


def test_ranges_merge_split_and_move(card):
    debt = column_of(rebinned(card, "debt", Binning(cuts=(20, 50, 80))), "debt")
    assert editing.merge(debt, 2, 1).cuts == (20, 80)
    assert editing.split_range(debt, 3, 90.5).cuts == (20, 50, 80, 90.5)
    assert editing.move_cut(debt, 0, 33).cuts == (33, 50, 80)
    for refused in (
        lambda: editing.merge(debt, 0, 2),
        lambda: editing.split_range(debt, 1, 50),
        lambda: editing.move_cut(debt, 1, 20),
        lambda: editing.move_cut(debt, 1, np.nan),
    ):
        with pytest.raises(InputError):
            refused()
    moved = rebinned(card, "debt", editing.move_cut(debt, 0, 33))
    assert column_of(moved, "debt").bins[0].rows == (training_frame(card).debt <= 33).sum()
    assert any(rule.conditions[0].high == 33 for rule in moved.chosen_rules.rule_set.rules[:4])


def test_a_merged_code_stays_with_its_bin(card):
    months = column_of(rebinned(card, "months", Binning(cuts=(20, 40))), "months")
    months = column_of(rebinned(card, "months", editing.merge(months, 3, 2)), "months")
    values = training_frame(card).months
    assert months.bins[2].rows == ((values > 40) | (values == -7)).sum()
    assert editing.split_range(months, 0, 10).joined == ((-7, 3),)
    assert editing.merge(months, 0, 1).joined == ((-7, 1),)
    assert editing.set_apart(months, 2).joined == ()


def test_categories_split_and_move(card):
    groups = (("south", "west"), ("east",), ("north",))
    region = column_of(rebinned(card, "region", Binning(groups=groups)), "region")
    assert editing.split_group(region, 0, ["west"]).groups == (("south",), ("west",), *groups[1:])
    assert editing.move_categories(region, 0, ["west"], 2).groups[2] == ("west", "north")
    assert editing.move_categories(region, 1, ["east"], 2).groups == (groups[0], ("east", "north"))
    with pytest.raises(InputError, match="do not suit"):
        rebinned(card, "region", Binning(cuts=(1,)))


def test_bins_that_do_not_fit_the_data_get_a_note(card):
    (note,) = rebinned(card, "regoin", Binning()).front.notes
    assert '"regoin", which is no column' in note
    (note,) = rebinned(card, "region", Binning(groups=(("north",), ("south", "east")))).front.notes
    assert f"{(training_frame(card).region == 'west').sum()} training rows" in note


def test_an_update_stays_a_scorecard_and_keeps_the_users_bins(card, tmp_path):
    project = rebinned(card, "debt", Binning(cuts=(33.5,)))
    pd.DataFrame(loans(600)).to_csv(tmp_path / "later.csv", index=False)
    file = read_outcome_file(tmp_path / "later.csv", project.table)
    project = feed_back(project, file, usual_choices(project, file), Progress()).project
    updated = propose_update(project, Progress()).edit
    assert updated.search.settings.rules.method == "scorecard"
    tests = [rule.conditions[0] for rule in updated.rule_set.active]
    assert [test.high for test in tests if test.column == "debt"] == [33.5, np.inf]


def test_edited_bins_are_saved_replayed_and_reported(card, tmp_path):
    edited = rebinned(card, "income", Binning(cuts=(2345,), joined=((None, 0),)))
    edited = rebinned(edited, "debt", Binning(cuts=(33.5,)))
    save_project(edited, tmp_path / "card.grove", Progress())
    opened = open_project(tmp_path / "card.grove")
    assert opened.front.scorecard == edited.front.scorecard
    assert replay(opened, Progress()).reproduced
    html = report_html(without_customer_data(opened, Progress()), Progress())
    assert "Bins set by hand: debt" in html
    assert f"{column_of(edited, 'debt').woe[0]:.3f}" in html
