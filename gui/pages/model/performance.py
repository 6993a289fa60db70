"""How good the model is, beside the plain regression."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.model.plots import draw_curves, draw_pruning
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill, heading, label
from rulegrove.models.metrics import Rows
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import TEACHER_NAMES
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.presenting.model import (
    conclude_on_model,
    linear_name,
    measure_fields,
)
from rulegrove.services.presenting.predictions import confusion_fields
from rulegrove.services.runtime.phrases import percent
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.performance import ForestMetrics, forest_metrics

NO_LIMIT = 100_000
ROWS_TIP = "Out of bag or cross-fitted: each row is judged by trees that never saw it."


class PerformanceView(QWidget):
    def __init__(self, session: Session, conclude: Callable[[str], None]) -> None:
        super().__init__()
        self._conclude, self.conclusion = conclude, ""
        self.remark = label(muted=True)
        self.rows = chooser(ROWS_TIP, 24)
        self.measures = Table(session, "Metrics of the model")
        self.confusion = Table(session, "Confusion matrix")
        self.model = chooser("Whose confusion matrix is shown.", 16)
        self.model.activated.connect(self._show_confusion)
        title = row((heading("Confusion matrix"), 1), self.model)
        self._confusion_box = column(title, self.confusion)
        self.curves = Plot("", "", "")
        self.pruning = Plot("Pruning", "Trees kept", "AUC")
        self._upper = row((self.measures, 1), (self._confusion_box, 1))
        self._body = column(self._upper, (row((self.curves, 1), (self.pruning, 1)), 1))
        lay_out(self, row((self.remark, 1), self.rows), (self._body, 1))
        self._metrics: ForestMetrics | None = None
        self._measuring = Derived(session, "Measuring the model", self._show, self._body.hide)

    def show_model(self, model: Model, pruned: PrunedForest | None) -> None:
        choices = {True: "Test rows"} if model.dataset.test_rows.size else {}
        choices[False] = "Training rows"
        fill(self.rows, choices, self.rows.currentData() if self.rows.count() > 1 else True)
        on_test = bool(self.rows.currentData())
        self.pruning.setVisible(pruned is not None)
        if pruned:
            draw_pruning(self.pruning, pruned)

        def measure(_: Progress) -> tuple[Model, bool, ForestMetrics]:
            return model, on_test, forest_metrics(model, on_test)

        self._measuring.request((model, on_test), measure, 40 * len(model.dataset.outcome))
        self._conclude(self.conclusion)

    def _show(self, measured: tuple[Model, bool, ForestMetrics]) -> None:
        model, on_test, metrics = measured
        self._metrics, self._classes = metrics, model.dataset.classes
        task, name, rival = (
            model.dataset.task,
            TEACHER_NAMES[model.kind],
            linear_name(model.dataset.task),
        )
        self.conclusion = conclude_on_model(metrics, task, on_test)
        self._conclude(self.conclusion)
        self.remark.setText(
            f"A row counts as predicted bad above {percent(model.cutoff)} probability, which on "
            "the training rows picks as many as are bad."
            if task is Task.TWO_CLASSES
            else ""
        )
        self.measures.show_fields(
            measure_fields(model, metrics, None if on_test else Rows.TRAINING)
        )
        self.measures.fit_height(300)
        self._confusion_box.setVisible(task is not Task.REGRESSION)
        self._upper.setMaximumHeight(
            NO_LIMIT if task is Task.MANY_CLASSES else self.measures.height()
        )
        fill(self.model, {"forest": name, "linear": rival}, self.model.currentData())
        self._show_confusion()
        draw_curves(self.curves, metrics, model.dataset, name)
        self._body.show()

    def _show_confusion(self) -> None:
        matrix = getattr(self._metrics, self.model.currentData()).confusion
        if matrix is not None:
            self.confusion.show_fields(confusion_fields(self._classes, matrix))
