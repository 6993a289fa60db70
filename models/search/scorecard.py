"""A scorecard's bins and their counts. Its points are in the rule sets of the front."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from rulegrove.models.arrays import Numbers, require
from rulegrove.models.rules import Condition
from rulegrove.models.settings.scorecard import Binning

EMPTY_CELL = 0.5  # Added to both counts of a bin that lacks good or bad rows.


@dataclass(frozen=True, slots=True)
class Bin:
    """Counts are of training rows. `goods` and `bads` are weighted; `rows` is not."""

    condition: Condition
    rows: int
    goods: float
    bads: float

    def __post_init__(self) -> None:
        require(all(0 <= n < np.inf for n in (self.rows, self.goods, self.bads)), "counts")

    @property
    def bad_rate(self) -> float:
        return self.bads / (self.goods + self.bads) if self.goods + self.bads else np.nan


class Exclusion(StrEnum):
    """Why a column is in no scorecard of the front."""

    BY_USER = "by_user"
    ONE_BIN = "one_bin"
    LOW_INFORMATION = "low_information"
    WRONG_SIGN = "wrong_sign"
    LIMIT = "limit"


@dataclass(frozen=True, slots=True)
class BinnedColumn:
    """The ordinary bins come first, as `binning` has them; then one for each of `apart`."""

    column: str
    binning: Binning
    apart: tuple[float | None, ...]  # Special codes, and None for the missing value.
    bins: tuple[Bin, ...]
    exclusion: Exclusion | None = None

    def __post_init__(self) -> None:
        require(len(self.bins) == self.binning.n_bins + len(self.apart), "one count per bin")

    @property
    def woe(self) -> Numbers:
        """Each bin's weight of evidence, ln(share of goods / share of bads): higher is safer."""
        goods, bads = self._shares()
        return np.log(goods / bads)

    @property
    def information(self) -> Numbers:
        """What each bin adds to the information value."""
        goods, bads = self._shares()
        return (goods - bads) * np.log(goods / bads)

    @property
    def information_value(self) -> float:
        return float(self.information.sum())

    def _shares(self) -> tuple[Numbers, Numbers]:
        counts = np.array([(own.goods, own.bads) for own in self.bins], dtype=float)
        lacks_one = (counts == 0).any(axis=1, keepdims=True)
        shares = (counts + EMPTY_CELL * lacks_one) / np.maximum(counts.sum(axis=0), EMPTY_CELL)
        shares[counts.sum(axis=1) == 0] = 1.0  # A bin without rows is no evidence.
        return shares[:, 0], shares[:, 1]


@dataclass(frozen=True, slots=True)
class Scorecard:
    columns: tuple[BinnedColumn, ...]  # Every input column, highest information value first.
    coefficients: tuple[dict[str, float], ...]  # Per member of the front, by column.
