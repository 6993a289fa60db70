"""Subsets of a shortlist of candidates, as NSGA-II sees them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.methods.points.gains import gains_of_adding
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.rules.nsga2 import Subset

EXCHANGE_CHANCE = 0.3  # In a crossover, for each rule that only one parent has.
BEST_CHANCE = 0.5  # That a mutation adds the best rule; else likewise the next best, and so on.


class RuleSpace:
    """Objectives: the loss plus a charge per extra condition, and the number of rules."""

    def __init__(self, pool: Pool, shortlist: list[int], penalty: float, crossover: float) -> None:
        self.shortlist = shortlist
        self._limits, self._crossover = pool.limits, crossover
        self._gram = pool.gram(shortlist)
        self._gradient_sums, self._signs = pool.gradient_sums[shortlist], pool.signs[shortlist]
        self._lengths = pool.lengths[shortlist]
        self._penalties = penalty * (self._lengths - 1) + pool.category_penalties[shortlist]

    def subset_of(self, candidates: Iterable[int]) -> Subset:
        return self._within_limits([self.shortlist.index(candidate) for candidate in candidates])

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        return np.array([(self._loss(list(subset)), len(subset)) for subset in subsets])

    def weights(self, subset: Sequence[int]) -> Numbers:
        """Log-odds per rule. One whose sign would contradict its own bad rate gets 0."""
        rules, weights = np.array(subset), np.zeros(len(subset))
        used = np.arange(len(subset))
        while used.size:
            some = rules[used]
            fitted = np.linalg.solve(self._gram[some[:, None], some], self._gradient_sums[some])
            agreement = fitted * self._signs[some]
            if agreement.min() >= 0:
                weights[used] = fitted
                break
            used = np.delete(used, agreement.argmin())
        return weights

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> Iterator[Subset]:
        for own, child in children(mother, father, rng, self._crossover, self._addition):
            yield self._within_limits(child) or own

    def _addition(self, rules: list[int], rank: int) -> list[int]:
        gram = self._gram
        gains = gains_of_adding(
            rules, gram[rules], gram.diagonal(), self._gradient_sums, self._signs
        )
        room = self._limits.room(self._lengths[rules].sum(), len(rules) + 1)
        possible = np.flatnonzero((gains > -np.inf) & (self._lengths <= max(room, 1)))
        ranking = possible[np.argsort((self._penalties - gains)[possible], kind="stable")]
        return list(ranking[rank : rank + 1].tolist())

    def _within_limits(self, rules: list[int]) -> Subset:
        """Without the rules that are missed least, until the limits are kept."""
        rules = sorted(rules)
        while not self._limits.allows(self._lengths[rules].sum(), len(rules)):
            inverse = np.linalg.inv(self._gram[np.ix_(rules, rules)])
            loss_rises = (inverse @ self._gradient_sums[rules]) ** 2 / inverse.diagonal()
            rules.pop(int((loss_rises - self._penalties[rules]).argmin()))
        return tuple(rules)

    def _loss(self, rules: list[int]) -> float:
        return float(
            self._penalties[rules].sum() - self.weights(rules) @ self._gradient_sums[rules]
        )


def children(
    mother: Subset,
    father: Subset,
    rng: np.random.Generator,
    crossover: float,
    addition: Callable[[list[int], int], list[int]],
) -> Iterator[tuple[Subset, list[int]]]:
    """Each parent with its child. `addition` gives the best rule to add, or a later rank's."""
    for own, other in ((mother, father), (father, mother)):
        rules = set(own)
        if rng.random() < crossover:
            differing = sorted(rules.symmetric_difference(other))
            rules ^= {rule for rule in differing if rng.random() < EXCHANGE_CHANCE}
        child = sorted(rules)
        drops, adds = ((True, False), (True, True), (False, True))[rng.integers(3)]
        if drops and child:
            child.pop(rng.integers(len(child)))
        if adds:
            child += addition(child, int(rng.geometric(BEST_CHANCE)) - 1)
        yield own, child
