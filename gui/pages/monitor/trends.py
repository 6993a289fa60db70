"""Live metrics from period to period, as charts and as a table."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.models.policy.monitoring import Monitoring, Topic
from rulegrove.services.policy.monitoring.drift import PSI_SHIFT, PSI_WATCH
from rulegrove.services.presenting.monitoring import (
    PERIOD_TITLES,
    judged_gini,
    judged_psi,
    period_fields,
)
from rulegrove.services.runtime.phrases import figure

MAX_CALENDAR_TICKS, MAX_BATCH_TICKS = 4, 10
PERCENT = "{:.1f}%".format


class Trends(QWidget):
    """A period with too few cases for a metric is left out of its chart."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.gini = Plot("Gini", "", "Gini")
        self.bad_rate = Plot("Bad rate", "", "%")
        self.psi = Plot("Score PSI", "", "PSI")
        self.table = Table(session, "Metrics by period")
        charts = row((self.gini, 1), (self.bad_rate, 1), (self.psi, 1))
        lay_out(self, split((charts, 1), (self.table, 1)), margin=6)

    def show_record(self, record: Monitoring | None) -> None:
        for plot in (self.gini, self.bad_rate, self.psi):
            plot.clear()
        self.table.show_fields(period_fields(record) if record else [])
        if record is None:
            return
        periods = record.periods
        _series(self.gini, record, [*map(judged_gini, periods)], GOOD, "Live", figure)
        if not math.isnan(development := record.verdict.finding(Topic.GINI).expected):
            self.gini.level(development, NEUTRAL, "Development")
        self.gini.level(0, BAD, "Chance")
        actual = [100 * period.bad_rate for period in periods]
        expected = [100 * period.expected_bad_rate for period in periods]
        _series(self.bad_rate, record, actual, BAD, "Actual", PERCENT)
        _series(self.bad_rate, record, expected, NEUTRAL, "Predicted", PERCENT)
        _series(self.psi, record, [*map(judged_psi, periods)], GOOD, "Live", figure)
        self.psi.level(PSI_WATCH, NEUTRAL, "Watch")
        self.psi.level(PSI_SHIFT, BAD, "Shifted")
        for plot, unit in ((self.gini, "Gini"), (self.bad_rate, "Bad rate (%)"), (self.psi, "PSI")):
            _label(plot, record, unit)


def show_rule_trend(plot: Plot, record: Monitoring, position: int) -> None:
    plot.clear()
    plot.title.setText(f"Rule {record.rules[position].id}")
    precision = [100 * period.records[position].precision for period in record.periods]
    coverage = [100 * period.coverage[position] for period in record.periods]
    _series(plot, record, precision, GOOD, "Precision", PERCENT)
    _series(plot, record, coverage, SERIES[3], "Coverage", PERCENT)
    if not math.isnan(trained := record.training.records[position].precision):
        plot.level(100 * trained, NEUTRAL, "Training precision")
    _label(plot, record, "Share (%)")


def _series(
    plot: Plot,
    record: Monitoring,
    values: Sequence[float],
    colour: str,
    name: str,
    word: Callable[[float], str],
) -> None:
    at, periods = [i for i, value in enumerate(values) if not math.isnan(value)], record.periods
    known = [values[i] for i in at]
    tips = [f"{periods[i].name}: {word(values[i])}\n{periods[i].cases:,} cases" for i in at]
    if at:
        plot.line(at, known, colour)
        plot.points(at, known, colour, name, size=6, tips=tips)


def _label(plot: Plot, record: Monitoring, unit: str) -> None:
    # Whole names would run into each other: a batch goes by its number, a span by its start.
    names = [period.name.partition(".")[0].split()[0] for period in record.periods]
    step = math.ceil(len(names) / (MAX_CALENDAR_TICKS if record.by_month else MAX_BATCH_TICKS))
    plot.item.getAxis("bottom").setTicks([list(enumerate(names))[step // 2 :: step]])
    plot.item.setXRange(-0.5, len(names) - 0.5, padding=0)
    title = PERIOD_TITLES[record.grouping] if record.by_month else "Batch (No. under Files)"
    plot.set_labels(title, unit)
