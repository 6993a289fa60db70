"""The last step of the search where it predicts a number, or one of many classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.evidence import RuleEvidence
from rulegrove.models.search.front import FrontMember
from rulegrove.services.data.metrics import macro_auc
from rulegrove.services.methods.points.fitting import Regression, groups_of
from rulegrove.services.methods.points.goal import POINTS_PER_LOG_ODDS
from rulegrove.services.methods.points.losses import Softmax
from rulegrove.services.methods.points.members import Finisher, Points
from rulegrove.services.rules.fidelity import r_squared
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.scoring import class_probabilities, combine

CLASS_EVIDENCE = 1.2  # Standard errors by which a class must stand out, to get points of a rule.
MIN_CLASS_POINTS = 4
SCALING_STEPS = 20
PRIOR_ROWS = 0.1  # Of every class, so that one without rows still has a finite base.


class NumberFinisher(Finisher):
    """A point is a power of ten of the outcome's unit, so whole points are round amounts."""

    def _points(self, subset: Subset, matches: Sequence[Mask]) -> Points:
        """With White's errors, since large amounts vary more than small ones."""
        points, problem = super()._points(subset, matches), self._problem
        outcome, weights = problem.goal.unit * problem.sample.outcome[:, 0], problem.sample.weights
        used = np.flatnonzero(points.whole)
        design = np.array([np.ones(len(weights)), *(matches[rule] for rule in used.tolist())])
        influence = np.linalg.pinv((design * weights) @ design.T) @ (design * weights)
        residuals = outcome - influence @ outcome @ design
        errors = points.errors.copy()
        errors[used] = np.sqrt(influence[1:] ** 2 @ residuals**2) + 1e-9
        return replace(points, errors=errors)

    def _calibrated(
        self, rules: tuple[Rule, ...], matches: Sequence[Mask], evidence: tuple[RuleEvidence, ...]
    ) -> FrontMember:
        goal, teacher, stacked = self._problem.goal, self._problem.teacher, np.array(matches)
        actual = teacher.dataset.outcome[goal.rows]
        wanted = teacher.held_out[goal.rows] if goal.opinion is None else actual

        def amount(points: float) -> float:
            return float(f"{round(points)}e{goal.exponent}")

        rules = tuple(replace(rule, weight=amount(rule.weight)) for rule in rules)
        totals = combine(RuleSet(rules, Combination.POINTS), stacked)
        base = amount(np.average(wanted - totals, weights=goal.weights) / amount(1))
        rule_set = RuleSet(rules, Combination.AMOUNTS, base, bounds=_bounds(actual))
        predicted = combine(rule_set, stacked)
        return FrontMember(
            rule_set,
            r_squared(actual, predicted, goal.weights),
            r_squared(wanted, predicted, goal.weights) if goal.opinion is None else 0.0,
            evidence=tuple(replace(e, low=amount(e.low), high=amount(e.high)) for e in evidence),
        )


def _bounds(outcome: Numbers) -> tuple[float, float]:
    """What was never negative stays so, and a share stays within 0 and 1, or 0 and 100."""
    highest = outcome.max()
    if outcome.min() < 0:
        return -np.inf, np.inf
    return 0.0, 1.0 if highest <= 1 else 100.0 if highest == 100 else np.inf


class ClassFinisher(Finisher):
    @cached_property
    def _latest(self) -> dict[int, Numbers]:
        """Each rule's weights in the last set that had it, from which the next fit starts."""
        return {}

    def _points(self, subset: Subset, matches: Sequence[Mask]) -> Points:
        """Only the classes that stand out from a rule's middle one get its points."""
        problem, rules = self._problem, np.arange(len(matches))
        goal, sample = problem.goal, problem.sample
        wanted, weights = self._wanted()[sample.rows], goal.noise * sample.weights
        is_learnt = np.ptp(goal.outcome, axis=0) > 0
        wanted = wanted[:, is_learnt]
        weights, wanted = weights * wanted.sum(axis=1), _shares(wanted)
        regression = Regression(Softmax(), matches, weights, self._ridge, self._progress)
        start = np.array([self._latest.get(rule, np.zeros(wanted.shape[1])) for rule in subset])
        fitted, errors = regression.fit(wanted, rules, start)
        self._latest.update(zip(subset, fitted, strict=True))
        ranked = np.argsort(fitted, axis=1)
        middle = ranked[:, (ranked.shape[1] - 1) // 2]
        fitted = fitted - fitted[rules, middle, None]
        # What all classes share of their errors is no doubt about their differences.
        errors = np.sqrt(np.maximum(errors**2 - 1 / (self._ridge * fitted.shape[1]), 1e-9))
        floor = np.maximum(CLASS_EVIDENCE * errors, MIN_CLASS_POINTS / POINTS_PER_LOG_ODDS)
        is_zero = np.abs(fitted) < np.minimum(floor, np.abs(fitted).max(axis=1, keepdims=True))
        fitted, errors = regression.fit(wanted, rules, fitted * ~is_zero, is_zero)
        exact, errors = POINTS_PER_LOG_ODDS * fitted, POINTS_PER_LOG_ODDS * errors
        main = np.where(exact > 0, 2 * exact, -exact).argmax(axis=1)
        by_class = np.zeros((len(rules), len(is_learnt)))
        by_class[:, is_learnt] = np.round(exact)
        return Points(
            np.round(exact[rules, main]), exact[rules, main], errors[rules, main], by_class
        )

    def _calibrated(
        self, rules: tuple[Rule, ...], matches: Sequence[Mask], evidence: tuple[RuleEvidence, ...]
    ) -> FrontMember:
        """With the bases at which each class's probabilities add up to its rows."""
        goal, dataset, wanted = self._problem.goal, self._problem.dataset, self._wanted()
        group, example = groups_of(matches, len(goal.rows))
        totals = np.array([m[example] for m in matches]).T @ [r.class_points for r in rules]
        sizes, due = np.bincount(group, goal.weights), goal.weights @ wanted + PRIOR_ROWS
        bases = np.zeros(len(due))
        for _ in range(SCALING_STEPS):
            expected = sizes @ class_probabilities(totals + bases)
            bases += POINTS_PER_LOG_ODDS * np.log(due / expected)
        bases = np.round(bases - bases.max()) + 0.0
        shares = class_probabilities(totals + bases)[group]
        # The AUC of a rare class is chance, and must not decide which sets are on the front.
        members = (dataset.outcomes_of(goal.rows) > 0) & goal.outcome.any(axis=0)
        return FrontMember(
            RuleSet(
                rules,
                Combination.CLASS_POINTS,
                classes=dataset.classes,
                class_bases=tuple(bases.tolist()),
            ),
            macro_auc(members, shares, goal.weights),
            r_squared(wanted, shares, goal.weights) if goal.opinion is None else 0.0,
            evidence=evidence,
        )

    def _wanted(self) -> Numbers:
        """The goal's rows x classes."""
        goal, teacher = self._problem.goal, self._problem.teacher
        if goal.opinion is None:
            return teacher.held_out[goal.rows]
        return teacher.dataset.outcomes_of(goal.rows)


def _shares(values: Numbers) -> Numbers:
    return np.asarray(values / np.maximum(values.sum(axis=1, keepdims=True), 1e-12))
