"""Choose among candidates by least squares: a path of growing rule sets, and NSGA-II's space."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.settings.points import PointsSettings
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.rules.nsga2 import Subset, children
from rulegrove.services.runtime.progress import Progress

MIN_WEIGHT = 0.05  # In log-odds, about one and a half points.
MIN_NOVELTY = 0.08  # The share of a rule's variance that the other rules must leave unexplained.
MAX_LIKENESS = 0.5  # The squared correlation of an AND with another rule, or it says that again.
TRIES = 4  # The best change may turn another rule's sign, so a few are tried.
RUNNERS_UP = 4
TIE = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """A set of rules, and what it leaves to each candidate."""

    weights: Numbers  # Rules x outputs.
    variances: Numbers  # Of the weights.
    through: Numbers  # Rules x candidates: each candidate's regression on the rules.
    gradient: Numbers  # Candidates x outputs.
    variance: Numbers
    conflicts: Mask  # Rules x candidates.
    gains: Numbers  # Of each candidate as one more rule, less its cost.


class Selection:
    """On one view of the rows."""

    def __init__(self, pool: Pool, view: int, settings: PointsSettings) -> None:
        self.pool, self._view, self._limits = pool, view, pool.limits
        self._ridge, self._crossover = settings.ridge, settings.crossover
        self._kept_parts = pool.views[view].astype(float)
        self._merits: dict[Subset, float] = {(): 0.0}
        self._follow_pool()

    def size(self, rules: Sequence[int]) -> int:
        return int(self._sizes.take(rules).sum()) if rules else 0

    def weights(self, rules: Sequence[int]) -> Numbers:
        """Rules x outputs."""
        slots = self._slots(rules)
        gram = self._gram[slots[:, None], rules]
        return np.asarray(np.linalg.solve(gram, self._gradients.take(rules, 0)), dtype=float)

    def explained(self, rules: Sequence[int]) -> float:
        return float(np.vdot(self.weights(rules), self._gradients.take(rules, 0)))

    def merit(self, rules: Subset) -> float:
        """The chi-square explained, less costs. Minus infinity for a set that is not allowed."""
        if rules not in self._merits:
            chosen, slots = np.array(rules), self._slots(rules)[:, None]
            gradients = self._gradients.take(chosen, 0)
            weights = np.linalg.solve(self._gram[slots, chosen], gradients)
            signed = _signed(weights)
            is_sound = (
                np.abs(signed).min() >= MIN_WEIGHT
                and np.count_nonzero(self._conflicts[slots, chosen]) == len(rules)
                and self._limits.room(self._lengths.take(chosen).sum(), len(rules)) >= 0
            )
            merit = np.vdot(weights, gradients) - self._costs[(signed < 0) * 1, chosen].sum()
            self._merits[rules] = float(merit) if is_sound else -np.inf
        return self._merits[rules]

    def path(
        self, progress: Progress, propose: Callable[[Subset], None] | None = None
    ) -> list[Subset]:
        """The best set found of size 0, 1, 2, ... or less. `propose` may add to the pool."""
        path: list[Subset] = [()]
        steps = range(1, 1 + (self._limits.max_length if self._limits.counts_conditions else 1))
        for size in range(1, self._limits.max_size + 1):
            progress.raise_if_cancelled()
            if propose and not progress.is_stopped:
                propose(path[-1])
                self._follow_pool()
            grown = [self._with_one_more(path[size - step], step) for step in steps if step <= size]
            best = max(filter(None, (path[-1], *grown)), key=self.merit, default=())
            path.append(best and self._improved(best, size))
            if size > steps[-1] and path[-1] == path[-1 - steps[-1]]:
                break
        # A rule that joined early can become needless, as when an AND takes over from its steps.
        for size in range(len(path) - 2, 0, -1):
            if (
                self.merit(shrunk := self._within(path[size + 1], size))
                > self.merit(path[size]) + TIE
            ):
                path[size] = shrunk and self._improved(shrunk, size)
        return path

    def contenders(self, rules: Subset) -> set[int]:
        """The rules, and the candidates that come nearest to joining or replacing one."""
        gains = np.vstack([self._fit(rules).gains, self._exchanges(rules, self._limits.max_size)])
        best = np.argpartition(-gains, min(RUNNERS_UP, len(self.pool) - 1))[:, :RUNNERS_UP]
        return {*rules, *best[np.isfinite(np.take_along_axis(gains, best, 1))].tolist()}

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        return np.array([(-self.merit(rules), self.size(rules)) for rules in subsets])

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> Iterator[Subset]:
        for parent, child in children(mother, father, rng, self._crossover, self._addition):
            rules = tuple(sorted(child))
            yield rules if rules and self.merit(rules) > -np.inf else parent

    def _follow_pool(self) -> None:
        pool, view = self.pool, self._view
        self._gradients, self._costs = pool.gradients[view], pool.costs[view].T.copy()
        self._lengths = pool.lengths
        self._sizes = pool.lengths if self._limits.counts_conditions else np.ones_like(pool.lengths)
        self._shares = pool.weights[view] / pool.layout.totals[view]
        self._diagonal = pool.weights[view] * (1 - self._shares) + self._ridge
        # The rows of the centred Gram matrix, and of the conflicts, that have been needed so far.
        self._slot_of, self._n_slots = np.full(len(pool), -1), 0
        self._gram, self._conflicts = np.empty((64, len(pool))), np.empty((64, len(pool)), bool)
        self._fit = lru_cache(8)(self._fitted)

    def _slots(self, rules: Sequence[int]) -> Integers:
        chosen, pool = np.array(rules, dtype=np.intp), self.pool
        for rule in chosen[self._slot_of[chosen] < 0].tolist():
            slot = self._slot_of[rule] = self._n_slots
            self._n_slots += 1
            if slot == len(self._gram):
                self._gram = np.concatenate([self._gram] * 2)
                self._conflicts = np.concatenate([self._conflicts] * 2)
            by_chance = pool.weights[self._view, rule] * self._shares
            self._gram[slot] = pool.products(rule) @ self._kept_parts - by_chance
            self._gram[slot, rule] = self._diagonal[rule]
            is_alike = self._gram[slot] ** 2 > MAX_LIKENESS * self._diagonal[rule] * self._diagonal
            is_joined = self._lengths + self._lengths[rule] > 2
            self._conflicts[slot] = pool.conflicts(rule) | (is_alike & is_joined)
        return self._slot_of[chosen]

    def _fitted(self, rules: Subset) -> Fit:
        chosen, slots = np.array(rules, dtype=np.intp), self._slots(rules)
        shared, conflicts = self._gram.take(slots, 0), self._conflicts.take(slots, 0)
        inverse = np.asarray(np.linalg.inv(shared.take(chosen, 1)), dtype=float)
        weights, through = inverse @ self._gradients.take(chosen, 0), inverse @ shared
        variance = np.maximum(self._diagonal - np.einsum("ij,ij->j", through, shared), 1e-9)
        gradient = self._gradients - shared.T @ weights
        room = self._limits.room(self._lengths.take(chosen).sum(), len(rules) + 1)
        gains = self._worth(gradient, variance)
        gains[conflicts.any(axis=0) | (self._lengths > room)] = -np.inf
        return Fit(weights, inverse.diagonal(), through, gradient, variance, conflicts, gains)

    def _worth(self, gradient: Numbers, variance: Numbers) -> Numbers:
        signed = _signed(gradient)
        weight = signed / variance
        worth = signed * weight - np.where(signed > 0, *self._costs)
        worth[(np.abs(weight) < MIN_WEIGHT) | (variance < MIN_NOVELTY * self._diagonal)] = -np.inf
        return np.asarray(worth)

    def _exchanges(self, rules: Subset, size: int) -> Numbers:
        """Rules x candidates: the gain if the candidate takes the rule's place."""
        fit, chosen = self._fit(rules), list(rules)
        ratio = fit.through / fit.variances[:, None]
        gradient = fit.gradient + ratio[:, :, None] * fit.weights[:, None]
        gains = self._worth(gradient, fit.variance + ratio * fit.through)
        gains -= self.losses(rules)[:, None]
        room = self._limits.room(self._lengths[chosen].sum(), len(rules))
        if self._limits.counts_conditions:
            room = min(room, size - self.size(rules))
        is_too_long = self._lengths > room + self._lengths[chosen, None]
        gains[is_too_long | (fit.conflicts.sum(axis=0, dtype=np.uint8) > fit.conflicts)] = -np.inf
        return gains

    def _addition(self, rules: list[int], rank: int) -> list[int]:
        gains = self._fit(tuple(rules)).gains / self._sizes
        ranked = np.argsort(-gains, kind="stable")[rank : rank + 1].tolist()
        return [rule for rule in ranked if gains[rule] > -np.inf]

    def _with_one_more(self, rules: Subset, size: int) -> Subset:
        gains = np.where(self._sizes == size, self._fit(rules).gains, -np.inf)
        for best in _best(gains, 0 if rules else -np.inf):
            if self.merit(grown := tuple(sorted((*rules, best)))) > -np.inf:
                return grown
        return ()

    def _within(self, rules: Subset, size: int) -> Subset:
        """Without the rules that are missed least."""
        while self.size(rules) > size:
            out = int(np.argmin(self.losses(rules) / self._sizes.take(rules)))
            rules = (*rules[:out], *rules[out + 1 :])
        return rules

    def losses(self, rules: Subset) -> Numbers:
        """Per rule, the fall in merit if it goes."""
        fit = self._fit(rules)
        signed = _signed(fit.weights)
        return np.asarray(signed**2 / fit.variances - np.where(signed > 0, *self._costs[:, rules]))

    def _improved(self, rules: Subset, size: int) -> Subset:
        """With one rule exchanged for another for as long as that helps."""
        for best in _best(self._exchanges(rules, size).ravel(), TIE):
            out, into = divmod(best, len(self._lengths))
            other = tuple(sorted({*rules[:out], *rules[out + 1 :], into}))
            if self.merit(other) > self.merit(rules) + TIE:
                return self._improved(other, size)
        return rules


def _best(gains: Numbers, floor: float) -> Iterator[int]:
    """The positions of the highest few above the floor. It uses up the gains."""
    for _ in range(TRIES):
        if gains[best := int(gains.argmax())] > floor:
            yield best
            gains[best] = -np.inf


def _signed(values: Numbers) -> Numbers:
    """Along the last axis: one output as it is, and of several their length."""
    return values[..., 0] if values.shape[-1] == 1 else np.linalg.norm(values, axis=-1)
