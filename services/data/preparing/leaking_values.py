"""Far values of an otherwise sound column that give the outcome away, such as a score times ten.

Their rows are left out. The other rows of the same outcome stand in for them, so that the bad rate
stays true.
"""

import numpy as np

from rulegrove.models.arrays import Codes, Mask, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table

Range = tuple[float | None, float | None]


def leaking_rows(table: Table, settings: DataSettings) -> dict[str, Mask]:
    """By the reason for leaving them out."""
    found: dict[str, Mask] = {}
    for name, ordinary in settings.ordinary_ranges.items():
        if name in table.frame and name not in settings.roles:
            reason = Message.LEAKING_VALUES(column=name, values=describe_beyond(ordinary))
            found[reason] = is_beyond(table.frame[name].to_numpy(), ordinary)
    return found


def is_beyond(numbers: Numbers, ordinary: Range) -> Mask:
    low, high = ordinary
    is_below: Mask = numbers < (-np.inf if low is None else low)
    return is_below | (numbers > (np.inf if high is None else high))


def describe_beyond(ordinary: Range) -> str:
    sides = zip(("below", "above"), ordinary, strict=True)
    return " or ".join(f"{side} {limit:,.15g}" for side, limit in sides if limit is not None)


def standing_in(weights: Numbers | None, outcome: Numbers, parts: Codes, lost: Mask) -> Numbers:
    """Weights by which each outcome weighs as much without the lost rows as it did with them."""
    weights = np.ones(len(outcome)) if weights is None else weights.copy()
    for part in (Part.TRAINING, Part.TEST):
        for value in (0, 1):
            rows = (parts == part) & (outcome == value)
            if kept := weights[rows & ~lost].sum():
                weights[rows] *= weights[rows].sum() / kept
    return weights
