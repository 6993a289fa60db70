"""The rules as a picture: one column's points against its values, over its rows and bad rate."""

import numpy as np
from PySide6.QtWidgets import QBoxLayout, QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, BAD, NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.text import chooser, fill, label
from rulegrove.models.project import RulesInContext
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.rules.column_profile import ColumnProfile, column_profile, profiled_columns
from rulegrove.services.runtime.phrases import percent, whole

COST_PER_ROW = 20
HINTS = {
    True: "More points mean more risk. They should follow the bad rate.",
    False: "More points mean less risk. They should fall where the bad rate rises.",
}
AXIS_WIDTH = 52  # The same for both plots, so that their bars stand above each other.


class ColumnView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rules: RulesInContext | None = None
        self.profile: ColumnProfile | None = None
        self.column = chooser("The columns that the rules test.", 36)
        self.column.activated.connect(self._request)
        self.points_plot, self.rows_plot = Plot("Points", "", ""), Plot("Training rows", "", "")
        plots = QWidget()
        self._plots = lay_out(plots, (self.points_plot, 1), (self.rows_plot, 1))
        self._hint = label(muted=True)
        lay_out(self, row(self.column, (self._hint, 1)), (plots, 1), margin=4)
        self._profiling = Derived(session, "Drawing the column", self._draw, lambda: None)

    def show_rules(self, rules: RulesInContext) -> None:
        self._rules, dictionary = rules, self._session.project.dictionary
        columns = profiled_columns(rules.rule_set, rules.dataset)
        current = self.column.currentData()
        entries = {name: dictionary.name(name) for name in columns}
        fill(self.column, entries, current if current in columns else next(iter(columns), None))
        self._request()

    @property
    def _units(self) -> ScoreUnits:
        assert self._rules is not None
        return ScoreUnits.in_project(self._rules.rule_set, self._session.project)

    def _request(self) -> None:
        rules, name, table = self._rules, self.column.currentData(), self._session.project.table
        if rules is not None and name is not None:
            self._profiling.request(
                (rules.rule_set, rules.dataset, name, self.column.currentText(), self._units),
                lambda _: column_profile(rules.rule_set, table, rules.dataset, name),
                COST_PER_ROW * len(table),
            )

    def _draw(self, profile: ColumnProfile) -> None:
        self.profile, across = profile, not profile.is_number  # Names need the room of a line.
        directions = QBoxLayout.Direction
        self._plots.setDirection(directions.LeftToRight if across else directions.TopToBottom)
        for plot, measure in ((self.points_plot, "Points"), (self.rows_plot, "Per cent")):
            plot.clear()
            plot.item.invertY(across)
            labels = (measure, "") if across else (self.column.currentText(), measure)
            plot.set_labels(*labels)
            plot.set_ticks("bottom", None if across else profile.names)
            names = profile.names if plot is self.points_plot else [""] * len(profile.names)
            plot.set_ticks("left", names if across else None)
            if not across:
                plot.item.getAxis("left").setWidth(AXIS_WIDTH)
        self._plots.setStretch(0, 2 if across else 1)
        at = np.arange(len(profile.names))
        step = self._units.points(1)
        self._hint.setText(HINTS[step > 0])
        alone, shared = step * profile.points, step * profile.shared_points
        figures = (profile.names, alone, profile.rows, profile.bad_rates)
        tips = [
            f"{name}\nPoints: {points:+.0f}\nRows: {whole(rows)}\nBad rate: {percent(rate)}"
            for name, points, rows, rate in zip(*figures, strict=True)
        ]
        self.points_plot.bars(at, alone, ACCENT, "Rules on this column", across=across, tips=tips)
        if shared.any():
            name, starts = "Rules with other columns, on average", alone * (alone * shared > 0)
            self.points_plot.bars(at, shared, SERIES[3], name, across=across, starts=starts)
        shares, rates = 100 * profile.shares, 100 * profile.bad_rates
        self.rows_plot.bars(at, shares, NEUTRAL, "Share of rows", across=across, tips=tips)
        x, y = (rates, at) if across else (at, rates)
        self.rows_plot.points(x, y, BAD, "Bad rate", size=11, tips=tips)
