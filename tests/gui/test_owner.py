from tests.gui.gestures import type_in


def test_naming_the_owner_is_logged_and_can_be_undone(app, german_points):
    page = app.open(german_points, "Policy")
    page.go_to("History")
    app.settle()
    type_in(page.tab("History").owner, "Retail risk")
    policy = app.session.project.policy
    assert policy.owner == "Retail risk" and "Retail risk" in policy.log[-1].text
    app.session.undo_stack.undo()
    app.settle()
    assert app.session.project is german_points and not page.tab("History").owner.text()
