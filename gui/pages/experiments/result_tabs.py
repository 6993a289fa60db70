"""The views that every experiment has. Each shows a result, one of its files and one figure."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.rule_table import rule_lines
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.models.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.runner import short_name
from rulegrove.services.research.experiments.summary import (
    RANKED_METRICS,
    fold_values,
    mean_and_spread,
    rank_methods,
)
from rulegrove.services.research.experiments.tables import file_caption, mean_with_spread, worded
from rulegrove.services.rules.wording import describe_combination, describe_effect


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
        names = EXPERIMENTS[result.experiment].metrics
        current = self.figure.currentData() or "auc"
        fill(self.figure, {name: METRICS[name].title for name in names}, current)
        self._redraw()

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        raise NotImplementedError

    def _redraw(self) -> None:
        if self._shown:
            self.plot.clear()
            self.draw(*self._shown, self.figure.currentData())


class SummaryTab(MetricTab):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.caption = label()
        self.table = Table(session, "Experiment")
        parts = split((column(self.caption, (self.table, 1)), 5), (self.plot, 3))
        lay_out(self, parts, margin=6)

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        self.caption.setText(file_caption(result, file))
        names, methods = EXPERIMENTS[result.experiment].metrics, file.methods
        fields = [Field("Method", [method.method for method in methods], wraps=True)]
        for name in names:
            means, gram_diagonal = zip(
                *(mean_and_spread(method, name) for method in methods), strict=True
            )
            notes = [text and f"± {text}" for text in (worded(own, name) for own in gram_diagonal)]
            title = METRICS[name].title.replace(" per ", "\nper ")
            word = partial(worded, figure=name)
            fields.append(Field(title, means, word, METRICS[name].meaning, notes=notes))
        self.table.show_fields(fields)

        self.plot.title.setText("Each method on held-out rows")
        self.plot.set_labels("Method", METRICS[figure].title)
        self.plot.set_ticks("bottom", [short_name(method.method) for method in methods])
        self.plot.item.setXRange(-0.5, len(methods) - 0.5, padding=0)
        for place, method in enumerate(methods):
            values = fold_values(method, figure)
            folds = np.flatnonzero(np.isfinite(values))
            if folds.size:
                tips = [f"Fold {fold + 1}: {worded(values[fold], figure)}" for fold in folds]
                at = np.full(len(folds), place)
                self.plot.points(at, values[folds], NEUTRAL, "One fold", opacity=0.6, tips=tips)
                mean, tip = mean_and_spread(method, figure)[0], _tip(method, figure)
                self.plot.points([place], [mean], ACCENT, "Mean", size=14, symbol="d", tips=[tip])


class FoldsTab(MetricTab):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.table = Table(session, "Folds")
        lay_out(self, split((self.plot, 1), (self.table, 1)), margin=6)

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        values = np.array([fold_values(method, figure) for method in file.methods])
        folds = [str(fold + 1) for fold in range(file.n_folds)]
        self.plot.title.setText("Fold by fold, on the held-out rows")
        self.plot.set_labels("Fold", METRICS[figure].title)
        self.plot.set_ticks("bottom", folds)
        self.plot.item.setXRange(-0.2, file.n_folds - 0.8, padding=0)
        for place, (method, own) in enumerate(zip(file.methods, values, strict=True)):
            colour, name = SERIES[place % len(SERIES)], short_name(method.method)
            known = np.flatnonzero(np.isfinite(own))
            tips = [f"{name}, fold {fold + 1}: {worded(own[fold], figure)}" for fold in known]
            self.plot.line(known, own[known], colour, name, tips=tips)
            self.plot.points(known, own[known], colour)
        word = partial(worded, figure=figure)
        columns = [Field(f"Fold {n + 1}", own, word) for n, own in enumerate(values.T)]
        names = [method.method for method in file.methods]
        self.table.show_fields([Field("Method", names, wraps=True), *columns])


class RanksTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plots = {
            name: Plot(f"Ranks by {METRICS[name].title}", "Mean rank (1 is best)", "Method")
            for name in RANKED_METRICS
        }
        self.captions = {name: label() for name in RANKED_METRICS}
        halves = [(column((self.plots[n], 1), self.captions[n]), 1) for n in RANKED_METRICS]
        lay_out(self, *halves, across=True, margin=6).setSpacing(16)

    def show_result(self, result: ExperimentResult, _: FileResult) -> None:
        for figure, plot in self.plots.items():
            plot.clear()
            ranking = rank_methods(result, figure)
            waiting = "Ranks need a finished fold, and two methods that did not fail."
            self.captions[figure].setText(ranking.caption if ranking else waiting)
            ranks = sorted(ranking.mean_ranks.items() if ranking else (), key=lambda pair: -pair[1])
            plot.set_ticks("left", [f"{short_name(name)}  {rank:.2f}" for name, rank in ranks])
            tips = [f"{name}: mean rank {rank:.2f}" for name, rank in ranks]
            lengths = [rank for _, rank in ranks]
            plot.bars(
                range(len(ranks)), lengths, ACCENT, "Shorter is better", across=True, tips=tips
            )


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
                tips = [_tip(method, figure) for method in methods]
                plot.line(at, means, colour, f"{METRICS[figure].title} (mean)", tips=tips)
                plot.points(at, means, colour)


class RulesTab(QWidget):
    """Readable without the rows, which the Rules page needs."""

    opened = Signal(object)  # A MethodResult.

    def __init__(self, session: Session) -> None:
        super().__init__()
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
        self._methods = {method.method: method for method in file.methods if method.rule_set}
        fill(self.method, {name: name for name in self._methods}, self.method.currentData())
        self._show_rules()

    def _show_rules(self) -> None:
        method = self._methods.get(self.method.currentData())
        if method is None or (rule_set := method.rule_set) is None:
            return
        lines = [
            (rule.id, rule_lines(rule), describe_effect(rule, rule_set.combination))
            for rule in rule_set.rules
        ]
        lines += [
            (
                "",
                f"{term.column}, held between {term.low:g} and {term.high:g}",
                f"{term.slope:+.3g} a unit",
            )
            for term in rule_set.linear_terms
        ]
        titles = enumerate(("Rule", "IF", "THEN"))
        self.table.show_fields(
            [Field(t, [line[i] for line in lines], wraps=i == 1) for i, t in titles]
        )
        self.caption.setText(describe_combination(rule_set))


def _tip(method: MethodResult, figure: str) -> str:
    return f"{method.method}\n{METRICS[figure].title}: {mean_with_spread(method, figure)}"
