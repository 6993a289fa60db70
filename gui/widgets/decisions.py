"""Approve, refer and decline, each with its one colour and mark, and points on the bank's scale."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from rulegrove.gui.theme import DECISION_MARKS
from rulegrove.gui.widgets.rule_table import effect_field
from rulegrove.models.rules import Rule
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field

DECISION_NAMES = {"approve": "Approve", "refer": "Refer", "decline": "Decline"}


def marked(decision: str) -> str:
    return f"{DECISION_MARKS[decision]} {DECISION_NAMES[decision]}"


def decision_field(title: str, decisions: Sequence[str] | pd.Categorical, tip: str = "") -> Field:
    """It sorts from approve to decline, and exports the plain words."""
    found = pd.Categorical(decisions, categories=list(DECISION_NAMES))
    return Field(title, found, str.capitalize, tip, tones=found)


def scaled_effect_field(rules: Sequence[Rule], units: ScoreUnits) -> Field:
    field = effect_field(rules, units.rule_set.combination)
    if units.scale is None:
        return field
    tip = "Added to the score when the rule applies. Plus is safer."
    return replace(field, values=[units.points(rule.weight) for rule in rules], tip=tip)
