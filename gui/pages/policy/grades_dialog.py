"""Have the probabilities cut into grades, or type a master scale, and see the grades at once."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.pages.policy.knock_out_dialog import TYPING_PAUSE_MS
from rulegrove.gui.widgets.fields import SpinBox
from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import SetGrades
from rulegrove.models.policy.grades import Grades
from rulegrove.services.policy.adjusting.grading import (
    MAX_LETTERS,
    cut_grades,
    grade_records,
    grades_as_typed,
    typed_grades,
)
from rulegrove.services.policy.adjusting.result_checks import check_results
from rulegrove.services.presenting.fields import without
from rulegrove.services.presenting.grades import bound_fields, grade_fields

USUAL_GRADES = 7
HELP = (
    "Or type the bank's master scale below, or paste it from a sheet: a line for each grade, the "
    "safest first, with its name and its highest probability of bad."
)


class GradesDialog(QDialog):
    def __init__(self, controller: PolicyController, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Grades")
        self._controller, self._policy = controller, controller.policy
        present = self._policy.grades
        self.count = SpinBox(minimum=2, maximum=MAX_LETTERS, accessibleName="Number of grades")
        self.count.setValue(len(present.names) if present else USUAL_GRADES)
        self.cut_button = button("Cut anew", self._cut, "From the scores of the training rows.")
        self.scale = QPlainTextEdit(grades_as_typed(present) if present else "")
        self.scale.setAccessibleName("Master scale")
        self.scale.setTabChangesFocus(True)
        self.scale.setFixedWidth(170)
        self.table, self.problem = Table(controller.session, "Grades"), Banner()
        self.ok_button = button("Apply", self.accept, primary=True)
        self.remove_button = button("Remove the grades", lambda: self._commit(None))
        lay_out(
            self,
            row(label("Number of grades", wraps=False), self.count, self.cut_button, None),
            label(HELP, muted=True),
            (row(self.scale, (column((self.table, 1)), 1)), 1),
            self.problem,
            row(self.remove_button, None, button("Cancel", self.reject), self.ok_button),
            margin=12,
        )
        self.remove_button.setVisible(present is not None)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._preview)
        self.scale.textChanged.connect(self._pause.start)
        self.count.valueChanged.connect(self._cut)
        self.resize(960, 480)
        if present:
            self._preview()
        else:
            self._cut()

    def accept(self) -> None:
        if grades := self._preview():
            self._commit(grades)

    def _commit(self, grades: Grades | None) -> None:
        if grades == self._policy.grades or self._controller.edit(SetGrades(grades)):
            super().accept()

    def _cut(self) -> None:
        try:
            grades = cut_grades(
                self.count.value(), self._policy, self._controller.session.project.table
            )
        except InputError as error:
            self.problem.show_message(str(error))
        else:
            self.scale.setPlainText(grades_as_typed(grades))
            self._preview()

    def _preview(self) -> Grades | None:
        """Show the grades as typed, and return them unless something is wrong with them."""
        self._pause.stop()
        sample, units = self._controller.sample, self._controller.units
        try:
            grades = typed_grades(self.scale.toPlainText())
            policy = replace(self._policy, grades=grades)
            check_results(self._policy, policy, SetGrades(grades))
        except InputError as error:
            self.problem.show_message(str(error))
            return None
        self.problem.show_message("")
        fields = bound_fields(grades, units)
        if sample is not None:
            fields = grade_fields(grade_records(policy, sample), grades, units)
        self.table.show_fields(without(fields, "bound", "known", "interval", "p_value"))
        return grades
