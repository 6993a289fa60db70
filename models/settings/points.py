"""The settings of the Points method."""

from enum import StrEnum

from rulegrove.models.options import Options, setting


class Style(StrEnum):
    CLEAR = "clear"
    COMPACT = "compact"


# The settings that only one style reads.
ONLY_FOR = {
    Style.CLEAR: ("min_gain",),
    Style.COMPACT: ("knee_share",),
}


class PointsSettings(Options):
    style: Style = setting(
        Style.CLEAR,
        "Style",
        "Clear: simple rules that hold up on other rows, each with its evidence. "
        "Compact: the fewest rules, each of which packs several conditions.",
        labels={Style.CLEAR: "Clear", Style.COMPACT: "Compact"},
    )
    population: int = setting(
        40, "Population", "Rule sets kept in each generation.", advanced=True, ge=4, le=2000
    )
    generations: int = setting(
        60,
        "Generations",
        "Rounds of the search. It ends sooner once nothing improves.",
        advanced=True,
        ge=1,
        le=100_000,
    )
    crossover: float = setting(
        0.5,
        "Crossover chance",
        "How often a new rule set mixes the rules of two parents, before one rule is added, "
        "dropped or swapped.",
        advanced=True,
        ge=0,
        le=1,
    )
    refine: bool = setting(
        True,
        "Refine conditions",
        "Move the thresholds of the trees' paths, and add or drop a condition, where that "
        "helps. Without it every rule of several conditions is a path as it stands in a tree, at "
        "the nearest round thresholds.",
        advanced=True,
    )
    mean_length: float = setting(
        0.0,
        "Conditions per rule, on average",
        "No rule set has more. For Compact, Automatic is 2.5, or half a condition below the "
        "most conditions per rule if that is higher. Values below 1 count as 1.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=5,
    )
    condition_cost: float = setting(
        1.0,
        "Cost of a condition",
        "How much a further condition must add to earn its place. Higher gives shorter rules.",
        advanced=True,
        ge=0.01,
        le=100,
    )
    min_rows: int = setting(
        20,
        "Minimum rows per rule",
        "A rule matches, and misses, at least this many training rows and 0.3% of them. "
        "A tenth of the rows is always enough.",
        advanced=True,
        ge=1,
        le=1_000_000,
    )
    outcome_share: float = setting(
        0.0,
        "Weight of the outcome",
        "Rules follow a blend of the outcome with a smooth fit of each column and with the model. "
        "1 is the outcome alone. Automatic trusts the outcome more as the rows grow, and the model "
        "as far as it helps on held-out rows.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=1,
    )
    ridge: float = setting(
        1.0,
        "Shrinkage of points",
        "Pulls points towards 0, most for rules that rest on few rows.",
        advanced=True,
        ge=0.01,
        le=1000,
    )
    search_rows: int = setting(
        32_000,
        "Maximum rows in the search",
        "A larger table is searched on a weighted sample that favours the rarer outcome. "
        "The base, the cut-off and all figures still use every training row.",
        advanced=True,
        ge=1000,
        le=500_000,
    )
    knee_share: float = setting(
        0.97,
        "Nearly best means",
        "The small and nearly best rule set is the smallest with this share of the best "
        "training Gini.",
        advanced=True,
        ge=0.5,
        le=1,
    )
    min_gain: float = setting(
        0.45,
        "Thousandths of AUC per condition",
        "The small and nearly best rule set has the highest estimated AUC, less so many "
        "thousandths for each of its conditions.",
        advanced=True,
        ge=0,
        le=100,
    )
