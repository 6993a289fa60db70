"""The one plot: labelled axes, a legend, hover values and Save image."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QCursor, QFontMetrics, QPainter, QPalette, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QToolTip, QWidget

from rulegrove.gui.theme import NEUTRAL, tinted
from rulegrove.gui.widgets.images import save_image_button
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import heading, tooltip
from rulegrove.models.arrays import Numbers
from rulegrove.services.runtime.phrases import shortened

HOVER_PIXELS = 24
MAX_LINE_POINTS = 1500
LONGEST_TICK = 46
LINE_PADDING = 1  # Pixels by which the boxes of two labels may overlap and both stay legible.
UNITS = ((1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))
SMALL_TICKS = 0.85  # Of the usual font size.
YEARS = range(1800, 2200)  # They take no thousands separator.
RESTYLINGS = (QEvent.Type.PaletteChange, QEvent.Type.StyleChange)

pg.setConfigOptions(antialias=True)


class Plot(QFrame):
    """Every drawing method returns its pyqtgraph item; `item` is the PlotItem for anything else.

    A name puts the series in the legend. `tips` replace the plain x and y shown on hover.
    """

    def __init__(self, title: str, x_label: str, y_label: str, *, downwards: bool = False) -> None:
        """`downwards`: the y axis lists rows from the top, and has no grid lines."""
        super().__init__()
        self.setObjectName("card")
        self._view: Any = None
        self._is_downwards = downwards
        self._colours: tuple[QColor, ...] = ()
        self.title = heading(title)
        self._legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._entries: dict[str, str] = {}
        self._hovers: list[tuple[Numbers, Numbers, str, Sequence[str] | None]] = []
        self._labels = (x_label, y_label)
        self.save_button = save_image_button(self, self.title.text)
        header = QWidget()
        self._header = lay_out(header, (self.title, 1), self.save_button, across=True)
        self._column = lay_out(self, header, self._legend, margin=6)
        self._column.setSpacing(0)
        self.setMinimumHeight(170)

    @property
    def view(self) -> Any:
        """Built on first use, as that is slow and most plots lie on tabs that stay closed."""
        self.build_view()
        return self._view

    def build_view(self) -> None:
        if self._view is None:
            self._view = pg.PlotWidget(self, enableMenu=False)
            self._column.insertWidget(1, self._view, 1)
            self._view.scene().sigMouseMoved.connect(self._hover)
            self._set_up_axes()

    @property
    def item(self) -> Any:
        return self.view.getPlotItem()

    def add_to_header(self, control: QWidget) -> None:
        self._header.insertWidget(1, control)

    def set_labels(self, x_label: str, y_label: str) -> None:
        self._labels = (x_label, y_label)
        for side, text in (("bottom", x_label), ("left", y_label)):
            self.item.setLabel(side, html.escape(text))

    def set_ticks(self, side: str, names: Sequence[str] | None, is_small: bool = False) -> None:
        """Name the positions 0, 1, ... of the "left" or "bottom" axis; None returns to numbers."""
        axis, font = self.item.getAxis(side), self.font()
        font.setPointSizeF(font.pointSizeF() * (SMALL_TICKS if is_small else 1))
        axis.setTickFont(font)
        short = [shortened(name, LONGEST_TICK) for name in names or ()]
        axis.setTicks(None if names is None else [list(enumerate(short))])
        if side == "left":
            widest = max(map(QFontMetrics(font).horizontalAdvance, short), default=0)
            axis.setWidth(widest + 34 if names is not None else None)

    def clear(self) -> None:
        if self._view is not None:
            self.item.clear()
            self.item.enableAutoRange()
        self._entries.clear()
        self._hovers.clear()
        self._legend.clear()

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        name: str = "",
        *,
        dashed: bool = False,
        width: float = 2,
        tips: Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        self._register(xs, ys, colour, name, "┅" if dashed else "━", tips)
        if len(xs) > MAX_LINE_POINTS:  # Wide antialiased lines are slow to draw.
            kept = np.linspace(0, len(xs) - 1, MAX_LINE_POINTS).astype(int)
            xs, ys = xs[kept], ys[kept]
        return self.item.plot(xs, ys, pen=self.pen(colour, width, dashed), **style)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        name: str = "",
        *,
        size: int = 8,
        opacity: float = 1.0,
        tips: Sequence[str] | None = None,
        **style: Any,
    ) -> Any:
        xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        self._register(xs, ys, colour, name, "●", tips)
        style = {"pen": None, "brush": tinted(colour, opacity), **style}
        return self._add(pg.ScatterPlotItem(xs, ys, size=size, **style))

    def bars(
        self,
        positions: ArrayLike,
        lengths: ArrayLike,
        colour: str,
        name: str = "",
        *,
        across: bool = False,
        starts: ArrayLike = 0.0,
        thickness: float = 0.7,
        tips: Sequence[str] | None = None,
    ) -> Any:
        """Upright bars, or with `across` lying ones."""
        at, sizes = np.asarray(positions, dtype=float), np.asarray(lengths, dtype=float)
        begin = np.zeros(len(at)) + np.asarray(starts, dtype=float)
        if not len(at):
            return None
        if across:
            self._register(begin + sizes, at, colour, name, "■", tips)
            shape = {"y": at, "height": thickness, "x0": begin, "width": sizes}
        else:
            self._register(at, begin + sizes, colour, name, "■", tips)
            shape = {"x": at, "width": thickness, "y0": begin, "height": sizes}
        return self._add(pg.BarGraphItem(**shape, brush=colour, pen=pg.mkPen(None)))

    def level(
        self, value: float, colour: str = NEUTRAL, name: str = "", *, upright: bool = False
    ) -> Any:
        """A dashed line right across the plot."""
        self.add_to_legend(name, colour, "┅")
        return self._add(pg.InfiniteLine(value, 90 if upright else 0, self.pen(colour, 1.5, True)))

    def pen(self, colour: str, width: float, dashed: bool = False) -> Any:
        """pyqtgraph counts a width in the screen's own pixels, which at 200% are half as wide."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style)

    def add_to_legend(self, name: str, colour: str, symbol: str = "■") -> None:
        if name:
            text = html.escape(name).replace(" ", "&nbsp;")
            self._entries[name] = f'<span style="color:{colour}">{symbol}</span>&nbsp;{text}'
            self._legend.setText(" &nbsp; ".join(self._entries.values()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.view.show()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if getattr(self, "_view", None) is not None and event.type() in RESTYLINGS:
            self._follow_palette()

    def _add(self, item: Any) -> Any:
        self.item.addItem(item)
        return item

    def _register(
        self,
        x: Numbers,
        y: Numbers,
        colour: str,
        name: str,
        symbol: str,
        tips: Sequence[str] | None,
    ) -> None:
        self.add_to_legend(name, colour, symbol)
        if len(x) and (name or tips):
            self._hovers.append((x, y, name, tips))

    def _set_up_axes(self) -> None:
        self.item.hideButtons()
        for side in ("bottom", "left"):
            axis = self.item.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.tickStrings = _tick_texts
            axis.generateDrawSpecs = partial(_without_overprints, axis.generateDrawSpecs)
        self.item.setMouseEnabled(False, False)
        self.item.showGrid(True, not self._is_downwards, 0.12)
        self.item.invertY(self._is_downwards)
        self.item.layout.setContentsMargins(0, 4, 10, 4)
        self._follow_palette()
        self.set_labels(*self._labels)

    def _follow_palette(self) -> None:
        """Qt announces a new style whenever an ancestor is put into a layout."""
        palette = self.palette()
        palette.setCurrentColorGroup(QPalette.ColorGroup.Active)  # It may be disabled just now.
        brushes = (palette.base(), palette.placeholderText(), palette.text())
        colours = tuple(QColor(brush.color()) for brush in brushes)
        if colours != self._colours:
            self._colours = background, lines, text = colours
            self.view.setBackground(background)
            for side in ("left", "bottom"):
                self.item.getAxis(side).setPen(lines)
                self.item.getAxis(side).setTextPen(text)

    def hover_text(self, x: float, y: float) -> str:
        """What lies within reach of this point of the data's plane."""
        per_x, per_y = self.item.vb.viewPixelSize()
        nearest, text = float(HOVER_PIXELS), ""
        for xs, ys, name, tips in self._hovers:
            away = np.nan_to_num(np.hypot((xs - x) / per_x, (ys - y) / per_y), nan=np.inf)
            i = int(np.argmin(away))
            if away[i] <= nearest:
                values = f"{name}\n{self._labels[0]}: {xs[i]:,.6g}\n{self._labels[1]}: {ys[i]:,.4g}"
                nearest, text = away[i], tips[i] if tips else values
        return text

    def _hover(self, position: QPointF) -> None:
        point = self.item.vb.mapSceneToView(position)
        QToolTip.showText(QCursor.pos(), tooltip(self.hover_text(point.x(), point.y())), self.view)


def _without_overprints(lay_out_axis: Callable[[QPainter], Any], painter: QPainter) -> Any:
    """pyqtgraph writes every named tick, however little room there is."""
    if (specs := lay_out_axis(painter)) is None:
        return None
    line, ticks, texts = specs
    kept: list[tuple[QRectF, Any, str]] = []
    for box, flags, text in texts:
        ink = box.adjusted(0, LINE_PADDING, 0, -LINE_PADDING)
        if not any(ink.intersects(other) for other, _, _ in kept):
            kept.append((box, flags, text))
    return line, ticks, kept


def _tick_texts(values: list[float], scale: float, spacing: float) -> list[str]:
    """Such as 150k and 2M, where pyqtgraph would crowd the axis or write 2e+06."""
    largest = max(map(abs, values), default=0)
    unit, suffix = next(((u, s) for least, u, s in UNITS if largest >= least), (1, ""))
    style = ".12g" if all(value in YEARS for value in values) else ",.12g"
    return [f"{round(value / unit, 12):{style}}{suffix}" if value else "0" for value in values]
