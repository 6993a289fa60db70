"""The one rule type that every method yields, and the ways rules combine into a score."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Discriminator

from rulegrove.models.arrays import Mask, require
from rulegrove.models.table import category_key

POINTS_TO_DOUBLE_ODDS = 20


@dataclass(frozen=True, slots=True)
class Interval:
    """The condition low < value <= high on one number column.

    Special codes in `also` pass and those in `never` fail, wherever they lie. Without
    `includes_numbers` only those in `also`, and a missing value if asked for, pass.
    """

    column: str
    low: float = -math.inf
    high: float = math.inf
    includes_missing: bool = False
    includes_numbers: bool = True
    also: tuple[float, ...] = ()
    never: tuple[float, ...] = ()
    kind: Literal["interval"] = "interval"

    def __post_init__(self) -> None:
        require(self.low < self.high, "a lower bound below the upper bound")

    def covers(self, values: pd.Series) -> Mask:
        numbers = values.to_numpy()
        # NaN fails every comparison, so a missing value passes only when asked for.
        passes: Mask = numbers <= (self.high if self.includes_numbers else math.nan)
        if self.low > -math.inf:
            passes &= numbers > self.low
        for code in self.also:
            passes |= numbers == code
        for code in self.never:
            passes &= numbers != code
        return passes | np.isnan(numbers) if self.includes_missing else passes


@dataclass(frozen=True, slots=True)
class CategorySet:
    """The condition that a label is one of `labels`, or with `negated` none of them.

    A label never seen in training is in no list, so it passes only a negated condition.
    """

    column: str
    labels: tuple[str, ...]
    includes_missing: bool = False
    negated: bool = False
    kind: Literal["labels"] = "labels"

    def covers(self, values: pd.Series) -> Mask:
        listed = {category_key(label) for label in self.labels}
        found = pd.Categorical(values)
        known = found.categories.tolist()
        passes = [(category_key(label) in listed) != self.negated for label in known]
        # A missing value's code is -1.
        return np.array([*passes, self.includes_missing]).take(found.codes)


Condition = Annotated[Interval | CategorySet, Discriminator("kind")]


@dataclass(frozen=True, slots=True)
class Rule:
    """IF all conditions hold THEN bad (or good), with a strength.

    Where a number is predicted, `weight` is an amount, and `predicts_bad` says that it is positive.
    Among many classes, both speak of the rule's main class.
    """

    id: str
    conditions: tuple[Condition, ...]
    predicts_bad: bool
    weight: float = 1.0  # Points (negative for a rule that predicts good), or a number of votes.
    enabled: bool = True
    reason: str = ""  # The user's own wording for applicants; empty means the rule's text.
    source_tree: int | None = None
    class_points: tuple[float, ...] = ()  # One for each of many classes.

    def __post_init__(self) -> None:
        columns = {condition.column for condition in self.conditions}
        require(0 < len(columns) == len(self.conditions), "one condition per column")
        require(all(map(math.isfinite, (self.weight, *self.class_points))), "a finite weight")
        require(self.weight in (self.class_points or [self.weight]), "a main class")

    @property
    def main_class(self) -> int:
        return self.class_points.index(self.weight)

    def covers(self, frame: pd.DataFrame) -> Mask:
        matches = np.ones(len(frame), dtype=bool)
        for condition in self.conditions:
            matches &= condition.covers(frame[condition.column])
        return matches


@dataclass(frozen=True, slots=True)
class LinearTerm:
    """RuleFit's slope * value, with the value clipped to [low, high], or `fill` if missing."""

    column: str
    slope: float
    low: float
    high: float
    fill: float


class Combination(StrEnum):
    POINTS = "points"  # base + the points of the rules that match; 0 means even odds.
    VOTE = "vote"  # (bad votes + 0.5) / (all votes + 1), which is no probability.
    FIRST_MATCH = "first_match"  # 1 if the first rule to match says bad, 0 if good, else base.
    AMOUNTS = "amounts"  # base + the amounts of the rules that match, kept within the bounds.
    CLASS_POINTS = "class_points"  # Each class has its total, and the highest is predicted.

    @property
    def decides(self) -> bool:
        """Whether it tells bad from good, as a policy needs."""
        return self not in (Combination.AMOUNTS, Combination.CLASS_POINTS)


@dataclass(frozen=True, slots=True)
class RuleSet:
    """Rules and how they give a score. A row is flagged when its score is above `cutoff`."""

    rules: tuple[Rule, ...]
    combination: Combination
    base: float = 0.0
    cutoff: float = 0.5
    linear_terms: tuple[LinearTerm, ...] = ()  # Only the RuleFit experiment has these.
    bounds: tuple[float, float] = (-math.inf, math.inf)  # Of a predicted number.
    classes: tuple[str, ...] = ()  # If there are many.
    class_bases: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        require(len({rule.id for rule in self.rules}) == len(self.rules), "distinct rule names")
        require(
            all(map(math.isfinite, (self.base, self.cutoff, *self.class_bases))), "finite figures"
        )
        require(self.bounds[0] < self.bounds[1], "a lower bound below the upper bound")
        sizes = {len(self.class_bases), *(len(rule.class_points) for rule in self.rules)}
        require(sizes == {len(self.classes)}, "points for every class")

    @property
    def decides(self) -> bool:
        return self.combination.decides

    @property
    def active(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.enabled)

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self.active) + len(self.linear_terms)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that a rule tests, switched-off rules included."""
        tested = [condition.column for rule in self.rules for condition in rule.conditions]
        return tuple(dict.fromkeys(tested + [term.column for term in self.linear_terms]))
