"""A comparison on show: the verdict, the table, the curves and the swap set."""

import numpy as np
from PySide6.QtWidgets import QTabWidget, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.swap_view import SwapView
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.models.search.comparison import Comparison
from rulegrove.services.presenting.comparison import (
    METHOD,
    comparison_fields,
    describe_equal_approval,
    describe_swap,
)
from rulegrove.services.presenting.fields import Field, without
from rulegrove.services.runtime.phrases import shortened
from rulegrove.services.validation.comparing.comparison import MIN_PLOTTED_SHARE, ComparedRows

TALLEST_TABLE = 230


class ResultsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.detail = label()
        self.table = Table(session, "Comparison")
        self.table.fit_height(TALLEST_TABLE)
        self.approval = Plot("Bad rate by approval", "Approved (%)", "Bad rate of approved (%)")
        self.roc = Plot("ROC curve", "Goods declined (%)", "Bads declined (%)")
        self.swaps = SwapView(session)
        self.notes = Table(session, "Notes")
        self.notes.horizontalHeader().hide()
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(row((self.approval, 1), (self.roc, 1)), "Curves")
        self.tabs.addTab(self.swaps, "Swap set")
        self.tabs.addTab(self.notes, "Notes")
        self.tabs.currentChanged.connect(self._show_swaps)
        self._found: ComparedRows | None = None
        self.cautions = label(muted=True)
        lay_out(self, self.detail, self.table, self.cautions, (self.tabs, 1))

    def show_comparison(self, found: ComparedRows) -> None:
        self._found, comparison = found, found.comparison
        self.detail.setText(describe_equal_approval(comparison))
        self.table.show_fields(without(comparison_fields(comparison), "gini_interval"))
        self.cautions.setText(" ".join(comparison.cautions))
        self.cautions.setVisible(bool(comparison.cautions))
        self.notes.show_fields([Field("Note", [*comparison.notes, METHOD], wraps=True)])
        self._show_swaps()
        self._plot(comparison)

    def _show_swaps(self) -> None:
        if (found := self._found) and self.tabs.currentWidget() is self.swaps:
            self.swaps.title.setText(describe_swap(found.comparison))
            self.swaps.show_swaps(found.comparison.swaps, found.rows, found.swapped)

    def _plot(self, comparison: Comparison) -> None:
        self.approval.clear()
        self.roc.clear()
        self.roc.line([0, 100], [0, 100], NEUTRAL, dashed=True, width=1)
        self.approval.level(100 * comparison.approve_share, upright=True)
        for place, entrant in enumerate(comparison.entrants):
            colour, name, curves = (
                SERIES[place % len(SERIES)],
                shortened(entrant.name, 24),
                entrant.curves,
            )
            width = 2.5 if entrant in (comparison.challenger, comparison.reference) else 1
            shown = np.array(curves.approve_share) >= MIN_PLOTTED_SHARE
            shares, rates = 100 * np.array([curves.approve_share, curves.bad_rate])[:, shown]
            goods, bads = 100 * np.array([curves.goods_declined, curves.bads_declined])
            is_dashed = entrant is comparison.reference
            self.approval.line(shares, rates, colour, name, width=width, dashed=is_dashed)
            self.roc.line(goods, bads, colour, name, width=width, dashed=is_dashed)
