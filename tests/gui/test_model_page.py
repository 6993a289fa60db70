from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.teachers.explaining.scope import NEEDS_BAGGING
from tests.gui.gestures import choose
from tests.teachers.makers import NUMBERS, loans, one_hot, write_loans, xgboost_model


def test_a_model_is_imported_corrected_imitated_and_explained_without_an_outcome(app, tmp_path):
    frame, bad = loans()
    model = xgboost_model(one_hot(frame), bad, tmp_path / "m.json")
    table = read_table(write_loans(tmp_path, frame.rename(columns={"debt": "owed"})))
    rules = RuleSettings(max_conditions=4, points=PointsSettings(generations=3))
    page = app.open(Project(table, Settings(rules=rules)), "Model")
    choose(page.panel.kind, "Imported model")
    app.choose_file(tmp_path / "m.json")
    app.click(page.panel.open_button)
    assert page.inputs.isVisible() and "1 of 7" in page.inputs.summary.text()
    rows = page.inputs.table.rows
    rows.setData(rows.index(0, 1), "owed")
    app.click(page.train_button)
    expected = model.predict_proba(one_hot(frame))[:, 1]
    assert abs(app.session.project.model.probability - expected).max() < 1e-6
    assert "no outcome" in page.about.text() and not page.banner.isVisible()

    app.session.build_requested.emit()
    app.settle()
    assert app.go_to("Rules").cards.cards[0].title.startswith("Fidelity")
    cases = app.go_to("Cases")
    cases.tabs.setCurrentWidget(cases.waterfall)
    assert cases.waterfall.title.text().endswith(f"a probability of {expected[0]:.1%}")
    cases.tabs.setCurrentWidget(cases.path)
    assert "log-odds" in cases.path.diagram.title.text()
    explain = app.go_to("Explain")
    assert "relies most on" in explain.conclusion.text()
    explain.tabs.setCurrentIndex(explain.views.index(explain.confidence))
    assert explain.hint.label.text() == NEEDS_BAGGING


def test_unnamed_inputs_are_matched_in_order_and_trees_chosen(app, tmp_path):
    frame, bad = loans()
    inputs = frame[NUMBERS].to_numpy()
    model = xgboost_model(inputs, bad, tmp_path / "m.json")
    model.get_booster().set_attr(best_iteration="3")
    model.get_booster().save_model(tmp_path / "m.json")
    table = read_table(write_loans(tmp_path, frame[NUMBERS], bad))
    settings = Settings(data=DataSettings(target="outcome", bad=("bad",)))
    page = app.open(Project(table, settings), "Model")
    choose(page.panel.kind, "Imported model")
    app.choose_file(tmp_path / "m.json")
    app.click(page.panel.open_button)
    app.click(page.inputs.in_order)
    app.click(page.train_button)
    assert "which trees count" in str(app.failures.pop()) and page.inputs.trees.isVisible()
    page.inputs.trees.setText("All")
    page.inputs.trees.editingFinished.emit()
    app.click(page.train_button)
    expected = model.predict_proba(inputs, iteration_range=(0, 12))[:, 1]
    assert abs(app.session.project.model.probability - expected).max() < 1e-6
