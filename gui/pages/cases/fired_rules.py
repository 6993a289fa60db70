"""The rules that apply to a case, with its values beside their conditions."""

import pandas as pd
from PySide6.QtWidgets import QCheckBox, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.models.rules import RuleSet
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.cases import fired_rules


class FiredRulesView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: tuple[RuleSet, pd.DataFrame, ScoreUnits | None] | None = None
        self.working = label()
        self.others = QCheckBox("Show the other rules too")
        self.others.toggled.connect(lambda: self._shown and self.show_case(*self._shown))
        self.table = Table(session, "Rules that apply", "No rule applies to this case.")
        lay_out(self, row((self.working, 1), self.others), (self.table, 1), margin=6)

    def show_case(
        self, rule_set: RuleSet, case: pd.DataFrame, units: ScoreUnits | None = None
    ) -> None:
        self._shown, dictionary = (rule_set, case, units), self._session.project.dictionary
        working, fields = fired_rules(rule_set, case, units, dictionary, self.others.isChecked())
        self.working.setText(working)
        self.table.show_fields(fields)
