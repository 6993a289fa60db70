"""Scores as the bank reads them: on its own scale if it has set one, and otherwise as they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.policy import Policy, Version
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.models.project import Project
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, Rule, RuleSet
from rulegrove.services.policy.deciding.wording import describe_cutoffs, describe_score
from rulegrove.services.rules.wording import describe_combination, describe_effect
from rulegrove.services.runtime.phrases import percent, quoted


@dataclass(frozen=True, slots=True)
class ScoreUnits:
    rule_set: RuleSet
    scale: Scale | None = None

    @classmethod
    def of(cls, policy: Policy | Version) -> Self:
        return cls.on(policy.rule_set, policy.scale)

    @classmethod
    def on(cls, rule_set: RuleSet, scale: Scale | None) -> Self:
        """A scale set for Points lies idle while the rules are a vote, which has no odds."""
        return cls(rule_set, scale if rule_set.combination is Combination.POINTS else None)

    @classmethod
    def in_project(cls, rule_set: RuleSet, project: Project) -> Self:
        """Any rule set of the project is shown on the scale of its policy."""
        return cls.on(rule_set, project.policy.scale if project.policy else None)

    @property
    def is_points(self) -> bool:
        return self.rule_set.combination is Combination.POINTS

    @property
    def title(self) -> str:
        return "Score" if self.scale else "Points" if self.is_points else "Vote share"

    def value(self, scores: ArrayLike) -> Numbers:
        numbers = np.asarray(scores, dtype=float)
        return self.scale.scaled(numbers) if self.scale else numbers

    def text(self, score: float) -> str:
        return self.shown(float(self.value(score)))

    def shown(self, value: float) -> str:
        """A number that is in these units already."""
        return f"{value:,.{self.scale.decimals}f}" if self.scale else f"{value:.4g}"

    def points(self, weight: float) -> float:
        """What a rule adds. On a scale, a risky rule takes points away."""
        return 0.0 - weight * self.scale.factor if self.scale else weight

    def weight(self, points: float) -> float:
        """The nearest whole weight for a rule that is to add these points."""
        return float(round(-points / self.scale.factor if self.scale else points))

    def cutoff_value(self, cutoff: float) -> float:
        """The riskiest score that passes. Totals are whole, so above 12.5 is above 12."""
        return float(self.value(math.floor(cutoff) if self.is_points else cutoff))

    def cutoff_at(self, value: float) -> float:
        """The cut-off that lets this value pass, and none riskier."""
        if self.scale is None:
            return value
        unrounded = value - 0.5 / 10**self.scale.decimals
        return float(math.floor(round((self.scale.offset - unrounded) / self.scale.factor, 6)))

    def describe_effect(self, rule: Rule) -> str:
        return describe_effect(
            replace(rule, weight=self.points(rule.weight)), self.rule_set.combination
        )

    def describe_score(self) -> str:
        if self.scale is None:
            return describe_score(self.rule_set)
        return (
            f"Start at {self.text(self.rule_set.base)} and add the points of every rule that "
            f"applies. {self.describe_direction()}"
        )

    def describe_direction(self) -> str:
        if self.scale:
            return f"Higher is safer: {describe_scale(self.scale)}."
        return f"More points are riskier, and {POINTS_TO_DOUBLE_ODDS} more double the odds of bad."

    def describe_combination(self) -> str:
        """How the rules give a verdict at the cut-off that their search chose."""
        if self.scale is None:
            return describe_combination(self.rule_set)
        lowest = self.shown(self.cutoff_value(self.rule_set.cutoff))
        return f"{self.describe_score()} A total below {lowest} is predicted bad."

    def describe_total(self, applying: Sequence[Rule]) -> str:
        """How these rules add up to an applicant's score."""
        if not self.is_points:
            bad, good = (
                sum(r.weight for r in applying if r.predicts_bad == side) for side in (1, 0)
            )
            return f"Votes for bad: {bad:g}. Votes for good: {good:g}."
        base, terms = self.rule_set.base, (self.points(rule.weight) for rule in applying)
        added = "".join(f" {'−' if term < 0 else '+'} {abs(term):g}" for term in terms)
        total = base + sum(rule.weight for rule in applying)
        return f"{self.text(base)} to start{added} = {self.text(total)}"

    def describe_cutoffs(self, cutoffs: Cutoffs) -> str:
        if self.scale is None:
            return describe_cutoffs(cutoffs)
        approve = self.shown(self.cutoff_value(cutoffs.refer_above))
        decline = self.shown(self.cutoff_value(cutoffs.decline_above))
        if approve == decline:
            return f"Approve at a score of {approve} or more, and decline below it."
        return f"Approve at a score of {approve} or more, refer from {decline}, and decline below."


def describe_scale(scale: Scale) -> str:
    return (
        f"{scale.points:,g} points mean odds of {scale.odds:,g} good to 1 bad, and "
        f"{scale.pdo:,g} more double the odds (PDO)"
    )


def describe_grades(grades: Grades) -> str:
    safer = [
        f"{n} up to {bound_text(b)}" for n, b in zip(grades.names, grades.bounds, strict=False)
    ]
    return f"{', '.join(safer)}, {grades.names[-1]} above that"


def bound_text(probability: float) -> str:
    """With all its digits."""
    return f"{np.format_float_positional(100 * probability, 10, trim='-')}%"


def describe_economics(economics: Economics) -> str:
    return (
        f"A good loan earns {percent(economics.margin)} of its amount, and a bad one loses "
        f"{percent(economics.loss_given_default)}."
    )


def typed_scale(text: str) -> Scale:
    """From POINTS:ODDS:PDO."""
    try:
        points, odds, pdo = map(float, text.split(":"))
    except ValueError:
        raise InputError(
            f"{quoted(text)} is not a scale. Write POINTS:ODDS:PDO, such as 600:50:20 for 600 "
            "points at odds of 50 good to 1 bad, and 20 points to double them."
        ) from None
    try:
        return Scale(points, odds, pdo)
    except ValueError:
        raise InputError(
            f"{quoted(text)} is not a usable scale. Points go up to 10,000, odds from 0.001 to "
            "100,000, and the points to double the odds from 2 to 1,000."
        ) from None
