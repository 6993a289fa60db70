"""Slow steps in the window take turns, so that it answers the user between them."""

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

# Steps that are due at once would run back to back, together with the painting that they cause.
MILLISECONDS_BETWEEN_TURNS = 3
MILLISECONDS_LATE = 15


class Turns(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: deque[Callable[[], object]] = deque()
        self._timer = QTimer(self, singleShot=True, interval=MILLISECONDS_BETWEEN_TURNS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._take_one)
        self._waited, self._gave_way = QElapsedTimer(), False

    @property
    def are_waiting(self) -> bool:
        return bool(self._steps)

    def add(self, step: Callable[[], object]) -> None:
        self._steps.append(step)
        if not self._timer.isActive():
            self._wait()

    def paint_later(self, widget: QWidget) -> None:
        """Qt would paint straight after the filling, and the window answer only after both."""

        def paint() -> None:
            if isValid(widget):
                widget.setUpdatesEnabled(True)

        widget.setUpdatesEnabled(False)
        self.add(paint)

    def _take_one(self) -> None:
        if not self._steps:
            return
        # If painting has just held the window up, the user comes first. But only once.
        self._gave_way = self._waited.hasExpired(MILLISECONDS_LATE) and not self._gave_way
        self._wait()  # A step may open a dialog, and the others must not wait for its end.
        if not self._gave_way:
            try:
                self._steps.popleft()()
            finally:
                self._wait()

    def _wait(self) -> None:
        self._timer.start()
        self._waited.start()
