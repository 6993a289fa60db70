"""The fuzzy-forest experiment in detail: its curves, and one of its trees."""

from PySide6.QtWidgets import QTabWidget, QWidget

from rulegrove.gui.pages.experiments.fuzzy_tree import FuzzyTreeView
from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import column, lay_out, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.text import label
from rulegrove.models.research.experiments import FileResult
from rulegrove.models.research.fuzzy import FuzzyDetail
from rulegrove.services.research.experiments.names import short_name

SWEEP_CAUTION = (
    "Each point cuts the same trees at one threshold; a higher one cuts more. The figures are "
    "means over the folds' held-out rows, so a threshold picked here will look better than it is."
)


class FuzzyView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.accuracy = Plot("Accuracy per fold (held-out rows)", "Fold", "Accuracy")
        self.curves = Plot("Precision and recall (pooled held-out rows)", "Recall", "Precision")
        self.sweep = Plot("Fuzzy forest by threshold", "Importance threshold", "On held-out rows")
        self.leaves = Plot("Tree size by threshold", "Importance threshold", "Leaves per tree")
        self.tree = FuzzyTreeView(session)
        self._averaging = label(muted=True)
        folds = split((self.accuracy, 1), (self.curves, 1), across=True)
        sweep = split((self.sweep, 3), (self.leaves, 2), across=True)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(column((folds, 1), self._averaging), "Three forests")
        self.tabs.addTab(column((sweep, 1), label(SWEEP_CAUTION, muted=True)), "Threshold sweep")
        self.tabs.addTab(self.tree, "One fuzzy tree")
        lay_out(self, (self.tabs, 1))

    def show_result(self, file: FileResult) -> None:
        detail = file.detail
        assert isinstance(detail, FuzzyDetail)
        colours = dict(zip((method.method for method in file.methods), SERIES, strict=False))
        self._show_accuracy(file, colours)
        self._show_curves(detail, colours)
        self._show_sweep(detail)
        self.tree.show_result(file, detail)
        for tab in (1, 2):
            self.tabs.setTabVisible(tab, detail.tree is not None)

    def _show_accuracy(self, file: FileResult, colours: dict[str, str]) -> None:
        self.accuracy.clear()
        self.accuracy.set_ticks("bottom", [str(fold + 1) for fold in range(file.n_folds)])
        for method in (method for method in file.methods if not method.is_reference):
            folds = [fold for fold, metrics in enumerate(method.metrics) if metrics]
            values = [method.metrics[fold]["accuracy"] for fold in folds]
            name, colour = short_name(method.method), colours[method.method]
            tips = [f"{name}, fold {n + 1}: {v:.3f}" for n, v in zip(folds, values, strict=True)]
            self.accuracy.line(folds, values, colour, name, tips=tips)
            self.accuracy.points(folds, values, colour)
        self.accuracy.item.setXRange(0, file.n_folds - 1, padding=0.06)

    def _show_curves(self, detail: FuzzyDetail, colours: dict[str, str]) -> None:
        self.curves.clear()
        for curve in detail.curves:
            name = f"{short_name(curve.method)}, AP {curve.average_precision:.3f}"
            recall, precision = (0, *curve.recall), (curve.precision[0], *curve.precision)
            self.curves.line(recall, precision, colours[curve.method], name, stepMode="left")
        self.curves.item.setRange(xRange=(0, 1), yRange=(0, 1))
        averaging = (
            "Precision and recall are of the bad class."
            if len(detail.classes) == 2
            else "Precision and recall are of each class in turn, averaged."
        )
        self._averaging.setText(
            f"{averaging} A curve that encloses another is the better one; "
            "AP, the average precision, is the area under it."
        )

    def _show_sweep(self, detail: FuzzyDetail) -> None:
        self.sweep.clear()
        self.leaves.clear()
        points = detail.sweep
        thresholds = [point.threshold for point in points]
        self.sweep.line(thresholds, [point.accuracy for point in points], ACCENT, "Accuracy")
        self.sweep.line(thresholds, [point.precision for point in points], GOOD, "Precision")
        self.sweep.line(thresholds, [point.recall for point in points], BAD, "Recall", dashed=True)
        self.leaves.line(thresholds, [point.leaves for point in points], ACCENT, "Leaves")
        if detail.threshold_in_use is not None:
            name = f"In use: {detail.threshold_in_use:.3f} on average"
            for plot in (self.sweep, self.leaves):
                plot.level(detail.threshold_in_use, NEUTRAL, name, upright=True)
