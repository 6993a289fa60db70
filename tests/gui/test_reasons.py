"""Reasons on the Deploy, Policy and Cases pages."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.policy.reasons import Reference
from tests.deciding.imitation import FRAME, imitating, stumps
from tests.gui.gestures import choose, column, edit


def test_deploy_calls_nothing_ready_until_every_reason_is_worded(app, german_points):
    first = german_points.working_rules.rule_set.columns[0]
    entries = tuple(e for e in german_points.dictionary_entries if e.column != first)
    page = app.open(replace(german_points, dictionary_entries=entries), "Deploy")
    assert "ready" not in page.conclusion.text() and first in page.banner.label.text()
    assert page.deploy.reasons.isVisible() and column(page.deploy.reasons, "Column")[0] == first
    app.click(page.banner.button)
    tab = app.window.workspace.page("Policy").tab("Reasons")
    assert tab.isVisible()
    edit(tab.table, tab.names.index(first), "Business name", "Account")
    choose(tab.reference, "Applicants who only just pass")
    assert app.session.project.policy.reference is Reference.CUTOFF
    page = app.go_to("Deploy")
    assert "is ready" in page.conclusion.text() and not page.banner.isVisible()


def test_a_model_gives_its_own_reasons_and_its_dissent_comes_first(app, tmp_path):
    project = stumps(tmp_path)[1]
    declines = project.model.probability > project.model.cutoff
    page = app.open(project, "Cases")
    page.show_row(int(declines.argmax()))
    assert page.verdict.model_reasons.isVisible() and not page.verdict.reasons.isVisible()

    panel = app.open(imitating(project), "Deploy").deploy
    panel.model_reasons.setChecked(True)
    FRAME.to_csv(tmp_path / "in.csv", index=False)
    app.choose_file(tmp_path / "in.csv", tmp_path / "out.csv")
    app.click(panel.score_button)
    scored = pd.read_csv(tmp_path / "out.csv")
    row = int(np.argmax(declines & (scored["decision"] == "approve")))
    assert column(panel.preview, "Model reasons")[row].startswith(scored["model_reason_1"][row])
    page = app.go_to("Cases")
    page.show_row(row)
    assert page.conclusion.text().startswith("The rules decide otherwise")
    assert page.verdict.model_reasons.text().startswith(f"1. {scored['model_reason_1'][row]}")
