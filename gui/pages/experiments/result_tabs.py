"""The views that every experiment has. Each shows a result and one of its files."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.research.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.services.presenting.experiments import (
    describe_mean,
    learnt_rule_fields,
    method_fields,
)
from rulegrove.services.presenting.fields import Field
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.names import method_title
from rulegrove.services.research.experiments.summary import fold_values, mean_and_spread
from rulegrove.services.research.experiments.tables import file_caption, worded
from rulegrove.services.rules.wording import describe_combination

MAX_METHODS_WITH_PLOT = 8  # More would leave it no room; the Folds tab has the same values.
SPREAD = "The standard deviation of AUC between folds. Point at another figure for its own."


def filler(n_rows: int) -> Field:
    """An empty last column takes the spare width, so that figures stay beside their names."""
    return Field("", [""] * n_rows, wraps=True)


class MetricTab(QWidget):
    """A tab whose plot shows the figure that the user picks."""

    def __init__(self) -> None:
        super().__init__()
        self.figure = chooser("The figure that the plot shows.", 18)
        self.figure.setAccessibleName("Figure")
        self.figure.currentIndexChanged.connect(self._redraw)
        self.plot = Plot("", "", "")
        self.plot.add_to_header(self.figure)
        self._shown: tuple[ExperimentResult, FileResult] | None = None

    def show_result(self, result: ExperimentResult, file: FileResult) -> None:
        self._shown = result, file
        names = self.offered(result)
        current = self.figure.currentData() or "auc"
        fill(self.figure, {name: METRICS[name].title for name in names}, current)
        self._redraw()

    def offered(self, result: ExperimentResult) -> tuple[str, ...]:
        return EXPERIMENTS[result.experiment].table_metrics

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        raise NotImplementedError

    def _redraw(self) -> None:
        if self._shown:
            self.plot.clear()
            self.draw(*self._shown, self.figure.currentData())


class SummaryTab(MetricTab):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.caption = label(muted=True)
        self.table = Table(session, "Experiment")
        self.table.narrowest_wrapping_column = 0
        self.table.fit_height(400)
        lay_out(self, self.table, (self.plot, 100), self.caption, None, margin=6)

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        self.caption.setText(file_caption(result, file))
        names, methods = EXPERIMENTS[result.experiment].table_metrics, file.methods
        titles = [method_title(method) for method in methods]
        fields = []
        for field in method_fields(methods, names):
            fields.append(replace(field, below=None))
            if field.id == "auc" and field.below:
                fields.append(Field("±", field.below.values, field.format, SPREAD))
        self.table.show_fields([*fields, filler(len(methods))])

        self.plot.setVisible(len(methods) <= MAX_METHODS_WITH_PLOT)
        self.plot.title.setText("Each method on held-out rows")
        self.plot.set_labels("Method", METRICS[figure].title)
        self.plot.set_ticks("bottom", titles)
        self.plot.item.setXRange(-0.5, len(methods) - 0.5, padding=0)
        for place, method in enumerate(methods):
            values = fold_values(method, figure)
            folds = np.flatnonzero(np.isfinite(values))
            if folds.size:
                tips = [f"Fold {fold + 1}: {worded(values[fold], figure)}" for fold in folds]
                at = np.full(len(folds), place)
                self.plot.points(at, values[folds], NEUTRAL, "One fold", opacity=0.6, tips=tips)
                mean, tip = mean_and_spread(method, figure)[0], describe_mean(method, figure)
                self.plot.points([place], [mean], ACCENT, "Mean", size=14, symbol="d", tips=[tip])


class FoldsTab(MetricTab):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.table = Table(session, "Folds")
        self.table.narrowest_wrapping_column = 0
        lay_out(self, split((self.plot, 1), (self.table, 1)), margin=6)

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        values = np.array([fold_values(method, figure) for method in file.methods])
        folds = [str(fold + 1) for fold in range(file.n_folds)]
        self.plot.title.setText("Fold by fold, on the held-out rows")
        self.plot.set_labels("Fold", METRICS[figure].title)
        self.plot.set_ticks("bottom", folds)
        self.plot.item.setXRange(-0.2, file.n_folds - 0.8, padding=0)
        for place, (method, own) in enumerate(zip(file.methods, values, strict=True)):
            colour, name = SERIES[place % len(SERIES)], method_title(method)
            known = np.flatnonzero(np.isfinite(own))
            tips = [f"{name}, fold {fold + 1}: {worded(own[fold], figure)}" for fold in known]
            self.plot.line(known, own[known], colour, name, tips=tips)
            self.plot.points(known, own[known], colour)
        word = partial(worded, figure=figure)
        columns = [Field(f"Fold {n + 1}", own, word) for n, own in enumerate(values.T)]
        names = [method_title(method) for method in file.methods]
        self.table.show_fields([Field("Method", names), *columns, filler(len(names))])


class CurvesTab(QWidget):
    """For an experiment whose methods differ only in one number."""

    PLOTS = (
        ("Accuracy and AUC", "On held-out rows", ("auc", "accuracy")),
        ("Precision, recall and F1", "On held-out rows", ("precision", "recall", "f1")),
        ("Rules", "Rules", ("rules",)),
        ("Length of a rule", "Conditions", ("conditions_per_rule",)),
    )

    def __init__(self) -> None:
        super().__init__()
        self.plots = [Plot(title, "", axis) for title, axis, _ in self.PLOTS]
        rows = (row(*((plot, 1) for plot in self.plots[i : i + 2])) for i in (0, 2))
        lay_out(self, *((pair, 1) for pair in rows), margin=6)

    def show_result(self, result: ExperimentResult, file: FileResult) -> None:
        for plot, (_, axis, metrics) in zip(self.plots, self.PLOTS, strict=True):
            plot.clear()
            plot.set_labels(EXPERIMENTS[result.experiment].parameter, axis)
            for colour, figure in zip(SERIES, metrics, strict=False):
                methods = [m for m in file.methods if m.parameter is not None and any(m.metrics)]
                at = np.array([method.parameter for method in methods], dtype=float)
                means = [mean_and_spread(method, figure)[0] for method in methods]
                tips = [describe_mean(method, figure) for method in methods]
                plot.line(at, means, colour, f"{METRICS[figure].title} (mean)", tips=tips)
                plot.points(at, means, colour)


class RulesTab(QWidget):
    """Readable without the rows, which the Rules page needs."""

    opened = Signal(object)  # A MethodResult.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._dictionary: Dictionary | None = None
        self._methods: dict[str, MethodResult] = {}
        self.method = chooser("The rule set that this method learnt in the first fold.", 32)
        self.method.setAccessibleName("Method")
        self.method.currentIndexChanged.connect(self._show_rules)
        self.open_button = button(
            "Open in Rules and Cases",
            lambda: self.opened.emit(self._methods[self.method.currentData()]),
            "Show these rules with their figures, and follow single rows through them.",
        )
        self.caption = label(muted=True)
        self.table = Table(session, "Rules", "This method learnt no rule.")
        header = row(label("Fold 1 of", wraps=False), self.method, None, self.open_button)
        lay_out(self, header, (self.table, 1), self.caption, margin=6)

    def show_result(self, _: ExperimentResult, file: FileResult) -> None:
        project = self._session.project
        self._dictionary = project.dictionary if file.is_of(project.table) else None
        self._methods = {method.method: method for method in file.methods if method.rule_set}
        fill(
            self.method,
            {n: method_title(m) for n, m in self._methods.items()},
            self.method.currentData(),
        )
        self._show_rules()

    def _show_rules(self) -> None:
        method = self._methods.get(self.method.currentData())
        if method is None or (rule_set := method.rule_set) is None:
            return
        self.table.show_fields(learnt_rule_fields(rule_set, method.records, self._dictionary))
        self.caption.setText(describe_combination(rule_set))
