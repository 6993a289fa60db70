"""How each column moved the model's output for one case."""

import numpy as np
import pandas as pd
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent

from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.text import chooser, fill, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.presenting.cases import describe_rounded
from rulegrove.services.presenting.scales import Scale
from rulegrove.services.runtime.phrases import percent
from rulegrove.services.teachers.explaining.contributions import (
    MOST_BARS,
    CaseExplanation,
    Step,
    explain_case,
    waterfall,
)
from rulegrove.services.teachers.explaining.scope import NOT_CAUSES

LABEL_SHARE = 0.56  # Of the width, at most.
FRAME_LINES = 6.5  # What title, axis and legend take of the height, in lines of text.
START, END = "Starting point (the average)", "The model's output"
MEANING = (
    "From the average, each column raises or lowers the model's output. pp: percentage points."
)


class WaterfallView(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__("Contributions", "", "", downwards=True)
        self._session = session
        self.explanation: CaseExplanation | None = None
        self.steps: tuple[Step, ...] = ()
        self._shown: tuple[Model, pd.DataFrame] | None = None
        self._scale = Scale(True)
        self.classes = chooser("The class whose probability is explained.", 16)
        self.classes.setAccessibleName("Class")
        self.classes.hide()
        self.classes.currentIndexChanged.connect(self._explain)
        self.add_to_header(self.classes)
        self.title.setToolTip(tooltip(MEANING))

    def _set_up_axes(self) -> None:
        super()._set_up_axes()
        self.item.showAxis("right")
        self.item.getAxis("right").setStyle(tickLength=0)

    def show_case(self, forest: Model, case: pd.DataFrame) -> None:
        """`case` is one row with the table's columns. A class that the user chose stays chosen."""
        if self._shown and self._shown[0].dataset.classes != forest.dataset.classes:
            fill(self.classes, {})
        self._shown = forest, case
        self.classes.setVisible(forest.dataset.task is Task.MANY_CLASSES)
        self._explain()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "explanation"):
            self._draw()

    def _explain(self) -> None:
        assert self._shown is not None
        forest, case = self._shown
        chosen = self.classes.currentData()
        try:
            self.explanation = found = explain_case(forest, case, chosen)
        except InputError as error:
            self.explanation, self.steps = None, ()
            self.clear()
            self.set_ticks("left", [])
            self.set_ticks("right", [])
            self.title.setText(str(error))
            return
        self._scale = (
            Scale(False, 10)
            if found.is_log_odds
            else Scale(bool(forest.dataset.classes), found.bias)
        )
        if forest.dataset.task is Task.MANY_CLASSES:
            pairs = enumerate(zip(forest.dataset.classes, found.outputs, strict=True))
            each = {k: f"{name} ({percent(share, 0)})" for k, (name, share) in pairs}
            fill(self.classes, {None: "Likeliest class", **each}, chosen)
        self._draw()

    def _draw(self) -> None:
        if (found := self.explanation) is None:
            return
        scale, lines = self._scale, self.height() / self.fontMetrics().height() - FRAME_LINES
        self.steps = waterfall(found.bias, found.terms, int(np.clip(lines - 3, 3, MOST_BARS)))
        self.clear()
        title = f"{found.output_name}: {scale.text(found.prediction)}"
        probability = percent(found.outputs[found.output]) if found.is_log_odds else ""
        self.title.setText(f"{title}, a probability of {probability}" if probability else title)
        self.set_labels(scale.axis(found.output_name), "")
        starts, ends = scale.place([(step.start, step.end) for step in self.steps]).T
        places, last = np.arange(1, len(starts) + 1), len(starts) + 1
        totals = np.array([starts[0], *ends])
        # Left to itself the view would find its range while painting, and paint twice.
        self.item.setXRange(totals.min(), totals.max(), padding=0.04)
        self.item.setYRange(-0.6, last + 0.6, padding=0)
        joints = np.column_stack([np.arange(last), np.arange(last) + 1]).ravel()
        self.line(totals.repeat(2), joints, NEUTRAL, width=1, connect="pairs")
        raises = ends >= starts
        for chosen, colour, name in ((raises, BAD, "Raises"), (~raises, GOOD, "Lowers")):
            tips = [self._tip(self.steps[k]) for k in np.flatnonzero(chosen)]
            lengths, begin = (ends - starts)[chosen], starts[chosen]
            self.bars(places[chosen], lengths, colour, name, across=True, starts=begin, tips=tips)
        outer = [scale.text(found.bias), scale.text(found.prediction)]
        tips = [f"{START}: {outer[0]}", f"{END}: {outer[1]}"]
        self.points(totals[[0, -1]], [0, last], ACCENT, size=11, tips=tips)
        self.add_to_legend(NOT_CAUSES, NEUTRAL, "")
        self._name_rows("left", [START, *map(self._label, self.steps), END])
        changes = [scale.change(step.end - step.start) for step in self.steps]
        self._name_rows("right", [outer[0], *changes, outer[1]])

    def _name_rows(self, side: str, names: list[str]) -> None:
        axis = self.item.getAxis(side)
        axis.setTicks([list(enumerate(names))])
        axis.setWidth(max(map(self.fontMetrics().horizontalAdvance, names)) + 14)
        axis.setPen(self.palette().placeholderText().color())
        axis.setTextPen(self.palette().text().color())

    def _name(self, step: Step) -> str:
        has_project = self._session.has_project
        return self._session.project.dictionary.name(step.name) if has_project else step.name

    def _value(self, step: Step) -> str:
        assert self._shown is not None
        value = self._shown[1][step.name].iloc[0]
        return describe_rounded(value) if isinstance(value, float) else str(step.value)

    def _label(self, step: Step) -> str:
        """Name and value share the room, so that neither pushes the other out."""
        if step.value is None:
            return step.name
        metrics, room = self.fontMetrics(), int(self.width() * LABEL_SHARE)
        name, value = (" ".join(text.split()) for text in (self._name(step), self._value(step)))
        name_room = max(room - metrics.horizontalAdvance(f" = {value}"), room * 3 // 5)
        name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, name_room)
        return metrics.elidedText(f"{name} = {value}", Qt.TextElideMode.ElideRight, room + 2)

    def _tip(self, step: Step) -> str:
        name = step.name if step.value is None else f"{self._name(step)} = {step.value}"
        scale = self._scale
        return f"{name}\n{scale.change(step.end - step.start)}, to {scale.text(step.end)}"
