from dataclasses import replace

import pytest

from rulegrove.services.policy.adjusting.editing import with_state_kept
from rulegrove.services.policy.deciding.scorers import predicted
from tests.gui.test_main_job import cells
from tests.other_outcomes import unbuilt


@pytest.mark.parametrize(("target", "measure"), [("price", "R²"), ("grade", "Macro AUC")])
def test_one_click_builds_rules_that_every_page_shows_or_declines(app, target, measure):
    app.click(app.open(unbuilt(target)).build_button)
    page, project = app.go_to("Rules"), app.session.project
    rule_set = project.chosen_rules.rule_set
    assert len(cells(page.listing.table)) == len(rule_set.rules)
    assert cells(page.fit.measures)[0][0] == measure and not page.policy_button.isVisible()
    first = predicted(rule_set, project.table.frame).rules_prediction[0]
    card = app.go_to("Cases").cards.cards[0]
    assert (card.title, card.value) == ("The rules", first if rule_set.classes else f"{first:,.0f}")
    for title in ("Policy", "Monitor", "Compare"):
        assert not app.go_to(title).isVisible() and app.window.workspace.needs_bad.isVisible()
    assert app.go_to("Deploy").deploy.export_button.isEnabled()


def test_a_policy_waits_while_the_outcome_is_a_number(app, german_points):
    project = with_state_kept(german_points)
    data = project.settings.data.changed(target="credit_amount", bad=(), good=())
    settings = unbuilt("price").settings.changed(data=data)
    app.click(app.open(replace(project, settings=settings), "Rules").build_button)
    assert app.session.project.only_predicts and app.session.project.policy is project.policy
    assert app.go_to("Cases").cards.cards[0].title == "The rules"
    assert app.go_to("Deploy").deploy.score_button.isEnabled()
    assert not app.go_to("Policy").isVisible()
    app.session.apply(project, "Go back")
    assert app.window.workspace.page("Policy").isVisible()
