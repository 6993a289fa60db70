"""Partial dependence, with the data's distribution and raw outcome beside it."""

from PySide6.QtWidgets import QCheckBox

from rulegrove.gui.pages.explain.dependence_plots import DependencePlots
from rulegrove.gui.pages.explain.view import View, Work
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.teachers.explanations import Dependence
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.presenting.explanation_fields import dependence_fields
from rulegrove.services.presenting.explanations import describe_dependence, with_business_names
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.dependence import partial_dependence
from rulegrove.services.teachers.explaining.scope import default_output, leading_column, rules_of


class DependenceView(View):
    field = "dependence"
    title = "Partial dependence"
    question = "How does the model's output change with one column, all else being equal?"
    action = "Draw the curve"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: Dependence | None = None
        self.column, self.classes = chooser(characters=20), chooser(characters=20)
        self.as_change = QCheckBox("Change from the first value")
        self.single_rows = QCheckBox("Single rows")
        self._form = form_layout(self.settings)
        add_row(self._form, "Column", self.column, "The column that is set to each value in turn.")
        add_row(self._form, "Class", self.classes, "The class whose probability is shown.")
        add_row(self._form, "As change", self.as_change, "Both plots then start from 0.")
        add_row(self._form, "Single rows", self.single_rows, "Up to 50 of the rows, each alone.")
        for box in (self.column, self.classes):
            box.currentIndexChanged.connect(self.outdated)
        for tick in (self.as_change, self.single_rows):
            tick.setChecked(tick is self.single_rows)
            tick.toggled.connect(self._draw)
        self.plots = DependencePlots()
        self.table = Table(session, "Partial dependence")
        self._upper = split((self.plots.curve, 3), (self.plots.outcome, 2), across=True)
        self._lower = split((self.plots.rows, 3), (self.table, 2), across=True)
        self._halves = split((self._upper, 2), (self._lower, 1))
        self._is_numbers: bool | None = None
        lay_out(self, self.summary, (self._halves, 1))

    def work(self) -> Work:
        column, label = self.column.currentData(), self.classes.currentText()

        def work(project: Project, forest: Model, progress: Progress) -> dict[str, object]:
            # A forest that was trained just now may lack the chosen column or class.
            dataset, rules = forest.dataset, rules_of(project, forest)
            name = column if column in forest.columns else leading_column(project, forest)
            output = dataset.classes.index(label) if label in dataset.classes else None
            found = partial_dependence(project.table, forest, name, progress, output, rules)
            return {"dependence": found}

        return work

    def follow(self, project: Project, forest: Model) -> None:
        dataset = forest.dataset
        chosen = self.column.currentData() or leading_column(project, forest)
        fill(self.column, {name: project.dictionary.name(name) for name in forest.columns}, chosen)
        is_many, output = dataset.task is Task.MANY_CLASSES, self.classes.currentData()
        classes: dict[object, str] = dict(enumerate(dataset.classes)) if is_many else {}
        fill(self.classes, classes, default_output(dataset) if output is None else output)
        self._form.setRowVisible(self.classes, is_many)

    def is_current(self, result: Dependence, project: Project) -> bool:
        rules = rules_of(project, project.model)
        has_these_rules = result.rule_set == (rules.rule_set if rules else None)
        return super().is_current(result, project) and has_these_rules

    def show_result(self, result: Dependence) -> None:
        for box, value in ((self.column, result.column), (self.classes, result.output)):
            box.blockSignals(True)
            box.setCurrentIndex(max(box.findData(value), 0))
            box.blockSignals(False)
        self._result = result = with_business_names(result, self.session.project.dictionary)
        self.summary.setText(describe_dependence(result))
        self.table.show_fields(dependence_fields(result))
        self._arrange(result.has_number_axis)
        self._draw()

    def _arrange(self, is_numbers: bool) -> None:
        """The distribution shares an axis with the curve: below a number's, beside labels'."""
        if is_numbers == self._is_numbers:
            return
        self._is_numbers = is_numbers
        if is_numbers:
            self._lower.insertWidget(0, self.plots.rows)
        else:
            self._upper.addWidget(self.plots.rows)
        self._upper.setSizes([5200, 4800] if is_numbers else [5600, 2400, 2000])
        self._lower.setSizes([5200, 4800])
        self._halves.setSizes([6400, 3600] if is_numbers else [7600, 2400])

    def _draw(self) -> None:
        if self._result is not None:
            self.plots.draw(self._result, self.as_change.isChecked(), self.single_rows.isChecked())
