"""From rows to a choice among candidates, on the whole sample or on some of its parts."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.search.evidence import ColumnTrend, Trend
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.clear import smoothing
from rulegrove.services.methods.points.clear.candidates import Candidate, Test, column_tests
from rulegrove.services.methods.points.clear.columns import Column
from rulegrove.services.methods.points.clear.interactions import (
    NEARLY,
    REAL_CHI_SQUARE,
    Interaction,
    InteractionFinder,
    columns_tested_together,
)
from rulegrove.services.methods.points.clear.limits import ClearLimits
from rulegrove.services.methods.points.clear.sample import N_PARTS, Sample, Sums, sums_of
from rulegrove.services.methods.points.clear.selection import Selection, conflicts_among
from rulegrove.services.methods.points.clear.smoothing import Smooth
from rulegrove.services.methods.points.clear.trends import find_trend
from rulegrove.services.methods.points.scorecard import Scorecard, fit_scorecard
from rulegrove.services.rules.row_bits import Bits, RowBits, count
from rulegrove.services.runtime.progress import Progress

ALL_PARTS = tuple(range(N_PARTS))
CERTAIN_P_VALUE = 0.005
MOST_COLUMNS = 40
FALSE_DISCOVERY_RATE = 0.15
FEWEST_COLUMNS_COUNTED = 25  # Or a table of few columns would admit one of noise too easily.
INTERACTION_SIGNAL_SHARE = 0.002  # What an AND must add beyond its conditions' worth.
# Points are fitted to a blend of the outcome and the smooth model. Smoothing blunts a true step,
# so the outcome's share grows with the information in the rows, and is a half at this much.
HALF_INFORMATION = 400.0
LEAST_OUTCOME_SHARE = 0.3


class Problem:
    def __init__(
        self,
        columns: Sequence[Column],
        sample: Sample,
        teacher: Teacher,
        limits: ClearLimits,
        settings: PointsSettings,
        progress: Progress,
    ) -> None:
        self.sample, self.limits, self.settings = sample, limits, settings
        self._all_columns, self._least_chi_square = (
            columns,
            REAL_CHI_SQUARE * settings.condition_cost,
        )
        self._p_values = alone = [
            smoothing.marginal_p_value(smoothing.column_basis(own)[0], *self._counts(own))
            for own in columns
        ]
        self.columns = [columns[c] for c in np.sort(np.argsort(alone, stable=True)[:MOST_COLUMNS])]
        codes = np.array([column.codes for column in self.columns]).T
        self.all_rows, self.rows = (
            RowBits(codes, np.arange(len(codes))),
            RowBits(codes, sample.rows),
        )
        self._slices = smoothing.code_slices(self.columns)
        self._prior = prior = smoothing.prior_of(self.columns)
        indicators = smoothing.code_indicators(self.columns, sample)
        model, sums = smoothing.linearise(prior, indicators, sample, progress)

        progress.report("Looking for real interactions")
        smooth = smoothing.fit_smooth(prior, sums)
        tests, self.has_signal = self._tests(sums, smooth)
        self._telling = {self.columns[own[0].column].name for own in tests if self.has_signal}
        tests.sort(key=lambda own: -_signal(sums, smooth, self._slices[own[0].column]))
        finder = InteractionFinder(self.columns, tests, sample, model, self._least_chi_square)
        together = columns_tested_together(teacher, self.columns)
        found = finder.find(together, limits.max_length, progress)
        self._interactions = list(filter(self._has_enough_rows, found))
        self._prior = prior.with_interactions(np.array([i.leads for i in self._interactions], bool))
        risky = (self.rows.masks(self.risky_bits(i.candidate))[None] for i in self._interactions)
        indicators = np.concatenate([indicators, *risky])
        self._sums = []
        for part in sample.parts:
            progress.raise_if_cancelled()
            self._sums.append(sums_of(indicators, part, sample, model.curvature, model.response))
        self._smooth = smoothing.fit_smooth(self._prior, reduce(add, self._sums))
        probability = expit(smoothing.weighted_sum(self._smooth.effects, indicators))
        information = float(sums.gram[0, 0])
        self._share = max(information / (information + HALF_INFORMATION), LEAST_OUTCOME_SHARE)
        self._target = self._share * sample.target + (1 - self._share) * probability

    def risky_bits(self, candidate: Candidate) -> Bits:
        """The sample's rows that the rule puts on the risky side."""
        bits = self.rows.of(candidate.box)
        return bits if candidate.is_risky else bits ^ self.rows.everyone

    def selection(self, parts: Sequence[int] = ALL_PARTS) -> Selection | None:
        """Everything that looks at the outcome is done afresh on these parts."""
        sums = reduce(add, (self._sums[part] for part in parts))
        if not 0 < sums.bads[0] < sums.totals[0]:
            return None
        smooth = self._smooth if parts is ALL_PARTS else smoothing.fit_smooth(self._prior, sums)
        tests = [test for own in self._tests(sums, smooth)[0] for test in own]
        candidates = [Candidate((test,), not test.reads_as_safe) for test in tests]
        cells = [self._slices[test.column].start + np.flatnonzero(test.risky) for test in tests]
        for cell, found in enumerate(self._interactions, start=self._slices[-1].stop):
            if found.chi_square(parts) >= NEARLY * self._least_chi_square:
                candidates.append(found.candidate)
                cells.append(np.array([cell]))
        if not candidates:
            return None
        ends = np.cumsum([0, *map(len, cells)])
        shape = (len(cells), len(sums.gram))
        members = csr_array((np.ones(ends[-1]), np.concatenate(cells), ends), shape=shape)
        centred = sums.gram - np.outer(sums.gram[0], sums.gram[0]) / sums.gram[0, 0]
        shared = members @ centred
        lengths = np.array([len(candidate.tests) for candidate in candidates])
        penalties = np.array([sum(test.penalty for test in own.tests) for own in candidates])
        return Selection(
            candidates,
            members @ shared.T + self.settings.ridge * np.eye(len(cells)),
            shared @ smooth.effects,
            shared,
            penalties + (lengths - 1) * INTERACTION_SIGNAL_SHARE * _signal(sums, smooth),
            lengths,
            conflicts_among(candidates, len(self.all_rows)),
            self.limits,
            self.settings.crossover,
        )

    def scorecard(self, matches: Sequence[Mask], signs: Numbers, progress: Progress) -> Scorecard:
        weights, ridge = self.sample.weights, self.settings.ridge
        n_bad = float(weights @ self.sample.bad)
        return fit_scorecard(matches, signs, self._target, n_bad, ridge, progress, weights)

    def baseline_scores(self, parts: Sequence[int], rows: Integers) -> Numbers:
        """Of a logistic regression fitted on these parts, for these rows of the sample."""
        effects = smoothing.fit_lines(self._prior, reduce(add, (self._sums[p] for p in parts)))
        pairs = zip(self.columns, self._slices, strict=True)
        rows = self.sample.rows[rows]
        return np.asarray(sum(effects[own].take(column.codes[rows]) for column, own in pairs))

    def is_certain(self, column: int) -> bool:
        """Whether the column's effect, beside all others, is beyond doubt."""
        return bool(self._smooth.p_values[column] < CERTAIN_P_VALUE)

    def standard_errors(self, selection: Selection, rules: Sequence[int]) -> Numbers:
        """Of the rules' log-odds: the smooth model's uncertainty, carried over to them."""
        gram, own = selection.gram[np.ix_(rules, rules)], selection.products[list(rules)]
        by_coefficient = np.linalg.solve(gram, own @ self._prior.basis)
        variances = np.sum(by_coefficient @ self._smooth.covariance * by_coefficient, axis=1)
        of_outcome = np.sqrt(np.linalg.inv(gram).diagonal())
        return np.asarray(self._share * of_outcome + (1 - self._share) * np.sqrt(variances))

    def trends(self) -> tuple[ColumnTrend, ...]:
        found = []
        for column, p_value in zip(self._all_columns, self._p_values, strict=True):
            if column.n_ordered > 1:
                totals, bads = (own[: column.n_ordered] for own in self._counts(column))
                is_set = column.name in self.limits.trends  # Its tests may all have been refused.
                has_trend = column.name in self._telling or (is_set and p_value < 0.05)
                trend = find_trend(totals, bads)[0] if has_trend else Trend.NONE
                found.append(ColumnTrend(column.name, trend))
        return tuple(found)

    def _counts(self, column: Column) -> tuple[Numbers, Numbers]:
        codes, weights = column.codes[self.sample.rows], self.sample.weights
        totals = np.bincount(codes, weights, column.n_codes).astype(float)
        return totals, np.bincount(codes, weights * self.sample.target, len(totals)).astype(float)

    def _tests(self, sums: Sums, smooth: Smooth) -> tuple[list[list[Test]], bool]:
        """Of each column that tells more than chance would, or if there is none, of all."""
        counts = [(sums.totals[own], sums.bads[own]) for own in self._slices]
        blocks = zip(self._slices, self._prior.of_column, counts, strict=True)
        alone = [smoothing.marginal_p_value(self._prior.basis[a, b], *own) for a, b, own in blocks]
        telling = _discoveries(np.minimum(alone, smooth.p_values), len(self._all_columns))
        signal = _signal(sums, smooth)
        tests = (
            column_tests(c, self.columns[c], *counts[c], smooth.variances[c], signal, self.limits)
            for c in np.flatnonzero(telling | ~telling.any()).tolist()
        )
        return list(filter(None, tests)), bool(telling.any())

    def _has_enough_rows(self, found: Interaction) -> bool:
        """And whether its own rows are riskier, or safer, than the rest, as its points will say."""
        sample, box = self.sample, found.candidate.box
        rows, matched = count(self.all_rows.of(box)), self.rows.masks(self.rows.of(box))
        weights = sample.weights * matched
        excess = weights @ (sample.target - np.average(sample.target, weights=sample.weights))
        return bool(
            min(rows, len(self.all_rows) - rows) >= self.limits.least_rows
            and weights.sum() >= self.limits.min_coverage * sample.weights.sum()
            and (excess > 0) == found.candidate.is_risky
        )


def _signal(sums: Sums, smooth: Smooth, own: slice = slice(None)) -> float:
    """The chi-square that the smooth model explains through these indicators."""
    effects = smooth.effects[own]
    mean_part = (effects @ sums.gram[0, own]) ** 2 / sums.gram[0, 0]
    return max(float(effects @ sums.gram[own, own] @ effects - mean_part), 0.0)


def _discoveries(p_values: Numbers, n_tried: int) -> Mask:
    """Benjamini and Hochberg's, counting the columns that were dropped beforehand too."""
    rising, n_tried = np.sort(p_values), max(n_tried, FEWEST_COLUMNS_COUNTED)
    passing = rising <= FALSE_DISCOVERY_RATE * np.arange(1, len(rising) + 1) / n_tried
    return np.asarray(p_values <= rising[passing].max(initial=-1))
