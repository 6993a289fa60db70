"""The search's problem among some rows, with the conditions that a knock-out may have."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Condition
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.columns import Column
from rulegrove.services.methods.points.conditions import Candidate, Conditions
from rulegrove.services.methods.points.counts import Counts
from rulegrove.services.methods.points.offers import (
    ABSURD,
    CATEGORY_EVIDENCE,
    SAFE_BLANK,
    SIGNS,
    Offer,
    offer_of,
)
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.rules.boxes import allowed_codes
from rulegrove.services.runtime.progress import Progress

OUTCOME_SHARE = 0.65  # Of what rules are chosen to follow. The rest is the models' probability.


class MiningProblem(Problem):
    def __init__(
        self,
        table: Table,
        teacher: Teacher,
        settings: RuleSettings,
        progress: Progress,
        among: Mask,
        allowed: Collection[str],
        seeks_safest: bool,
    ) -> None:
        super().__init__(table, teacher, settings, progress, among)
        self._allowed, self.side = allowed, int(seeks_safest)  # A position in SIGNS.

    @cached_property
    def conditions(self) -> Conditions:
        offers = [
            self._safe(offer_of(column, [counts], self.limits), column, counts)
            for column, counts in zip(self.columns, self.counts[0], strict=True)
        ]
        return Conditions(self.columns, offers, ())

    @cached_property
    def hits(self) -> Numbers:
        """Per row of the sample, 1 for the outcome that is sought."""
        return np.abs(self.side - self.sample.outcome[:, 0])

    def expected_hits(self, view: int) -> Numbers:
        """The outcome, steadied by the smooth fit and by as much as the teacher adds to that."""
        scores = self.target.fit.scores
        beyond = (self.weighing.opinion - scores[0]) * bool(self.weighing.earned)
        risk = self.goal.loss.mean(scores[view] + beyond)[:, 0]
        return OUTCOME_SHARE * self.hits + (1 - OUTCOME_SHARE) * np.abs(self.side - risk)

    def in_words(self, candidate: Candidate) -> tuple[Condition, ...]:
        """The narrowest condition first, as it says most about the rule."""
        found = []
        for position, codes in self.conditions.box(candidate):
            column = self.columns[position]
            passes = allowed_codes(codes)[: column.n_codes]
            unnamed = None
            if column.bins.kind != "number":
                if column.n_ordered and not _is_wide(passes, column):
                    passes = passes & (column.rows > 0)  # Such as grades that were not searched.
                # A category that training never saw must not be stopped by a narrow condition.
                doubtful = ~self._evident(column, self.counts[0][position])
                unnamed = passes & doubtful if _is_wide(passes, column) else ~passes
                unnamed &= column.label_counts > 0
            found.append((passes @ column.rows, column.condition(passes, unnamed)))
        return tuple(condition for _, condition in sorted(found, key=lambda one: one[0]))

    def _safe(self, offer: Offer, column: Column, counts: Counts) -> Offer:
        """A blank is treated no better than most applicants are, and a rare value like them."""
        is_wide, blank = _is_wide(offer.passes, column), column.bins.missing_code
        passes = np.where(column.scarce, is_wide[:, None] & (not self.side), offer.passes)
        is_barred = np.full(len(passes), column.name not in self._allowed)
        if column.name in self.limits.blank_earns_nothing:
            is_barred |= (
                (passes[:, blank] & ~is_wide) if self.side else (~passes[:, blank] & is_wide)
            )
        if not column.n_ordered:
            named = passes & (column.label_counts > 0)
            is_alone = (named.sum(axis=1) == 1) & (named @ column.nameable)
            is_barred |= ~is_wide & ~is_alone & (named @ ~self._evident(column, counts))
        costs = offer.costs[0]
        if column.n_ordered:
            costs = np.where(is_wide[:, None], costs, _costs_of_runs(passes, costs, column))
            absurd = ABSURD / 2 * self.limits.prices.against_trend.at(counts.signal)
            is_barred |= costs[:, self.side] > absurd + SAFE_BLANK
        costs = np.where(is_barred[:, None], np.inf, costs)
        return replace(offer, passes=passes, costs=costs[None])

    def _evident(self, column: Column, counts: Counts) -> Mask:
        strengths = SIGNS[self.side] * counts.strengths(np.eye(column.n_codes, dtype=bool))[:, 0]
        is_ordered = np.arange(column.n_codes) < column.n_ordered
        return np.asarray(is_ordered | (column.nameable & (strengths >= CATEGORY_EVIDENCE)))


def _costs_of_runs(passes: Mask, costs: Numbers, column: Column) -> Numbers:
    """A run of values alone owes nothing for the blanks and codes that it leaves out."""
    in_order, apart = np.split(passes, [column.n_ordered], axis=1)
    runs = np.unique(in_order, axis=0, return_inverse=True)[1]
    cheapest = np.full(costs.shape, np.inf)
    np.minimum.at(cheapest, runs, costs)
    is_bare = np.asarray(in_order.any(axis=1) & ~apart.any(axis=1))
    return np.where(is_bare[:, None], cheapest[runs], costs)


def _is_wide(passes: Mask, column: Column) -> Mask:
    """Whether most of the rows that have a value pass."""
    rows = column.rows * (np.arange(column.n_codes) != column.bins.missing_code)
    return np.asarray(passes @ rows > rows.sum() / 2)
