"""The familiar scorecard table, for the window, the terminal and the report."""

from dataclasses import dataclass

import numpy as np

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.scorecard import BinnedColumn, Exclusion, Scorecard
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.phrases import counted, figure, percent

EXCLUSIONS = {
    Exclusion.BY_USER: "You left it out",
    Exclusion.ONE_BIN: "Only one bin",
    Exclusion.LOW_INFORMATION: "IV too low",
    Exclusion.WRONG_SIGN: "Wrong sign",
    Exclusion.LIMIT: "Over the size limit",
}
HEADERS = ("Bin", "Rows", "Share", "Bad rate", "WoE", "IV", "Points")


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

    @property
    def cells(self) -> list[str]:
        counts = [self.bin, f"{self.rows:,}", percent(self.share), percent(self.bad_rate)]
        return [*counts, figure(self.woe), figure(self.iv), describe_points(self.points)]


def describe_points(points: float) -> str:
    return f"{points:+g}" if points else "0"


def bin_rows(column: BinnedColumn, rule_set: RuleSet, dictionary: Dictionary) -> list[BinRow]:
    points = {rule.conditions: rule.weight for rule in rule_set.active}
    total = sum(own.goods + own.bads for own in column.bins)
    return [
        BinRow(
            describe_condition(own.condition, dictionary),
            own.rows,
            (own.goods + own.bads) / total if total else 0.0,
            own.bad_rate,
            woe,
            iv,
            points.get((own.condition,), 0.0),
        )
        for own, woe, iv in zip(
            column.bins, column.woe.tolist(), column.information.tolist(), strict=True
        )
    ]


def columns_in_use(scorecard: Scorecard, rule_set: RuleSet) -> list[BinnedColumn]:
    return [column for column in scorecard.columns if column.column in rule_set.columns]


def describe_use(column: BinnedColumn, rule_set: RuleSet) -> str:
    if column.column in rule_set.columns:
        return "In the scorecard"
    return EXCLUSIONS[column.exclusion] if column.exclusion else "Adds too little"


def is_monotone(column: BinnedColumn) -> bool:
    """Whether the ranges of a number column only rise, or only fall, in risk."""
    filled = np.array([own.rows > 0 for own in column.bins[: len(column.binning.cuts) + 1]])
    steps = np.diff(column.woe[: len(filled)][filled])
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def describe_scorecard(scorecard: Scorecard, rule_set: RuleSet) -> str:
    used = columns_in_use(scorecard, rule_set)
    n_bins = sum(len(column.bins) for column in used)
    return (
        f"The scorecard has {counted(len(used), 'column')} and {counted(n_bins, 'bin')}. Start at "
        f"{rule_set.base:g} points and add those of one bin from each column. More points are "
        "riskier, and 20 more double the odds of bad."
    )
