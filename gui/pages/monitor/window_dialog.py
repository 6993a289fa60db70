"""Say from what age a loan's outcome is final."""

from PySide6.QtWidgets import QLineEdit, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.pages.policy.terms_dialogs import TermsDialog
from rulegrove.gui.widgets.form import add_row
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import SetWindow
from rulegrove.models.policy.live import MAX_WINDOW, PerformanceWindow
from rulegrove.services.policy.monitoring.maturity import typed_window

MEANING = (
    "Loans of this age or more are judged, and those of them without an outcome count as never "
    "booked. Younger ones are set aside. Cases without a date count as old enough."
)
AS_OF_TIP = (
    "Ages count up to this month. Left empty, it is that of the latest import, or of the newest "
    "cases if most of those have no outcome."
)


class WindowDialog(TermsDialog):
    def __init__(
        self, controller: PolicyController, applied: PerformanceWindow, parent: QWidget
    ) -> None:
        super().__init__(controller, parent, "Performance window", MEANING, SetWindow(None))
        self._present = controller.policy.live.window
        self.months = self._box(
            "Months until an outcome is final", applied.months, (0, MAX_WINDOW), 0
        )
        self.as_of = QLineEdit(self._present.as_of if self._present else "")
        self.as_of.setPlaceholderText(applied.as_of if self._present else "automatic")
        add_row(self._form, "Outcomes as of (year-month)", self.as_of, AS_OF_TIP)
        self.remove_button.setVisible(self._present is not None)

    def accept(self) -> None:
        try:
            window = typed_window(round(self.months.value()), self.as_of.text())
        except InputError as error:
            self._controller.session.worker.failed.emit(error)
            return
        self._commit(None if window == self._present else SetWindow(window))
