"""Mining on the Policy page, and the paper's method on the Rules page."""

from rulegrove.models.rules import Combination
from rulegrove.models.settings.pipeline import ForestSettings, Settings
from rulegrove.services.rules.nsga2 import evolve
from tests.gui.gestures import choose, column
from tests.mining.pockets import pocket_book
from tests.simulated_books import built


def test_rules_are_mined_chosen_adopted_and_undone(app):
    page = app.open(built(pocket_book(3000), Settings(forest=ForestSettings(n_trees=10))), "Policy")
    page.go_to("Mine rules")
    tab = page.tab("Mine rules")
    choose(tab.among, "the rows where…")
    tab.formula.setText("dept > 5")
    app.click(tab.mine_button)
    assert "dept" in str(app.failures.pop()) and tab.empty.isVisible()

    choose(tab.among, "all rows")
    app.click(tab.mine_button)
    table = tab.records.currentWidget()
    assert "cut-off" in tab.summary.text() and column(table, "Rule")[-2:] == ["All", "Cut-off"]
    largest = tab.view.fairest.together.rows
    tab.points.sigClicked.emit(tab.points, tab.points.points()[:1], None)
    app.settle()
    assert tab.view.fairest.together.rows < largest and column(tab.periods, "Period")

    shown = column(table, "Rows")
    app.click(tab.adopt_button)
    policy = app.session.project.policy
    assert [k.formula for k in policy.knock_outs] == [
        r.knock_out.formula for r in tab.mining.sets[0]
    ]
    assert policy.edits_with_test_visible  # The user overruled the search, with test rows in view.
    assert column(table, "Rows") == shown and not tab.adopt_button.isEnabled()
    app.click(page.undo_button)
    assert app.session.project.policy is None and tab.adopt_button.isEnabled()


def test_the_papers_method_is_one_click_away(app, german_points, monkeypatch):
    monkeypatch.setattr("rulegrove.services.methods.vote.search.evolve", _briefly)
    page = app.open(german_points, "Rules")
    app.click(page.method_button)
    front = app.session.project.front
    assert front.members[0].rule_set.combination is Combination.VOTE
    assert front.is_current(app.session.project.settings) and front.dataset.settings.undersample


def _briefly(*arguments, **options):

    return evolve(*arguments, **options | {"generations": 2})
