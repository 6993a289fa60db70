"""Which other values of one column would lose less, with the other columns as they are."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Condition, Interval
from rulegrove.services.policy.deciding.applicants import Holds
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.reason_plan import MIN_SHORTFALL
from rulegrove.services.policy.deciding.shapley import Term


@dataclass(frozen=True, eq=False)
class BetterValues:
    """One entry for each row."""

    filled: Mask  # Some ordinary value would.
    blank: Mask
    up_to: Numbers  # Where the nearest lower numbers that would lose less end; -inf if none do.
    above: Numbers  # Where the nearest higher ones begin; inf if none do.


class Alternatives:
    """A column's ranges between thresholds, or its groups of categories, and then a blank."""

    def __init__(self, conditions: Sequence[Condition], labels: Sequence[str]) -> None:
        self._column = conditions[0].column
        if ranges := [replace(c, also=(), never=()) for c in conditions if isinstance(c, Interval)]:
            bounds = {bound for test in ranges for bound in (test.low, test.high)}
            self._thresholds = np.array(sorted(filter(math.isfinite, bounds)))
            values = pd.Series([*self._thresholds, math.inf, math.nan])
            answers = np.array([test.covers(values) for test in ranges])
        else:
            self._thresholds = np.empty(0)
            values = pd.Series(labels, dtype="str") if labels else edge_values(conditions).dropna()
            filled = np.unique([test.covers(values) for test in conditions], axis=1)
            answers = np.column_stack([filled, [test.includes_missing for test in conditions]])
        self._answers = dict(zip(conditions, answers, strict=True))
        self._size = answers.shape[1]

    def better_than(self, values: pd.Series, terms: Iterable[Term], holds: Holds) -> BetterValues:
        costs = self._costs(terms, holds)
        now = sum((holds((test,)) * cost for test, cost in costs.items()), np.zeros(len(values)))
        instead = np.zeros((self._size, 1))
        for length in {len(cost) for cost in costs.values()}:
            tests = [test for test, cost in costs.items() if len(cost) == length]
            answers = np.array([self._answers[test] for test in tests], dtype=float)
            instead = instead + answers.T @ np.array([costs[test] for test in tests])
        loses_less = instead <= now - MIN_SHORTFALL
        up_to, above = np.full(len(values), -math.inf), np.full(len(values), math.inf)
        if self._thresholds.size:
            edges, numbers = self._thresholds[:, None], values.to_numpy()
            up_to = np.where(loses_less[:-2] & (edges < numbers), edges, up_to).max(axis=0)
            above = np.where(loses_less[1:-1] & (edges >= numbers), edges, above).min(axis=0)
        return BetterValues(np.asarray(loses_less[:-1].any(axis=0)), loses_less[-1], up_to, above)

    def _costs(self, terms: Iterable[Term], holds: Holds) -> dict[Condition, Numbers]:
        """Of meeting each condition: one figure for all rows, or one for each."""
        costs: dict[Condition, Numbers] = {}
        for term in terms:
            others = tuple(test for test in term.when if test.column != self._column)
            for condition in (test for test in term.when if test.column == self._column):
                cost = term.amount * (holds(others) if others else np.ones(1))
                costs[condition] = costs.get(condition, 0) + cost
        return costs
