"""The three plots of one column: the model's curve, the raw outcome, and where the rows lie."""

from itertools import cycle

import numpy as np
import pyqtgraph as pg

from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL, SERIES, tinted
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.text import tooltip
from rulegrove.models.arrays import Numbers
from rulegrove.models.teachers.explanations import Band, Dependence
from rulegrove.services.presenting.explanation_fields import dependence_scale
from rulegrove.services.runtime.phrases import counted

MAX_CATEGORIES = 20
AXIS_WIDTH = 72  # The same for the curve and the distribution below it, so that they line up.
TRAINING = "Training rows"
RAW = "What really happened. Unlike the curve, it has the effects of other columns mixed in."


class DependencePlots:
    def __init__(self) -> None:
        self.curve, self.outcome, self.rows = Plot("", "", ""), Plot("", "", ""), Plot("", "", "")
        self._all = (self.curve, self.outcome, self.rows)
        self.outcome.title.setText("Raw outcome")
        self.outcome.title.setToolTip(tooltip(RAW))
        self.rows.title.setText("Rows")

    def draw(self, found: Dependence, as_change: bool, with_rows: bool) -> None:
        self._found = found
        self._scale = scale = dependence_scale(found)

        def placed(values: object) -> Numbers:
            curves = np.asarray(values, dtype=float)
            return scale.place(curves - curves[..., :1] if as_change else curves)

        forest = placed([point.forest for point in found.points])
        rules = placed([point.rules for point in found.points]) if found.rule_set else None
        singles = placed(found.row_curves if with_rows else found.row_curves[:0])
        change = (
            "Change (percentage points)" if found.is_probability else "Change in the prediction"
        )
        axis = change if as_change else scale.axis(found.output_name)
        self.curve.title.setText(f"{found.output_name} by {found.column}")
        for plot in self._all:
            plot.clear()
            plot.item.invertY(not found.has_number_axis)
            plot.item.showGrid(y=found.has_number_axis)
            plot.item.getAxis("bottom").setTickDensity(1 if found.has_number_axis else 0.6)
        draw = self._draw_numbers if found.has_number_axis else self._draw_labels
        self._origin = found.bands[0].outcome if as_change else 0.0
        self._outcome_axis = change if as_change else scale.axis(found.outcome_name)
        draw(forest, rules, singles, axis)
        # One scale for both, so that the model's effect can be held against the raw one.
        # Single rows may run beyond it, or they would flatten the curve.
        raw = self._outcomes(list(found.bands))
        drawn = np.concatenate([forest, forest if rules is None else rules, raw])
        low, high = drawn.min(), drawn.max()
        for plot in (self.curve, self.outcome):
            if found.has_number_axis:
                plot.item.setYRange(low, high, padding=0.05)
            else:
                plot.item.setXRange(min(low, 0), max(high, 0), padding=0.05)
        if not found.has_number_axis:
            self.rows.item.enableAutoRange(x=True)
        else:
            self.rows.item.enableAutoRange(y=True)

    def _outcomes(self, bands: list[Band]) -> Numbers:
        return self._scale.place([band.outcome - self._origin for band in bands])

    def _draw_numbers(
        self, forest: Numbers, rules: Numbers | None, singles: Numbers, axis: str
    ) -> None:
        found = self._found
        on_axis = [k for k, point in enumerate(found.points) if point.number is not None]
        x = np.array([found.points[k].number for k in on_axis], dtype=float)
        tips = [self._point_tip(k) for k in on_axis]
        self.curve.line(x, forest[on_axis], ACCENT, "Model", width=3, tips=tips).setZValue(2)
        if rules is not None:
            line = self.curve.line(x, rules[on_axis], BAD, found.rules_name, dashed=True, tips=tips)
            line.setZValue(3)
        if len(singles):
            joined = np.tile(np.arange(len(x)) < len(x) - 1, len(singles))
            pen = pg.mkPen(tinted(NEUTRAL, 0.35))
            ys = singles[:, on_axis].ravel()
            self.curve.item.plot(np.tile(x, len(singles)), ys, connect=joined, pen=pen)
            self.curve.add_to_legend("Single rows", NEUTRAL, "━")

        bands = [band for band in found.bands if band.centre is not None]
        centres = np.array([band.centre for band in bands], dtype=float)
        outcomes, tips = self._outcomes(bands), [*map(self._band_tip, bands)]
        self.outcome.line(centres, outcomes, GOOD, width=1)
        sizes = np.array([band.rows for band in bands])
        name = f"{TRAINING} (a larger dot has more)"
        dots = self.outcome.points(centres, outcomes, GOOD, name, tips=tips)
        dots.setSize(3 + 11 * np.sqrt(sizes / sizes.max()))
        width = 0.9 * (np.diff(centres).min() if len(bands) > 1 else np.ptp(x))
        self.rows.bars(centres, sizes, NEUTRAL, TRAINING, thickness=width, tips=tips)

        # A missing value or a special code has no place on the axis, so it is a level right across.
        apart = [band for band in found.bands if band.centre is None]
        others = [k for k in range(len(found.points)) if k not in on_axis]
        for k, band, colour in zip(others, apart, cycle(SERIES[3:7])):
            self.curve.level(forest[k], colour, f"Model if {band.label}")
            self.outcome.level(self._outcomes([band])[0], colour, band.label)
            self.rows.add_to_legend(f"and {counted(band.rows, 'row')} {band.label}", colour, "┅")
        ends = min(x[0], centres[0] - width / 2), max(x[-1], centres[-1] + width / 2)
        for plot, name in zip(self._all, (axis, self._outcome_axis, "Rows"), strict=True):
            plot.set_labels(found.column, name)
            plot.set_ticks("left", None)
            plot.item.getAxis("left").setWidth(AXIS_WIDTH)
            plot.item.setXRange(*ends, padding=0.02)

    def _draw_labels(
        self, forest: Numbers, rules: Numbers | None, singles: Numbers, axis: str
    ) -> None:
        found = self._found
        bands = list(found.bands)  # Without a number axis, one for each point.
        shown = np.sort(np.argsort([-band.rows for band in bands], kind="stable")[:MAX_CATEGORIES])
        if len(shown) < len(bands):
            self.curve.title.setText(f"{self.curve.title.text()}: commonest {len(shown)}")
        bands, places = [bands[k] for k in shown], np.arange(len(shown))
        tips = [self._point_tip(k) for k in shown]
        self.curve.bars(places, forest[shown], ACCENT, "Model", across=True, tips=tips)
        if rules is not None:
            marks = self.curve.points(
                rules[shown], places, BAD, found.rules_name, size=11, tips=tips
            )
            marks.setZValue(2)
        if len(singles):
            ys = (places + np.linspace(-0.3, 0.3, len(singles))[:, None]).ravel()
            self.curve.points(singles[:, shown].ravel(), ys, NEUTRAL, size=3, opacity=0.8)
            self.curve.add_to_legend("Single rows", NEUTRAL, "●")
        outcomes, tips = (
            self._outcomes(bands),
            [*map(self._band_tip, bands)],
        )
        self.outcome.bars(places, outcomes, GOOD, TRAINING, across=True, tips=tips)
        self.rows.bars(places, [b.rows for b in bands], NEUTRAL, TRAINING, across=True, tips=tips)
        for plot, name in zip(self._all, (axis, self._outcome_axis, "Rows"), strict=True):
            plot.set_labels(name, "")
            plot.set_ticks("left", [band.label for band in bands] if plot is self.curve else [])
            plot.item.setYRange(-0.6, len(shown) - 0.4, padding=0)

    def _point_tip(self, position: int) -> str:
        found, text = self._found, self._scale.text
        point = found.points[position]
        by_rules = "" if point.rules is None else f"\n{found.rules_name}: {text(point.rules)}"
        return f"{found.column} = {point.label}\nModel: {text(point.forest)}{by_rules}"

    def _band_tip(self, band: Band) -> str:
        outcome = f"{self._found.outcome_name}: {self._scale.text(band.outcome)}"
        return f"{band.label}: {counted(band.rows, 'training row')}\n{outcome}"
