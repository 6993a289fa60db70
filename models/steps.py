"""The steps from a file to a monitored policy, and the state that each can be in."""

from enum import Enum, auto


class Step(Enum):
    DATA = auto()
    MODEL = auto()
    RULES = auto()
    POLICY = auto()
    DEPLOY = auto()
    MONITOR = auto()


class StepState(Enum):
    DONE = auto()
    OUT_OF_DATE = auto()
    NEXT = auto()
    LATER = auto()
