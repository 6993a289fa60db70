from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from rulegrove.gui.page_list import PageId
from rulegrove.gui.pages.rules.bin_dialogs import BinDialog
from rulegrove.models.search.comparison import Recipe
from rulegrove.models.settings.pipeline import Role
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.runtime.progress import Progress
from tests.comparing.test_comparison import built
from tests.scorecard.test_scorecard import column_of, fitted


@pytest.fixture
def answer_bins(monkeypatch):
    def arrange(answer):
        def run(dialog):
            answer(dialog)
            dialog.accept()
            return dialog.result()

        monkeypatch.setattr(BinDialog, "exec", run)

    return arrange


def select_column(view, name):
    view.columns.select_row(list(view.columns.rows.fields[1].values).index(name))


def test_bins_are_merged_split_and_moved_in_one_undo_step_each(app, answer_bins):
    tabs = app.open(first := fitted(), PageId.RULES).tabs
    tabs.setCurrentWidget(view := tabs.scorecard)
    select_column(view, "debt")
    cuts = column_of(first, "debt").binning.cuts

    def cuts_now():
        return column_of(app.session.project, "debt").binning.cuts

    answer_bins(lambda dialog: None)
    app.click(view.merge_button)
    assert cuts_now() == cuts[1:]
    answer_bins(lambda dialog: dialog.number.setText("3"))
    app.click(view.split_button)
    assert cuts_now() == (3, *cuts[1:])
    answer_bins(lambda dialog: dialog.number.setText("5.5"))
    app.click(view.move_button)
    assert view.bins.rows.cell_text(0, 1) == "debt ≤ 5.5"
    answer_bins(lambda dialog: dialog.number.setText("1000"))
    app.click(view.move_button)
    assert cuts_now()[0] == 5.5
    app.session.undo_stack.undo()
    assert cuts_now()[0] == 3
    app.click(view.automatic_button)
    assert app.session.project.front.members == first.front.members

    select_column(view, "region")
    leaving = column_of(first, "region").binning.groups[0][0]
    answer_bins(lambda dialog: dialog.categories.item(0).setCheckState(Qt.CheckState.Checked))
    app.click(view.move_button)
    assert (
        len(
            next(g for g in column_of(app.session.project, "region").binning.groups if leaving in g)
        )
        > 1
    )


def test_a_grade_is_set_aside_and_compared_and_a_candidate_becomes_the_policy(app):
    project = built()
    data = project.settings.data
    data = data.changed(roles={name: role for name, role in data.roles.items() if name != "grade"})
    page = app.open(replace(project, settings=project.settings.changed(data=data)), PageId.COMPARE)
    app.click(page.banner.button)  # Build again.
    assert "lender's own opinion" in page.banner.label.text()
    app.click(page.banner.button)
    assert app.session.project.settings.data.roles["grade"] is Role.EXISTING_SCORE
    assert page.conclusion.text().startswith('"Current rules" is better than "grade"')

    app.click(page.panel.recipes[Recipe.VOTE])
    page.panel.share.setValue(60)
    assert page.results.detail.text().startswith("Approving 60%")
    page.results.table.select_row(1)
    app.click(page.policy_button)
    project = app.session.project
    assert project.policy.rule_set == project.comparison.candidates[0].rule_set
    verdict = page.conclusion.text()
    page = app.open(without_customer_data(project, Progress()), PageId.COMPARE)
    assert page.conclusion.text() == verdict
