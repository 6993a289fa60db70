"""Table cells that several sections share."""

import math

from rulegrove.models.metrics import RuleRecord
from rulegrove.models.rules import Rule
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.policy.adjusting.curves import Group
from rulegrove.services.runtime.phrases import NO_FIGURE, percent, whole


def record_cells(rule: Rule, record: RuleRecord) -> list[str]:
    """Coverage and bad rate."""
    correct, rows = record.trials
    bad, rate = correct if rule.predicts_bad else rows - correct, NO_FIGURE
    if rows:
        rate = f"{percent(bad / rows)}\n{span(wilson_interval(bad, rows))}"
    return [f"{percent(record.coverage)}\n{record.matched:,}", rate]


def bad_cells(group: Group) -> list[str]:
    return [whole(group.bad), percent(group.bad_rate), span(group.bad_rate_interval)]


def span(interval: tuple[float, float]) -> str:
    low, high = interval
    return NO_FIGURE if math.isnan(low) else f"{100 * low:.1f}–{100 * high:.1f}%"
