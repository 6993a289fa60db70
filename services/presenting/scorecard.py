"""A scorecard's columns and bins."""

from collections.abc import Sequence

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.scorecard import BinnedColumn, Exclusion, Scorecard
from rulegrove.services.methods.scorecard.table import BinRow, columns_in_use
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field, Fields, remarks
from rulegrove.services.runtime.phrases import counted, figure, percent, whole

EXCLUSIONS = {
    Exclusion.BY_USER: "You left it out",
    Exclusion.ONE_BIN: "Only one bin",
    Exclusion.LOW_INFORMATION: "IV too low",
    Exclusion.WRONG_SIGN: "Wrong sign",
    Exclusion.LIMIT: "Over the size limit",
    None: "Adds too little",
}
WOE_TIP = "Weight of evidence: ln(share of all goods / share of all bads). Higher is safer."
IV_TIP = "Information value: below 0.02 is useless, 0.1 to 0.3 medium, and above 0.3 strong."


def bin_fields(bins: Sequence[BinRow], units: ScoreUnits) -> Fields:
    points, tip = [units.points(one.points) for one in bins], "Added to the applicant's total."
    return [
        Field("Bin", [one.bin for one in bins], wraps=True),
        Field("Rows", [one.rows for one in bins], whole),
        Field("Share", [one.share for one in bins], percent, id="share"),
        Field("Bad rate", [one.bad_rate for one in bins], percent),
        Field("WoE", [one.woe for one in bins], figure, WOE_TIP),
        Field("IV", [one.iv for one in bins], figure, IV_TIP),
        Field("Points", points, lambda value: f"{value:+g}" if value else "0", tip),
    ]


def column_fields(
    columns: Sequence[BinnedColumn], rule_set: RuleSet, dictionary: Dictionary
) -> Fields:
    """Below one that the rule set lacks stands why."""
    why = remarks(
        ["" if c.column in rule_set.columns else EXCLUSIONS[c.exclusion] for c in columns]
    )
    tip = "Wrong sign: beside the other columns it would count against its own bad rates."
    names = [dictionary.name(column.column) for column in columns]
    return [
        Field("Column", names, tip=tip, wraps=True, below=why),
        Field("IV", [column.information_value for column in columns], figure, IV_TIP),
        Field("Bins", [len(column.bins) for column in columns], whole),
    ]


def describe_scorecard(scorecard: Scorecard, units: ScoreUnits) -> str:
    used = columns_in_use(scorecard, units.rule_set)
    n_bins = sum(len(column.bins) for column in used)
    return (
        f"The scorecard has {counted(len(used), 'column')} and {counted(n_bins, 'bin')}. Start at "
        f"{units.text(units.rule_set.base)} points and add those of one bin from each column. "
        f"{units.describe_direction()}"
    )
