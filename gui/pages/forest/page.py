"""Train and prune the forest, and see how good it is."""

from PySide6.QtWidgets import QWidget

from rulegrove.gui import building
from rulegrove.gui.page import NO_CUSTOMER_DATA, Derived, Page
from rulegrove.gui.pages.forest.plots import draw_curves, draw_pruning
from rulegrove.gui.session import Session
from rulegrove.gui.theme import GOOD, tinted
from rulegrove.gui.widgets.form import OptionsForm
from rulegrove.gui.widgets.layouts import column, row
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.models.forest import TrainedForest
from rulegrove.models.settings import ForestSettings, PruningSettings, Task
from rulegrove.services.pipeline import build_forest
from rulegrove.services.runtime.phrases import counted, figure, percent, whole
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.performance import (
    MEANINGS,
    ForestMetrics,
    forest_metrics,
    linear_name,
)

ROWS = {True: "Test rows", False: "Training rows (out of bag)"}
NO_LIMIT = 100_000


class ForestPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.title, self.remark = heading(scale=1.2), label(muted=True)
        self.rows = chooser("Out of bag: each row is judged by the trees that never saw it.", 24)
        self.rows.activated.connect(self.refresh)
        self.measures = Table(session, "Forest figures")
        self.confusion = Table(session, "Confusion matrix")
        self.model = chooser("Whose confusion matrix is shown.", 16)
        self.model.activated.connect(self._show_confusion)
        self._confusion_box = column(
            row((heading("Confusion matrix"), 1), self.model), self.confusion
        )
        self.curves = Plot("", "", "")
        self.pruning = Plot("Pruning", "Trees kept", "AUC")
        self._right = column(self._confusion_box, (self.pruning, 1))
        self._body = row((column(self.measures, (self.curves, 1)), 1), (self._right, 1))
        self.set_content(column(row((self.title, 1), self.rows), self.remark, (self._body, 1)))

        self.forest_form, self.pruning_form = (
            OptionsForm(ForestSettings()),
            OptionsForm(PruningSettings()),
        )
        self.forest_form.edited.connect(lambda options: session.change_settings(forest=options))
        self.pruning_form.edited.connect(lambda options: session.change_settings(pruning=options))
        self._pruning_box: QWidget = column(label(), heading("Pruning"), self.pruning_form)
        self.train_button = button("Train forest", self.build, primary=True)
        settings = column(heading("Forest"), self.forest_form, self._pruning_box, None)
        self._side = self.set_side(settings, self.train_button)
        self._metrics: ForestMetrics | None = None
        self._measuring = Derived(session, "Measuring the forest", self._show, self._body.hide)
        session.worker.jobs_changed.connect(self._enable_button)

    def build(self) -> None:
        building.build(self.session, self, build_forest, "Train forest")

    def refresh(self) -> None:
        project = self.session.project
        forest, settings = project.forest, project.settings
        self.forest_form.show_options(settings.forest)
        self.pruning_form.show_options(settings.pruning)
        self._pruning_box.setVisible(bool(settings.data.bad))
        self._side.setVisible(len(project.table) > 0)
        self._enable_button()
        self.banner.hide()
        if not len(project.table):
            self.show_empty(NO_CUSTOMER_DATA)
        elif forest is not None:
            if not (project.pruned or forest).is_current(settings):
                self.banner.show_message(building.OUT_OF_DATE, "Train again", self.build)
            self._show_forest(forest)
        elif settings.data.target is None:
            self.ask_for_outcome()
        else:
            hint = "No forest yet. It learns from the training rows, and supplies the rules."
            self.show_empty(hint, "Train forest", self.build)

    def _enable_button(self) -> None:
        has_target = self.session.has_project and self.session.project.settings.data.target
        self.train_button.setEnabled(bool(has_target) and not building.building_job(self.session))

    def _show_forest(self, forest: TrainedForest) -> None:
        self.show_content()
        has_test = forest.dataset.test_rows.size > 0
        choices = {key: text for key, text in ROWS.items() if has_test or not key}
        fill(self.rows, choices, self.rows.currentData() if self.rows.count() > 1 else True)
        on_test, pruned = bool(self.rows.currentData()), self.session.project.pruned
        trees = forest.trees
        self.title.setText(f"{counted(trees.n_trees, 'tree')}, {trees.n_leaves:,} leaves")
        self.pruning.setVisible(pruned is not None)
        if pruned:
            draw_pruning(self.pruning, pruned)

        def measure(_: Progress) -> tuple[TrainedForest, bool, ForestMetrics]:
            return forest, on_test, forest_metrics(forest, on_test)

        self._measuring.request((forest, on_test), measure, 20 * forest.outputs.size)

    def _show(self, measured: tuple[TrainedForest, bool, ForestMetrics]) -> None:
        forest, on_test, metrics = measured
        self._metrics, self._classes = metrics, forest.dataset.classes
        task, rival = forest.dataset.task, linear_name(forest.dataset.task)
        remark = f"Figures on {metrics.rows:,} {ROWS[on_test].lower()}, beside a {rival.lower()}."
        if task is Task.TWO_CLASSES:
            remark += (
                f" The forest flags a row above {percent(forest.cutoff)} probability, which on the "
                "training rows flags as many as are bad."
            )
        self.remark.setText(remark)
        names = list(metrics.forest.measures)
        self.measures.show_fields(
            [
                Field("Figure", names, cell_tips=[MEANINGS[name] for name in names], wraps=True),
                Field("Forest", list(metrics.forest.measures.values()), _measure),
                Field(rival, list(metrics.linear.measures.values()), _measure),
            ]
        )
        self.measures.fit_height(300)
        self._right.setVisible(task is not Task.REGRESSION)
        self._confusion_box.setMaximumHeight(
            self.measures.height() if task is Task.TWO_CLASSES else NO_LIMIT
        )
        fill(self.model, {"forest": "Forest", "linear": rival}, self.model.currentData())
        self._show_confusion()
        draw_curves(self.curves, metrics, forest.dataset)
        self._body.show()

    def _show_confusion(self) -> None:
        matrix = getattr(self._metrics, self.model.currentData()).confusion
        if matrix is None:
            return
        # Many classes' names would not fit side by side, so the header refers to their numbers.
        numbered = [f"{k}. {name}" for k, name in enumerate(self._classes, start=1)]
        fields = [Field("Actually", self._classes if len(matrix) == 2 else numbered, wraps=True)]
        for k, name in enumerate(self._classes):
            right = [tinted(GOOD, 0.25) if k == actual else None for actual in range(len(matrix))]
            title = f"Predicted {name}" if len(matrix) == 2 else f"as\n{k + 1}"
            fields.append(Field(title, matrix[:, k], whole, f"Predicted as {name}.", colours=right))
        self.confusion.show_fields(fields)


def _measure(value: float) -> str:
    return figure(value, 3 if abs(value) < 100 else 0)
