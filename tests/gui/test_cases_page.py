"""Cases decides as the policy does, and as a scored file says."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import SetCutoffs, SetKnockOut, SetScale
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import Interval
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.scorers import decided
from tests.gui.gestures import choose, column, edit


@pytest.fixture
def project(german_points):
    cutoff, project = german_points.chosen_rules.rule_set.cutoff, german_points
    for change in (
        SetCutoffs(Cutoffs(cutoff - 15, cutoff + 15)),
        SetKnockOut(KnockOut("K1", "duration_in_month > 54", "decline")),
        SetScale(Scale()),
    ):
        project = edit_project(project, change)
    return project


def test_cases_are_listed_filtered_and_explained_by_the_policy(app, project):
    page, found = app.open(project, "Cases"), decided(deployed(project), project.table.frame)
    assert column(page.list.table, "Decision") == found["decision"].tolist()
    assert column(page.list.table, "Score") == found["scaled_score"].tolist()
    choose(page.list.filter, "Referred")
    referred = np.flatnonzero(found["decision"] == "refer")
    assert page.list.table.rows.order.tolist() == referred.tolist()
    page.list.table.select_row(row := int(referred[0]))
    assert page.conclusion.text().startswith(f"Row {row + 1} is referred")
    assert page.verdict.reasons.text().startswith(f"1. {found['reason_1'][row]}")
    assert found["reason_code_1"][row] in page.verdict.reasons.text()

    edit(page.editor.table, page.editor.names.index("duration_in_month"), "Value", "60")
    assert page.verdict.decision.text() == "✕ Decline   (was ? Refer)"
    assert page.verdict.grounds.text().startswith("Knock-out K1 declines: Loan term > 54 months.")


def test_a_new_applicant_starts_blank(app, project):
    page = app.open(project, "Cases")
    app.click(page.new_button)
    assert set(column(page.editor.table, "Value")) == {""} and not page.verdict.isVisible()
    edit(page.editor.table, page.editor.names.index("duration_in_month"), "Value", "60")
    assert page.verdict.isVisible() and page.verdict.reasons.text().startswith(
        "1. Loan term too high"
    )


@pytest.mark.parametrize(
    ("value", "shown"), [(25 / 123, "0.2033"), (1 / 81_000, "0.00001235"), (0.2000012, "0.200001")]
)
def test_a_ratio_is_rounded_but_never_across_its_threshold(app, project, value, shown):
    view = app.open(project, "Cases").fired
    rule_set = project.chosen_rules.rule_set
    rule = replace(rule_set.rules[0], conditions=(Interval("ratio", low=0.2),))
    view.others.setChecked(True)
    view.show_case(replace(rule_set, rules=(rule,)), pd.DataFrame({"ratio": [value]}))
    assert view.table.rows.cell_text(0, 1).endswith(f"[{shown}]")
