"""Suggested knock-outs, to tick and add."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.policy.edits import SetKnockOut
from rulegrove.models.project import Project
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.knock_out_checks import knock_out_for
from rulegrove.services.policy.adjusting.suggestions import Suggestion
from rulegrove.services.presenting.decisions import NO_SUGGESTIONS, suggestion_fields
from rulegrove.services.presenting.fields import Field

ADVICE = (
    "These short conditions have a very high bad rate on the training rows. They were picked "
    "from many, so check them on the test rows, and take only those that make sense as policy."
)


class SuggestionsDialog(QDialog):
    def __init__(
        self, controller: PolicyController, suggestions: list[Suggestion], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Suggested knock-outs")
        self._controller, self._suggestions = controller, suggestions
        self._ticked = [False] * len(suggestions)
        self.table = Table(controller.session, "Suggested knock-outs", NO_SUGGESTIONS)
        self.ok_button = button("Add the ticked ones", self.accept, primary=True)
        buttons = row(None, button("Cancel", self.reject), self.ok_button)
        lay_out(self, label(ADVICE), (self.table, 1), buttons, margin=12)
        self.resize(900, 420)
        self._list()

    def accept(self) -> None:
        def added(project: Project, reason: str, test_visible: bool) -> Project:
            for one, is_ticked in zip(self._suggestions, self._ticked, strict=True):
                if is_ticked:
                    formula, decision = one.knock_out.formula, one.knock_out.decision
                    knock_out = knock_out_for(formula, decision, project, policy_of(project))
                    project = edit_project(project, SetKnockOut(knock_out), reason, test_visible)
            return project

        if self._controller.commit(added):
            super().accept()

    def _tick(self, position: int, is_ticked: bool) -> None:
        self._ticked[position] = is_ticked
        self._list()

    def _list(self) -> None:
        found, dictionary = self._suggestions, self._controller.session.project.dictionary
        ticks = Field("Add", list(self._ticked), on_edit=self._tick)
        self.table.show_fields([ticks, *suggestion_fields(found, dictionary)])
        self.ok_button.setEnabled(any(self._ticked))
