"""A rule set as the bank has adjusted it."""

from dataclasses import dataclass

from models.front import Front
from models.rules import RuleSet


@dataclass(frozen=True, eq=False)
class Policy:
    front: Front  # Where its rules came from.
    rule_set: RuleSet
