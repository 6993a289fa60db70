"""Approve, refer and decline, each with its one mark."""

from rulegrove.gui.theme import DECISION_MARKS


def marked(decision: str) -> str:
    return f"{DECISION_MARKS[decision]} {decision.capitalize()}"
