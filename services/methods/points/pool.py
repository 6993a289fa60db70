"""The candidate rules, with the sums that give any subset's loss in any view of the rows."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.methods.points.conditions import NONE, Candidate
from rulegrove.services.methods.points.offers import SIGNS
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.rules.row_bits import Bits
from rulegrove.services.runtime.progress import Progress

CELLS_PER_CHUNK = 500_000


class Pool:
    """Candidates that keep the limits on rows, no two with the same or the opposite rows."""

    def __init__(self, problem: Problem, n_views: int, progress: Progress) -> None:
        self.conditions, self.layout = conditions, layout = problem.conditions, problem.layout
        self.limits, self.views = problem.limits, layout.sample.views[:n_views]
        self._progress, sample, prices = progress, layout.sample, problem.limits.prices
        signals = problem.signals[:n_views]
        self._further = np.array([prices.further_condition.at(own) for own in signals])
        self._against = np.array([prices.against_trend.at(own) for own in signals])
        self._condition_costs = conditions.costs[:n_views]
        self.candidates: list[Candidate] = []
        self.lengths: Integers = np.empty(0, dtype=np.int64)
        self.bits: Bits = np.empty((0, len(layout.bits.everyone)), dtype=np.uint64)
        self.weights = np.empty((n_views, 0))  # Views x candidates: that of their rows.
        self.gradients = np.empty((n_views, 0, sample.outcome.shape[1]))
        self.costs = np.empty((n_views, 0, len(SIGNS)))
        excess = sample.weights * (sample.outcome - sample.average)[:, 0]
        counted = map(
            layout.spread, (sample.stands_for, sample.weights / sample.weights.sum(), excess)
        )
        self._per_bit = np.column_stack([*counted, *layout.gradients[:n_views]]).astype(np.float32)
        self._alone: Integers = np.empty(0, dtype=np.int64)  # The condition of a rule of one.
        self._positions: dict[Candidate, int | None] = {}
        self._by_rows: dict[bytes, int] = {}
        self._products: dict[int, Numbers] = {}
        self._clashes: dict[int, Mask] = {}

    def __len__(self) -> int:
        return len(self.candidates)

    def bits_of(self, candidate: Candidate) -> Bits:
        return self.layout.bits.of(self.conditions.box(candidate))

    def add(self, candidates: Iterable[Iterable[int]]) -> list[int]:
        """The positions of those that are allowed. Of equivalent ones, the first is kept."""
        given = dict.fromkeys(tuple(sorted(candidate)) for candidate in candidates)
        wanted = dict.fromkeys(chain.from_iterable(map(self.conditions.spellings, given)))
        new = [
            candidate
            for candidate in sorted(wanted, key=len)
            if candidate not in self._positions and 0 < len(candidate) <= self.limits.max_length
        ]
        if new:
            self._positions |= dict.fromkeys(new)
            self._extend(new, np.array([self.bits_of(candidate) for candidate in new]))
        return [
            found for candidate in wanted if (found := self._positions.get(candidate)) is not None
        ]

    def products(self, rule: int) -> Numbers:
        """Candidates x parts: the weight of the rows that each shares with this one."""
        known = self._products.get(rule, np.empty((0, self.views.shape[1]), dtype=np.float32))
        if len(known) < len(self):
            self._progress.raise_if_cancelled()
            shared = self.layout.weights_by_part(self.bits[len(known) :] & self.bits[rule])
            known = self._products[rule] = np.concatenate([known, shared])
        return known

    def conflicts(self, rule: int) -> Mask:
        """Who cannot stand in one set with it, itself included."""
        found = np.zeros(len(self), dtype=bool)
        if (condition := self._alone[rule]) != NONE:
            if rule not in self._clashes:
                self._clashes[rule] = self.conditions.clashes(condition)
            found = self._clashes[rule][self._alone]
        found[rule] = True
        return found

    def _extend(self, candidates: list[Candidate], bits: Bits) -> None:
        layout, step, chunks = self.layout, max(CELLS_PER_CHUNK // len(self._per_bit), 1), []
        for start in range(0, len(bits), step):
            self._progress.raise_if_cancelled()
            chunks.append(
                layout.bits.masks(bits[start : start + step]).astype(np.float32) @ self._per_bit
            )
        sums = np.concatenate(chunks, dtype=float)
        rows, coverage, excess = sums[:, :3].T
        missed = layout.sample.stands_for.sum() - rows
        is_allowed = np.minimum(rows, missed) > self.limits.min_rows - 0.5
        kept = []
        for new in np.flatnonzero(is_allowed & (coverage >= self.limits.min_coverage)).tolist():
            key = (bits[new] ^ layout.bits.everyone if bits[new, 0] & 1 else bits[new]).tobytes()
            position = self._positions[candidates[new]] = self._by_rows.setdefault(key, len(self))
            if position == len(self):
                self.candidates.append(candidates[new])
                kept.append(new)
        members = np.full((len(kept), self.limits.max_length), NONE)
        for row, new in zip(members, kept, strict=True):
            row[: len(candidates[new])] = candidates[new]
        lengths = np.count_nonzero(members != NONE, axis=1)
        # An AND, too, should be riskier in its own rows if it adds points.
        is_against = (lengths > 1)[:, None] & (np.outer(excess[kept], SIGNS) <= 0)
        costs = self._condition_costs[:, members].sum(axis=2)
        costs += np.multiply.outer(self._further, lengths - 1)[:, :, None]
        costs += np.multiply.outer(self._against, is_against)
        spares_blank = (self.conditions.cautious[members] != members[:, :, None]).any(axis=1)
        costs[:, spares_blank & (lengths > 1)[:, None]] = np.inf
        gradients = sums[kept, 3:].reshape(len(kept), *self.gradients.shape[::2]).swapaxes(0, 1)
        weights = self.views @ layout.weights_by_part(bits[kept]).astype(float).T
        self.lengths = np.append(self.lengths, lengths)
        self._alone = np.append(self._alone, np.where(lengths == 1, members[:, 0], NONE))
        self.bits = np.concatenate([self.bits, bits[kept]])
        self.weights = np.concatenate([self.weights, weights], axis=1)
        self.gradients = np.concatenate([self.gradients, gradients], axis=1)
        self.costs = np.concatenate([self.costs, costs], axis=1)
