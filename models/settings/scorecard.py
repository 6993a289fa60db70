"""The settings of the Scorecard method, with the bins that the user set by hand."""

from itertools import pairwise
from typing import Self

from pydantic import Field, model_validator

from rulegrove.models.options import NO_LIMIT, Options, setting
from rulegrove.models.table import category_key

MAX_BINS = 50


class Binning(Options):
    """A column's ordinary bins: cuts for numbers, or groups of categories.

    The missing value (None) and each special code has a bin of its own, unless `joined` pairs it
    with the position of an ordinary bin.
    """

    cuts: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    joined: tuple[tuple[float | None, int], ...] = ()

    @property
    def n_bins(self) -> int:
        return len(self.groups) or len(self.cuts) + 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        keys = [category_key(name) for group in self.groups for name in group]
        if self.cuts and self.groups:
            raise ValueError("bins have cuts or groups, not both")
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError("the cuts must rise")
        if len(set(keys)) < len(keys) or not all(self.groups):
            raise ValueError("each category belongs to one group, and no group is empty")
        if not all(0 <= position < self.n_bins for _, position in self.joined):
            raise ValueError("a value can only join a bin that exists")
        if self.n_bins > MAX_BINS:
            raise ValueError(f"a column has at most {MAX_BINS} bins")
        return self


class ScorecardSettings(Options):
    max_columns: int = setting(
        20, "Maximum columns", "The scorecard uses no more columns.", labels=NO_LIMIT, ge=0, le=200
    )
    max_bins: int = setting(
        8,
        "Maximum bins per column",
        "Missing values and special codes have their bins on top of these.",
        ge=2,
        le=20,
    )
    min_information_value: float = setting(
        0.02,
        "Minimum information value",
        "A column with a lower information value (IV) is left out.",
        ge=0,
        le=1,
    )
    min_bin_share: float = setting(
        0.005,
        "Minimum share in a bin",
        "An automatic bin holds at least this share of the training rows, and 20 rows.",
        advanced=True,
        ge=0,
        le=0.5,
    )
    shrinkage: float = setting(
        30.0,
        "Shrinkage of coefficients",
        "Pulls the columns' coefficients towards their mean, which steadies a small sample. "
        "0 is plain logistic regression.",
        advanced=True,
        ge=0,
        le=10_000,
    )
    bins: dict[str, Binning] = Field(default_factory=dict)  # Only those that the user set.
    use: dict[str, bool] = Field(default_factory=dict)  # Overrules the choice of a column.
