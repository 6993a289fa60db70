from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QGraphicsTextItem

from rulegrove.gui.widgets.tree_diagram import TreeDiagram, TreeNode
from rulegrove.models.project import Project
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.research.experiments.fuzzy import CREDAL_FOREST
from tests.small_tables import mixed_table
from tests.tables import table_of

SETTINGS = Settings(data=DataSettings(target="y", bad=("1",)))
OPTIONS = ExperimentSettings(
    folds=2,
    fuzzy=FuzzySettings(n_trees=5, fix_threshold=True, threshold=0.05),
    svm=SvmSettings(n_splits=2, tuning_folds=2),
)


def run_in_window(app, name, options=OPTIONS, table=None):
    page = app.open(Project(table or mixed_table(), SETTINGS), "Experiments")
    page.setup.adopt(name, options)
    app.click(page.run_button)
    view = page.view.details[name]
    page.view.tabs.setCurrentWidget(view)
    assert view.isVisible()
    return view, page.file


def boxes(node):
    return [node, *(box for child in node.children for box in boxes(child))]


def test_the_fuzzy_view_plots_each_folds_accuracy_and_steps_of_the_right_area(app):
    view, file = run_in_window(app, "fuzzy")
    lines = [item for item in view.accuracy.item.listDataItems() if hasattr(item, "curve")]
    assert [line.yData.tolist() for line in lines] == [
        [metrics["accuracy"] for metrics in method.metrics] for method in file.methods[:3]
    ]
    for line, curve in zip(view.curves.item.listDataItems(), file.detail.curves, strict=True):
        path = line.curve.getPath()
        corners = [path.elementAt(n) for n in range(path.elementCount())]
        area = np.trapezoid([corner.y for corner in corners], [corner.x for corner in corners])
        assert area == pytest.approx(curve.average_precision)
    assert len(view.sweep.item.listDataItems()) == 3


def test_the_tree_shows_its_cuts_and_follows_the_chosen_row(app):
    view, file = run_in_window(app, "fuzzy")
    tree = view.tree
    tree.levels_box.setValue(99)
    cut = [box for box in boxes(tree.panel.whole.root) if "CUT" in box.text]
    assert len(cut) == sum(node.is_cut for node in file.detail.tree.nodes) > 0
    assert all(box.children and all(child.dashed for child in box.children) for box in cut)

    ends = set()
    for number in file.test_rows[:12]:
        tree.row_box.setValue(int(number) + 1)
        bold = [box for box in boxes(tree.panel.whole.root) if box.on_path]
        assert tree.story.text().startswith(f"Row {number + 1} is a held-out row")
        assert f"After {len(bold) - 1} step" in tree.story.text()
        _, fuzzy, shares, weights = (field.values for field in tree.panel.probabilities.rows.fields)
        assert np.multiply(shares, weights) == pytest.approx(fuzzy)
        ends.add(bold[-1].text)
    assert len(ends) > 1


def test_without_its_rows_the_tree_is_still_drawn(app):
    view, file = run_in_window(app, "fuzzy")
    view.show_result(replace(file, name="another file", checksum="another"))
    assert view.tree.panel.whole.root.children
    assert not view.tree.row_box.isEnabled() and view.tree.panel.probabilities.isHidden()


def test_without_the_fuzzy_forest_its_tabs_are_hidden(app):
    view, _ = run_in_window(app, "fuzzy", OPTIONS.changed(methods=(CREDAL_FOREST,)))
    assert [view.tabs.isTabVisible(tab) for tab in range(3)] == [True, False, False]


def test_the_svm_view_shows_the_chosen_folds_fidelity_and_rules(app):
    view, file = run_in_window(app, "svm")
    for place, fold in enumerate(file.detail.folds):
        view.fold_box.setCurrentIndex(place)
        cards = {card.title: card.value for card in view.cards.cards}
        assert cards["Fidelity"] == f"{file.methods[1].metrics[place]['fidelity']:.3f}"
        steps = fold.derivation.steps
        assert view.rules.rows.rowCount() == len(steps) > 0
        crosses = view.roc.item.listDataItems()[-1]
        assert crosses.getData()[1].tolist() == [s.true_positive_rate for s in steps if not s.kept]


def test_the_svm_view_copes_with_a_fold_that_has_no_rule(app):
    table = table_of({"x": np.arange(200) % 2, "y": np.arange(200) < 20})
    view, file = run_in_window(
        app, "svm", OPTIONS.changed(svm=OPTIONS.svm.changed(weigh_classes=False)), table
    )
    assert view.rules.rows.rowCount() == 0
    assert any("has no SVM rule" in note for note in file.notes)


def test_a_long_column_name_stays_inside_its_box(qtbot):
    qtbot.addWidget(diagram := TreeDiagram("", box_width=100))
    diagram.show_tree(TreeNode(f"oldest_credit_line_months_{'x' * 40} > 139"))
    (text,) = (item for item in diagram.scene.items() if isinstance(item, QGraphicsTextItem))
    assert text.document().idealWidth() <= 100
