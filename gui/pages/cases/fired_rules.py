"""The rules that apply to a case, with its values beside their conditions."""

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QCheckBox, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.rule_table import effect_field
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.gui.widgets.text import label
from rulegrove.models.rules import Condition, RuleSet
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_condition, describe_value
from rulegrove.services.rules.working import describe_working


class FiredRulesView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._shown: tuple[RuleSet, pd.DataFrame] | None = None
        self.working = label()
        self.others = QCheckBox("Show the other rules too")
        self.others.toggled.connect(lambda: self._shown and self.show_case(*self._shown))
        self.table = Table(session, "Rules that apply", "No rule applies to this applicant.")
        lay_out(self, row((self.working, 1), self.others), (self.table, 1), margin=6)

    def show_case(self, rule_set: RuleSet, case: pd.DataFrame) -> None:
        self._shown = rule_set, case
        scores = score_rows(rule_set, case)
        self.working.setText(describe_working(rule_set, scores))
        fired = [
            r for r, m in zip(rule_set.rules, scores.matches[:, 0], strict=True) if m and r.enabled
        ]
        others = [rule for rule in rule_set.active if rule not in fired and self.others.isChecked()]
        rules = fired + others
        checks = ["\n".join(_check(test, case) for test in rule.conditions) for rule in rules]
        applies = np.where(np.arange(len(rules)) < len(fired), "yes", "no")
        self.table.show_fields(
            [
                Field("Rule", [rule.id for rule in rules]),
                Field("IF all of these hold  [this applicant's value]", checks, wraps=True),
                effect_field(rules, rule_set.combination),
                *([Field("Applies", applies)] if others else []),
            ]
        )


def _check(condition: Condition, case: pd.DataFrame) -> str:
    values = case[condition.column]
    mark = "✓" if condition.covers(values)[0] else "✗"
    return f"{mark} {describe_condition(condition)}  [{describe_value(values.iloc[0])}]"
