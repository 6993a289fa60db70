"""Choose, for each reason, a sentence that is true of the applicant.

A number is "too low" only if higher ones alone would lose less, and it is not above the median.
Someone with 19 years at a job who misses a rule for over 20 is told just that.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.rules import CategorySet, Condition, Interval, RuleSet
from rulegrove.models.table import Kind
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.policy.deciding.applicants import Holds
from rulegrove.services.policy.deciding.better_values import Alternatives, BetterValues
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.reason_plan import MIN_SHORTFALL, ReasonPlan, Trigger
from rulegrove.services.policy.deciding.sentences import (
    OUTSIDE_CRITERIA,
    UNFAVOURABLE,
    Choice,
    ColumnSentences,
    Sentence,
    Side,
    first_true,
    takes_wording,
)
from rulegrove.services.policy.deciding.shapley import Conditions, Term

LIMITS = {"gt": Side.HIGH, "gte": Side.HIGH, "lt": Side.LOW, "lte": Side.LOW}
MAX_MADE_UP_ROWS = 1_000  # Beyond those that a column needs by itself.


class Letters:
    """Sentences come in order of preference, and the last fits every row."""

    def __init__(
        self, plan: ReasonPlan, rule_set: RuleSet, sentences: Callable[[str], ColumnSentences]
    ) -> None:
        self.plan, self._rules = plan, rule_set.active
        self.sentences, self.sides = cache(sentences), cache(self._find_sides)
        self._alternatives = cache(self._find_alternatives)
        self._losses = by_column(term for reason in plan.reasons for term in reason.terms)
        self._shortfalls = by_column(term for reason in plan.reasons for term in reason.shortfall)
        self._triggers = [trigger for reason in plan.reasons for trigger in reason.triggers]
        self._conditions: dict[str, list[Condition]] = defaultdict(list)
        for condition in dict.fromkeys(test for rule in self._rules for test in rule.conditions):
            self._conditions[condition.column].append(condition)

    def for_points(
        self, column: str, values: pd.Series, holds: Holds, is_shortfall: bool
    ) -> list[Choice]:
        said, terms = self.sentences(column), self._shortfalls if is_shortfall else self._losses
        alternatives, is_about_blanks = self._alternatives(column)
        better = alternatives.better_than(values, terms[column], holds)
        choices = [*self._by_rules(column, values, holds), *said.for_unusual(values)]
        if values.dtype == np.float64:
            sides = _on_sides(said, values, better)
            choices += [(said.for_side(side, self.sides(column)), sides[side]) for side in Side]
            rest = better.filled & said.is_ordinary(values) & ~sides[Side.HIGH] & ~sides[Side.LOW]
            for low in np.unique(better.up_to[rest]):
                for high in np.unique(better.above[rest & (better.up_to == low)]):
                    is_inside = rest & (better.up_to == low) & (better.above == high)
                    choices.append((said.for_range(low, high), is_inside))
        else:
            choices.append((said.usual(UNFAVOURABLE), better.filled))
        choices.append((said.for_any_value(is_about_blanks), better.blank))
        return [*choices, (said.neutral(UNFAVOURABLE), True)]

    def for_knock_out(
        self, trigger: Trigger, values: pd.Series, loses: Mask | bool
    ) -> list[Choice]:
        """`loses`: the rows whose value in the trigger's column also costs points."""
        if trigger.knock_out.reason:
            return [(Sentence(trigger.knock_out.reason), True)]
        said, sides = self.sentences(trigger.column), self.sides(trigger.column)
        # With a better score the same value would pass, so it breaks no criterion by itself.
        template = UNFAVOURABLE if trigger.formula.results else OUTSIDE_CRITERIA
        outside = said.neutral(template)
        choices: list[Choice] = [(said.for_blank(), values.isna().to_numpy())]
        choices.append((outside, ~said.is_ordinary(values)))
        if side := _limited_side(trigger):
            return [*choices, (said.for_side(side, sides), True)]
        fits = not sides and (loses if self._conditions[trigger.column] else True)
        return [*choices, (said.usual(template), fits), (outside, True)]

    def possible(self, column: str) -> list[Sentence]:
        """What applicants can be told about this column, the usual sentences first."""
        found = []
        if self._conditions[column]:
            values, holds = self._made_up(column)
            is_ordinary = self.sentences(column).is_ordinary(values)
            for terms, min_loss in (
                (self._losses, self.plan.min_loss),
                (self._shortfalls, MIN_SHORTFALL),
            ):
                is_told = points_lost(terms[column], holds) >= min_loss
                choices = self.for_points(column, values, holds, terms is self._shortfalls)
                chosen = first_true(choices, len(values))
                for rows in (is_told & is_ordinary, is_told):
                    found += [choices[position][0] for position in np.unique(chosen[rows])]
        for trigger in (trigger for trigger in self._triggers if trigger.column == column):
            found += self._possible_for(trigger)
        return list(dict.fromkeys(found))

    def _possible_for(self, trigger: Trigger) -> list[Sentence]:
        said, uses = self.sentences(trigger.column), _uses(trigger)
        blank = [isinstance(use, exp.Is) and not isinstance(use.parent, exp.Not) for use in uses]
        ordinary, kind = (said.labels[0], "str") if said.labels else (np.pi, "float64")
        values = pd.Series([None if is_blank else ordinary for is_blank in blank], dtype=kind)
        choices = self.for_knock_out(trigger, values, True)
        return [choices[position][0] for position in first_true(choices, len(values))]

    def _by_rules(self, column: str, values: pd.Series, holds: Holds) -> Iterator[Choice]:
        for rule in self._rules:
            first = rule.conditions[0]
            if first.column == column and rule.reason.strip() and takes_wording(rule):
                fits = _is_about_blanks(first) or self.sentences(column).is_ordinary(values)
                costs = holds(rule.conditions) == rule.predicts_bad
                yield Sentence(rule.reason.strip()), costs & fits

    def _find_alternatives(self, column: str) -> tuple[Alternatives, bool]:
        """And whether the rules ask only if the column has a value."""
        conditions = self._conditions[column]
        alternatives = Alternatives(conditions, self.sentences(column).labels)
        return alternatives, all(map(_is_about_blanks, conditions))

    def _find_sides(self, column: str) -> frozenset[Side]:
        """Those on which a number costs points or, if there is none, is knocked out."""
        found = []
        if any(isinstance(test, Interval) for test in self._conditions[column]):
            values, holds = self._made_up(column)
            better = self._alternatives(column)[0].better_than(values, self._losses[column], holds)
            sides = _on_sides(self.sentences(column), values, better)
            found = [side for side, rows in sides.items() if rows.any()]
        limits = (_limited_side(trigger) for trigger in self._triggers if trigger.column == column)
        return frozenset(found or filter(None, limits))

    def _made_up(self, column: str) -> tuple[pd.Series, Holds]:
        """Every kind of value, beside other columns that meet no rule, all, or one of them."""
        said, conditions = self.sentences(column), list(self._conditions[column])
        if said.labels:
            conditions.append(CategorySet(column, said.labels))
        elif isinstance(conditions[0], Interval):
            conditions.append(Interval(column, also=(*said.median, *said.special_codes)))
        rules = [set(r.conditions) for r in self._rules if len(r.conditions) > 1]
        rules = [tests for tests in rules if any(test.column == column for test in tests)]
        kinds = edge_values(conditions)
        singly = rules[: MAX_MADE_UP_ROWS // len(kinds)]
        settings = [set(), *([set().union(*rules)] if rules else []), *singly]
        values = pd.concat([kinds] * len(settings), ignore_index=True)

        @cache
        def meets(test: Condition) -> Mask:
            if test.column == column:
                return test.covers(values)
            return np.repeat([test in setting for setting in settings], len(kinds))

        def holds(tests: Conditions) -> Mask:
            return np.asarray(np.all([np.ones(len(values), dtype=bool), *map(meets, tests)], 0))

        return values, holds


def by_column(terms: Iterable[Term]) -> dict[str, list[Term]]:
    found = defaultdict(list)
    for term in terms:
        found[term.column].append(term)
    return found


def points_lost(terms: Iterable[Term], holds: Holds) -> Integers:
    lost = np.zeros(len(holds(())), dtype=np.int64)
    for term in terms:
        lost += term.amount * holds(term.when)
    return lost


def _on_sides(said: ColumnSentences, values: pd.Series, better: BetterValues) -> dict[Side, Mask]:
    lower, higher = better.up_to > -np.inf, better.above < np.inf
    ways = {Side.HIGH: lower & ~higher, Side.LOW: higher & ~lower}
    return {side: rows & said.lies_on(side, values) for side, rows in ways.items()}


def _uses(trigger: Trigger) -> list[exp.Expr]:
    """The comparisons, or sums, in which the trigger's column stands."""
    columns = trigger.formula.tree.find_all(exp.Column)
    return [node.parent for node in columns if node.name == trigger.column and node.parent]


def _limited_side(trigger: Trigger) -> Side | None:
    """If the knock-out plainly sets a limit to a number, on one side only."""
    kinds = {column.name: column.kind for column in trigger.knock_out.columns}
    found = {
        LIMITS[use.key]
        if use.key in LIMITS
        and use.expression.is_number
        and not use.find_ancestor(exp.Not, exp.Case)
        else None
        for use in _uses(trigger)
        if not isinstance(use, exp.Is)
    }
    return found.pop() if len(found) == 1 and kinds[trigger.column] is Kind.NUMBER else None


def _is_about_blanks(condition: Condition) -> bool:
    """Such as "is missing" and "has a value"."""
    return len(set(condition.covers(edge_values([condition]).dropna()))) == 1
