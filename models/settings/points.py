"""The settings of the Points method."""

from enum import StrEnum

from rulegrove.models.options import Options, setting


class Style(StrEnum):
    CLEAR = "clear"
    COMPACT = "compact"


# The settings that only one style reads.
ONLY_FOR = {
    Style.CLEAR: ("min_gain",),
    Style.COMPACT: ("refine", "regression_share", "search_rows", "knee_share"),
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
        "Rounds of the search. Clear ends sooner once nothing improves.",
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
        "Move the thresholds of the forest's rules, and add or drop a condition, where that "
        "helps. Without it every rule stands in a tree exactly as printed.",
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
        "Rules are fitted to a blend of the outcome and the forest's smoother opinion. "
        "1 is the outcome alone. For Compact, Automatic trusts the outcome more as the rows "
        "grow. For Clear it is 1, so that the trees only propose interactions, or 0.5 with an "
        "imported model or a column of scores.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=1,
    )
    regression_share: float = setting(
        0.5,
        "Maximum weight of the regression",
        "Where the logistic regression fits better than the forest, it makes up at most this "
        "share of that smoother opinion. 0 is the forest alone.",
        advanced=True,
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
        "Limits, points and figures still use all training rows.",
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
        0.6,
        "Thousandths of AUC per condition",
        "The small and nearly best rule set has the highest estimated AUC after each of its "
        "conditions has paid this much: 0.6 is an AUC of 0.0006.",
        advanced=True,
        ge=0,
        le=100,
    )
