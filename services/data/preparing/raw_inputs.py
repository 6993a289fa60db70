"""Inputs as raw values with their missing values filled, for the learners that use no bin codes."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.bins import Bins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.table import Table, category_key
from rulegrove.models.teachers.raw_column import RawColumn


@dataclass(frozen=True, eq=False)
class RawInputs:
    """Training rows, ready to learn from."""

    columns: tuple[RawColumn, ...]
    values: Numbers  # rows x columns, without missing values
    classes: Integers
    n_classes: int

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def is_category(self) -> Mask:
        return np.array([column.labels is not None for column in self.columns])

    @cached_property
    def is_whole(self) -> Mask:
        return np.asarray((self.values == np.floor(self.values)).all(axis=0))

    @cached_property
    def ranks(self) -> Integers:
        """Each value's position among the distinct values of its column."""
        ranks = np.column_stack([np.unique(v, return_inverse=True)[1] for v in self.values.T])
        return ranks.astype(np.min_scalar_type(ranks.max()))

    @cached_property
    def value_of_rank(self) -> Numbers:
        """ranks x columns"""
        values = np.zeros((int(self.ranks.max()) + 1, len(self.columns)))
        np.put_along_axis(values, self.ranks, self.values, axis=0)
        return values

    @property
    def class_counts(self) -> Integers:
        return np.bincount(self.classes, minlength=self.n_classes)

    def subset(self, rows: Integers | Mask) -> "RawInputs":
        return RawInputs(self.columns, self.values[rows], self.classes[rows], self.n_classes)

    def with_columns(self, positions: Collection[int]) -> "RawInputs":
        columns = tuple(self.columns[position] for position in positions)
        return RawInputs(columns, self.values[:, list(positions)], self.classes, self.n_classes)


def raw_inputs(table: Table, dataset: Dataset, rows: Integers) -> RawInputs:
    frame = table.frame[list(dataset.columns)].iloc[rows]
    columns = tuple(_describe(frame, bins) for bins in dataset.bins)
    classes = dataset.outcome[rows].astype(np.int64)
    return RawInputs(columns, filled_values(columns, frame), classes, len(dataset.classes))


def raw_values(columns: tuple[RawColumn, ...], frame: pd.DataFrame) -> Numbers:
    return np.column_stack([column.values(frame) for column in columns])


def filled_values(columns: tuple[RawColumn, ...], frame: pd.DataFrame) -> Numbers:
    values = raw_values(columns, frame)
    return np.where(np.isnan(values), [column.fill for column in columns], values)


def one_hot(columns: tuple[RawColumn, ...], values: Numbers) -> Numbers:
    """Each category as one 0/1 column per label, and each number as it is."""
    blocks = [
        own if column.labels is None else own == np.arange(max(len(column.labels), 1))
        for column, own in zip(columns, np.hsplit(values, len(columns)), strict=True)
    ]
    return np.hstack(blocks, dtype=float)


def short_cuts(low: Numbers, high: Numbers, is_whole: Mask) -> Numbers:
    """The midpoints of neighbouring values, rounded to as few digits as keep them central."""
    exponent = np.floor(np.log10(np.maximum(high / 2 - low / 2, 1e-300)))
    # Only whole powers of ten are exact, so multiply or divide, whichever uses one.
    up, down = 10.0 ** np.maximum(-exponent, 0), 10.0 ** np.maximum(exponent, 0)
    cuts = np.round((low / 2 + high / 2) * up / down) * down / up
    cuts = np.where(is_whole, np.floor(cuts), cuts)
    return np.where((low <= cuts) & (cuts < high), cuts, low)


def sample_rows(dataset: Dataset, most: int, least_share: float = 0.0) -> Integers:
    """At most about `most` training rows, with the classes in proportion.

    Of two classes, the rarer is raised to `least_share` of a sample, if it has the rows.
    """
    rows = dataset.training_rows
    if len(rows) <= most:
        return rows
    shuffled = np.random.default_rng(dataset.settings.seed).permutation(rows)
    classes = dataset.outcome[shuffled].astype(np.int64)
    counts = np.bincount(classes)
    wanted = np.maximum(np.round(counts * most / len(rows)), 1).astype(np.int64)
    rarer, commonest = np.argmin(counts), np.argmax(counts)
    moved = max(min(round(least_share * most), counts[rarer]) - wanted[rarer], 0)
    wanted[rarer] += moved
    wanted[commonest] -= moved
    return np.sort(np.concatenate([shuffled[classes == k][:n] for k, n in enumerate(wanted)]))


def _describe(frame: pd.DataFrame, bins: Bins) -> RawColumn:
    name = bins.column
    if isinstance(bins, NumberBins):
        numbers = frame[name].to_numpy()
        known = numbers[np.isfinite(numbers) & ~np.isin(numbers, bins.special_codes)]
        low, median, high = (
            float(f(known)) if known.size else 0.0 for f in (np.min, np.median, np.max)
        )
        return RawColumn(name, None, median, bins.has_missing, bins.special_codes, (low, high))
    spelling = {category_key(label): label for label in frame[name].dropna().unique()}
    labels = tuple(spelling[key] for key in sorted(spelling))
    positions = RawColumn(name, labels).values(frame)
    counts = np.bincount(positions[~np.isnan(positions)].astype(np.int64), minlength=1)
    return RawColumn(name, labels, float(np.argmax(counts)), bins.has_missing)
