"""Choose among candidates by least squares: a path of growing rule sets, and NSGA-II's space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.methods.points.clear.candidates import Candidate
from rulegrove.services.methods.points.clear.columns import SMALL_TABLE
from rulegrove.services.methods.points.clear.limits import ClearLimits
from rulegrove.services.methods.points.space import children
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.runtime.progress import Progress

LEAST_LOG_ODDS = 0.05  # About one and a half points.
EXCHANGES_TRIED = 4
TIE = 1e-6
# The share of the rows between two cuts of a column, in a small table and in a large one. Towards
# the column's ends, a share of the rows beyond the cuts is enough.
NARROWEST_BANDS = (0.2, 0.08)
TAIL_BAND = 0.6
FEWEST_BAND_ROWS = 40


@dataclass(frozen=True, eq=False)
class Selection:
    """Every candidate counts by its risky side, so all weights are positive."""

    candidates: Sequence[Candidate]
    gram: Numbers  # Centred, with the ridge on its diagonal.
    gradient: Numbers  # Against the smooth model.
    products: Numbers  # Candidates x the smooth model's indicators, centred.
    penalties: Numbers
    lengths: Integers
    conflicts: Mask
    limits: ClearLimits
    crossover: float
    _merits: dict[Subset, float] = field(default_factory=dict)

    def size(self, rules: Sequence[int]) -> int:
        return int(self.lengths.take(rules).sum()) if rules else 0

    def weights(self, rules: Sequence[int]) -> Numbers:
        gram = self.gram.take(rules, 0).take(rules, 1)
        return np.asarray(np.linalg.solve(gram, self.gradient.take(rules)), dtype=float)

    def explained(self, rules: Sequence[int]) -> float:
        return float(self.weights(rules) @ self.gradient.take(rules))

    def merit(self, rules: Subset) -> float:
        """The chi-square explained, less penalties. Minus infinity for a set that breaks a rule."""
        if rules not in self._merits:
            weights = self.weights(rules)
            is_sound = weights.min() >= LEAST_LOG_ODDS and self._keeps_limits(rules)
            merit = weights @ self.gradient.take(rules) - self.penalties.take(rules).sum()
            self._merits[rules] = float(merit) if is_sound else -np.inf
        return self._merits[rules]

    def path(self, progress: Progress) -> list[Subset]:
        """The best set found with at most 0, 1, 2, ... conditions."""
        path: list[Subset] = [()]
        lengths = np.unique(self.lengths).tolist()
        for size in range(1, self.limits.max_conditions + 1):
            progress.raise_if_cancelled()
            grown = [self._with_one_more(path[size - n], n) for n in lengths if n <= size]
            options = [rules for rules in (path[-1], *grown) if rules]
            best = max(options, key=self.merit, default=())
            path.append(best and self._improved(best, size))
            if size > lengths[-1] and path[-1] == path[-1 - lengths[-1]]:
                break
        return path

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        return np.array([(-self.merit(rules), self.size(rules)) for rules in subsets])

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> Iterator[Subset]:
        for own, child in children(mother, father, rng, self.crossover, self._addition):
            rules = tuple(sorted(child))
            yield rules if rules and self.merit(rules) > -np.inf else own

    def _keeps_limits(self, rules: Subset) -> bool:
        clashes = self.conflicts.take(rules, 0).take(rules, 1).sum() > len(rules)
        return not clashes and self.limits.allows(self.size(rules), len(rules))

    def _fit(self, rules: Sequence[int]) -> tuple[Numbers, Numbers, Numbers, Numbers, Numbers]:
        """The inverse's diagonal and the weights; per candidate its regression on the rules, and
        the gradient and variance that they leave it."""
        chosen = np.array(rules, dtype=np.int64)
        shared = self.gram.take(chosen, 0)
        inverse = np.asarray(np.linalg.inv(shared.take(chosen, 1)), dtype=float)
        weights, through = inverse @ self.gradient.take(chosen), inverse @ shared
        variance = np.maximum(self.gram.diagonal() - (through * shared).sum(axis=0), 1e-9)
        return inverse.diagonal(), weights, through, self.gradient - weights @ shared, variance

    def _gains(self, rules: Sequence[int]) -> Numbers:
        _, weights, through, gradient, variance = self._fit(rules)
        new = gradient / variance
        lowest = np.minimum(new, (weights[:, None] - through * new).min(axis=0, initial=np.inf))
        allowed = (lowest >= LEAST_LOG_ODDS) & ~self.conflicts[list(rules)].any(axis=0)
        return np.where(allowed, new * gradient - self.penalties, -np.inf)

    def _addition(self, rules: list[int], rank: int) -> list[int]:
        gains = self._gains(rules) / self.lengths
        ranked = np.argsort(-gains, kind="stable")[rank : rank + 1].tolist()
        return [rule for rule in ranked if gains[rule] > -np.inf]

    def _with_one_more(self, rules: Subset, length: int) -> Subset:
        gains = np.where(self.lengths == length, self._gains(rules), -np.inf)
        grown = tuple(sorted((*rules, int(gains.argmax()))))
        return grown if gains.max() > -np.inf and self.merit(grown) > -np.inf else ()

    def _improved(self, rules: Subset, size: int) -> Subset:
        """With one rule exchanged for another for as long as that helps."""
        while True:
            diagonal, weights, through, gradient, variance = self._fit(rules)
            own, ratio = list(rules), through / diagonal[:, None]
            gradient, variance = gradient + ratio * weights[:, None], variance + ratio * through
            lost = weights**2 / diagonal - self.penalties[own]
            gains = gradient * np.abs(gradient) / variance - self.penalties - lost[:, None]
            room = size - self.size(rules) + self.lengths[own]
            clashes = self.conflicts[own].sum(axis=0) > self.conflicts[own]
            gains[clashes | (self.lengths > room[:, None])] = 0
            for _ in range(EXCHANGES_TRIED):
                out, into = divmod(int(gains.argmax()), len(self.lengths))
                if gains[out, into] <= TIE:
                    return rules
                other = tuple(sorted((*rules[:out], *rules[out + 1 :], into)))
                if self.merit(other) > self.merit(rules) + TIE:
                    break
                gains[out, into] = 0
            else:
                return rules
            rules = other


def conflicts_among(candidates: Sequence[Candidate], n_rows: int) -> Mask:
    """Which two cannot stand in one set: they would leave a narrow band, or say the same twice."""
    cuts = [
        (position, test.column, edge)
        for position, candidate in enumerate(candidates)
        for test in candidate.tests
        for edge in test.edges
    ]
    owners, columns, edges = np.array(cuts).reshape(-1, 3).T
    narrowest = NARROWEST_BANDS[n_rows >= SMALL_TABLE]
    kinds: dict[frozenset[int], int] = {}
    tested = (frozenset(test.column for test in candidate.tests) for candidate in candidates)
    kind = np.array([kinds.setdefault(own, len(kinds)) for own in tested])
    is_and = np.array([len(candidate.tests) > 1 for candidate in candidates])
    conflicts = np.eye(len(candidates), dtype=bool) | ((kind[:, None] == kind) & is_and)
    for column in np.unique(columns):
        own, places = owners[columns == column].astype(np.int64), edges[columns == column]
        apart, outside = np.abs(places[:, None] - places), np.minimum(places, 1 - places)
        in_tails = TAIL_BAND * np.minimum.outer(outside, outside)
        near = apart < np.minimum(narrowest, np.maximum(in_tails, FEWEST_BAND_ROWS / n_rows))
        one, other = np.nonzero(near & ((apart > 0) | (kind[own, None] == kind[own])))
        conflicts[own[one], own[other]] = True
    for column in np.unique(columns):
        steps = [
            position
            for position, (test, *others) in enumerate(own.tests for own in candidates)
            if test.column == column and not others and test.edges and test.may_combine
        ]
        if steps:  # They nest, so that a missing value stands at one place among the values.
            risky = np.array([candidates[step].tests[0].risky for step in steps], dtype=float)
            beyond = risky @ (1 - risky.T) > 0
            conflicts[np.ix_(steps, steps)] |= beyond & beyond.T
    return conflicts
