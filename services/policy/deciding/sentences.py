"""What an applicant is told about a column that counted against the application."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import Condition, Interval, Rule, RuleSet
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.reason_plan import (
    Context,
    Steps,
    Trigger,
    step_points,
    steps_by_column,
)

TOO_HIGH, TOO_LOW = "{name} too high", "{name} too low"
LESS_FAVOURABLE = "{name} less favourable than for approved applicants"
NOT_PROVIDED = "{name} not provided"
NEVER_HAPPENED = "{name}: none on record"
OUTSIDE_CRITERIA = "{name} outside our lending criteria"
OVERALL = "Overall score below the level needed for approval"

Holds = Callable[[Sequence[Condition]], Mask]  # The rows that meet all of these conditions.
Choice = tuple[str, Mask | bool]  # A sentence, and the rows for which it is true.


class Sentences:
    """Each method gives sentences in order of preference; the last fits every row."""

    def __init__(self, rule_set: RuleSet, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._steps = steps_by_column(rule_set)
        self._worded = [r for r in rule_set.active if r.reason.strip() and takes_wording(r)]

    def for_points(self, column: str, values: pd.Series, holds: Holds) -> list[Choice]:
        entry, name = self._dictionary.entry(column), letter_name(column, self._dictionary)
        missing = values.isna().to_numpy()
        choices: list[Choice] = []
        for rule in (rule for rule in self._worded if rule.conditions[0].column == column):
            costs = holds(rule.conditions) == rule.predicts_bad
            # "Income too low" is untrue of a blank, unless the rule is about blanks alone.
            fits = _is_about_blanks(rule.conditions[0]) | ~missing
            choices.append((rule.reason.strip(), costs & fits))
        choices.append((self._for_blank(column), missing))
        if not entry.reason and values.dtype == np.float64:
            lower, higher = _better_sides(self._steps[column], values, holds)
            choices.append((TOO_HIGH.format(name=name), lower & ~higher))
            choices.append((TOO_LOW.format(name=name), higher & ~lower))
        return [*choices, (entry.reason or LESS_FAVOURABLE.format(name=name), True)]

    def for_knock_out(
        self, trigger: Trigger, values: pd.Series, loses: Mask | bool
    ) -> list[Choice]:
        """`loses`: the rows whose value in the trigger's column also costs points."""
        if trigger.knock_out.reason:
            return [(trigger.knock_out.reason, True)]
        column = trigger.column
        entry, name = self._dictionary.entry(column), letter_name(column, self._dictionary)
        choices: list[Choice] = [(self._for_blank(column), values.isna().to_numpy())]
        if entry.reason:  # "Income too low" must not go to someone stopped for a huge income.
            choices.append((entry.reason, loses if column in self._steps else True))
        return [*choices, (_beyond_limit(trigger).format(name=name), True)]

    def _for_blank(self, column: str) -> str:
        sentence = NEVER_HAPPENED if column in self._dictionary.never else NOT_PROVIDED
        name = letter_name(column, self._dictionary)
        return self._dictionary.entry(column).missing_reason or sentence.format(name=name)

    def possible(self, column: str) -> list[str]:
        """What those who lose points in this column can be told."""
        by_context = self._steps.get(column, {})
        steps = [step for own in by_context.values() for step in own]
        if not steps:
            return []
        values = edge_values([condition for condition, _ in steps])
        filled, costs = values.notna().to_numpy(), np.zeros(len(values), dtype=bool)
        for own in by_context.values():
            points = step_points(own, values)
            costs |= points > points[filled].min()

        def holds(conditions: Sequence[Condition]) -> Mask:
            met = [test.covers(values) for test in conditions if test.column == column]
            return np.asarray(np.logical_and.reduce([np.ones(len(values), dtype=bool), *met]))

        choices = self.for_points(column, values, holds)
        chosen = np.unique(first_true(choices, len(values))[costs])
        return list(dict.fromkeys(choices[position][0] for position in chosen[::-1]))

    def possible_for(self, trigger: Trigger) -> list[str]:
        """What those who are stopped by this knock-out are usually told."""
        uses = _uses(trigger)
        blank = [isinstance(use, exp.Is) and not isinstance(use.parent, exp.Not) for use in uses]
        values = pd.Series([np.nan if is_blank else 0.0 for is_blank in blank])
        choices = self.for_knock_out(trigger, values, True)
        return [choices[position][0] for position in first_true(choices, len(values))]

    def is_two_sided(self, column: str) -> bool:
        """Whether some applicants lose points for a high number, and others for a low one."""
        changes = [
            np.diff(_staircase(tuple(steps))[1])
            for steps in self._steps.get(column, {}).values()
            if isinstance(steps[0][0], Interval)
        ]
        return any((own > 0).any() for own in changes) and any((own < 0).any() for own in changes)


def first_true(choices: Sequence[Choice], n_rows: int) -> Integers:
    chosen = np.zeros(n_rows, dtype=np.int64)
    for position in reversed(range(len(choices))):
        np.copyto(chosen, position, where=choices[position][1])
    return chosen


def takes_wording(rule: Rule) -> bool:
    """A safe rule can be missed in several ways, and then no one sentence is true of all."""
    if rule.predicts_bad:
        return True
    first = rule.conditions[0]
    is_band = isinstance(first, Interval) and bool(np.isfinite([first.low, first.high]).all())
    return len(rule.conditions) == 1 and not is_band


def letter_name(column: str, dictionary: Dictionary) -> str:
    """The business name, or else the raw one with its words set apart."""
    if name := dictionary.entry(column).name:
        return name
    words = re.sub(r"(?<=[a-z0-9])[A-Z](?=[a-z])", lambda start: f" {start[0].lower()}", column)
    words = " ".join(words.replace("_", " ").split())
    return words[:1].upper() + words[1:]


def _uses(trigger: Trigger) -> list[exp.Expr]:
    """The comparisons, or sums, in which the trigger's column stands."""
    columns = trigger.formula.tree.find_all(exp.Column)
    return [node.parent for node in columns if node.name == trigger.column and node.parent]


def _beyond_limit(trigger: Trigger) -> str:
    """Too high or too low, if the knock-out plainly sets a limit on one side only."""
    sides = {"gt": TOO_HIGH, "gte": TOO_HIGH, "lt": TOO_LOW, "lte": TOO_LOW}
    found = {
        sides[use.key]
        if use.key in sides
        and use.expression.is_number
        and not use.find_ancestor(exp.Not, exp.Case)
        else OUTSIDE_CRITERIA
        for use in _uses(trigger)
        if not isinstance(use, exp.Is)
    }
    return found.pop() if len(found) == 1 else OUTSIDE_CRITERIA


def _is_about_blanks(condition: Condition) -> bool:
    """Such as "is missing" and "has a value"."""
    return len(set(condition.covers(edge_values([condition]).dropna()))) == 1


def _special_codes(tests: Sequence[Condition]) -> list[float]:
    return [code for t in tests if isinstance(t, Interval) for code in (*t.also, *t.never)]


@lru_cache(maxsize=1024)
def _staircase(steps: tuple[tuple[Condition, float], ...]) -> tuple[Numbers, Numbers]:
    """Rising numbers at and beside each threshold, and their points. Special codes are left out."""
    tests = [test for test, _ in steps]
    edges = edge_values(tests).dropna()
    edges = edges[~edges.isin(_special_codes(tests))]
    return edges.to_numpy(), step_points(list(steps), edges)


def _better_sides(
    by_context: dict[Context, Steps], values: pd.Series, holds: Holds
) -> tuple[Mask, Mask]:
    """Per row, whether a lower number would score better, and whether a higher one would."""
    numbers = values.to_numpy()
    codes = _special_codes([test for steps in by_context.values() for test, _ in steps])
    is_ordinary = ~np.isin(numbers, codes)  # A special code is neither high nor low.
    lower, higher = np.zeros((2, len(values)), dtype=bool)
    for context, steps in by_context.items():
        edges, points = _staircase(tuple(steps))
        place = np.searchsorted(edges[:-1], numbers)
        applies = holds(context) & is_ordinary
        lower |= applies & (np.minimum.accumulate(points) < points)[place]
        higher |= applies & (np.minimum.accumulate(points[::-1])[::-1] < points)[place]
    return lower, higher
