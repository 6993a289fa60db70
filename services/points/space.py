"""Subsets of a shortlist of candidates, as NSGA-II sees them."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.arrays import Numbers
from models.points_settings import PointsSettings
from services.points.pool import Pool
from services.rules.nsga2 import Subset


class RuleSpace:
    """Objectives: the loss with a charge per condition, and the number of rules."""

    def __init__(self, pool: Pool, shortlist: Sequence[int], settings: PointsSettings) -> None:
        self.shortlist = list(shortlist)
        self._limits, self._settings = pool.limits, settings
        self._gram = pool.gram(shortlist, shortlist) + settings.ridge * np.eye(len(shortlist))
        self._pull = pool.pull[self.shortlist]
        self._signs = pool.signs[self.shortlist]
        self._lengths = pool.lengths[self.shortlist]
        self._charge = 0.01 * (self._pull**2 / self._gram.diagonal()).max()

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        return np.array([(self._loss(list(subset)), len(subset)) for subset in subsets])

    def weights(self, subset: Sequence[int]) -> Numbers:
        """Log-odds per rule. One whose sign would contradict its own bad rate gets 0."""
        rules, weights = np.array(subset), np.zeros(len(subset))
        used = np.arange(len(subset))
        while used.size:
            some = rules[used]
            fitted = np.linalg.solve(self._gram[some[:, None], some], self._pull[some])
            agreement = fitted * self._signs[some]
            if agreement.min() >= 0:
                weights[used] = fitted
                break
            used = np.delete(used, agreement.argmin())
        return weights

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> Iterator[Subset]:
        for own, other in ((mother, father), (father, mother)):
            rules = set(own)
            if rng.random() < self._settings.crossover:
                differing = sorted(rules ^ set(other))
                rules ^= {rule for rule in differing if rng.random() < 0.3}
            child = sorted(rules)
            move = rng.integers(3)  # Drop, swap or add.
            if child and move < 2:
                child.pop(rng.integers(len(child)))
            if move > 0 or not child:
                child = self.extended(child, int(rng.geometric(0.4)) - 1)
            yield self.within_limits(child)

    def extended(self, rules: list[int], rank: int = 0) -> list[int]:
        """With the rule that lowers the loss most, or a lower ranked one."""
        shared = self._gram[rules]
        through = np.linalg.inv(shared[:, rules]) @ shared
        pull = self._pull - self._pull[rules] @ through
        spread = np.maximum(self._gram.diagonal() - (through * shared).sum(axis=0), 1e-9)
        gains = pull * np.abs(pull) * self._signs / spread - self._charge * self._lengths
        gains[rules] = -np.inf
        gains[self._lengths > self._limits.max_conditions - self._lengths[rules].sum()] = -np.inf
        best = int(np.argsort(-gains, kind="stable")[min(rank, len(gains) - 1)])
        return [*rules, best] if gains[best] > -np.inf else rules or [int(self._lengths.argmin())]

    def within_limits(self, rules: list[int]) -> Subset:
        """Without the rules that are missed least, until the limits are kept."""
        limits, rules = self._limits, sorted(rules)
        while len(rules) > limits.max_rules or self._lengths[rules].sum() > limits.max_conditions:
            inverse = np.linalg.inv(self._gram[np.ix_(rules, rules)])
            missed = (inverse @ self._pull[rules]) ** 2 / inverse.diagonal()
            rules.pop(int(missed.argmin()))
        return tuple(rules)

    def _loss(self, rules: list[int]) -> float:
        explained = self.weights(rules) @ self._pull[rules]
        return float(self._charge * self._lengths[rules].sum() - explained)
