"""The grades with their test, and the outputs that set a limit or a price."""

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.grades_dialog import GradesDialog
from rulegrove.gui.pages.policy.output_dialog import OutputDialog
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.edits import RemoveOutput
from rulegrove.models.policy.outputs import Output
from rulegrove.services.policy.adjusting.grading import grade_records
from rulegrove.services.policy.deciding.results import grades_of
from rulegrove.services.presenting.fields import Fields
from rulegrove.services.presenting.grades import (
    RECALIBRATED,
    bound_fields,
    describe_grade_tests,
    grade_fields,
    output_fields,
)
from rulegrove.services.runtime.progress import Progress

NO_GRADES = (
    "No grades yet. Have the probabilities cut into grades, or enter the bank's master scale. "
    "Scored files and exports then gain the column risk_grade."
)
NO_PROBABILITIES = "Grades need Points rules, as only they give a probability of bad."
NO_OUTPUTS = "No outputs yet. An output adds a column to the results, such as a limit or a price."


class GradesTab(Tab):
    needs_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.dialog: GradesDialog | OutputDialog | None = None
        self.table = Table(self.session, "Grades")
        self.outputs = Table(self.session, "Outputs", NO_OUTPUTS)
        self.verdict = label()
        self.grades_button = button("Set grades…", self._set_grades, primary=True)
        self.add_button = button("Add an output…", lambda: self._open(None))
        self.edit_button = button("Edit…", self._edit, "Change the selected output.")
        self.remove_button = button("Remove", self._remove, "Delete the selected output.")
        title = heading("Limits, prices and other outputs")
        buttons = row((title, 1), self.add_button, self.edit_button, self.remove_button)
        grades = column(row(self.grades_button, (self.verdict, 1)), (self.table, 1))
        lay_out(self, (split((grades, 7), (column(buttons, (self.outputs, 1)), 4)), 1))
        self._figures = Derived(self.session, "Grading the rows", self._show, self.wait)
        self.outputs.row_selected.connect(self._enable_buttons)
        self.outputs.row_opened.connect(self._edit)

    def refresh(self) -> None:
        controller = self.controller
        policy, sample, units = controller.policy, controller.sample, controller.units
        self.grades_button.setEnabled(units.is_points)
        self.table.if_empty = NO_GRADES if units.is_points else NO_PROBABILITIES

        def figures(_: Progress) -> tuple[str, Fields, Fields]:
            grades, outputs = grades_of(policy), output_fields(policy, sample)
            if grades is None or sample is None:
                return "", bound_fields(grades, units) if grades else [], outputs
            records = grade_records(policy, sample)
            caution = f" {RECALIBRATED}" * bool(policy.drift and sample.part is not Rows.LIVE)
            verdict = describe_grade_tests(records) + caution
            return verdict, grade_fields(records, grades, units), outputs

        self._figures.request(controller.state, figures, controller.cells)

    def _show(self, figures: tuple[str, Fields, Fields]) -> None:
        verdict, grades, outputs = figures
        self.verdict.setText(verdict)
        self.table.show_fields(grades)
        self.outputs.show_fields(outputs)
        self._enable_buttons()

    def _selected(self) -> Output | None:
        position, outputs = self.outputs.selected_row, self.controller.policy.outputs
        return outputs[position] if position is not None and position < len(outputs) else None

    def _enable_buttons(self) -> None:
        for needs_one in (self.edit_button, self.remove_button):
            needs_one.setEnabled(self._selected() is not None)

    def _set_grades(self) -> None:
        self.dialog = GradesDialog(self.controller, self)
        self.dialog.open()

    def _open(self, output: Output | None) -> None:
        self.dialog = OutputDialog(self.controller, output, self)
        self.dialog.open()

    def _edit(self) -> None:
        if output := self._selected():
            self._open(output)

    def _remove(self) -> None:
        if output := self._selected():
            self.controller.edit(RemoveOutput(output.name))
