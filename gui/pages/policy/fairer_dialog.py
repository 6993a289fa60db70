"""The rules behind a gap between groups, and the removals that narrow it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.services.policy.adjusting.fairer import Fairer, adopt_removal
from rulegrove.services.presenting.fairness import (
    REMOVALS_NOTE,
    alternative_fields,
    cause_fields,
    describe_gap,
)

ADOPTING = (
    "Switches the selected line's rules off, and moves the cut-off to the nearest share of "
    "approvals. The present policy stays as a version."
)


class FairerDialog(QDialog):
    def __init__(self, controller: PolicyController, found: Fairer, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        session, dictionary = controller.session, controller.session.project.dictionary
        self.setWindowTitle(f"A fairer alternative, by {dictionary.name(found.column)}")
        self._controller, self._found = controller, found
        self.verdict = heading(describe_gap(found), 1.1)
        self.causes = Table(session, "Causes of the gap", "No single rule stands out.")
        self.causes.show_fields(cause_fields(found, controller.units, dictionary))
        self.removals = Table(session, "Removals")
        self.removals.show_fields(alternative_fields(found, dictionary))
        self.adopt_button = button("Make this a new version", self.accept, ADOPTING, primary=True)
        self.adopt_button.setEnabled(False)
        self.removals.row_selected.connect(lambda row: self.adopt_button.setEnabled(row > 0))
        rows = found.part.phrase
        causes = column(heading(f"What causes the gap, on {rows}"), (self.causes, 1))
        removals = column(heading("What would narrow it"), (self.removals, 1))
        buttons = row(
            (label(REMOVALS_NOTE, muted=True), 1), button("Close", self.reject), self.adopt_button
        )
        lay_out(self, self.verdict, (split((causes, 1), (removals, 1)), 1), buttons, margin=12)
        self.resize(1040, 660)

    def accept(self) -> None:
        if position := self.removals.selected_row:
            removal = self._found.alternatives[position - 1].removal
            if self._controller.commit(partial(adopt_removal, removal)):
                super().accept()
