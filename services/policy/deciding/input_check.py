"""Compare a file's columns with their training values, to catch another unit or a lost column.

A population drifts by a little; these checks fire only on what no population does. They keep
counts alone, so their memory does not grow with the file.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.table import Kind, Table, category_key, kind_of
from rulegrove.services.runtime.phrases import listing, quoted

CHANCE = 1e-4  # An alarm needs a count that training's own share would reach more rarely than this.
MAX_TRAINING_ROWS = 100_000
FAR = 5  # Times beyond nearly all training values.
FAR_SHARE = 0.1
MOVED = 8  # Times the training median. Months for years are 12.
MIN_ROWS_FOR_A_MEDIAN = 30
MIN_DISTINCT_FOR_A_UNIT = 20
UNSEEN_SHARE = 0.3


class InputCheck:
    def __init__(self, table: Table, dataset: Dataset, columns: Iterable[str]) -> None:
        rows = dataset.development_rows
        rows = rows[:: max(len(rows) // MAX_TRAINING_ROWS, 1)]
        bins = {column.column: column for column in dataset.bins}
        checks = {Kind.NUMBER: _NumberCheck, Kind.CATEGORY: _CategoryCheck}
        self._checks = [
            checks.get(kind_of(table.frame[name]), _Check)(table.frame[name], rows, bins.get(name))
            for name in columns
        ]

    def add(self, frame: pd.DataFrame) -> None:
        for check in self._checks:
            if check.name in frame:
                check.add(frame[check.name])

    def alarms(self) -> tuple[str, ...]:
        """One sentence for each column that has moved implausibly."""
        return tuple(filter(None, (check.alarm() for check in self._checks)))

    def other_units(self) -> tuple[str, ...]:
        """The alarms that only another unit explains. No rule can decide such values rightly."""
        numbers = (check for check in self._checks if isinstance(check, _NumberCheck))
        return tuple(check.alarm() for check in numbers if check.is_in_other_unit)


def _is_beyond_chance(count: int, rows: int, share: float) -> bool:
    """Ask this last: SciPy takes a while to load, and a sound file never gets so far."""
    from scipy.special import bdtrc

    return count > 0 and bool(bdtrc(count - 1, rows, share) < CHANCE)


class _Check:
    """Missing values. A project without customer data knows only whether training had any."""

    def __init__(self, column: pd.Series, rows: np.ndarray, bins: Bins | None) -> None:
        self.name, self._column = str(column.name), quoted(str(column.name))
        self._training = column.take(rows)
        self._rows = self._missing = 0
        if len(rows):
            self._usual_missing = (self._training.isna().sum() + 1) / (len(rows) + 2)
        else:
            self._usual_missing = 0.8 if bins is None or bins.has_missing else 0.01

    def add(self, values: pd.Series) -> None:
        self._rows += len(values)
        self._missing += int(values.isna().sum())

    def alarm(self) -> str:
        usual, share = self._usual_missing, self._missing / max(self._rows, 1)
        is_common = (share >= 0.95 and usual < 0.7) or (share >= 0.3 and share >= 6 * usual)
        if not ((is_common or share == 1) and _is_beyond_chance(self._missing, self._rows, usual)):
            return ""
        if share == 1:
            return f"{self._column} is wholly empty or unreadable, though the policy uses it."
        return f"{self._column} is missing in {share:.0%} of rows, far more than in training."


class _CategoryCheck(_Check):
    def __init__(self, column: pd.Series, rows: np.ndarray, bins: Bins | None) -> None:
        super().__init__(column, rows, bins)
        known = bins.labels if isinstance(bins, CategoryBins) else column.cat.categories
        self._known = set(map(category_key, known))
        self._unseen = 0
        self._examples: dict[str, None] = {}
        # Categories that were seen once say how often a new one is to be expected.
        self._usual_unseen = ((self._training.value_counts() == 1).sum() + 1) / max(len(rows), 100)

    def add(self, values: pd.Series) -> None:
        super().add(values)
        for category, rows in values.value_counts().items():
            if rows and self._known and category_key(str(category)) not in self._known:
                self._unseen += rows
                if len(self._examples) < 3:
                    self._examples[quoted(str(category)[:40])] = None

    def alarm(self) -> str:
        present = self._rows - self._missing
        is_common = self._unseen >= max(UNSEEN_SHARE, 2 * self._usual_unseen) * present
        if is_common and _is_beyond_chance(self._unseen, present, self._usual_unseen):
            return (
                f"{self._column} has categories that training never saw in "
                f"{self._unseen / self._rows:.0%} of rows, such as {listing([*self._examples])}."
            )
        return super().alarm()


class _NumberCheck(_Check):
    """Sizes are compared without zeros, which are the same in any unit."""

    def __init__(self, column: pd.Series, rows: np.ndarray, bins: Bins | None) -> None:
        super().__init__(column, rows, bins)
        cuts: tuple[float, ...] = ()
        self._codes: tuple[float, ...] = ()
        if isinstance(bins, NumberBins):
            cuts, self._codes = bins.cuts, bins.special_codes
        # Without rows the thresholds stand in: they lie near the quantiles, but miss the tails.
        known = self._ordinary(self._training.to_numpy() if len(rows) else np.array(cuts, float))
        sizes = np.abs(known[known != 0])
        shares = [0.005, 0.05, 0.5, 0.95, 0.995]
        least, low, median, high, most = np.quantile(sizes, shares) if sizes.size else [np.nan] * 5
        self._far = (least / FAR, most * FAR) if len(rows) else (least / FAR**2, most * FAR**2)
        self._moved = min(low, median / MOVED), max(high, median * MOVED)
        signs = np.unique(np.sign(known[known != 0]))
        self._sign = signs[0] if len(signs) == 1 and len(rows) else 0
        self._median = float(np.median(known[known != 0])) if sizes.size else np.nan
        self._usual_zero = (len(known) - len(sizes) + 1) / (len(known) + 2)
        self._is_estimated = not len(rows)
        self._counts: Counter[str] = Counter()
        self._typical = np.nan
        self._is_varied = False  # A what-if file may give everybody one extreme value.

    def _ordinary(self, numbers: Numbers) -> Numbers:
        return numbers.compress(np.isfinite(numbers) & ~np.isin(numbers, self._codes))

    def _count(self, numbers: Numbers) -> dict[str, int]:
        sizes, is_sized = np.abs(numbers), numbers != 0
        return {
            "ordinary": len(numbers),
            "zero": len(numbers) - int(np.count_nonzero(is_sized)),
            "far below": int(np.count_nonzero(is_sized & (sizes < self._far[0]))),
            "far above": int(np.count_nonzero(sizes > self._far[1])),
            "below": int(np.count_nonzero(is_sized & (sizes < self._moved[0]))),
            "above": int(np.count_nonzero(sizes > self._moved[1])),
            "other sign": int(np.count_nonzero(numbers * self._sign < 0)),
        }

    def add(self, values: pd.Series) -> None:
        super().add(values)
        numbers = self._ordinary(values.to_numpy())
        self._counts.update(self._count(numbers))
        if np.isnan(self._typical) and numbers.any():
            self._typical = float(np.median(numbers[numbers != 0]))
        self._is_varied = self._is_varied or len(np.unique(numbers)) >= MIN_DISTINCT_FOR_A_UNIT

    @property
    def is_in_other_unit(self) -> bool:
        sized = self._counts["ordinary"] - self._counts["zero"]
        return self._is_varied and (self._is_most("below", sized) or self._is_most("above", sized))

    def alarm(self) -> str:
        return self._other_unit() or self._zeros() or super().alarm()

    def _other_unit(self) -> str:
        counts, name = self._counts, self._column
        sized = counts["ordinary"] - counts["zero"]
        now, then = _short(self._typical), _short(self._median)
        if self._is_most("below", sized):
            return (
                f"{name} lies far below its training values: typically {now}, against {then}. "
                "Check its unit."
            )
        if self._is_most("above", sized):
            return (
                f"{name} lies far above its training values: typically {now}, against {then}. "
                "Check its unit."
            )
        if counts["other sign"] > sized / 2 and sized >= 5:
            return (
                f"{name} has the opposite sign to its training values: typically {now}, "
                f"against {then}."
            )
        far = counts["far below"] + counts["far above"] + counts["other sign"]
        if far >= FAR_SHARE * sized and _is_beyond_chance(far, sized, 0.02):
            return (
                f"{name} lies far outside its training values in {far / self._rows:.0%} of rows. "
                "Check its unit, and look for a new special code."
            )
        return ""

    def _is_most(self, side: str, sized: int) -> bool:
        if sized >= MIN_ROWS_FOR_A_MEDIAN:
            return self._counts[side] > sized / 2
        return self._counts[f"far {side}"] > 0.75 * sized

    def _zeros(self) -> str:
        """An extract that writes 0 for an unknown value."""
        zeros, rows, usual = self._counts["zero"], self._counts["ordinary"], self._usual_zero
        if self._is_estimated or not zeros:
            return ""
        lost_its_missing = self._usual_missing >= 0.1 and not self._missing
        expected = self._usual_missing / 2 if lost_its_missing else 0.3
        is_everywhere = zeros == rows >= 100 and usual < 0.7
        is_common = zeros / rows >= max(expected, 6 * usual) or is_everywhere
        if is_common and _is_beyond_chance(zeros, rows, usual):
            return (
                f"{self._column} is 0 in {zeros / self._rows:.0%} of rows, against {usual:.0%} in "
                "training. Check whether 0 stands for a missing value."
            )
        return ""


def _short(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.10g}"
