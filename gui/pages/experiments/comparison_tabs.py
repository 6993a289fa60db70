"""The views that set methods against each other: differences, data sets and ranks."""

import numpy as np
from PySide6.QtWidgets import QWidget

from rulegrove.gui.pages.experiments.result_tabs import MetricTab, filler
from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, BAD, NEUTRAL
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill, label
from rulegrove.models.research.experiments import ExperimentResult, FileResult
from rulegrove.services.presenting.experiments import HIGHER_IS_BETTER, data_set_fields
from rulegrove.services.presenting.fields import count_rows
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.comparisons import differences_from_leader
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.names import method_titles
from rulegrove.services.research.experiments.summary import Ranking, rank_methods
from rulegrove.services.research.experiments.tables import (
    COMPARED_METRICS,
    HOW_COMPARED,
    interval_text,
)


class _ComparisonTab(MetricTab):
    """A plot with a caption, of the metrics on which methods can fairly be compared."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = label(muted=True)
        lay_out(self, (self.plot, 1), self.caption, margin=6)

    def offered(self, result: ExperimentResult) -> tuple[str, ...]:
        return COMPARED_METRICS


class DifferencesTab(_ComparisonTab):
    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        gaps, titles = differences_from_leader(result, figure)[::-1], method_titles(result)
        n_files = sum(bool(own.finished_folds) for own in result.files)
        self.caption.setText(HOW_COMPARED[n_files > 1])
        self.plot.title.setText(
            f"Each method against {titles[gaps[0].other]}, with 95% intervals"
            if gaps
            else "There are no two methods to compare yet"
        )
        self.plot.set_labels(f"Difference in {METRICS[figure].title} (left is worse)", "Method")
        self.plot.set_ticks("left", [f"{titles[g.method]}  {g.difference:+.3f}" for g in gaps])
        self.plot.level(0, NEUTRAL, upright=True)
        for place, gap in enumerate(gaps):
            colour, name, symbol = (
                (BAD, "Beyond chance (square)", "s")
                if gap.is_beyond_chance
                else (ACCENT, "Could be chance (round)", "o")
            )
            if interval := interval_text(gap):
                self.plot.line([gap.low, gap.high], [place, place], colour)
            tip = f"{titles[gap.method]}: {gap.difference:+.3f}\n{interval}"
            self.plot.points(
                [gap.difference], [place], colour, name, size=11, symbol=symbol, tips=[tip]
            )
        self.plot.item.setYRange(-0.6, len(gaps) - 0.4, padding=0)


class DataSetsTab(QWidget):
    """Files x methods."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._result: ExperimentResult | None = None
        self.figure = chooser("The figure that the table shows.", 22)
        self.figure.setAccessibleName("Figure")
        self.figure.currentIndexChanged.connect(self._show)
        self.table = Table(session, "Data sets and methods")
        self.table.narrowest_wrapping_column = 0
        self.caption = label(muted=True)
        lay_out(self, row(self.figure, (self.caption, 1)), (self.table, 1), margin=6)

    def show_result(self, result: ExperimentResult, _: FileResult) -> None:
        self._result, names = result, EXPERIMENTS[result.experiment].table_metrics
        fill(self.figure, {n: METRICS[n].title for n in names}, self.figure.currentData() or "auc")
        self._show()

    def _show(self) -> None:
        assert self._result is not None
        name = self.figure.currentData()
        self.caption.setText(
            "Means on held-out rows. Each row's highest is shaded."
            if name in HIGHER_IS_BETTER
            else "Means over the folds."
        )
        fields = data_set_fields(self._result, name)
        self.table.show_fields([*fields, filler(count_rows(fields))])


class RanksTab(_ComparisonTab):
    """Over several files, a critical-difference diagram (Demšar 2006)."""

    def draw(self, result: ExperimentResult, file: FileResult, figure: str) -> None:
        ranking = rank_methods(result, figure)
        self.caption.setText(
            ranking.caption if ranking else "Ranks need two methods with this figure."
        )
        self.plot.title.setText("Mean ranks")
        self.plot.set_labels("Mean rank (1 is best)", "Method")
        ranks = sorted(ranking.mean_ranks.items() if ranking else (), key=lambda pair: -pair[1])
        titles = method_titles(result)
        names = [f"{titles[method]}  {rank:.2f}" for method, rank in ranks]
        self.plot.set_ticks("left", names)
        values = [rank for _, rank in ranks]
        self.plot.points(values, range(len(ranks)), ACCENT, "Mean rank", size=11, tips=names)
        top = len(ranks) - 0.4
        if ranking and ranking.over == "file":
            top = self._draw_critical_difference(ranking, values)
        self.plot.item.setRange(
            xRange=(0.8, max(len(ranks), 1) + 0.2), yRange=(-0.6, top), padding=0
        )

    def _draw_critical_difference(self, ranking: Ranking, ranks: list[float]) -> float:
        """Bars above the methods, whose lines reach up to them. Gives the height that they need."""
        self.plot.title.setText(
            "Critical-difference diagram: a bar joins methods that could be equal"
        )
        heights = len(ranks) + 0.4 * np.arange(len(ranking.alike) + 1)
        for place, rank in enumerate(ranks):
            self.plot.line([rank, rank], [place, heights[-1]], NEUTRAL, width=1).setZValue(-1)
        for span, height in zip(ranking.alike, heights, strict=False):
            self.plot.line(
                np.add(span, [-0.04, 0.04]), [height] * 2, ACCENT, "Could be equal", width=6
            )
        name = f"Critical difference, {ranking.critical_difference:.2f}"
        self.plot.line(
            [1, 1 + ranking.critical_difference], [heights[-1] + 0.3] * 2, BAD, name, dashed=True
        )
        return float(heights[-1] + 0.7)
