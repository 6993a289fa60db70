"""The user's limits, as they bear on Clear."""

import math
from dataclasses import dataclass

from rulegrove.models.dataset import Dataset
from rulegrove.models.search.evidence import Trend
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.services.methods.points.limits import (
    AUTOMATIC_LENGTH,
    LONGEST_RULE,
    directions_by_position,
    least_rows,
)

AUTOMATIC_CONDITIONS = 26
CONDITIONS_PER_RULE = 1.25  # Room for some interactions, if the user asks for more rules.


@dataclass(frozen=True)
class ClearLimits:
    max_rules: int
    max_conditions: int
    max_length: int
    mean_length: float
    least_rows: int  # That a rule matches, and misses.
    min_coverage: float
    trends: dict[str, Trend]  # Those that the user set.
    may_turn: tuple[str, ...]

    def allows(self, n_conditions: int, n_rules: int) -> bool:
        on_average = max(math.floor(self.mean_length * n_rules), self.max_length)
        return n_rules <= self.max_rules and n_conditions <= min(on_average, self.max_conditions)


def clear_limits(dataset: Dataset, settings: RuleSettings) -> ClearLimits:
    automatic = max(AUTOMATIC_CONDITIONS, math.ceil(CONDITIONS_PER_RULE * settings.max_rules))
    max_conditions = settings.max_conditions or automatic
    trends = {Direction.RAISES_RISK: Trend.RISES, Direction.LOWERS_RISK: Trend.FALLS}
    directions = directions_by_position(dataset, settings)
    return ClearLimits(
        settings.max_rules or max_conditions,
        max_conditions,
        min(settings.max_rule_length or AUTOMATIC_LENGTH, LONGEST_RULE, max_conditions),
        max(settings.points.mean_length or LONGEST_RULE, 1),
        least_rows(len(dataset.development_rows), settings),
        settings.min_coverage,
        {dataset.columns[column]: trends[way] for column, way in directions.items()},
        settings.may_turn,
    )
