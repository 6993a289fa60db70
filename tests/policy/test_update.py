"""An update replaces a rule in force only for a reason."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.runtime.progress import Progress

TWINS = ("late_at_bureau_a", "late_at_bureau_b")


def loans(seed, n=1500):
    """Two bureaus disagree on a few pairs of loans, so that both predict exactly equally well."""
    rng = np.random.default_rng(seed)
    late, debt = rng.random(n) < 0.3, rng.integers(0, 2, n)
    bad = rng.random(n) < expit(-2 + 1.5 * late + debt)
    first = pd.DataFrame({TWINS[0]: 1 * late, TWINS[1]: 1 * late, "debt": debt, "bad": 1 * bad})
    first.loc[:9, TWINS[1]] = 1 - first.loc[:9, TWINS[0]]
    mirrored = first[:10].rename(columns=dict(zip(TWINS, TWINS[::-1], strict=True)))
    rows = pd.concat([first, mirrored], ignore_index=True)
    return rows.assign(loan_id=[f"L{seed}-{row}" for row in range(len(rows))])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("update") / "loans.csv"
    loans(0).to_csv(path, index=False)
    data = DataSettings(target="bad", bad=("1",), holdout=0)
    settings = Settings(
        data=data,
        forest=ForestSettings(n_trees=10, max_depth=3),
        rules=RuleSettings(max_conditions=2),
    )
    return build_rules(Project(read_table(path), settings), Progress())


@pytest.mark.parametrize("in_force", TWINS)
def test_of_two_equally_good_rules_an_update_keeps_the_one_in_force(built, feed, in_force):
    def moved(rule):
        tests = (replace(c, column=in_force) if c.column in TWINS else c for c in rule.conditions)
        return replace(rule, conditions=tuple(tests))

    found = built.chosen_rules.rule_set
    rules = replace(found, rules=tuple(map(moved, found.rules)))
    project = edit_project(built, edits.Import("rules.json", rules, Cutoffs.of(rules)))
    edit = propose_update(feed(project, loans(1)).project, Progress()).edit
    assert not edit.kept  # Those would stay whatever the search finds.
    assert {rule.id for rule in edit.rule_set.active} == {rule.id for rule in rules.rules}
    assert set(edit.rule_set.columns) == {in_force, "debt"}
