"""Permutation importance, and the forest without its useless columns."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QFrame

from rulegrove.gui.pages.explain.view import View, Work, allow_export
from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, BAD
from rulegrove.gui.widgets.form import OptionsForm
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label, tooltip
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.teachers.explanations import Importance, ImportanceSettings
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.presenting.explanation_fields import importance_fields, reduction_fields
from rulegrove.services.presenting.explanations import (
    describe_importance,
    describe_reduction,
    with_business_names,
)
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.importance import HARM_NAMES, permutation_importance
from rulegrove.services.teachers.explaining.reduction import drop_useless_columns
from rulegrove.services.teachers.explaining.scope import NEEDS_BAGGING

MOST_BARS = 25
DROP = "Drop the useless columns and retrain"
DROP_TIP = (
    "Finds the columns whose shuffling does no harm on a part of the training rows, and trains a "
    "forest without them. Nothing changes until you choose which forest to keep."
)


class ImportanceView(View):
    field = "importance"
    title = "Importance"
    question = "Which columns does the model rely on? Shuffle each, and see how much that hurts."
    action = "Measure importance"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.form = OptionsForm(ImportanceSettings())
        self.form.editors["drop_threshold"].setSingleStep(0.001)
        lay_out(self.settings, self.form)
        self.drop_button = button(DROP, self._drop, DROP_TIP)
        self.buttons = [self.drop_button]
        self.plot = Plot("", "", "", downwards=True)
        self.table = Table(session, "Importance")

        self.verdict = label()
        self.comparison = Table(session, "Before and after")
        self.comparison.setFixedHeight(
            3 * self.comparison.verticalHeader().defaultSectionSize() + 6
        )
        self.keep_full = button("", partial(self._keep, False), "Use all the columns, as before.")
        self.keep_reduced = button(
            "", partial(self._keep, True), "Mark the useless columns as ignored. Undo reverts it."
        )
        self.choice = QFrame()
        self.choice.setObjectName("card")
        parts = (self.verdict, self.comparison, row(self.keep_full, self.keep_reduced))
        lay_out(self.choice, heading("Without the useless columns"), *parts, margin=8)
        beside = column((self.table, 1), self.choice)
        lay_out(self, self.summary, (split((self.plot, 4), (beside, 3), across=True), 1))

    def work(self) -> Work:
        settings = self._options()
        return lambda project, forest, progress: {
            "importance": permutation_importance(forest, progress, settings, project.table)
        }

    def follow(self, project: Project, forest: Model) -> None:
        self.form.set_field_visible("number_loss", forest.dataset.task is Task.REGRESSION)
        is_forest = forest.kind is TeacherKind.FOREST
        self.drop_button.setEnabled(is_forest)
        self.drop_button.setToolTip(tooltip(DROP_TIP if is_forest else NEEDS_BAGGING))

    def show_result(self, result: Importance) -> None:
        result = with_business_names(result, self.session.project.dictionary)
        threshold = self._options().drop_threshold
        self.form.show_options(result.settings.changed(drop_threshold=threshold))
        self.summary.setText(describe_importance(result))
        harm, shown = HARM_NAMES[result.loss], result.columns[:MOST_BARS]
        fields = importance_fields(result)
        self.table.show_fields(fields)
        text = fields[-1].format

        plot, places = self.plot, np.arange(len(shown))
        plot.clear()
        of_all = f"Importance: the top {len(shown)} of {len(result.columns)} columns"
        plot.title.setText(of_all if len(shown) < len(result.columns) else "Importance")
        plot.set_labels(f"{harm} when shuffled", "")
        plot.set_ticks("left", [c.column for c in shown])
        means, spreads = np.array([(c.mean, c.spread) for c in shown]).T
        tips = [f"{c.column}\n{harm}: {text(c.mean)} ± {text(c.spread)}" for c in shown]
        plot.bars(places, means, ACCENT, f"Mean on {result.rows_used}", across=True, tips=tips)
        pen = plot.pen(BAD, 1.5)
        plot.item.addItem(pg.ErrorBarItem(x=means, y=places, width=2 * spreads, beam=0.3, pen=pen))
        plot.add_to_legend("± one standard deviation", BAD, "━")

    def show_extras(self, project: Project) -> None:
        reduction = project.explanations.reduction
        self.choice.setVisible(reduction is not None)
        if reduction is None:
            return
        is_current = reduction.is_current(project.settings)
        reduction = with_business_names(reduction, project.dictionary)
        self.verdict.setText("Out of date. " * (not is_current) + describe_reduction(reduction, 6))
        self.verdict.setToolTip(tooltip("\n".join(reduction.dropped)))
        forests, sizes, *metrics = reduction_fields(reduction)
        self.comparison.show_fields([forests, sizes, *metrics])
        allow_export(self.choice, is_current)
        sides = (self.keep_full, reduction.full), (self.keep_reduced, reduction.reduced)
        for (keep, origin), n_columns in zip(sides, sizes.values, strict=True):
            is_in_use = origin.is_current(project.settings)
            columns = counted(n_columns, "column")
            keep.setText(f"In use: {columns}" if is_in_use else f"Keep {columns}")
            keep.setEnabled(is_current and not is_in_use and len(project.table) > 0)
        for widget in (self.comparison, self.keep_full, self.keep_reduced):
            widget.setVisible(bool(reduction.dropped))

    def _options(self) -> ImportanceSettings:
        assert isinstance(self.form.options, ImportanceSettings)
        return self.form.options

    def _drop(self) -> None:
        settings, saved = self._options(), self.session.project.explanations.importance

        def work(project: Project, forest: Model, progress: Progress) -> dict[str, object]:
            found = {"reduction": drop_useless_columns(project.table, forest, settings, progress)}
            if saved is not None and saved.origin.is_current(project.settings):
                return dict(found)
            return {**found, "importance": permutation_importance(forest, progress, settings)}

        self.requested.emit(DROP, work, None)

    def _keep(self, reduced: bool) -> None:
        reduction = self.session.project.explanations.reduction
        assert reduction is not None
        origin = reduction.reduced if reduced else reduction.full
        title = "Drop the useless columns" if reduced else "Keep all columns"
        self.requested.emit(title, self.work(), origin.data)
