"""What one view of the rows shows of a column by itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers


@dataclass(frozen=True, eq=False)
class Counts:
    """Per code."""

    totals: Numbers
    outcomes: Numbers  # Codes x outputs.
    variance: float  # Of one row's outcome.
    prior_rows: float  # A code's rate is pulled to the average as if by so many rows.
    is_telling: bool  # The column tells more than chance would.
    signal: float  # The chi-square of all columns together.

    @cached_property
    def excess(self) -> Numbers:
        return self.outcomes - np.outer(self.totals, self.outcomes.sum(axis=0) / self.totals.sum())

    def strengths(self, inside: Mask) -> Numbers:
        """Sets x outputs: by how many standard errors each set of codes is above the others."""
        totals = self.totals[: inside.shape[1]]
        excess, whole = self.excess[: len(totals)], max(totals.sum(), 1e-9)
        share = inside @ totals / whole
        error = np.sqrt(np.maximum(self.variance * whole * share * (1 - share), 1e-9))
        return np.asarray((inside @ excess - np.outer(share, excess.sum(axis=0))) / error[:, None])

    def ranked(self, codes: Integers, output: int = 0) -> Integers:
        """Riskiest first."""
        rates = self.excess[codes, output] / (self.totals[codes] + self.prior_rows)
        return codes[np.argsort(-rates.round(7), kind="stable")]
