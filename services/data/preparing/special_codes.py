"""Numbers that stand for something else, such as -9 for "no bureau record"."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import ALL_COLUMNS, DataSettings
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.runtime.phrases import quoted

MAX_SPECIAL_CODES = 20
MAX_FOUND_AT_ONE_END = 9
LEAST_ROWS = 5  # Fewer alike may be chance.
LEAST_ORDINARY_VALUES = 8  # Among fewer, a value far from the others is one more step of a scale.
LEAST_SHARING_COLUMNS = 3


@dataclass(frozen=True, slots=True)
class SpecialCodes:
    declared: tuple[float, ...] = ()
    found: tuple[float, ...] = ()

    @property
    def all(self) -> tuple[float, ...]:
        return tuple(sorted({*self.declared, *self.found}))


def parse_special_codes(text: str) -> tuple[float, ...]:
    parts = re.findall(r"[^,;\s]+", text.replace("−", "-"))
    try:
        codes = {float(part) for part in parts}
    except ValueError:
        codes = {math.nan}
    if not all(map(math.isfinite, codes)):
        raise InputError(f"Special codes are numbers, such as -9, -8, 999; not {quoted(text)}.")
    return tuple(sorted(codes))


def special_codes(
    table: Table, settings: DataSettings, columns: Sequence[str], rows: Integers
) -> dict[str, SpecialCodes]:
    """For each number column, by these rows. A column's own list, even an empty one, is final."""
    names = [name for name in columns if kind_of(table.frame[name]) is Kind.NUMBER]
    own, shared = settings.special_codes, settings.special_codes.get(ALL_COLUMNS, ())
    ends = {}
    if shared or settings.find_special_codes:
        ends = {name: _Ends(table.frame[name].to_numpy()[rows], shared) for name in names}
    found = _find_codes(ends) if settings.find_special_codes else {}
    codes = {
        name: SpecialCodes(own[name])
        if name in own
        else SpecialCodes(ends[name].shared if ends else (), found.get(name, ()))
        for name in names
    }
    for name, special in codes.items():
        if len(special.declared) > MAX_SPECIAL_CODES:
            raise InputError(f"{quoted(name)} can have at most {MAX_SPECIAL_CODES} special codes.")
    return codes


class _Ends:
    """A column's distinct values, of which only the lowest and the highest can be found codes."""

    def __init__(self, numbers: Numbers, shared: tuple[float, ...]) -> None:
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        is_shared = np.isin(values, shared)
        self.shared = tuple(values[is_shared].tolist())
        self.size = int(np.count_nonzero(~is_shared))
        kept = np.flatnonzero(~is_shared)
        if self.size > 1000:
            kept = np.concatenate([kept[:500], kept[-500:]])
        self.values, self.counts = values[kept], counts[kept]
        self.least_rows = max(LEAST_ROWS, len(numbers) // 2000)

    def negatives(self) -> tuple[float, ...]:
        """A few whole negative numbers in a column that otherwise has none."""
        below = self.values[self.values < 0]
        is_few = 0 < len(below) <= MAX_FOUND_AT_ONE_END and self.size - len(below) >= 3
        return tuple(below.tolist()) if is_few and (below == below.round()).all() else ()

    def evident_negatives(self) -> tuple[float, ...]:
        codes = self.negatives()
        if not codes or self.counts[: len(codes)].max() < self.least_rows:
            return ()
        last, ordinary = len(codes) - 1, self.values[len(codes) :]
        step = np.median(np.diff(ordinary[:10]))
        is_apart = codes[-1] <= -3 and codes[-1] < -2.5 * step and ordinary[0] <= 2 * step
        is_spike = self.counts[last] >= 3 * np.median(self.counts[last + 1 : last + 11])
        is_long = len(ordinary) >= 12  # -2, -1, 0 to 8 is a scale.
        return codes if is_apart or (is_long and is_spike and len(codes) <= 3) else ()

    def far_spikes(self) -> tuple[float, ...]:
        """Common whole numbers that lie far beyond all the others, at either end."""
        top = self._far_end(self.values, self.counts)
        rest = len(self.values) - len(top)
        values, counts = self.values[:rest], self.counts[:rest]
        bottom = self._far_end(-values[::-1], counts[::-1])
        return (*(0.0 - value for value in reversed(bottom)), *top)

    def _far_end(self, values: Numbers, counts: Integers) -> list[float]:
        for size in range(min(MAX_FOUND_AT_ONE_END, len(values) - 2), 0, -1):
            codes, rows, rest = values[-size:], counts[-size:], values[:-size]
            are_nines = np.array([_is_nines(code) for code in codes])
            is_code = are_nines | ((codes == codes.round()) & (rows >= LEAST_ROWS))
            if not is_code.all() or rows.max() < (3 if are_nines.all() else self.least_rows):
                continue
            distance, span = codes[0] - rest[-1], rest[-1] - rest[0]
            is_rich = len(rest) >= LEAST_ORDINARY_VALUES
            if distance > (span if is_rich else 5 * span) and (is_rich or are_nines.any()):
                return list(codes.tolist())
            # 999 above scores that end at 850: nearer, but it towers over its neighbours.
            is_spike = rows.max() >= max(self.least_rows, 3 * np.median(counts[:-size][-10:]))
            is_apart = distance > max(0.1 * span, 10 * np.median(np.diff(rest[-10:])))
            if is_rich and is_spike and is_apart and are_nines.all():
                return list(codes.tolist())
        return []


def _is_nines(number: float) -> bool:
    """96 to 99, 996 to 999, 9999.99 and the like."""
    return bool(re.fullmatch(r"9+[5-9](\.9+)?", f"{abs(number):.15g}"))


def _find_codes(columns: dict[str, _Ends]) -> dict[str, tuple[float, ...]]:
    found = {name: {*c.far_spikes(), *c.evident_negatives()} for name, c in columns.items()}
    known = {code for codes in found.values() for code in codes if code < -2 or _is_nines(code)}
    # The same odd codes in many columns are evidence, even where one column has few of them.
    long = [c.negatives() for c in columns.values() if c.size - len(c.negatives()) >= 12]
    sharing = Counter(long)
    for name, column in columns.items():
        negatives = column.negatives()
        is_long = column.size - len(negatives) >= 12
        if set(negatives) <= known or (is_long and sharing[negatives] >= LEAST_SHARING_COLUMNS):
            found[name].update(negatives)
        if column.size > 2 and column.values[-1] in known:
            last, before = column.values[-1], column.values[-2]
            found[name].update([float(last)] if last > 2 * abs(before) else [])
    return {name: tuple(sorted(codes)) for name, codes in found.items()}
