"""Subsets of the candidates: how they vote, what they cost and how they breed."""

from collections.abc import Iterable, Sequence

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.errors import NoRulesError
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.data.metrics import auc_of_counts
from rulegrove.services.methods.vote.candidates import NO_RULES, Candidate
from rulegrove.services.methods.vote.rows import SearchRows
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.scoring import vote_score
from rulegrove.services.runtime.progress import Progress

CELLS_PER_BATCH = 50_000  # Subsets x rows that are scored at once, and still fit in the cache.
GUIDED_GAINS = 3  # Rules gained per rule lost, so that the accurate end of the front can grow.


class VoteSpace:
    """Minimises 1 - AUC, and the subset's share of all the candidates' conditions."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        rows: SearchRows,
        settings: RuleSettings,
        progress: Progress,
    ) -> None:
        if not candidates:
            raise NoRulesError(NO_RULES)
        self.candidates, self.rows = candidates, rows
        self._settings, self._progress = settings, progress
        self._packed = rows.packed(rule.rows for rule in candidates)
        self._says_bad = [rule.predicts_bad for rule in candidates]
        self._lengths = [rule.length for rule in candidates]
        self._total_length = sum(self._lengths)
        margins = np.cumsum([2 * rule.correct - rule.matched + 1 for rule in candidates])
        self._cumulative_chances = margins / margins[-1]

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        errors: list[float] = []
        size = max(CELLS_PER_BATCH // len(self.rows), 1)
        for start in range(0, len(subsets), size):
            self._progress.raise_if_cancelled()
            batch = subsets[start : start + size]
            errors.extend(self.errors(self._votes(batch, True), self._votes(batch, False)))
        return np.column_stack([errors, [self.length(s) / self._total_length for s in subsets]])

    def errors(self, bad_votes: Integers, good_votes: Integers) -> Numbers:
        """From subsets x rows votes. They give few distinct scores, so counting beats sorting."""
        width = int(good_votes.max()) + 1
        possible = vote_score(np.arange(bad_votes.max() + 1.0)[:, None], np.arange(float(width)))
        scores, level = np.unique(possible.ravel(), return_inverse=True)
        cells = 2 * level.take(bad_votes * width + good_votes) + self.rows.bad
        counts = (np.bincount(own, minlength=2 * len(scores)).astype(float) for own in cells)
        return np.array([1 - auc_of_counts(both[::2], both[1::2]) for both in counts])

    def length(self, subset: Iterable[int]) -> int:
        return sum(map(self._lengths.__getitem__, subset))

    def drawn(self, count: int, weights: Numbers, rng: np.random.Generator) -> list[Subset]:
        """Subsets for the first population. A candidate's chance follows its weight."""
        n = len(self.candidates)
        size, chances = (
            min(self._settings.vote.first_rules, max(1, n // 2)),
            weights / weights.sum(),
        )
        draws = (rng.choice(n, size, replace=False, p=chances).tolist() for _ in range(count))
        return [self.within_limits(draw, rng) for draw in draws]

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> list[Subset]:
        children = [set(mother), set(father)]
        if rng.random() < self._settings.vote.crossover:
            differing = sorted(children[0] ^ children[1])
            swaps = zip(differing, rng.random(len(differing)).tolist(), strict=True)
            swapped = {bit for bit, chance in swaps if chance < 0.5}
            children = [child ^ swapped for child in children]
        return [self.within_limits(self._mutated(child, rng), rng) for child in children]

    def within_limits(self, bits: Iterable[int], rng: np.random.Generator) -> Subset:
        """Drop rules at random until the limits hold. An empty subset gets one rule."""
        kept = sorted(bits) or [int(rng.integers(len(self.candidates)))]
        most_rules = self._settings.max_rules or len(kept)
        most_conditions = self._settings.max_conditions or self._total_length
        while len(kept) > most_rules or self.length(kept) > most_conditions:
            del kept[rng.integers(len(kept))]
        return tuple(kept)

    def _mutated(self, bits: set[int], rng: np.random.Generator) -> set[int]:
        """Bits go off and come on at rates of their own; one rate would only ever add rules."""
        rate, n_off = self._settings.vote.mutation, len(self.candidates) - len(bits)
        chances = zip(sorted(bits), rng.random(len(bits)).tolist(), strict=True)
        kept = {bit for bit, chance in chances if chance * len(bits) >= rate}
        if self._settings.vote.guided_mutation:
            draws = rng.random(rng.poisson(GUIDED_GAINS * rate))
            return kept.union(np.searchsorted(self._cumulative_chances, draws).tolist())
        added: set[int] = set()
        n_added = rng.binomial(n_off, min(rate / n_off, 1.0)) if n_off else 0
        while len(added) < n_added:
            added |= {int(rng.integers(len(self.candidates)))} - bits
        return kept | added

    def _votes(self, subsets: Sequence[Subset], says_bad: bool) -> Integers:
        votes = np.empty((len(subsets), len(self.rows)), dtype=np.int64)
        for position, subset in enumerate(subsets):
            voters = [i for i in subset if self._says_bad[i] == says_bad]
            matches = self.rows.unpacked(self._packed.take(voters, axis=0))
            votes[position] = matches.sum(axis=0, dtype=np.min_scalar_type(len(voters)))
        return votes
