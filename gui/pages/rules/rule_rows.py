"""The rows that the selected rule matches."""

import numpy as np
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.row_fields import identity_fields
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.project import RulesInContext
from rulegrove.services.presenting.fields import frame_fields
from rulegrove.services.rules.cases import describe_matches
from rulegrove.services.rules.scoring import Scores

MOST_COLUMNS = 60


class RuleRowsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.caption = label()
        self.table = Table(session, "Rows of a rule", "This rule matches no row.")
        self.table.row_opened.connect(session.show_case)
        self.close_button = button("Close", self.hide)
        lay_out(self, row((self.caption, 1), self.close_button), self.table)
        self.hide()

    def show_rule(self, rules: RulesInContext, scores: Scores, position: int) -> None:
        frame = self._session.project.table.frame
        tested = [condition.column for condition in rules.rule_set.rules[position].conditions]
        names = list(dict.fromkeys([*tested, *frame.columns]))[:MOST_COLUMNS]
        self.caption.setText(
            f"{describe_matches(rules.rule_set, scores, position)} Double-click a row to open it."
        )
        self.show()
        fields = [*identity_fields(rules.dataset), *frame_fields(frame[names])]
        self.table.show_fields(fields, np.flatnonzero(scores.matches[position]))
