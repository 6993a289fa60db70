"""Size against AUC: live during the search, and clickable afterwards."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal

from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL
from rulegrove.gui.widgets.plot import Plot
from rulegrove.models.search.front import Front, Generation
from rulegrove.services.rules.front_view import (
    CONDITIONS,
    RULES,
    TRAINING_AUC,
    front_view,
)
from rulegrove.services.runtime.phrases import figure

MILLISECONDS_BETWEEN_FRAMES = 80
MAX_TICKS = 12


class FrontPlot(Plot):
    member_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("", RULES, TRAINING_AUC)
        self.generation: Generation | None = None
        self.members: Any = None
        self._frames = QTimer(self, singleShot=True, interval=MILLISECONDS_BETWEEN_FRAMES)
        self._frames.timeout.connect(self._draw_generation)

    def show_generation(self, generation: Generation) -> None:
        self.generation = generation
        if not self._frames.isActive():
            self._frames.start()

    def show_front(self, front: Front, chosen: int, baselines: dict[str, float]) -> None:
        self._frames.stop()
        self.clear()
        self.title.setText("Click a point to see that rule set")
        view = front_view(front)
        sizes, areas, tips = view.sizes, view.measures, view.texts
        self.set_labels(view.size_title, view.measure_title)
        for (name, area), colour in zip(baselines.items(), (GOOD, NEUTRAL), strict=False):
            self.level(area, colour, f"{name} {figure(area)}")
        self.members = self.points(
            sizes, areas, ACCENT, "Rule sets", size=11, tips=tips, data=np.arange(len(sizes))
        )
        self.members.setCursor(Qt.CursorShape.PointingHandCursor)
        self.members.sigClicked.connect(self._on_click)
        self.points([sizes[chosen]], [areas[chosen]], BAD, "Chosen", size=17).setZValue(-1)
        self._count_in_wholes(max(sizes))

    def _draw_generation(self) -> None:
        assert self.generation is not None
        self.clear()
        self.title.setText(f"Searching: generation {self.generation.number}")
        size = CONDITIONS if self.generation.counts_conditions else RULES
        self.set_labels(size, self.generation.measure)
        population, front = (
            np.array(sorted(points)).reshape(-1, 2).T
            for points in (self.generation.population, self.generation.front)
        )
        self.points(population[0], population[1], NEUTRAL, "Population", size=6, opacity=0.6)
        self.points(front[0], front[1], ACCENT, "Front", size=10)
        self._count_in_wholes(int(population[0].max(initial=1)))

    def _count_in_wholes(self, largest: int) -> None:
        steps = (1, 2, 5, 10, 20, 50, 100, 200, 500, 10_000)
        step = next(step for step in steps if largest <= MAX_TICKS * step)
        self.item.getAxis("bottom").setTickSpacing(levels=[(step, 0)])

    def _on_click(self, item: Any, spots: Any) -> None:
        # Later, as the answer redraws the very item that is handling this click.
        member = int(spots[0].data())
        QTimer.singleShot(0, self, lambda: self.member_clicked.emit(member))
