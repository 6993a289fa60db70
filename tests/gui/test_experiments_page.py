from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QInputDialog

from rulegrove.gui.pages.experiments import files_dialog
from rulegrove.models.table import ReadOptions
from rulegrove.services.research.experiments import runner
from rulegrove.services.research.experiments.summary import mean_and_spread
from tests.data_files import GERMAN


@pytest.fixture
def page(app, german):
    tiny = {"population": 12, "generations": 3}
    rules = german.settings.rules.changed(vote=tiny, points=tiny)
    settings = german.settings.changed(forest={"n_trees": 10}, rules=rules)
    page = app.open(replace(german, settings=settings), "Experiments")
    page.setup.form.editors["folds"].setValue(2)
    choose(page, "pruners")
    return page


def choose(page, experiment, *methods):
    page.setup.experiments.setCurrentIndex(page.setup.experiments.findData(experiment))
    for name, box in page.setup.methods.items():
        box.setChecked(not methods or name.startswith(methods))


def visit_every_tab(page):
    tabs = page.view.tabs
    shown = [i for i in range(tabs.count()) if tabs.isTabVisible(i)]
    for position in shown:
        tabs.setCurrentIndex(position)
    return [tabs.tabText(position) for position in shown]


def test_a_run_fills_the_table_is_kept_and_exports(app, page, tmp_path):
    app.click(page.run_button)
    (result,) = app.session.project.experiments
    mean, spread = mean_and_spread(result.files[0].methods[0], "auc")
    cells = [page.view.summary.table.rows.cell_text(0, column) for column in range(3)]
    assert cells == ["DISC", f"{mean:.3f}", f"{spread:.3f}"]
    assert "has the best AUC" in page.conclusion.text()
    assert "750 rows" in page.view.summary.caption.text()
    assert visit_every_tab(page) == ["Table", "Differences", "Folds", "Ranks", "Notes"]
    app.choose_file(tmp_path / "r.csv")
    app.click(page.export_button)
    assert pd.read_csv(tmp_path / "r.csv", encoding="utf-8-sig").auc[0] == pytest.approx(mean)


def test_earlier_results_stay_listed_and_go_out_of_date(app, page):
    app.click(page.run_button)
    choose(page, "phi", "phi 0.1")
    app.click(page.run_button)
    assert page.results.count() == 2 and "Curves" in visit_every_tab(page)
    app.session.change_settings(rules=app.session.project.settings.rules.changed(max_rules=5))
    assert page.banner.isVisible() and not page.export_button.isEnabled()
    page.results.setCurrentIndex(1)
    assert page.result.experiment == "pruners" and not page.banner.isVisible()
    app.click(page.remove_button)
    app.click(page.banner.button)
    assert [r.experiment for r in app.session.project.experiments] == ["phi", "phi"]
    assert len(page.file.methods) == 2 and page.export_button.isEnabled()


def test_results_show_while_running_and_stop_keeps_finished_folds(app, page, monkeypatch):
    run_fold = runner._run_fold

    def wait_in_second_fold(fold, *rest):
        while fold.number == 1:
            fold.progress.raise_if_cancelled()
        return run_fold(fold, *rest)

    monkeypatch.setattr(runner, "_run_fold", wait_in_second_fold)
    page.run_button.click()
    app.qtbot.waitUntil(lambda: "running at 1 of 2" in page.results.currentText(), timeout=60_000)
    assert page.view.summary.table.rows.cell_text(0, 1).startswith("0.")
    app.click(page.run_button)
    assert app.session.project.experiments[0].finished_folds == 1
    assert "stopped" in page.results.currentText() and page.run_button.text() == "Run experiment"


def test_a_failure_is_shown_beside_the_methods_that_ran(app, page):
    forest = app.session.project.settings.forest.changed(min_leaf_rows=5000)
    app.session.change_settings(forest=forest)
    choose(page, "baselines", "Forest", "RF+HC")
    app.click(page.run_button)
    visit_every_tab(page)
    assert page.view.failures.label.text().startswith("RF+HC: Failed in 2 of 2 folds: The trees")
    assert page.view.summary.table.rows.cell_text(0, 1).startswith("0.500")


@pytest.mark.parametrize("method", ["RuleFit", "RF+DHC"])
def test_a_rule_set_opens_in_rules_and_cases(app, page, method):
    choose(page, "baselines", method)
    app.click(page.run_button)
    page.view.tabs.setCurrentWidget(page.view.rules)
    app.click(page.view.rules.open_button)
    assert app.session.guest.rule_set == page.file.methods[0].rule_set
    assert app.window.workspace.page("Rules").isVisible()
    assert not app.go_to("Cases").empty.isVisible()


def test_other_files_get_their_own_outcome_and_their_rules_open(app, page, tmp_path, monkeypatch):
    frame = pd.read_csv(GERMAN, encoding="utf-8").head(200).rename(columns={"creditability": "y"})
    frame.to_csv(tmp_path / "other.csv", index=False)
    monkeypatch.setattr(files_dialog, "ask_read_options", lambda *_: ReadOptions())
    app.choose_file(tmp_path / "other.csv")

    def fill_in():
        dialog = QApplication.activeModalWidget()
        try:
            app.click(dialog.add_button)
            assert not dialog.ok_button.isEnabled()
            dialog.target.setCurrentIndex(dialog.target.findData("y"))
            dialog.values.rows.setData(dialog.values.rows.index(1, 2), "bad")
        finally:
            dialog.accept()

    page.setup.data.setCurrentIndex(page.setup.data.findData("both"))
    QTimer.singleShot(0, fill_in)
    app.click(page.setup.files_button)
    choose(page, "baselines", "Forest", "Vote")
    app.click(page.run_button)
    page.files.setCurrentIndex(1)
    assert (page.file.rows, page.file.settings.data.bad) == (200, ("bad",))
    assert "By data set" in visit_every_tab(page)
    assert page.view.data_sets.table.rows.rowCount() == 3
    page.view.tabs.setCurrentWidget(page.view.ranks)
    assert "over 2 files" in page.view.ranks.caption.text()

    page.view.tabs.setCurrentWidget(page.view.rules)
    monkeypatch.setattr("rulegrove.gui.dialogs.questions.ask", lambda _, __, *answers: answers[-1])
    app.click(page.view.rules.open_button)
    assert app.session.project.table.name == "other.csv" and app.session.guest.title.startswith(
        "Vote"
    )


@pytest.mark.parametrize(
    ("target", "reason"), [(None, "Choose the outcome"), ("credit_amount", "needs two classes")]
)
def test_a_run_that_would_be_refused_is_not_offered(app, page, target, reason):
    app.session.change_settings(
        data=app.session.project.settings.data.changed(target=target, bad=())
    )
    assert reason in page.obstacle.text() and not page.run_button.isEnabled()
    assert not page.empty.button.isVisible()


def test_folds_step_over_one_and_the_threshold_waits_for_its_tick(page):
    folds, fuzzy = page.setup.form.editors["folds"], page.setup.own_forms["fuzzy"].editors
    folds.stepDown()
    assert folds.value() == 0
    folds.stepUp()
    assert folds.value() == 2 and not fuzzy["threshold"].isEnabled()
    fuzzy["fix_threshold"].setChecked(True)
    assert fuzzy["threshold"].isEnabled()


def test_the_public_sets_run_from_the_window_and_the_run_can_be_named(app, page, monkeypatch):
    choose(page, "svm", "Approve")
    page.setup.data.setCurrentIndex(page.setup.data.findData("public"))
    app.click(page.run_button)
    assert [file.name for file in page.result.files] == ["Heart", "Breast", "Australian", "Sonar"]
    visit_every_tab(page)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (" For audit ", True))
    app.click(page.name_button)
    assert app.session.project.experiments[0].name == "For audit"
    assert page.results.currentText().startswith("For audit: SVM rules on 4 files")
