"""From a teacher and its rows to a target, and the conditions that rules may have."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.rules import Condition
from rulegrove.models.search.evidence import ColumnTrend, Trend
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.preparing.repeats import first_rows
from rulegrove.services.methods.points import smoothing
from rulegrove.services.methods.points.columns import Column, search_columns
from rulegrove.services.methods.points.conditions import Conditions
from rulegrove.services.methods.points.counts import Counts
from rulegrove.services.methods.points.drafts import Draft
from rulegrove.services.methods.points.goal import goal_of
from rulegrove.services.methods.points.layout import Layout
from rulegrove.services.methods.points.limits import limits_of
from rulegrove.services.methods.points.offers import CATEGORY_EVIDENCE, offer_of
from rulegrove.services.methods.points.sample import draw_sample
from rulegrove.services.methods.points.smooth_fit import SmoothFit
from rulegrove.services.methods.points.target import Target
from rulegrove.services.methods.points.trends import find_trend
from rulegrove.services.methods.points.weighing import held_out_measure, weigh_teacher
from rulegrove.services.rules.boxes import Box
from rulegrove.services.rules.row_bits import RowBits
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.candidate_trees import candidate_trees, column_gains

MAX_COLUMNS = 40
STRONGEST_ALONE = 24  # The others are those that the trees use most.
FALSE_DISCOVERY_RATE = 0.15
MIN_COLUMNS_COUNTED = 25  # Or a table of few columns would admit one of noise too easily.
MIN_PRIOR_ROWS = 20
CERTAIN_P_VALUE = 0.005


class Problem:
    def __init__(
        self,
        table: Table,
        teacher: Teacher,
        settings: RuleSettings,
        progress: Progress,
        among: Mask | None = None,
    ) -> None:
        self.teacher, self.dataset, self._progress = teacher, teacher.dataset, progress
        self.goal = goal = goal_of(teacher, settings.imitate, among)
        self.limits = limits = limits_of(self.dataset, settings, len(goal.rows))
        columns = search_columns(table, self.dataset, goal.rows, limits.min_rows, progress)
        if settings.imitate and teacher.kind is not TeacherKind.SCORES:
            columns = [column for column in columns if column.name in teacher.model.columns]
            if not columns:
                raise InputError("Rules may use none of the model's columns. Change their roles.")
        applicants = np.arange(len(goal.rows))
        if self.dataset.settings.keep_repeats_together and not self.dataset.weights_are_counts:
            applicants = first_rows(table, self.dataset.settings, progress)[goal.rows]
        self.sample = sample = draw_sample(columns, goal, applicants, settings.points.search_rows)
        squares = np.mean((sample.outcome - sample.average) ** 2, axis=1)
        self._variance = max(np.average(squares, weights=sample.weights) / goal.noise, 1e-12)
        self.trees, self.kept = candidate_trees(teacher)
        self._all_columns, self.columns = columns, self._chosen(columns)
        self.codes = np.array([column.codes for column in self.columns]).T
        self._outcome_share = settings.points.outcome_share
        self._additive = SmoothFit(
            goal.loss, self.columns, sample, limits.blank_earns_nothing, progress
        )
        self.weighing = weigh_teacher(goal, self._additive)
        self.limits = replace(limits, prices=limits.prices.eased(self.weighing.earned))
        self._aim_at(self._additive)

    def smooth_beside(self, boxes: Sequence[Box]) -> None:
        """Fit the curves again beside these rules, whose sharp steps they would else smear."""
        rows, first = RowBits(self.codes, self.sample.rows), self._additive
        exact, start = (
            [rows.masks(rows.of(box)) for box in boxes],
            first.scores[0] + first.blank_shift,
        )
        guarded = self.limits.blank_earns_nothing
        self._aim_at(
            SmoothFit(
                self.goal.loss, self.columns, self.sample, guarded, self._progress, exact, start
            )
        )

    def linear_measure(self) -> float:
        return held_out_measure(self.goal.loss, self.sample, self._additive.linear_scores())

    def is_certain(self, column: int) -> bool:
        """Whether the column's effect, beside all others, is beyond doubt."""
        return bool(self._additive.smooths[0].p_values[column] < CERTAIN_P_VALUE)

    def _aim_at(self, fit: SmoothFit) -> None:
        self.target = Target(self.goal, fit, self.weighing, self.limits.packs, self._outcome_share)
        self.layout = Layout(self.codes, self.target)

    @cached_property
    def counts(self) -> list[list[Counts]]:
        """Views x columns."""
        return [self._counts_in(view) for view in range(len(self.sample.views))]

    @cached_property
    def signals(self) -> list[float]:
        """Per view, the chi-square that the smooth fit and the teacher explain."""
        found, fit = [], self._additive
        for sums, smooth, kept in zip(fit.sums, fit.smooths, self.sample.views, strict=True):
            mean_part = np.sum((sums.gram[0] @ smooth.effects) ** 2) / max(sums.gram[0, 0], 1e-9)
            explained = float(np.vdot(smooth.effects, sums.gram @ smooth.effects) - mean_part)
            found.append(max(explained, 0) + self.weighing.gain * kept.mean())
        return found

    @cached_property
    def conditions(self) -> Conditions:
        offers = []
        for column, views in zip(self.columns, zip(*self.counts, strict=True), strict=True):
            self._progress.raise_if_cancelled()
            offers.append(offer_of(column, views, self.limits))
        return Conditions(self.columns, offers, self.limits.blank_earns_nothing)

    @cached_property
    def known_shares(self) -> dict[int, Numbers]:
        """For each column whose blank earns nothing, each code's share of the rows with a value."""
        found = {}
        for position, column in enumerate(self.columns):
            if column.name in self.limits.blank_earns_nothing:
                known = self.goal.weights * (column.codes != column.bins.missing_code)
                shares = np.bincount(column.codes, known, column.n_codes)
                found[position] = shares / max(known.sum(), 1e-9)
        return found

    def condition(self, draft: Draft, position: int) -> Condition:
        """No category is named as adding risk unless its own rows, or the rule alone, show that."""
        column = self.columns[position]
        passes = draft.passes(position, column)
        if column.bins.kind == "number" or not self.limits.has_risk:
            return column.condition(passes)
        risky = (passes == (draft.points > 0)) & (column.label_counts > 0)
        strengths = self.counts[0][position].strengths(np.eye(column.n_codes, dtype=bool))
        is_evident = column.nameable & ((strengths[:, 0] >= CATEGORY_EVIDENCE) | (risky.sum() == 1))
        is_evident[: column.n_ordered] = True
        return column.condition(passes, risky & ~is_evident)

    def trends(self) -> tuple[ColumnTrend, ...]:
        telling = {c.name for c, tells in zip(self.columns, self.telling(0), strict=True) if tells}
        found = []
        for column in self._all_columns:
            if column.n_ordered > 1 and self.goal.outcome.shape[1] == 1:
                totals, outcomes = (values[: column.n_ordered] for values in self._sums(column))
                trend = find_trend(totals, outcomes[:, 0], self._variance)[0]
                found.append(
                    ColumnTrend(column.name, trend if column.name in telling else Trend.NONE)
                )
        return tuple(found)

    def telling(self, view: int) -> Mask:
        """The columns that tell more than chance would, alone or beside the others."""
        fit, sums = self._additive, self._additive.sums[view]
        alone = [
            smoothing.marginal_p_value(
                fit.prior.basis[codes, own],
                sums.totals[codes],
                sums.outcomes[codes],
                self._variance,
            )
            for codes, own in zip(fit.slices, fit.prior.of_column, strict=True)
        ]
        return _discoveries(np.minimum(alone, fit.smooths[view].p_values), len(self._all_columns))

    def _chosen(self, columns: Sequence[Column]) -> Sequence[Column]:
        if len(columns) <= MAX_COLUMNS:
            return columns
        p_values = [
            smoothing.marginal_p_value(
                smoothing.column_basis(column)[0], *self._sums(column), self._variance
            )
            for column in columns
        ]
        gains = column_gains(self.trees, self.kept, len(self.dataset.bins))
        merits = gains[[self.dataset.columns.index(column.name) for column in columns]]
        merits[np.argsort(p_values, stable=True)[:STRONGEST_ALONE]] = np.inf
        return [
            columns[c] for c in np.sort(np.lexsort(np.array([p_values, -merits]))[:MAX_COLUMNS])
        ]

    def _sums(self, column: Column) -> tuple[Numbers, Numbers]:
        codes, weights = column.codes[self.sample.rows], self.sample.weights
        sums = [np.bincount(codes, weights * own, column.n_codes) for own in self.sample.outcome.T]
        return np.bincount(codes, weights, column.n_codes).astype(float), np.column_stack(sums)

    def _counts_in(self, view: int) -> list[Counts]:
        self._progress.raise_if_cancelled()
        fit, sums, telling = self._additive, self._additive.sums[view], self.telling(view)
        return [
            Counts(
                sums.totals[codes],
                sums.outcomes[codes],
                self._variance,
                max(MIN_PRIOR_ROWS, 1 / max(spread * self._variance, 1e-9)),
                bool(tells or not telling.any()),
                self.signals[view],
            )
            for codes, spread, tells in zip(
                fit.slices, fit.smooths[view].variances, telling, strict=True
            )
        ]


def _discoveries(p_values: Numbers, n_tried: int) -> Mask:
    """Benjamini and Hochberg's, counting the columns that were dropped beforehand too."""
    rising, n_tried = np.sort(p_values), max(n_tried, MIN_COLUMNS_COUNTED)
    passing = rising <= FALSE_DISCOVERY_RATE * np.arange(1, len(rising) + 1) / n_tried
    return np.asarray(p_values <= rising[passing].max(initial=-1))
