"""The groups that an applicant is compared with: how many of them meet which conditions."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from rulegrove.models.applicants import NO_MEDIAN, Median, RuleShares
from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.rules import Condition, Rule, RuleSet
from rulegrove.models.table import Table
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.knock_outs import forced_decisions
from rulegrove.services.policy.deciding.population_rule import population_rule
from rulegrove.services.policy.deciding.shapley import (
    Conditions,
    Shares,
    points_against,
    subset,
    subsets_needed,
)

NEAR_SHARE, MIN_NEAR_ROWS = 0.05, 30
MAX_ROWS_FOR_A_MEDIAN = 50_000
SWEEPS = 3

Holds = Callable[[Conditions], Mask]  # The rows that meet all of these conditions.


def matcher(frame: pd.DataFrame) -> Holds:
    @lru_cache(maxsize=256)
    def holds(conditions: Conditions) -> Mask:
        if len(conditions) > 1:
            return holds(conditions[:-1]) & holds(conditions[-1:])
        if conditions:
            return conditions[0].covers(frame[conditions[0].column])
        return np.ones(len(frame), dtype=bool)

    return holds


class Applicants:
    """Some of a table's rows. `weights` has one for every row, and 0 outside the group."""

    def __init__(self, frame: pd.DataFrame, weights: Numbers) -> None:
        self._frame, self._weights, self._total = frame, weights, float(weights.sum())
        self._holds, self._is_member = matcher(frame), weights > 0
        self._is_weighted = bool(np.any(self._is_member & (weights != 1)))

    @classmethod
    def all_of(cls, table: Table, dataset: Dataset) -> "Applicants":
        """Also those without an outcome, such as refusals, unless the row filter keeps them out."""
        is_inside = forced_decisions(population_rule(dataset, table), table.frame) == 0
        counts = (dataset.parts != Part.LEFT_OUT) | (np.isnan(dataset.outcome) & is_inside)
        weights = 1.0 if dataset.weights is None else dataset.weights.clip(0)
        return cls(table.frame, counts * weights)

    def near(self, scores: Numbers, cutoff: float) -> "Applicants":
        """Those who pass most narrowly, with all of the last score. If nobody passes, the best."""
        cutoff = max(cutoff, scores[self._is_member].min())
        rows = np.flatnonzero(self._is_member & (scores <= cutoff))
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        enough = np.searchsorted(self._weights[rows].cumsum(), NEAR_SHARE * self._total)
        last = scores[rows[min(max(int(enough), MIN_NEAR_ROWS - 1), len(rows) - 1)]]
        return Applicants(self._frame, self._weights * ((last <= scores) & (scores <= cutoff)))

    def share(self, _: Conditions, conditions: Conditions) -> float:
        met = self._holds(conditions) & self._is_member
        total = self._weights[met].sum() if self._is_weighted else np.count_nonzero(met)
        return min(float(total) / self._total, 1.0)

    def kept_for(self, rules: Iterable[Rule]) -> tuple[RuleShares, ...]:
        def shares(tests: Conditions) -> dict[int, float]:
            return {b: self.share(tests, subset(tests, b)) for b in subsets_needed(len(tests))}

        distinct = dict.fromkeys(rule.conditions for rule in rules)
        return tuple(RuleShares(conditions, shares(conditions)) for conditions in distinct)

    def median(self, column: str, special_codes: Sequence[float]) -> Median:
        """Of the ordinary numbers. It is rounded both ways, so as to be no one customer's value."""
        values = self._frame[column].to_numpy()
        is_ordinary = np.isfinite(values) & ~np.isin(values, special_codes)
        rows: Integers = np.flatnonzero(self._is_member & is_ordinary)
        if not rows.size:
            return NO_MEDIAN
        rows = rows[:: len(rows) // MAX_ROWS_FOR_A_MEDIAN + 1]
        low, median, high = np.quantile(
            values[rows], [0.25, 0.5, 0.75], weights=self._weights[rows], method="inverted_cdf"
        ).tolist()
        if low == high:
            return median, median
        decimals = 1 - math.floor(math.log10(high - low))
        near, step = round(median, decimals), 10.0**-decimals
        return near - step * (near > median), near + step * (near < median)


def best_applicant(rule_set: RuleSet) -> Shares:
    """A group of one, whom no other value in any one column would serve better.

    Columns that are not yet settled take all their values in part. That finds the safe rules
    which need several columns at once.
    """
    uses: dict[str, list[tuple[Condition, Rule]]] = {}
    for rule in rule_set.active:
        for condition in rule.conditions:
            uses.setdefault(condition.column, []).append((condition, rule))
    answers: dict[Condition, Mask] = {}
    for pairs in uses.values():
        values = edge_values([condition for condition, _ in pairs])
        answers |= {condition: condition.covers(values) for condition, _ in pairs}
    meets = {condition: float(passes.mean()) for condition, passes in answers.items()}
    for pairs in [*uses.values()] * SWEEPS:
        points = sum(
            points_against(rule, rule_set)
            * math.prod(meets[other] for other in rule.conditions if other != condition)
            * answers[condition]
            for condition, rule in pairs
        )
        best = np.argmin(points)
        meets |= {condition: float(answers[condition][best]) for condition, _ in pairs}
    return lambda _, conditions: math.prod(meets[condition] for condition in conditions)
