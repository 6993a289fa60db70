"""An update keeps what holds, finds what is new, and can be taken change by change."""

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.rules import Combination, Interval, Rule, RuleSet
from rulegrove.models.settings.pipeline import ForestSettings, Settings
from rulegrove.services.policy.adjusting.editing import as_new_version, edit_project, settings_of
from rulegrove.services.policy.monitoring.inheritance import with_old_names
from rulegrove.services.policy.monitoring.update import judged, propose_update
from rulegrove.services.policy.monitoring.update_rows import update_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay
from tests.benchmarks.updating import drawn, points_of_large_loans
from tests.simulated_books import World, built, with_live_cases

WORLD = World(0.2)


@pytest.fixture(scope="module")
def book():
    project = built(drawn(WORLD, 0, 9000), Settings(forest=ForestSettings(n_trees=15)))
    return edit_project(project, edits.SetOwner("Risk"))


def test_a_stable_book_keeps_its_rules(book):
    found = propose_update(with_live_cases(book, drawn(WORLD, 1, 1500)), Progress()).edit.rule_set
    assert np.mean([rule in found.active for rule in book.policy.rule_set.active]) >= 0.9


def test_a_new_risk_gets_its_full_points_and_can_be_left_out(book):
    rows = drawn(WORLD, 1, 2000, odds_ratio=4)
    project = with_live_cases(book, rows)
    proposal = propose_update(project, Progress())
    assert points_of_large_loans(proposal.edit.rule_set, rows) == pytest.approx(40, abs=12)
    assert (
        judged(project, proposal.found, proposal.changed_rules).edit.rule_set.rules
        == book.policy.rule_set.rules
    )

    on_amount = {r.id for r in proposal.edit.rule_set.rules if r.conditions[0].column == "amount"}
    partial = judged(project, proposal.found, set(proposal.changed_rules) - on_amount)
    assert set(partial.changed_rules) == on_amount
    assert replay(as_new_version(project, partial.edit, "Updated"), Progress()).reproduced


def test_a_rule_keeps_its_name_and_wording_when_its_threshold_moves():
    def rule_set(*rules):
        return RuleSet(rules, Combination.POINTS)

    def above(name, column, low, reason=""):
        return Rule(name, (Interval(column, low=low),), True, 10.0, reason=reason)

    frame = pd.DataFrame({"debt": np.arange(100.0), "use": np.arange(100.0)})
    old = rule_set(above("R1", "debt", 30, "Debts too high"), above("R2", "debt", 80))
    found = rule_set(above("a", "debt", 75), above("b", "debt", 40), above("c", "use", 30))
    assert with_old_names(found, old, frame, iter(["R3"])).rules == (
        above("R2", "debt", 75),
        above("R1", "debt", 40, "Debts too high"),
        above("R3", "use", 30),
    )


def test_the_cuts_stay_and_a_half_life_halves(book):
    rows = drawn(WORLD, 1, 900)
    rows = rows.assign(income=rows["income"] * 3)
    months = np.repeat(["2014-01", "2015-01", "2016-01"], 300)
    project, settings = with_live_cases(book, rows, months), settings_of(book.front)
    settings = settings.changed(data=settings.data.changed(holdout=0))
    found = update_rows(project.table, project.policy, settings, 12, Progress())
    assert found.dataset.weights[found.is_live].tolist() == np.repeat([0.25, 0.5, 1], 300).tolist()
    assert set(found.dataset.weights[~found.is_live]) == {0.25}
    usual = with_live_cases(book, drawn(WORLD, 1, 900))
    assert (
        found.dataset.settings.cuts
        == update_rows(usual.table, usual.policy, settings, 0, Progress()).dataset.settings.cuts
    )
    highs = {
        c.high for r in book.policy.rule_set.rules for c in r.conditions if c.column == "income"
    }
    assert highs and highs <= set(found.dataset.settings.cuts["income"])
    undated = with_live_cases(book, rows, [""] * 900)
    with pytest.raises(InputError, match="needs dates"):
        update_rows(undated.table, undated.policy, settings, 12, Progress())
