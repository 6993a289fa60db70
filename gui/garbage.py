"""Collect garbage on the window's thread only.

A collection that starts on the worker can destroy a widget there, which crashes Qt.
"""

import gc

from PySide6.QtCore import QObject, QTimer

MILLISECONDS = 500


class GarbageCollector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        timer = QTimer(self, interval=MILLISECONDS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        due = [
            count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)
        ]
        if due[0]:
            gc.collect(2 if all(due) else int(due[1]))
