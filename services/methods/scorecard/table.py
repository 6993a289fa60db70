"""The figures of the familiar scorecard table."""

from dataclasses import dataclass

import numpy as np

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.scorecard import BinnedColumn, Scorecard
from rulegrove.services.rules.wording import describe_condition


@dataclass(frozen=True, slots=True)
class BinRow:
    """One bin on the training rows."""

    bin: str
    rows: int
    share: float
    bad_rate: float
    woe: float
    iv: float
    points: float


def bin_rows(column: BinnedColumn, rule_set: RuleSet, dictionary: Dictionary) -> list[BinRow]:
    points = {rule.conditions: rule.weight for rule in rule_set.active}
    total = sum(one.goods + one.bads for one in column.bins)
    return [
        BinRow(
            describe_condition(one.condition, dictionary),
            one.rows,
            (one.goods + one.bads) / total if total else 0.0,
            one.bad_rate,
            woe,
            iv,
            points.get((one.condition,), 0.0),
        )
        for one, woe, iv in zip(
            column.bins, column.woe.tolist(), column.information.tolist(), strict=True
        )
    ]


def columns_in_use(scorecard: Scorecard, rule_set: RuleSet) -> list[BinnedColumn]:
    return [column for column in scorecard.columns if column.column in rule_set.columns]


def is_monotone(column: BinnedColumn) -> bool:
    """Whether the ranges of a number column only rise, or only fall, in risk."""
    filled = np.array([one.rows > 0 for one in column.bins[: len(column.binning.cuts) + 1]])
    steps = np.diff(column.woe[: len(filled)][filled])
    return bool(np.all(steps >= 0) or np.all(steps <= 0))
