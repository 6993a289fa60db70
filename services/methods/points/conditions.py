"""Every condition that a rule may have, by number."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import block_diag, csr_array

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.methods.points.columns import SMALL_TABLE, Column
from rulegrove.services.methods.points.offers import SIGNS, Offer
from rulegrove.services.rules.boxes import Box, Side, code_set

Candidate = tuple[int, ...]  # The conditions of a rule, rising, and at most one per column.
NONE = -1  # Fills the places that a short rule lacks. Arrays end in an entry for it.
# The share of the rows between two cuts of a column, in a small table and in a large one. Towards
# the column's ends, a share of the rows beyond the cuts is enough.
NARROWEST_GAPS = (0.2, 0.06)
TAIL_GAP = 0.6
MIN_GAP_ROWS = 40


class Conditions:
    """All columns' offers in one run."""

    def __init__(
        self, columns: Sequence[Column], offers: Sequence[Offer], guarded: Collection[str]
    ) -> None:
        """In the `guarded` columns, a blank earns nothing."""
        self.columns, self._offers = columns, offers
        self._starts = np.cumsum([0, *(len(offer.passes) for offer in offers)])
        self.column = np.append(np.repeat(np.arange(len(offers)), np.diff(self._starts)), NONE)
        # Conditions x the codes of all columns.
        self.passes = csr_array(block_diag([offer.passes for offer in offers], dtype=np.float32))
        free = np.zeros((len(offers[0].costs), 1, len(SIGNS)))
        self.costs = np.concatenate([*(offer.costs for offer in offers), free], axis=1)
        self.plain = np.flatnonzero(np.concatenate([offer.is_plain for offer in offers]))
        self._sides: list[Side] = [
            (column, code_set(passes))
            for column, offer in enumerate(offers)
            for passes in offer.passes
        ]
        self._numbers = {side: number for number, side in enumerate(self._sides)}
        # Conditions x SIGNS: the same with a blank on the risky side, or NONE if there is none.
        self.cautious = np.tile(np.append(np.arange(len(self)), NONE)[:, None], len(SIGNS))
        for number, (position, codes) in enumerate(self._sides):
            column = columns[position]
            if column.name in guarded and not column.scarce[column.bins.missing_code]:
                blank = 1 << column.bins.missing_code
                sides = (position, codes | blank), (position, codes & ~blank)
                self.cautious[number] = [self._numbers.get(side, NONE) for side in sides]

    def __len__(self) -> int:
        return len(self._sides)

    def box(self, candidate: Candidate) -> Box:
        return tuple(self._sides[condition] for condition in candidate)

    def spellings(self, candidate: Candidate) -> list[Candidate]:
        """In an AND a blank stands on the risky side, since no other rule could make up for it."""
        if len(candidate) == 1:
            return [candidate]
        found = self.cautious[list(candidate)].T.tolist()
        return [tuple(conditions) for conditions in found if NONE not in conditions]

    def of_column(self, column: int) -> slice:
        return slice(*self._starts[column : column + 2])

    def opposite(self, condition: int) -> int | None:
        """None for a band, whose outside is no interval."""
        column, codes = self._sides[condition]
        return self._numbers.get((column, codes ^ (1 << self.columns[column].n_codes) - 1))

    def nearest(self, column: int, passing: Numbers) -> Integers:
        """For tests made elsewhere. `passing` is tests x codes: the share of rows that pass."""
        rows, passes = self.columns[column].rows, self._offers[column].passes
        if not len(passes):
            return np.full(len(passing), NONE)
        differing = ((1 - 2 * passing) * rows) @ passes.T
        return np.asarray(self._starts[column] + differing.argmin(axis=1))

    def differences(self, condition: int) -> Numbers:
        """Per condition, the rows on which it differs from this one. Infinite on other columns."""
        column, found = self.column[condition], np.full(len(self) + 1, np.inf)
        passes = self._offers[column].passes
        differs = passes != passes[condition - self._starts[column]]
        found[self.of_column(column)] = differs @ self.columns[column].rows
        return found

    def clashes(self, condition: int) -> Mask:
        """Which cannot be a rule beside it: they would leave a narrow band, or fail to nest.

        Steps nest, so that a blank or a category stands at one place among the values.
        """
        column, offer = self.columns[self.column[condition]], self._offers[self.column[condition]]
        among, n_rows = self.of_column(self.column[condition]), column.rows.sum()
        edges = offer.edges[condition - among.start][:, None, None]
        outside = np.minimum(np.minimum(edges, 1 - edges), np.minimum(offer.edges, 1 - offer.edges))
        in_tails = np.maximum(TAIL_GAP * outside, MIN_GAP_ROWS / n_rows)
        narrowest = np.minimum(NARROWEST_GAPS[int(n_rows >= SMALL_TABLE)], in_tails)
        is_near = (np.abs(edges - offer.edges) < narrowest).any(axis=(0, 2))

        def crosses(codes: Mask | slice) -> Mask:
            passes, own = offer.passes[:, codes], offer.passes[condition - among.start, codes]
            cells = [side @ others for side in (passes, ~passes) for others in (own, ~own)]
            return np.asarray(np.all(cells, axis=0))

        found = np.zeros(len(self) + 1, dtype=bool)
        found[among] = is_near | (crosses(~column.scarce) & ~crosses(slice(column.n_ordered)))
        return found
