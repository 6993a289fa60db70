"""Live figures from period to period, as charts and as a table."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from rulegrove.gui.theme import BAD, GOOD, NEUTRAL, SERIES
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table_model import Field
from rulegrove.models.monitoring import Monitoring
from rulegrove.services.policy.monitoring.monitor import (
    LEAST_PSI_CASES,
    PSI_SHIFT,
    PSI_WATCH,
    describe_psi,
)
from rulegrove.services.runtime.phrases import figure, percent, whole

MOST_MONTH_TICKS, MOST_BATCH_TICKS = 4, 10


class Trends(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rule = Plot("", "", "%")
        self.auc = Plot("AUC", "", "AUC")
        self.psi = Plot("Score PSI", "", "PSI")
        lay_out(self, (self.rule, 4), (self.auc, 3), (self.psi, 3), across=True)

    def show_score(self, record: Monitoring | None) -> None:
        for plot in (self.rule, self.auc, self.psi):
            plot.clear()
        if record is None:
            return
        _series(self.auc, record, [period.auc for period in record.periods], GOOD, "Live", figure)
        self.auc.level(record.training.auc, NEUTRAL, "Training")
        for is_large, colour, name in ((True, GOOD, "Live"), (False, NEUTRAL, "Too few cases")):
            values = [
                period.psi if (period.cases >= LEAST_PSI_CASES) == is_large else math.nan
                for period in record.periods
            ]
            _series(self.psi, record, values, colour, name, figure)
        self.psi.level(PSI_WATCH, NEUTRAL, "Watch")
        self.psi.level(PSI_SHIFT, BAD, "Shifted")
        _label(self.auc, record, "AUC")
        _label(self.psi, record, "PSI")

    def show_rule(self, record: Monitoring, position: int) -> None:
        plot, periods = self.rule, record.periods
        plot.clear()
        plot.title.setText(f"Rule {record.rules[position].id}")
        precision = [100 * period.records[position].precision for period in periods]
        coverage = [100 * period.coverage[position] for period in periods]
        _series(plot, record, precision, GOOD, "Precision", "{:.1f}%".format)
        _series(plot, record, coverage, SERIES[3], "Coverage", "{:.1f}%".format)
        if not math.isnan(trained := record.training.records[position].precision):
            plot.level(100 * trained, NEUTRAL, "Training precision")
        _label(plot, record, "Share (%)")


def period_fields(record: Monitoring, position: int) -> list[Field]:
    periods, name = (record.training, *record.periods, record.total), record.rules[position].id
    return [
        Field("Month" if record.by_month else "Batch", [period.name for period in periods]),
        Field("Cases", [period.cases for period in periods], whole),
        Field("With outcome", [period.known for period in periods], whole),
        Field("Bad rate", [period.bad_rate for period in periods], percent),
        Field("AUC", [period.auc for period in periods], figure),
        Field(f"{name} precision", [p.records[position].precision for p in periods], percent),
        Field(f"{name} coverage", [period.coverage[position] for period in periods], percent),
        Field(
            "Score PSI",
            [period.psi for period in periods],
            figure,
            "How far the scores have moved from those of the training rows. "
            "A few dozen cases give a high value by chance.",
        ),
        Field("Scores are", [describe_psi(period.psi, period.cases) for period in periods]),
    ]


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
    # File names would run into each other, so a batch goes by the number before its name.
    names = [period.name.partition(".")[0] for period in record.periods]
    step = math.ceil(len(names) / (MOST_MONTH_TICKS if record.by_month else MOST_BATCH_TICKS))
    plot.item.getAxis("bottom").setTicks([list(enumerate(names))[step // 2 :: step]])
    plot.item.setXRange(-0.5, len(names) - 0.5, padding=0)
    plot.set_labels("Month" if record.by_month else "Batch (No. under Files)", unit)
