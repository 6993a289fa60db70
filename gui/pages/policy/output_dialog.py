"""Write an output, grade by grade or as a formula, and see at once what it gives."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.pages.policy.knock_out_dialog import TYPING_PAUSE_MS
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import SetOutput
from rulegrove.models.policy.outputs import Output
from rulegrove.services.policy.adjusting.outputs import (
    formula_by_grade,
    output_doubts,
    typed_output,
    values_by_grade,
)
from rulegrove.services.policy.adjusting.result_checks import is_named
from rulegrove.services.policy.deciding.results import DECISION, grades_of, results_of
from rulegrove.services.presenting.grades import describe_output
from rulegrove.services.runtime.phrases import listing, quoted

GRADES_PER_LINE = 4


class OutputDialog(QDialog):
    def __init__(
        self, controller: PolicyController, output: Output | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Edit the output {output.name}" if output else "New output")
        self._controller, self._project, self._start = (
            controller,
            controller.session.project,
            output,
        )
        policy = controller.policy
        self.name = QLineEdit(output.name if output else "", placeholderText="Such as limit")
        self.name.setEnabled(output is None)
        self.formula = QPlainTextEdit(output.formula if output else "")
        self.formula.setTabChangesFocus(True)
        self.formula.setFixedHeight(90)
        fields, grades = QWidget(), grades_of(policy)
        form = form_layout(fields)
        add_row(form, "Name", self.name, "Of the new column in scored files and exports.")
        self.by_grade = {name: QLineEdit() for name in grades.names} if grades else {}
        if self.by_grade:
            add_row(form, "For each grade", self._grade_grid(), "These write the formula below.")
        add_row(form, "Formula", self.formula, "")
        hint = (
            f"It can use the data's columns, and {listing([*results_of(policy), DECISION])}, as in "
            "CASE WHEN decision = 'approve' THEN income * 0.2 ELSE 0 END."
        )
        form.addRow("", label(hint, muted=True))
        self.figures, self.problem = label(), Banner()
        self.ok_button = button("Save output", self.accept, primary=True)
        self.ok_button.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.ok_button)
        lay_out(self, fields, self.figures, self.problem, None, buttons, margin=12)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._preview)
        for signal in (self.formula.textChanged, self.name.textChanged):
            signal.connect(lambda: self._pause.start())
        self.resize(760, 400)
        self._preview()

    def accept(self) -> None:
        if not self.formula.toPlainText().strip():
            self.problem.show_message("Give the output a formula.")
            return
        output = self._preview()
        if output and (output == self._start or self._controller.edit(SetOutput(output))):
            super().accept()

    def _grade_grid(self) -> QWidget:
        box = QWidget()
        grid = QGridLayout(box)
        grid.setContentsMargins(0, 0, 0, 0)
        typed = values_by_grade(self._start.formula, self._project) if self._start else {}
        for position, (name, field) in enumerate(self.by_grade.items()):
            field.setAccessibleName(name)
            field.setText(typed.get(name, ""))
            field.textChanged.connect(self._write)
            line, place = divmod(position, GRADES_PER_LINE)
            grid.addWidget(label(name, wraps=False), line, 2 * place)
            grid.addWidget(field, line, 2 * place + 1)
        return box

    def _write(self) -> None:
        values = {name: field.text() for name, field in self.by_grade.items()}
        self.formula.setPlainText(formula_by_grade(values, self._project))

    def _preview(self) -> Output | None:
        """Show what the output gives, and return it unless something is wrong with it."""
        policy, sample = self._controller.policy, self._controller.sample
        self.figures.clear()
        self.problem.show_message("")
        if not self.formula.toPlainText().strip():
            return None
        try:
            output = typed_output(self.name.text(), self.formula.toPlainText(), self._project)
            if not self._start and any(is_named(other, output.name) for other in policy.outputs):
                raise InputError(f"There is an output {quoted(output.name)} already.")
        except InputError as error:
            self.problem.show_message(str(error))
            return None
        if sample is not None:
            given = describe_output(output, policy, sample)
            self.figures.setText(f"Among the approved {sample.part.noun}: {given}.")
        self.problem.show_message(" ".join(output_doubts(output, self._project)))
        return output
