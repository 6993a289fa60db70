from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role, Settings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.derived import derive_columns, read_definition
from rulegrove.services.data.formula_edits import (
    preview_column,
    with_derived_column,
    without_derived_column,
)
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.leakage import find_leaks
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.screening import without_leaks
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.score_file import score_file
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.replay import replay

FLAGS = ["--target", "bad", "--bad", "1", "--set", "forest.n_trees=5", "--method", "scorecard"]
OUTCOME = DataSettings(target="bad", bad=("1",))


@pytest.fixture(scope="module")
def fitted(loans_file):
    path = loans_file.with_suffix(".grove")
    formulas = ["--derive", "ratio = loan / value", "--derive", "ltv = 100 * RATIO"]
    flags = ["--where", "term = '36 months'", "--drop", "ratio", "--drop", "recoveries"]
    assert run_command(["fit", str(loans_file), *FLAGS, *formulas, *flags, "--out", str(path)]) == 0
    return open_project(path)


def derived(loans_file, settings, *definitions):
    columns = tuple(map(read_definition, definitions))
    return derive_columns(read_table(loans_file), columns), settings.changed(derived=columns)


def test_rules_use_a_derived_column_and_learn_only_from_filtered_rows(fitted, loans):
    assert "ltv" in fitted.chosen_rules.rule_set.columns
    assert_array_equal(fitted.front.dataset.parts != Part.LEFT_OUT, loans["term"] == " 36 months")


@pytest.mark.parametrize("has_rows", [True, False])
def test_scoring_computes_it_for_every_row_from_the_raw_columns(fitted, loans, tmp_path, has_rows):
    project = fitted if has_rows else without_customer_data(fitted, Progress())
    source, target = tmp_path / "new.csv", tmp_path / "scored.csv"
    loans.assign(ltv=1).to_csv(source, index=False)  # A stale column of that name is not used.
    score_file(project, source, target, Progress())
    frame = fitted.table.frame.assign(ltv=100 * (loans.loan / loans.value.replace(0, np.nan)))
    expected = score_rows(fitted.chosen_rules.rule_set, frame).score
    assert_array_equal(pd.read_csv(target)["score"], expected)
    loans.drop(columns="value").to_csv(source, index=False)
    with pytest.raises(InputError, match="value"):
        score_file(project, source, target, Progress())


@pytest.mark.parametrize("formula", ["ltv = 50 * ratio", "ratio = value / loan"])
def test_a_formula_behind_the_policy_cannot_change(fitted, formula):
    project, column = edit_project(fitted, edits.SetOwner("Risk")), read_definition(formula)
    with pytest.raises(InputError, match=f'The policy uses "{column.name}"'):
        with_derived_column(project, column, column.name)
    assert "twice" in with_derived_column(project, read_definition("twice = 2 * ltv")).table.frame


def test_a_changed_formula_outdates_the_rules_and_their_history_still_replays(fitted, tmp_path):
    project = fitted
    for rule in fitted.chosen_rules.rule_set.rules:
        if rule.conditions[0].column == "ltv":
            project = edit_project(project, edits.RemoveRule(rule.id))
    project = with_derived_column(project, read_definition("ltv = 50 * ratio"), "ltv")
    assert not project.front.is_current(project.settings)
    save_project(project, tmp_path / "p.grove")
    result = replay(open_project(tmp_path / "p.grove"), Progress())
    assert result.reproduced and any("ltv" in check.figure for check in result.checks)
    wrong = replace(project.table, frame=project.table.frame.assign(ltv=1.0))
    checks = replay(replace(project, table=wrong, policy=None), Progress()).checks
    assert not next(check for check in checks if "ltv" in check.figure).reproduced


def test_a_removed_column_stays_only_while_results_need_it(fitted):
    with pytest.raises(InputError, match='used by "ltv"'):
        without_derived_column(fitted, "ratio")
    with pytest.raises(InputError, match="new name"):
        with_derived_column(fitted, read_definition("ltv = term"), "ltv")
    project = without_derived_column(fitted, "ltv")
    assert "ltv" in project.table.frame
    assert "ltv" not in build_rules(project, Progress()).front.dataset.columns
    unbuilt = without_derived_column(Project(fitted.table, fitted.settings), "ltv")
    assert "ltv" not in unbuilt.table.frame


def test_a_column_made_from_a_protected_one_is_protected_even_if_ticked(loans_file):
    roles = {"age": Role.PROTECTED, "older": Role.FEATURE}
    formulas = ("decades = age / 10", "older = decades > 4", "tell = loan + bad")
    given = assign_roles(*derived(loans_file, OUTCOME.changed(roles=roles), *formulas))
    assert given["decades"].role is given["older"].role is Role.PROTECTED
    assert given["tell"].reason == "it is made from the outcome"


def test_a_column_made_from_a_leak_is_a_leak_also_after_that_was_dropped(loans_file):
    dropped = OUTCOME.changed(roles={"recoveries": Role.IGNORED})
    table, settings = derived(loans_file, dropped, "net = loan - recoveries / 1000")
    assert "recoveries" in find_leaks(table, settings, Progress())["net"].reason
    assert "net" not in select(table, without_leaks(table, settings)).inputs


def test_the_sources_of_a_derived_outcome_are_set_aside(loans_file):
    outcome = DataSettings(target="lost", bad=("1",))
    table, settings = derived(loans_file, outcome, "lost = recoveries > 0")
    assert "recoveries" not in select(table, settings).inputs


def test_the_preview_counts_missing_values(loans_file):
    project = Project(read_table(loans_file), Settings(data=OUTCOME))
    preview = preview_column(project, read_definition("ltv = loan / value"))
    assert preview.summary.endswith("Missing in 30 rows of 1,500.")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--derive", "loan / value"], "NAME = FORMULA"),
        (["--derive", "Loan = value * 2"], 'already a column "loan"'),
        (["--derive", "x = x + 1"], 'formula for "x": There is no column'),
        (["--where", "term = '36 month'"], "No row has '36 month'"),
        (["--where", "loan"], "row filter"),
    ],
)
def test_the_command_names_a_mistake(loans_file, tmp_path, capsys, flags, cause):
    assert run_command(["fit", str(loans_file), *FLAGS, *flags, "--out", str(tmp_path / "p.grove")])
    assert cause in capsys.readouterr().err
