"""The settings of the Vote method."""

from typing import Literal

from rulegrove.models.options import Options, setting

BROAD_COVERAGE = 0.05


class VoteSettings(Options):
    variant: Literal["published", "broad"] = setting(
        "published",
        "Variant",
        "Broad rules is our addition: unless you set a minimum coverage, each rule is cut back "
        "until it matches 5% of the training rows. Fewer applicants then meet no rule.",
        labels={"published": "As published", "broad": "Broad rules"},
    )
    phi: float = setting(
        0.2,
        "Pre-selection share (phi)",
        "A rule is a candidate if it is in this top share by two of precision, coverage and "
        "shortness.",
        ge=0.01,
        le=1,
    )
    shorten: bool = setting(
        False, "Shorten rules first", "Drop conditions that add little to a rule's precision."
    )
    balance: bool = setting(
        True,
        "Balance good and bad rows",
        "As published, rules take their class from equally many good and bad training rows. "
        "Without this, few rules say bad where bad loans are rare.",
        advanced=True,
    )
    max_rows: int = setting(
        10_000,
        "Maximum rows searched",
        "The search draws at most this many training rows, which keeps large files quick.",
        advanced=True,
        ge=100,
        le=200_000,
    )
    shorten_tolerance: float = setting(
        0.05,
        "Precision given up in shortening",
        "A shortened rule's precision is at most this far below the whole rule's.",
        advanced=True,
        ge=0,
        le=0.5,
    )
    population: int = setting(
        100, "Population", "Rule sets kept in each generation.", advanced=True, ge=4, le=2000
    )
    generations: int = setting(
        600, "Maximum generations", "Rounds of the search.", advanced=True, ge=1, le=100_000
    )
    patience: int = setting(
        50,
        "Generations without progress",
        "The search ends once so many generations have raised the best training AUC by less "
        "than 0.003.",
        advanced=True,
        labels={0: "Never end early"},
        ge=0,
        le=100_000,
    )
    prefer_wide: bool = setting(
        True,
        "Pre-select well-supported rules",
        "Rank precision by the lower end of its 95% interval, and equally short rules by "
        "coverage. Without this, most candidates from a large file match a handful of rows.",
        advanced=True,
    )
    guided_mutation: bool = setting(
        True,
        "Guided mutation",
        "A child gains three times as many rules as it loses, most often those with many more "
        "right than wrong votes. The search converges sooner.",
        advanced=True,
    )
    first_rules: int = setting(
        20,
        "Rules in a first rule set",
        "How many rules each rule set of the first population has; at most half the candidates.",
        advanced=True,
        ge=1,
        le=200,
    )
    biased_share: float = setting(
        0.5,
        "Biased share of first population",
        "This share of the first rule sets favours rules that are top by all three measures.",
        advanced=True,
        ge=0,
        le=1,
    )
    bias: float = setting(
        3.0,
        "Strength of that bias",
        "How many times as likely such a rule is to be drawn as another.",
        advanced=True,
        ge=1,
        le=100,
    )
    crossover: float = setting(
        0.9,
        "Crossover probability",
        "How often two parents mix their rules instead of being copied.",
        advanced=True,
        ge=0,
        le=1,
    )
    mutation: float = setting(
        0.5,
        "Mutations per child",
        "On average a child loses this many rules at random, and gains as many unless guided.",
        advanced=True,
        ge=0,
        le=10,
    )
    pick_tolerance: float = setting(
        0.01,
        "AUC given up for size",
        "Small and nearly best is the smallest rule set this close to the best training AUC.",
        advanced=True,
        ge=0,
        le=0.5,
    )
