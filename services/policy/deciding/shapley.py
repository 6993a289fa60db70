"""Share a rule's points among its columns, as Shapley values against a group of applicants.

Start from a member of the group, and put in the applicant's own values one column at a time. A
column's value is the change at its turn, averaged over the group and over the orders. It depends
only on which conditions the applicant meets, so it is a sum of terms that any engine can add up.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from rulegrove.models.rules import Combination, Condition, Rule, RuleSet

PER_POINT = 1000  # Losses are whole thousandths, so that all engines rank them alike.
MAX_EXACT_LENGTH = 5  # Each further condition would double the terms.
MAX_STARTS = 8

Conditions = tuple[Condition, ...]
# The share of the group that meets a subset of a rule's conditions, which are given first.
Shares = Callable[[Conditions, Conditions], float]


@dataclass(frozen=True, slots=True)
class Term:
    """Thousandths of a point that count against a column where all of `when` hold."""

    column: str
    when: Conditions  # Empty: always.
    amount: int


def points_against(rule: Rule, rule_set: RuleSet) -> float:
    """In a vote, a voice for bad counts as a point and one for good takes a point off."""
    is_signed = rule_set.combination is Combination.POINTS
    return rule.weight if is_signed or rule.predicts_bad else -rule.weight


def loss_terms(rule_set: RuleSet, shares: Shares, is_brief: bool = False) -> list[Term]:
    """They add up to the applicant's points less the group's average, also if `is_brief`."""
    amounts: dict[tuple[str, Conditions], float] = {}

    def add(column: str, when: Conditions, amount: float) -> None:
        when = tuple(sorted(when, key=lambda condition: condition.column))
        amounts[column, when] = amounts.get((column, when), 0.0) + amount

    for rule in rule_set.active:
        conditions, points = rule.conditions, points_against(rule, rule_set)
        for (position, earlier), weight in _turns(len(conditions), is_brief).items():
            for placed, sign in ((earlier | 1 << position, 1), (earlier, -1)):
                rest = subset(conditions, ~placed)
                amount = sign * weight * points * (shares(conditions, rest) if rest else 1.0)
                add(conditions[position].column, subset(conditions, placed), amount)
    terms = (Term(*key, round(PER_POINT * amount)) for key, amount in amounts.items())
    return [term for term in terms if term.amount]


def count_terms(rules: Iterable[Rule]) -> int:
    return sum(2 * len(_turns(len(rule.conditions), False)) for rule in rules)


def subsets_needed(length: int) -> list[int]:
    """Those of a rule's conditions whose share `loss_terms` asks for, as bits."""
    whole = (1 << length) - 1
    return sorted({whole & ~earlier for _, earlier in _turns(length, False)})


def subset(conditions: Sequence[Condition], bits: int) -> Conditions:
    return tuple(condition for place, condition in enumerate(conditions) if bits >> place & 1)


@cache
def _turns(length: int, is_brief: bool) -> dict[tuple[int, int], float]:
    """For a position and the bits of those before it: the share of the orders that have that."""
    if length <= (3 if is_brief else MAX_EXACT_LENGTH):
        return {
            (position, earlier): 1 / (length * math.comb(length - 1, earlier.bit_count()))
            for position in range(length)
            for earlier in range(1 << length)
            if not earlier >> position & 1
        }
    orders = list(_rotations(length, 1 if is_brief else min(length, MAX_STARTS)))
    turns = Counter(
        (position, sum(1 << before for before in order[:turn]))
        for order in orders
        for turn, position in enumerate(order)
    )
    return {turn: count / len(orders) for turn, count in turns.items()}


def _rotations(length: int, n_starts: int) -> Iterator[list[int]]:
    """Each order also backwards, so that of any two conditions each is first equally often."""
    for start in range(n_starts):
        order = [(start * length // n_starts + step) % length for step in range(length)]
        yield order
        yield order[::-1]
