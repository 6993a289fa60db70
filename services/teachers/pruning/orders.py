"""The four pruners. Each yields the trees in the order it takes them.

`votes` and `shares` are trees x rows: whether a tree says bad, and its share of bad rows.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from rulegrove.models.arrays import Mask, Numbers

TIE = 1e-12


def mrmr_order(votes: Mask, bad: Mask) -> Iterator[int]:
    """Relevance to the outcome less redundancy with the trees taken (Cao et al. 2018)."""
    ones = votes.astype(np.float32)
    says_bad, n_rows = votes.sum(axis=1), len(bad)
    relevance = _information_on_outcome(ones, bad)
    redundancy = np.zeros(len(votes))
    taken = [_most_accurate(votes, bad)]
    yield taken[0]
    while len(taken) < len(votes):
        both = ones @ ones[taken[-1]]
        redundancy += mutual_information(both, says_bad, says_bad[taken[-1]], n_rows)
        taken.append(_best(relevance - redundancy / len(taken), taken))
        yield taken[-1]


def disc_order(votes: Mask, bad: Mask) -> Iterator[int]:
    """Informative where the trees taken err, and like them where they do not (Cao et al. 2018)."""
    by_row = np.ascontiguousarray(votes.T, dtype=np.float32)
    taken = [_most_accurate(votes, bad)]
    yield taken[0]
    bad_votes, right = np.zeros(len(bad)), np.zeros(len(bad), dtype=bool)
    together = np.zeros((len(votes), len(votes)))  # Rows voted right where both trees say bad.
    while len(taken) < len(votes):
        bad_votes += votes[taken[-1]]
        was_right, right = right, (2 * bad_votes > len(taken)) == bad
        # One more tree turns few rows, so updating the counts is far cheaper than recounting.
        gained, lost = by_row[right & ~was_right], by_row[was_right & ~right]
        together += gained.T @ gained - lost.T @ lost
        says_bad = together.diagonal()
        likeness = mutual_information(
            together[:, taken], says_bad[:, None], says_bad[taken], int(right.sum())
        )
        remedy = _information_on_outcome(by_row[~right].T, bad[~right])
        taken.append(_best(remedy + likeness.mean(axis=1), taken))
        yield taken[-1]


def mdep_scores(votes: Mask, bad: Mask, margin_weight: float) -> Numbers:
    """Margin and diversity (Guo et al. 2018). Lowest is best: right often, and on hard rows."""
    right = votes == bad
    n_right, n_trees = np.maximum(right.sum(axis=0), 1), len(votes)
    margin = np.log(np.maximum(np.abs(2 * n_right - n_trees), 1) / n_trees)
    per_row = margin_weight * margin + (1 - margin_weight) * np.log(n_right / n_trees)
    return np.array([per_row[rows].sum() for rows in right])


def mdep_order(votes: Mask, bad: Mask, margin_weight: float) -> Iterator[int]:
    merit = -mdep_scores(votes, bad, margin_weight)
    taken: list[int] = []
    while len(taken) < len(votes):
        taken.append(_best(merit, taken))
        yield taken[-1]


def auc_greedy_order(shares: Numbers, bad: Mask) -> Iterator[tuple[int, float]]:
    """The tree that gives the highest AUC, with that AUC (Sagi and Rokach 2021)."""
    # Whole, even scores leave their last bit to the class, so one sort of integers ranks a tree.
    keys = 2 * np.rint(shares * (2**29 // len(shares))).astype(np.int32)
    total, left = np.zeros(len(bad), dtype=np.int32), list(range(len(shares)))
    pairs = max(int(bad.sum()) * int((~bad).sum()), 1)
    while left:
        sums = keys[left] + total
        areas = (_pairs_won(sums, bad) + pairs - _pairs_won(sums, ~bad)) / (2 * pairs)
        best = _best(areas, [])
        total = sums[best]
        yield left.pop(best), float(areas[best])


def _pairs_won(sums: np.ndarray, own: Mask) -> Numbers:
    """Per tree, the pairs in which a row of the own class scores at least as high as the other."""
    ranked = sums + own
    ranked.sort(axis=1)
    ranked &= 1
    n_own = int(own.sum())
    return np.asarray(ranked @ np.arange(len(own), dtype=float) - n_own * (n_own - 1) / 2)


def mutual_information(both: object, first: object, second: object, n_rows: int) -> Numbers:
    """In bits, from the counts of rows where both, the first and the second are true."""
    ab, a, b = (np.asarray(count, dtype=float) for count in (both, first, second))
    joint = sum(xlogy(cell, cell) for cell in (ab, a - ab, b - ab, n_rows - a - b + ab))
    apart = sum(xlogy(side, side) for side in (a, n_rows - a, b, n_rows - b))
    return np.asarray((joint - apart + xlogy(n_rows, n_rows)) / (max(n_rows, 1) * np.log(2)))


def _information_on_outcome(ones: np.ndarray, bad: Mask) -> Numbers:
    return mutual_information(ones @ bad.astype(np.float32), ones.sum(axis=1), bad.sum(), len(bad))


def _most_accurate(votes: Mask, bad: Mask) -> int:
    return int(np.argmax((votes == bad).sum(axis=1)))


def _best(merit: Numbers, taken: list[int]) -> int:
    open_merit = merit.copy()
    open_merit[taken] = -np.inf
    return int(np.argmax(open_merit >= open_merit.max() - TIE))
