"""Cover rows rule by rule, where each row that is stopped has a price.

Rules start from the trees' paths and from a beam of conditions. Then each condition is moved,
exchanged or dropped beside all the other rules, for as long as that pays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.methods.mining.problem import MiningProblem
from rulegrove.services.methods.points.conditions import Candidate
from rulegrove.services.methods.points.refining import Histograms
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.rules.row_bits import RowBits
from rulegrove.services.runtime.progress import Progress

BEAM = 5
PATHS_TRIED = 3
STARTS_REFINED = 3
SWEEPS = 2
CONDITION_PRICE = 0.002  # A share of what the whole budget is expected to gain.
MIN_PRICE_ROWS = 0.3
AGAINST_TREND = 6.0  # So many times dearer is a condition that its own rows do not support.


@dataclass(frozen=True, eq=False)
class Stakes:
    """Per row of the sample. Sizes add up to 1."""

    sizes: Numbers
    gains: Numbers


class Candidates:
    """What the coverings of all views share."""

    def __init__(self, problem: MiningProblem, paths: TreePaths) -> None:
        self.problem, self.paths, self.conditions = problem, paths, problem.conditions
        self.bits = RowBits(problem.codes, problem.sample.rows)
        self.histograms = Histograms(self.conditions, self.bits)
        costs = self.conditions.costs[0, :-1, problem.side]
        self.dearness = np.where(np.isinf(costs), np.inf, np.where(costs > 0, AGAINST_TREND, 1))
        limits = problem.limits
        self.min_size = max(limits.min_rows / len(problem.goal.rows), limits.min_coverage)
        self.rows = cache(self._rows)
        from_trees = paths.candidates(limits.max_length)
        self.from_trees = [c for c in from_trees if np.isfinite(self.dearness[list(c)]).all()]
        masks = np.array([self._rows(c) for c in self.from_trees], dtype=bool)
        self.tree_rows = masks.reshape(-1, len(self.bits))

    def _rows(self, candidate: Candidate) -> Mask:
        return self.bits.masks(self.bits.of(self.conditions.box(candidate)))


class Covering:
    def __init__(
        self, candidates: Candidates, stakes: Stakes, budget: float, progress: Progress
    ) -> None:
        self._candidates, self._stakes, self._progress = candidates, stakes, progress
        self._values = np.array([stakes.sizes, stakes.gains], dtype=np.float32)
        self.average = float(stakes.gains.sum())
        rates = stakes.gains / np.maximum(stakes.sizes, 1e-300)
        order = np.argsort(-rates, kind="stable")
        best = order[: 1 + np.searchsorted(np.cumsum(stakes.sizes[order]), budget)]
        self.top_rate = float(stakes.gains[best].sum() / stakes.sizes[best].sum())
        a_row = MIN_PRICE_ROWS / len(candidates.problem.goal.rows)
        self.prices = candidates.dearness * self.top_rate * max(CONDITION_PRICE * budget, a_row)
        self.tried: dict[Candidate, None] = {}  # Every rule that was best at some step.

    def rules_at(self, price: float) -> list[Candidate]:
        """The rules that gain most, if the rows that they stop cost `price` in all."""
        rules: list[Candidate] = []
        for _ in range(SWEEPS):
            for place in range(len(rules)):
                rules[place] = self._refined(rules[place], self._open(rules, place), price)[1]
            rules = list(filter(None, rules))
            while len(rules) < self._candidates.problem.limits.max_rules:
                if not (rule := self._new_rule(self._open(rules), price)):
                    break
                rules.append(rule)
        return rules

    def stopped(self, rules: Sequence[Candidate]) -> Mask:
        return ~self._open(rules)

    def _open(self, rules: Sequence[Candidate], but: int | None = None) -> Mask:
        is_open = np.ones(len(self._stakes.sizes), dtype=bool)
        for place, rule in enumerate(rules):
            if rule and place != but:
                is_open &= ~self._candidates.rows(rule)
        return is_open

    def _new_rule(self, is_open: Mask, price: float) -> Candidate:
        self._progress.raise_if_cancelled()
        length, beam = self._candidates.problem.limits.max_length, [Candidate()]
        starts: list[tuple[float, Candidate]] = []
        for depth in range(1, length + 1):
            # A rule that will be narrowed further is judged at a lower price.
            lenient = self.average + (price - self.average) * (depth + 0.5) / (length + 0.5)
            found: dict[Candidate, float] = {}
            for stem in beam:
                sums = self._sums_with(stem, is_open)
                worth = self._worths(stem, sums, price)
                starts.append((float(worth.max()), tuple(sorted((*stem, int(worth.argmax()))))))
                worth = self._worths(stem, sums, lenient)
                for _ in range(BEAM if depth == 1 else 2):
                    if worth[best := int(worth.argmax())] > -np.inf:
                        found[tuple(sorted((*stem, best)))] = float(worth[best])
                        columns = self._candidates.conditions
                        worth[columns.of_column(columns.column[best])] = -np.inf
            beam = sorted(found, key=lambda rule: -found[rule])[:BEAM]
        ranked = [rule for worth, rule in sorted(set(starts), reverse=True) if worth > -np.inf]
        chosen = list(dict.fromkeys(ranked))[:STARTS_REFINED]
        net = (self._values[1] - (price + self.average) / 2 * self._values[0]) * is_open
        best_paths = np.argsort(-np.einsum("ij,j->i", self._candidates.tree_rows, net), stable=True)
        chosen += [self._candidates.from_trees[path] for path in best_paths[:PATHS_TRIED]]
        refined = (self._refined(rule, is_open, price) for rule in dict.fromkeys(chosen))
        return max(refined, default=(0.0, ()))[1]

    def _refined(self, rule: Candidate, is_open: Mask, price: float) -> tuple[float, Candidate]:
        """With its worth. Empty if even then it does not pay."""
        worth, seen = self._worth(rule, is_open, price), set[Candidate]()
        while True:
            stems = [tuple(other for other in rule if other != one) for one in rule]
            options = [(self._worth(stem, is_open, price), stem) for stem in stems if stem]
            stems += [rule] * (len(rule) < self._candidates.problem.limits.max_length)
            for stem in (stem for stem in stems if stem not in seen):
                worths = self._worths(stem, self._sums_with(stem, is_open), price)
                best = int(worths.argmax())
                options.append((float(worths[best]), tuple(sorted((*stem, best)))))
            seen.update(stems)
            self.tried |= {option: None for gain, option in options if gain > 0}
            if not options or (better := max(options))[0] <= worth + 1e-9:
                break
            worth, rule = better
        self.tried |= {rule: None} if worth > 0 else {}
        return (worth, rule) if worth > 0 else (0.0, ())

    def _worth(self, rule: Candidate, is_open: Mask, price: float) -> float:
        size, gain = self._values @ (self._candidates.rows(rule) & is_open)
        is_large = size >= self._candidates.min_size - 1e-7
        return float(gain - price * size - self.prices[list(rule)].sum()) if is_large else -np.inf

    def _sums_with(self, stem: Candidate, is_open: Mask) -> Numbers:
        """Conditions x (size, gain), of the stem's open rows that pass each."""
        rows = np.flatnonzero(self._candidates.rows(stem) & is_open)
        if not rows.size:
            return np.zeros((len(self.prices), 2))
        return self._candidates.histograms.of(self._values[:, rows], rows)

    def _worths(self, stem: Candidate, sums: Numbers, price: float) -> Numbers:
        shared, (size, gain) = self._candidates, sums.T
        worth = gain - price * size - self.prices - self.prices[list(stem)].sum()
        is_allowed = shared.paths.may_join(stem) & (size >= shared.min_size - 1e-7)
        return np.where(is_allowed, worth, -np.inf)
