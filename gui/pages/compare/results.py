"""A comparison on show: the verdict, the table, the curves and the swap set."""

import numpy as np
from PySide6.QtWidgets import QTabWidget, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.swap_view import SwapView
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label, shortened
from rulegrove.models.search.comparison import Comparison
from rulegrove.services.presenting.fields import Field
from rulegrove.services.runtime.phrases import NO_FIGURE, figure, percent
from rulegrove.services.validation.comparing import wording
from rulegrove.services.validation.comparing.comparison import MIN_PLOTTED_SHARE, ComparedRows

TALLEST_TABLE = 230
GINI_TIP = "How well it ranks bad above good: 0 is chance and 1 is perfect."
DIFFERENCE_TIP = "Its Gini minus the reference's. An interval that includes 0 may be chance."
KS_TIP = "The widest gap between the shares of bad and of good rows above one cut-off."
RATE_TIP = "The bad rate among those approved, if each approves the same share. Lower is better."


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
        self.detail.setText(wording.describe_equal_approval(comparison))
        self.table.show_fields(_fields(comparison))
        self.cautions.setText(" ".join(comparison.cautions))
        self.cautions.setVisible(bool(comparison.cautions))
        self.notes.show_fields([Field("Note", [*comparison.notes, wording.METHOD], wraps=True)])
        self._show_swaps()
        self._plot(comparison)

    def _show_swaps(self) -> None:
        if (found := self._found) and self.tabs.currentWidget() is self.swaps:
            self.swaps.title.setText(wording.describe_swap(found.comparison))
            self.swaps.show_swaps(found.comparison.swaps, found.rows, found.swapped)

    def _plot(self, comparison: Comparison) -> None:
        self.approval.clear()
        self.roc.clear()
        self.roc.line([0, 100], [0, 100], NEUTRAL, dashed=True, width=1)
        self.approval.level(100 * comparison.approve_share, upright=True)
        for place, own in enumerate(comparison.entrants):
            colour, name, curves = SERIES[place % len(SERIES)], shortened(own.name, 24), own.curves
            width = 2.5 if own in (comparison.challenger, comparison.reference) else 1
            shown = np.array(curves.approve_share) >= MIN_PLOTTED_SHARE
            shares, rates = 100 * np.array([curves.approve_share, curves.bad_rate])[:, shown]
            goods, bads = 100 * np.array([curves.goods_declined, curves.bads_declined])
            is_dashed = own is comparison.reference
            self.approval.line(shares, rates, colour, name, width=width, dashed=is_dashed)
            self.roc.line(goods, bads, colour, name, width=width, dashed=is_dashed)


def _fields(comparison: Comparison) -> list[Field]:
    entrants, reference = comparison.entrants, comparison.reference
    leads = [np.nan if own.key == reference.key else own.gini_difference[0] for own in entrants]
    return [
        Field("Model", [own.name for own in entrants], wraps=True),
        Field("Size", [wording.describe_entrant_size(own) for own in entrants]),
        Field("Gini", [own.gini[0] for own in entrants], figure, GINI_TIP),
        Field(
            f"Gini minus\n{shortened(reference.name, 16)}",
            leads,
            lambda lead: NO_FIGURE if np.isnan(lead) else f"{lead:+.3f}",
            DIFFERENCE_TIP,
        ),
        Field(
            "95% interval of\nthe difference",
            [wording.describe_bounds(own.gini_difference, "+") for own in entrants],
            tip=DIFFERENCE_TIP,
        ),
        Field("KS", [own.ks for own in entrants], figure, KS_TIP),
        Field(
            f"Bad rate at\n{100 * comparison.approve_share:.4g}% approved",
            [own.bad_rate for own in entrants],
            percent,
            RATE_TIP,
        ),
    ]
