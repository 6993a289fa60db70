"""The rules that apply to a case, with its values beside their conditions."""

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QCheckBox, QWidget

from rulegrove.gui.pages.cases.rounding import rounded
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import Condition, RuleSet
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field
from rulegrove.services.presenting.rules import effect_field
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_condition, describe_value
from rulegrove.services.rules.working import describe_working


class FiredRulesView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: tuple[RuleSet, pd.DataFrame, ScoreUnits | None] | None = None
        self.working = label()
        self.others = QCheckBox("Show the other rules too")
        self.others.toggled.connect(lambda: self._shown and self.show_case(*self._shown))
        self.table = Table(session, "Rules that apply", "No rule applies to this applicant.")
        lay_out(self, row((self.working, 1), self.others), (self.table, 1), margin=6)

    def show_case(
        self, rule_set: RuleSet, case: pd.DataFrame, units: ScoreUnits | None = None
    ) -> None:
        """`units` are the policy's, if these are its rules. Then the verdict is not theirs."""
        self._shown, dictionary = (rule_set, case, units), self._session.project.dictionary
        scores = score_rows(rule_set, case)
        fired = [
            r for r, m in zip(rule_set.rules, scores.matches[:, 0], strict=True) if m and r.enabled
        ]
        self.working.setText(
            units.describe_total(fired) if units else describe_working(rule_set, scores)
        )
        others = [rule for rule in rule_set.active if rule not in fired and self.others.isChecked()]
        rules = fired + others
        checks = [
            "\n".join(_check(test, case, dictionary) for test in rule.conditions) for rule in rules
        ]
        applies = np.where(np.arange(len(rules)) < len(fired), "yes", "no")
        self.table.show_fields(
            [
                Field("Rule", [rule.id for rule in rules]),
                Field("IF all of these hold  [this applicant's value]", checks, wraps=True),
                effect_field(rules, units or ScoreUnits(rule_set)),
                *([Field("Applies", applies)] if others else []),
            ]
        )


def _check(condition: Condition, case: pd.DataFrame, dictionary: Dictionary) -> str:
    values = case[condition.column]
    holds, value = condition.covers(values)[0], values.iloc[0]
    if isinstance(value, float) and not np.isnan(value):
        # Rounding must not carry a value across the threshold beside it.
        short = rounded(float(value), lambda near: condition.covers(pd.Series([near]))[0] == holds)
        own = format_number(short, dictionary.entry(condition.column))
    else:
        own = describe_value(value)
    return f"{'✓' if holds else '✗'} {describe_condition(condition, dictionary)}  [{own}]"
