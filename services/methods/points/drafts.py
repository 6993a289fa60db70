"""Rules with their points but still in codes: their plainest spelling, and the safe defaults."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.methods.points.columns import Column
from rulegrove.services.rules.boxes import Box, allowed_codes, code_set

TOLERATED_POINTS = 8  # To spare it a rule of its own, a blank may get so many more than it lacks.


@dataclass(frozen=True)
class Draft:
    box: Box
    points: float
    place: int | None  # In the subset that it came from. None for a rule that tops up a blank.

    def passes(self, position: int, column: Column) -> Mask:
        return allowed_codes(dict(self.box)[position])[: column.n_codes]

    def with_codes(self, position: int, passes: Mask) -> "Draft":
        return replace(self, box=tuple((dict(self.box) | {position: code_set(passes)}).items()))


def plainest(draft: Draft, columns: Sequence[Column], min_coverage: float) -> Draft:
    """One condition and its opposite score alike. The side that adds points is shown, if it can."""
    (position, _), *others = draft.box
    column, passes = columns[position], draft.passes(position, columns[position])
    run, turns_round = passes[: column.n_ordered], draft.points < 0
    if others or np.count_nonzero(np.diff(run)) > 1:
        return draft
    if column.bins.kind == "number" and run.all() == run.any():
        turns_round = bool(run.all())  # A special code is named, and not all that it is not.
    if not turns_round or ~passes @ column.rows < min_coverage * column.rows.sum():
        return draft
    return replace(draft.with_codes(position, ~passes), points=-draft.points)


def with_safe_blanks(
    drafts: Sequence[Draft], columns: Sequence[Column], shares: dict[int, Numbers], room: int
) -> list[Draft]:
    """A code that few rows have scores as the column's worst value, and a blank as its average at
    best, whatever the other columns hold.

    `shares` has, for the columns whose blanks earn nothing, each code's share of the rows with a
    value. `room` is for rules that give a blank the points that it lacks.
    """
    drafts, top_ups = list(drafts), list[Draft]()
    for position in dict.fromkeys(position for draft in drafts for position, _ in draft.box):
        column, places = (
            columns[position],
            [k for k, d in enumerate(drafts) if position in dict(d.box)],
        )
        passes = np.array([drafts[place].passes(position, column) for place in places])
        points = np.array([drafts[place].points for place in places])
        is_alone = np.array([len(drafts[place].box) == 1 for place in places])
        worst = np.where(column.scarce, -np.inf, (points * is_alone) @ passes).argmax()
        passes[:, column.scarce] = np.where(is_alone, passes[:, worst], points > 0)[:, None]
        blank = np.arange(column.n_codes) == column.bins.missing_code
        while position in shares:
            lacks = is_alone * points * (passes @ shares[position] - passes[:, blank][:, 0])
            if (due := math.ceil(lacks.sum() - 1e-9)) <= 0:
                break
            # Of the steps that it escapes, it may join the widest: so they still nest.
            widest = int((lacks / np.abs(points)).argmax())
            is_costly = abs(points[widest]) > due + TOLERATED_POINTS
            if (is_own := is_alone & (passes == blank).all(axis=1)).any():
                points[is_own.argmax()] += due
            elif is_costly and len(top_ups) < room:
                top_ups.append(Draft(((position, code_set(blank)),), due, None))
                break
            else:
                passes[widest] ^= blank
        for place, codes, own in zip(places, passes, points.tolist(), strict=True):
            drafts[place] = replace(drafts[place].with_codes(position, codes), points=own)
    return drafts + top_ups
