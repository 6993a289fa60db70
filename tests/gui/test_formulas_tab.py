import numpy as np

from rulegrove.models.settings.pipeline import Role
from tests.gui.gestures import column, edit


def typed(app, dialog, formula):
    dialog.formula.setPlainText(formula)
    app.qtbot.waitUntil(lambda: not dialog.pause.isActive())
    app.settle()


def test_a_column_is_previewed_derived_changed_and_undone(app, german):
    page = app.open(german)
    page.tabs.setCurrentWidget(view := page.formulas)
    app.click(view.add_button)
    view.dialog.name.setText("monthly")
    typed(app, view.dialog, "credit_amout / duration_in_month")
    assert 'Did you mean "credit_amount"' in view.dialog.message.label.text()
    app.click(view.dialog.ok_button)
    assert app.session.project is german
    typed(app, view.dialog, "credit_amount / duration_in_month")
    expected = german.table.frame["credit_amount"] / german.table.frame["duration_in_month"]
    assert column(view.dialog.table, "Result")[0] == expected[0]
    app.click(view.dialog.ok_button)
    assert np.array_equal(app.session.project.table.frame["monthly"], expected)

    app.click(view.change_button)
    view.dialog.name.setText("instalment")
    app.click(view.dialog.ok_button)
    assert list(app.session.project.table.frame)[-2:] == [
        german.table.columns[-1].name,
        "instalment",
    ]
    for _ in range(2):
        app.session.undo_stack.undo()
    assert app.session.project is german


def test_a_filter_and_a_weight_change_the_rows_that_the_page_describes(app, german):
    page, frame = app.open(german), german.table.frame
    page.tabs.setCurrentWidget(view := page.formulas)
    app.click(view.filter_button)
    typed(app, view.dialog, "duration_in_month <= 24")
    kept = int((frame["duration_in_month"] <= 24).sum())
    assert view.dialog.summary.text().startswith(f"Keeps {kept} of 1,000 rows")
    app.click(view.dialog.ok_button)
    assert f" {kept} " in page.conclusion.text()
    app.click(view.clear_button)
    page.tabs.setCurrentWidget(page.columns)
    edit(page.columns.table, list(frame).index("credit_amount"), "Role", "weight")
    app.settle()
    assert app.session.project.settings.data.roles["credit_amount"] is Role.WEIGHT
    rate = np.average(frame["creditability"] == "bad", weights=frame["credit_amount"])
    assert f"{rate:.1%}" in page.conclusion.text()
