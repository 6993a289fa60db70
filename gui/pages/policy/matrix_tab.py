"""The grades crossed with a column. Cells that are picked can be declined or referred."""

from functools import partial

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.grades_dialog import GradesDialog
from rulegrove.gui.pages.policy.grades_tab import NO_PROBABILITIES
from rulegrove.gui.pages.policy.heat_map import HeatMap
from rulegrove.gui.widgets.decisions import marked
from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.messages import Banner, EmptyState
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.models.policy.knock_outs import KnockOutDecision
from rulegrove.services.policy.adjusting.matrix import (
    MIN_OUTCOMES,
    NEEDS_GRADES,
    Matrix,
    decide_cells,
    matrix_columns,
    matrix_of,
)
from rulegrove.services.policy.deciding.results import grades_of
from rulegrove.services.presenting.grades import describe_cells, describe_reversals

LEGEND = (
    "Each cell gives its bad rate and its rows, which the grey bar also shows. Orange is riskier "
    f"than the average and blue safer, from {MIN_OUTCOMES} outcomes. Hatched: nobody is approved."
)
NOTHING_PICKED = "Click cells to pick them. Declining or referring them makes knock-outs."


class MatrixTab(Tab):
    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.dialog: GradesDialog | None = None
        self.column = chooser("Existing scores come first, then the policy's own columns.", 24)
        self.column.setAccessibleName("Column")
        self.map, self.empty, self.picked = HeatMap(self.session), EmptyState(), label()
        self.decline_button = button(marked("decline"), partial(self._decide, "decline"))
        self.refer_button = button(marked("refer"), partial(self._decide, "refer"))
        self.clear_button = button(
            "Leave to the cut-offs", partial(self._decide, None), "Take back what was set here."
        )
        choice = row(label("Grades by", wraps=False), self.column, (label(LEGEND, muted=True), 1))
        actions = row(self.decline_button, self.refer_button, self.clear_button, (self.picked, 1))
        self.caution = Banner()
        self._body = column(choice, self.caution, (self.map, 1), actions)
        lay_out(self, (self._body, 1), (self.empty, 1))
        self._figures = Derived(self.session, "Crossing the grades", self._show, self.wait)
        self.column.currentIndexChanged.connect(self.refresh)
        self.map.selectionModel().selectionChanged.connect(self._show_picked)

    def refresh(self) -> None:
        project, sample = self.session.project, self.controller.sample
        assert sample is not None
        has_grades = grades_of(self.controller.policy) is not None
        self._body.setVisible(has_grades)
        self.empty.setVisible(not has_grades)
        if not self.controller.units.is_points:
            self.empty.show_message(NO_PROBABILITIES)
        elif not has_grades:
            self.empty.show_message(NEEDS_GRADES, "Set grades…", self._set_grades)
        else:
            names = (name for name in matrix_columns(project) if name in sample.frame)
            fill(
                self.column,
                {n: project.dictionary.name(n) for n in names},
                self.column.currentData(),
            )
            name, state = self.column.currentData(), self.controller.state
            self._figures.request(
                (state, name), lambda _: matrix_of(name, project, sample), self.controller.cells
            )

    def _show(self, matrix: Matrix) -> None:
        self.map.show_matrix(matrix, self.session.project.dictionary.name(matrix.column))
        self.caution.show_message(describe_reversals(matrix))
        self._show_picked()

    def _show_picked(self) -> None:
        matrix, places = self.map.matrix, self.map.places
        cells = [matrix.cells[band][grade] for band, grade in places] if matrix else []
        self.picked.setText(f"Picked: {describe_cells(cells)}" if cells else NOTHING_PICKED)
        for decision, action in (
            ("decline", self.decline_button),
            ("refer", self.refer_button),
            (None, self.clear_button),
        ):
            action.setEnabled(any(cell.stopped != decision for cell in cells))

    def _decide(self, decision: KnockOutDecision | None) -> None:
        if matrix := self.map.matrix:
            self.controller.commit(partial(decide_cells, matrix, self.map.places, decision))

    def _set_grades(self) -> None:
        self.dialog = GradesDialog(self.controller, self)
        self.dialog.open()
