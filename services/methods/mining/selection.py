"""NSGA-II's space of ORs: the share of rows that they stop, against what that gains."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.methods.mining.covering import Stakes
from rulegrove.services.rules.nsga2 import Subset, children
from rulegrove.services.rules.row_bits import ROWS_PER_WORD, Bits

MIN_WORDS = 200  # So that a small table's rows still differ in their stakes.
CROSSOVER = 0.5
MIN_NEW_SHARE = 0.3  # Of a rule's rows, or it only says again what the others do.


class Selection:
    """Rows of like stakes share a word of bits, so that a sum needs no unpacking."""

    def __init__(
        self, rows: Mask, costs: Numbers, stakes: Stakes, budget: float, max_rules: int
    ) -> None:
        """`rows` is candidates x rows."""
        self._costs, self._budget, self._max_rules = costs, budget, max_rules
        used = np.flatnonzero(rows.any(axis=0))
        scale = np.round(4 * np.log2(np.maximum(stakes.sizes[used], 1e-300)))
        words: list[np.ndarray] = []
        width = int(np.clip(len(used) // MIN_WORDS, 1, ROWS_PER_WORD))
        for alike in (used[scale == step] for step in np.unique(scale)):
            alike = alike[np.argsort(stakes.gains[alike], stable=True)]
            words += np.array_split(alike, -(-len(alike) // width))
        places = np.concatenate(
            [ROWS_PER_WORD * n + np.arange(len(w)) for n, w in enumerate(words)]
        )
        spread = np.zeros((len(rows), ROWS_PER_WORD * len(words)), dtype=bool)
        spread[:, places] = rows[:, np.concatenate(words)]
        self._bits: Bits = np.packbits(spread, axis=1).view(np.uint64)
        means = [(stakes.sizes[word].mean(), stakes.gains[word].mean()) for word in words]
        self._stakes = np.array(means, dtype=np.float32)
        self._sizes = self._sums(self._bits)[:, 0]
        self.figures, self._added = cache(self._figures), cache(self._added_to)

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        return np.array([self.figures(rules) for rules in subsets])[:, ::-1] * [-1, 1]

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> Iterator[Subset]:
        def addition(rules: list[int], rank: int) -> list[int]:
            return self._addition(tuple(rules), rank, is_last=rng.random() < 0.5)

        for parent, child in children(mother, father, rng, CROSSOVER, addition):
            yield self.within_limits(child) or parent

    def within_limits(self, rules: Sequence[int]) -> Subset:
        """Without the rules that add least for their rows."""
        kept = tuple(sorted(set(rules)))
        while kept:
            others = [(*kept[:out], *kept[out + 1 :]) for out in range(len(kept))]
            size, gain = (np.array(self.figures(kept)) - list(map(self.figures, others))).T
            is_echo = size < MIN_NEW_SHARE * self._sizes[list(kept)]
            is_over = self.figures(kept)[0] > self._budget or len(kept) > self._max_rules
            if not is_over and not is_echo.any():
                break
            kept = others[int(np.where(is_echo, -np.inf, gain / (size + 1e-12)).argmin())]
        return kept

    def filled(self, rules: Subset) -> Subset:
        """With rules added or exchanged for as long as that gains within the budget."""
        while True:
            stems = [rules, *((*rules[:out], *rules[out + 1 :]) for out in range(len(rules)))]
            options = [self.within_limits([*s, *self._addition(s, 0, True)]) for s in stems]
            best = max(options, key=lambda option: self.figures(option)[1])
            if self.figures(best)[1] <= self.figures(rules)[1]:
                return rules
            rules = best

    def _addition(self, rules: Subset, rank: int, is_last: bool) -> list[int]:
        """The last rule is to gain most, and any other most for its rows."""
        size, gain = self._added(rules).T
        fits = (size >= MIN_NEW_SHARE * self._sizes) & (
            size <= self._budget - self.figures(rules)[0]
        )
        merit = np.where(fits, (gain - self._costs) / (1 if is_last else size + 1e-12), 0)
        return [
            r for r in np.argsort(-merit, stable=True)[rank : rank + 1].tolist() if merit[r] > 0
        ]

    def _added_to(self, rules: Subset) -> Numbers:
        return self._sums(self._bits & ~self._union(rules))

    def _figures(self, rules: Subset) -> tuple[float, float]:
        """The share stopped, and the gain less the price of the conditions."""
        size, gain = self._sums(self._union(rules)).tolist()
        return size, gain - float(self._costs[list(rules)].sum())

    def _union(self, rules: Subset) -> Bits:
        return np.asarray(np.bitwise_or.reduce(self._bits[list(rules)], axis=0))

    def _sums(self, bits: Bits) -> Numbers:
        return np.asarray(np.bitwise_count(bits).astype(np.float32) @ self._stakes)
