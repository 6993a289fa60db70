"""The user's limits, and what each style of search makes of those that were left open."""

import math
from dataclasses import dataclass, replace

from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.points import Style
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.services.runtime.phrases import quoted

CLEAR_CONDITIONS = 32
IMITATING_CONDITIONS = 20
COMPACT_RULES = 20
COMPACT_MEAN_LENGTH = 2.5
CONDITIONS_PER_RULE = 1.25  # Room for some interactions, if the user asks Clear for more rules.
AUTOMATIC_LENGTH = 3
LONGEST_RULE = 5
EASING = 0.4
MIN_SHARE = 0.003
TINY_TABLE_SHARE = 0.1  # The least rows of a rule never exceed this share, or none would be left.


@dataclass(frozen=True)
class Price:
    """A chi-square beyond chance, plus a share of the signal: on many rows any trifle is real."""

    chi_square: float
    signal_share: float = 0.0

    def at(self, signal: float) -> float:
        return self.chi_square + self.signal_share * signal

    def times(self, factor: float) -> "Price":
        return Price(factor * self.chi_square, factor * self.signal_share)


@dataclass(frozen=True)
class Prices:
    """What a rule has to explain before it is worth having."""

    further_condition: Price
    against_trend: Price  # For each condition that works against what its own rows show.
    unsteady: Price  # Times the share of resamples that do not choose it.
    additivity: float = 1.0  # From 0 to 1: how nearly the columns' effects simply add up.

    def eased(self, non_additivity: float) -> "Prices":
        """Where columns plainly work together, an AND is likelier, and own bad rates say less."""
        doubt, further = 1 - EASING * non_additivity, self.further_condition
        further = replace(further, chi_square=doubt**2 * further.chi_square)
        against = self.against_trend.times(doubt)
        return Prices(further, against, self.unsteady, (1 - non_additivity) ** 2)


CLEAR = Prices(Price(8, 0.0007), Price(2, 0.0025), Price(0, 0.02))
# A number or many classes have far more signal, so a smaller share of it is as much evidence.
CLEAR_WITHOUT_RISK = Prices(Price(8, 0.0002), Price(2, 0.001), Price(0, 0.005))
COMPACT = Prices(Price(0.3, 0.0002), Price(1, 0.002), Price(0))
IMITATING = Prices(Price(0, 0.0005), Price(0), Price(0))


@dataclass(frozen=True)
class Limits:
    counts_conditions: bool  # Whether the front trades accuracy against these, or against rules.
    max_rules: int
    max_conditions: int
    max_length: int
    mean_length: float
    min_rows: int  # That a rule matches, and misses.
    min_coverage: float
    directions: dict[str, Direction]
    may_turn: tuple[str, ...]
    blank_earns_nothing: frozenset[str]
    prices: Prices
    packs: bool  # Whether ANDs serve to save rules, and not only to show interactions.
    has_prior: bool  # Whether a rule should go the way that its own rows do.
    has_risk: bool  # Then what is too scarce to judge counts as risky, and otherwise as usual.

    @property
    def max_size(self) -> int:
        return self.max_conditions if self.counts_conditions else self.max_rules

    def room(self, n_conditions: int, n_rules: int) -> int:
        """How many more conditions a set of so many rules may have."""
        on_average = max(math.floor(self.mean_length * n_rules), self.max_length)
        allowed = min(on_average, self.max_conditions) if n_rules <= self.max_rules else 0
        return allowed - n_conditions


def limits_of(dataset: Dataset, settings: RuleSettings, n_rows: int) -> Limits:
    max_rules, max_conditions = settings.max_rules, settings.max_conditions
    length = min(settings.max_rule_length or AUTOMATIC_LENGTH, LONGEST_RULE)
    mean_length, prices = (
        float(LONGEST_RULE),
        CLEAR if dataset.has_two_classes else CLEAR_WITHOUT_RISK,
    )
    if settings.imitate:
        prices = IMITATING
        max_conditions = max_conditions or max_rules * length or IMITATING_CONDITIONS
    elif settings.points.style is Style.COMPACT:
        mean_length, prices = max(length - 0.5, COMPACT_MEAN_LENGTH), COMPACT
        max_rules = max_rules or COMPACT_RULES
        max_conditions = max_conditions or max_rules * length
    else:
        roomy = max(CLEAR_CONDITIONS, math.ceil(CONDITIONS_PER_RULE * max_rules))
        max_conditions = max_conditions or roomy
    _check_directions(dataset, settings)
    packs, has_order = prices is COMPACT, dataset.task is not Task.MANY_CLASSES
    if not has_order:
        prices = replace(prices, against_trend=Price(0))
    further = prices.further_condition.times(settings.points.condition_cost)
    min_rows = min(max(settings.points.min_rows, MIN_SHARE * n_rows), TINY_TABLE_SHARE * n_rows)
    return Limits(
        settings.counts_conditions,
        max_rules or max_conditions,
        max_conditions,
        min(length, max_conditions),
        max(settings.points.mean_length or mean_length, 1),
        math.ceil(min_rows),
        settings.min_coverage,
        # A model is imitated with its faults, which the report then names.
        settings.directions if settings.imitate else dataset.directions(settings),
        settings.may_turn,
        frozenset(() if settings.imitate else filter(dataset.guards_blank, dataset.columns)),
        replace(prices, further_condition=further),
        packs,
        has_order and not settings.imitate,
        dataset.has_two_classes,
    )


def _check_directions(dataset: Dataset, settings: RuleSettings) -> None:
    if settings.directions and dataset.task is Task.MANY_CLASSES:
        raise InputError(
            "Many classes have no higher and lower, so no column can have a direction. Remove the "
            "directions, or predict the classes as a number."
        )
    for bins in dataset.bins:
        if bins.column in settings.directions and not bins.n_ordered:
            raise InputError(
                f"{quoted(bins.column)} holds categories in no order, so it cannot have a "
                "direction. Give them an order, or remove the direction."
            )
