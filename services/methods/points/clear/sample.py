"""The rows that Clear fits, and the sums over them that stand in for the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.data.preparing.row_order import order_by_content
from rulegrove.services.methods.points.clear.columns import Column

MOST_ROWS = 60_000
N_PARTS = 10
CELLS_PER_CHUNK = 1_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Development rows in equal parts, each with its share of bad rows. No seed moves them."""

    rows: Integers  # Positions among the development rows, part by part.
    parts: tuple[slice, ...]
    bad: Mask
    target: Numbers  # The outcome, or any probability of bad.
    weights: Numbers  # Scaled so that a likelihood ratio reads as a chi-square.


def draw_sample(
    columns: Sequence[Column],
    bad: Mask,
    target: Numbers,
    weights: Numbers | None,
    applicants: Integers,
) -> Sample:
    """All rows or, of a large table, as many of each class as it has up to an equal share.

    Rows with the same number in `applicants` stay in one part, and count as one piece of evidence.
    """
    contents: list[np.ndarray] = [
        *(column.codes for column in columns),
        target,
        np.bincount(applicants)[applicants] * 1.0,
    ]
    order = order_by_content(contents if weights is None else [*contents, weights])
    order = np.random.default_rng(0).permutation(order)
    classes = sorted((order[bad[order]], order[~bad[order]]), key=len)
    rarer = classes[0][: MOST_ROWS // 2]
    drawn = (rarer, classes[1][: MOST_ROWS - len(rarer)])
    stands_for = np.repeat(
        [len(whole) / len(some) for whole, some in zip(classes, drawn, strict=True)],
        [len(some) for some in drawn],
    )
    rows = np.concatenate(drawn)
    applicant = pd.factorize(applicants[rows])[0]
    own = stands_for * (1.0 if weights is None else weights[rows])
    errors = bad[rows] - np.average(bad[rows], weights=own)
    design_effect = np.sum(np.bincount(applicant, own * errors) ** 2) / np.sum(own * errors**2)
    # Rows of one applicant can cancel out, but never hold more evidence than separate ones.
    design_effect = max(design_effect, np.sum((own * errors) ** 2) / np.sum(own * errors**2))
    by_part = np.argsort(applicant % N_PARTS, kind="stable")
    ends = np.cumsum([0, *np.bincount(applicant % N_PARTS, None, N_PARTS)]).tolist()
    rows, own, parts = rows[by_part], own[by_part], tuple(map(slice, ends[:-1], ends[1:]))
    return Sample(rows, parts, bad[rows], target[rows], own / design_effect)


@dataclass(frozen=True, eq=False)
class Sums:
    """Over some rows, for indicators of which the first is always 1: one Newton step's terms."""

    gram: Numbers
    gradient: Numbers  # Against the working response.
    totals: Numbers  # The weight of each indicator's rows.
    bads: Numbers  # The part of it that is bad.

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.gram + other.gram,
            self.gradient + other.gradient,
            self.totals + other.totals,
            self.bads + other.bads,
        )


def sums_of(
    indicators: Mask, rows: slice, sample: Sample, curvature: Numbers, response: Numbers
) -> Sums:
    """`indicators` is indicators x the sample's rows."""
    size = len(indicators)
    gram, vectors = np.zeros((size, size)), np.zeros((size, 3))
    step = max(CELLS_PER_CHUNK // size, 1)
    for start in range(rows.start, rows.stop, step):
        chunk = slice(start, min(start + step, rows.stop))
        block, weights = indicators[:, chunk].astype(np.float32), sample.weights[chunk]
        per_row = (curvature[chunk] * response[chunk], weights, weights * sample.target[chunk])
        vectors += block @ np.array(per_row, dtype=np.float32).T
        block *= np.sqrt(curvature[chunk], dtype=np.float32)
        gram += block @ block.T
    return Sums(gram, *vectors.T)
