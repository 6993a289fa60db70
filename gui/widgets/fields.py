"""Input fields that the mouse wheel changes only while they have the focus.

Qt's own take the wheel in passing, so scrolling a panel would change its settings.
"""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSpinBox, QWidget

if TYPE_CHECKING:
    _Base = QWidget
else:
    _Base = object  # PySide allows only one Qt class among the bases.


class _WheelOnlyWithFocus(_Base):
    def __init__(self, *arguments: Any, **properties: Any) -> None:
        super().__init__(*arguments, **properties)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLocale(QLocale.c())  # Like every other number in the window.

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class SpinBox(_WheelOnlyWithFocus, QSpinBox):
    pass


class DoubleSpinBox(_WheelOnlyWithFocus, QDoubleSpinBox):
    pass


class ComboBox(_WheelOnlyWithFocus, QComboBox):
    pass
