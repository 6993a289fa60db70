"""The rows that the search fits, and the resamples of them by which it checks itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.data.preparing.row_order import order_by_content
from rulegrove.services.methods.points.columns import Column
from rulegrove.services.methods.points.goal import Goal

N_PARTS = 10
N_FOLDS = 5  # So many resamples leave each part out once.
RESAMPLES = ((20_000, 5), (0, 10))  # From so many rows, so many resamples.


@dataclass(frozen=True, eq=False)
class Sample:
    """Development rows in equal parts, each with its share of every stratum. No seed moves them."""

    rows: Integers  # Positions among the goal's rows, part by part.
    parts: tuple[slice, ...]
    outcome: Numbers
    weights: Numbers  # Scaled so that a fall in deviance reads as a chi-square.
    stands_for: Numbers  # How many of the goal's rows.

    @cached_property
    def views(self) -> Mask:
        """Views x parts. View 0 has all parts; each other is a resample that leaves out two."""
        n_resamples = next(number for rows, number in RESAMPLES if len(self.rows) >= rows)
        kept = np.ones((1 + n_resamples, N_PARTS), dtype=bool)
        for resample in range(n_resamples):
            turn, pair = divmod(resample, N_FOLDS)
            kept[1 + resample, [2 * pair, (2 * (pair + turn) + 1) % N_PARTS]] = False
        return kept

    @cached_property
    def part_of(self) -> Integers:
        return np.repeat(np.arange(N_PARTS), [part.stop - part.start for part in self.parts])

    @cached_property
    def average(self) -> Numbers:
        return np.asarray(np.average(self.outcome, axis=0, weights=self.weights))


def draw_sample(
    columns: Sequence[Column], goal: Goal, applicants: Integers, max_rows: int
) -> Sample:
    """All rows or, of a large table, as many of each stratum as it has up to an equal share.

    Rows with the same number in `applicants` stay in one part, and count as one piece of evidence.
    """
    contents = [*goal.outcome.T, np.bincount(applicants)[applicants] * 1.0, goal.weights]
    order = order_by_content([*(column.codes for column in columns), *map(np.array, contents)])
    order = np.random.default_rng(0).permutation(order)
    strata = sorted((order[goal.strata[order] == k] for k in np.unique(goal.strata)), key=len)
    drawn: list[Integers] = []
    for done, stratum in enumerate(strata):
        drawn.append(stratum[: (max_rows - sum(map(len, drawn))) // (len(strata) - done)])
    stands_for = np.repeat(
        [len(whole) / len(some) for whole, some in zip(strata, drawn, strict=True)],
        [len(some) for some in drawn],
    )
    rows = np.concatenate(drawn)
    applicant, weights = pd.factorize(applicants[rows])[0], stands_for * goal.weights[rows]
    weights = weights / (goal.noise * _design_effect(goal.outcome[rows, -1], weights, applicant))
    by_part = np.argsort(applicant % N_PARTS, kind="stable")
    ends = np.cumsum([0, *np.bincount(applicant % N_PARTS, None, N_PARTS)]).tolist()
    rows, parts = rows[by_part], tuple(map(slice, ends[:-1], ends[1:]))
    return Sample(rows, parts, goal.outcome[rows], weights[by_part], stands_for[by_part])


def _design_effect(outcome: Numbers, weights: Numbers, applicant: Integers) -> float:
    errors = weights * (outcome - np.average(outcome, weights=weights))
    # Rows of one applicant can cancel out, but never hold more evidence than separate ones.
    squares = max(np.sum(np.bincount(applicant, errors) ** 2), np.sum(errors**2))
    return float(squares / np.sum(errors**2 / weights)) if squares else 1.0
