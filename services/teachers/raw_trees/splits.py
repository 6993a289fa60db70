"""Measure the best split of many nodes on many columns, with one sort and no loop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.data.preparing.raw_inputs import RawInputs
from rulegrove.services.teachers.raw_trees.entropy import total_entropy

Impurity = Callable[[Numbers], Numbers]
TIE_DECIMALS = 10  # Figures that differ only by rounding error must tie.


@dataclass(frozen=True, eq=False)
class Members:
    """Which rows are in which node, and how many times. Sorted by node; no node is empty."""

    node: Integers
    row: Integers
    copies: Integers

    @classmethod
    def from_copies(cls, copies: Integers | Mask) -> "Members":
        """From a nodes x rows table."""
        node, row = np.nonzero(copies)
        return cls(node, row, copies[node, row].astype(np.int64))

    @property
    def n_nodes(self) -> int:
        return int(self.node[-1]) + 1

    def class_counts(self, inputs: RawInputs) -> Numbers:
        """classes x nodes"""
        cells = inputs.classes[self.row] * self.n_nodes + self.node
        counts = np.bincount(cells, self.copies, inputs.n_classes * self.n_nodes)
        return counts.astype(float).reshape(inputs.n_classes, -1)

    def varying_columns(self, inputs: RawInputs) -> Mask:
        """nodes x columns"""
        ranks, starts = inputs.ranks[self.row], run_starts(self.node)
        return np.asarray(np.minimum.reduceat(ranks, starts) < np.maximum.reduceat(ranks, starts))

    def only(self, nodes: Mask) -> "Members":
        """The members of these nodes, which are numbered anew."""
        kept = nodes[self.node]
        return Members((np.cumsum(nodes) - 1)[self.node[kept]], self.row[kept], self.copies[kept])


@dataclass(frozen=True, eq=False)
class Splits:
    """Each array is nodes x columns tried. A category branches per label; a number is cut once."""

    before: Numbers  # The node's entropy; nodes x 1.
    after: Numbers  # The size-weighted entropy of the branches; infinite if there is no split.
    n_branches: Integers
    size_entropy: Numbers  # The entropy of the branch sizes.
    below: Numbers  # The values on either side of a cut.
    above: Numbers

    @property
    def is_possible(self) -> Mask:
        return np.isfinite(self.after)

    @property
    def gain(self) -> Numbers:
        return np.round(self.before - self.after, TIE_DECIMALS)


def measure_splits(
    inputs: RawInputs,
    members: Members,
    tried: Integers | None = None,
    impurity: Impurity = total_entropy,
    least_rows: int = 1,
) -> Splits:
    """`tried` is nodes x some columns, by default all. Two branches must have `least_rows`."""
    if tried is None:
        tried = np.tile(np.arange(len(inputs.columns)), (members.n_nodes, 1))
    trial, rank, counts = _count_by_value(inputs, members, tried)
    starts, columns = run_starts(trial), tried.ravel()
    totals = np.add.reduceat(counts, starts, axis=1)
    n_rows = totals.sum(axis=0)

    left = np.cumsum(counts, axis=1)
    left -= (np.cumsum(totals, axis=1) - totals).take(trial, axis=1)
    right = totals.take(trial, axis=1) - left
    at_cut = np.round((impurity(left) + impurity(right)) / n_rows[trial], TIE_DECIMALS)
    n_left = left.sum(axis=0)
    at_cut[np.minimum(n_left, n_rows[trial] - n_left) < least_rows] = np.inf
    after = np.minimum.reduceat(at_cut, starts)
    ties = np.flatnonzero(at_cut == after[trial])
    best = ties[run_starts(trial[ties])]
    n_branches = np.full(len(starts), 2)
    size_entropy = total_entropy(np.stack([n_left[best], n_rows - n_left[best]])) / n_rows

    by_label = inputs.is_category[columns]
    if by_label.any():
        branches = counts[:, by_label[trial]]
        firsts, sizes = run_starts(trial[by_label[trial]]), branches.sum(axis=0)
        shares = sizes / n_rows[trial[by_label[trial]]]
        mixed = np.add.reduceat(impurity(branches), firsts) / n_rows[by_label]
        large_enough = np.add.reduceat(sizes >= least_rows, firsts, dtype=np.int64) >= 2
        after[by_label] = np.where(large_enough, np.round(mixed, TIE_DECIMALS), np.inf)
        n_branches[by_label] = np.diff(firsts, append=len(sizes))
        size_entropy[by_label] = -np.add.reduceat(shares * np.log2(shares), firsts)

    first_trials = slice(None, None, tried.shape[1])
    before = np.round(impurity(totals[:, first_trials]) / n_rows[first_trials], TIE_DECIMALS)
    below = inputs.value_of_rank[rank[best], columns]
    above = inputs.value_of_rank[rank.take(best + 1, mode="clip"), columns]
    shape = tried.shape
    return Splits(
        before[:, None],
        after.reshape(shape),
        n_branches.reshape(shape),
        size_entropy.reshape(shape),
        below.reshape(shape),
        above.reshape(shape),
    )


def run_starts(ordered: Integers) -> Integers:
    """Where each run of equal numbers begins."""
    return np.flatnonzero(_begins_run(ordered))


def _begins_run(ordered: Integers) -> Mask:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])


def _count_by_value(
    inputs: RawInputs, members: Members, tried: Integers
) -> tuple[Integers, Integers, Numbers]:
    """For each trial (a node and a column) and each value in it, rising: the class counts."""
    rank_bits = len(inputs.value_of_rank).bit_length()
    class_bits, copy_bits = inputs.n_classes.bit_length(), int(members.copies.max()).bit_length()
    # Packing all into one integer lets a plain sort do the work of a much slower argsort.
    keys = members.node[:, None] * tried.shape[1] + np.arange(tried.shape[1])
    keys <<= rank_bits
    keys |= inputs.ranks[members.row[:, None], tried[members.node]]
    keys <<= class_bits + copy_bits
    keys |= (inputs.classes[members.row] << copy_bits | members.copies)[:, None]
    keys = np.sort(keys, axis=None)

    trial_and_rank = keys >> (class_bits + copy_bits)
    begins = _begins_run(trial_and_rank)
    groups = trial_and_rank[begins]
    cells = (keys >> copy_bits & (1 << class_bits) - 1) * len(groups) + np.cumsum(begins) - 1
    counts = np.bincount(cells, keys & (1 << copy_bits) - 1, inputs.n_classes * len(groups))
    by_class = counts.astype(float, copy=False).reshape(inputs.n_classes, -1)
    return groups >> rank_bits, groups & (1 << rank_bits) - 1, by_class
