"""How a column becomes small whole codes, and how a set of codes reads as a condition.

The forest sees only the codes. That is why a printed threshold is exactly the one that runs.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Discriminator

from rulegrove.models.arrays import Codes, Mask, require
from rulegrove.models.rules import CategorySet, Interval
from rulegrove.models.table import category_key

MAX_CODES = 256


@dataclass(frozen=True, slots=True)
class NumberBins:
    """Code i holds cuts[i-1] < value <= cuts[i]. Then come missing, and each special code."""

    column: str
    cuts: tuple[float, ...]
    has_missing: bool = False
    special_codes: tuple[float, ...] = ()
    plausible: tuple[float, float] = (-math.inf, math.inf)  # A later value outside gets a warning.
    kind: Literal["number"] = "number"

    def __post_init__(self) -> None:
        require(np.all(np.diff(self.cuts) > 0) and np.isfinite(self.cuts).all(), "rising cuts")
        require(self.n_codes <= MAX_CODES, f"at most {MAX_CODES} bins")

    @property
    def missing_code(self) -> int:
        return len(self.cuts) + 1

    @property
    def n_ordered(self) -> int:
        return self.missing_code

    @property
    def n_codes(self) -> int:
        return self.missing_code + 1 + len(self.special_codes)

    def encode(self, values: pd.Series) -> Codes:
        numbers = values.to_numpy()
        codes = np.searchsorted(self.cuts, numbers).astype(np.uint8)
        codes[np.isnan(numbers)] = self.missing_code
        for code, special in enumerate(self.special_codes, start=self.missing_code + 1):
            codes[numbers == special] = code
        return codes

    def condition(self, allowed: Mask) -> Interval:
        """The condition that passes the allowed codes, whose ordinary bins must be adjacent."""
        ordinary = np.flatnonzero(allowed[: self.missing_code])
        edges = (-math.inf, *self.cuts, math.inf)
        low, high = edges[0], edges[-1]
        if ordinary.size:
            low, high = edges[ordinary[0]], edges[ordinary[-1] + 1]
        also, never = [], []
        for code, special in enumerate(self.special_codes, start=self.missing_code + 1):
            inside = ordinary.size > 0 and low < special <= high
            if allowed[code] and not inside:
                also.append(special)
            elif inside and not allowed[code]:
                never.append(special)
        missing_passes = self.has_missing and bool(allowed[self.missing_code])
        return Interval(
            self.column, low, high, missing_passes, ordinary.size > 0, tuple(also), tuple(never)
        )


@dataclass(frozen=True, slots=True)
class CategoryBins:
    """Code i holds the labels of groups[i]. Groups are ordered by their training outcome."""

    column: str
    groups: tuple[tuple[str, ...], ...]
    missing_code: int
    unseen_code: int  # Where the forest sends a label that training never saw.
    has_missing: bool = False
    kind: Literal["labels"] = "labels"
    n_ordered: int = 0  # If not 0, so many groups come first in an order of their own: A to G.
    lacks_rare: bool = False  # Saving without customer data took the rare labels out.

    def __post_init__(self) -> None:
        require(self.n_codes <= MAX_CODES, f"at most {MAX_CODES} groups of labels")
        require({self.missing_code, self.unseen_code} <= set(range(self.n_codes)), "known groups")
        require(0 <= self.n_ordered <= self.n_codes, "an order among the groups")

    @property
    def n_codes(self) -> int:
        return len(self.groups)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for group in self.groups for label in group)

    def encode(self, values: pd.Series) -> Codes:
        code_of = {category_key(name): i for i, group in enumerate(self.groups) for name in group}
        found = pd.Categorical(values)
        codes = [code_of.get(category_key(label), self.unseen_code) for label in found.categories]
        return np.array([*codes, self.missing_code], dtype=np.uint8)[found.codes]

    def condition(self, allowed: Mask) -> CategorySet:
        """The condition that passes the allowed codes, by the shorter of its two lists."""
        inside = {name for i, group in enumerate(self.groups) if allowed[i] for name in group}
        outside = set(self.labels) - inside
        negated = len(outside) < len(inside)
        names = self.labels if self.n_ordered else sorted(self.labels, key=category_key)
        listed = tuple(name for name in names if (name in inside) != negated)
        missing_passes = self.has_missing and bool(allowed[self.missing_code])
        return CategorySet(self.column, listed, missing_passes, negated)


Bins = Annotated[NumberBins | CategoryBins, Discriminator("kind")]


def label_orders(bins: tuple[Bins, ...]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """The columns whose labels have an order of their own, each with those, lowest first."""
    ordered = (each for each in bins if isinstance(each, CategoryBins) and each.n_ordered)
    return tuple((each.column, sum(each.groups[: each.n_ordered], ())) for each in ordered)


def encode(frame: pd.DataFrame, bins: tuple[Bins, ...]) -> Codes:
    """The rows x columns codes of any frame that has these columns."""
    return np.column_stack([column.encode(frame[column.column]) for column in bins])
