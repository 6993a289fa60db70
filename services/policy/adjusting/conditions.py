"""What a rule of one's own may test, and whether a typed one makes sense."""

import math
from collections.abc import Iterable

from rulegrove.models.bins import Bins, NumberBins
from rulegrove.models.errors import InputError
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, Condition, Interval, Rule
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Table
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.roles import is_place, personal_role
from rulegrove.services.data.preparing.row_filter import filter_columns
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.runtime.phrases import quoted

MOST_POINTS = 1000
NOT_A_FEATURE = "that column is not among this project's features"


def offered_columns(project: Project, policy: Policy) -> dict[str, Bins]:
    """The forest's inputs, but for any that has since become protected or the outcome."""
    bins = policy.front.dataset.bins
    return {column.column: column for column in bins if not barred(column.column, project, policy)}


def barred(column: str, project: Project, policy: Policy) -> str:
    """Why no rule may test the column; empty if nothing forbids it."""
    table, sources = project.table, sources_of(project.table, [column])
    for settings in (project.settings.data, policy.front.dataset.settings):
        if column == settings.target:
            return "that column is the outcome"
        if settings.roles.get(column) is Role.PROTECTED:
            return "that column is protected"
        for source in sources:
            if source == settings.target:
                return "that column is made from the outcome"
            if settings.roles.get(source) is Role.PROTECTED:
                return f"that column is made from {quoted(source)}, which is protected"
        if why := _set_aside(column, table, settings):
            return f"{why}. To use it all the same, give it the role feature and build again"
    return ""


def _set_aside(column: str, table: Table, settings: DataSettings) -> str:
    """What is kept out of rules for safety's sake, and not merely because it would not help."""
    for name in (column, *sources_of(table, [column])):
        if name in settings.roles and settings.roles[name].is_input:
            if name == column:
                return ""
            continue
        personal = personal_role(table, name, settings)
        if personal and not (is_place(personal) and name in filter_columns(table, settings)):
            return personal.reason if name == column else f"{quoted(name)}: {personal.reason}"
        if name in settings.leak_reasons:
            return f"{quoted(name)} is a suspected leak, as {settings.leak_reasons[name]}"
    return ""


def check_columns(rules: Iterable[Rule], project: Project, policy: Policy) -> None:
    offered = offered_columns(project, policy)
    for rule in rules:
        for condition in rule.conditions:
            name = condition.column
            if name not in offered:
                why = barred(name, project, policy) or NOT_A_FEATURE
                raise InputError(f"Rule {rule.id} cannot test {quoted(name)}: {why}.")
            if isinstance(condition, Interval) != isinstance(offered[name], NumberBins):
                raise InputError(
                    f"Rule {rule.id} does not fit {quoted(name)}, which has labels."
                    if isinstance(condition, Interval)
                    else f"Rule {rule.id} does not fit {quoted(name)}, which has numbers."
                )


def check_rule(rule: Rule, project: Project, policy: Policy) -> None:
    check_columns([rule], project, policy)
    for condition in rule.conditions:
        _check_condition(condition)
    for other in policy.rule_set.rules:
        if other.id != rule.id and set(other.conditions) == set(rule.conditions):
            raise InputError(f"Rule {other.id} has these very conditions. Change that one instead.")
    if policy.rule_set.combination is not Combination.POINTS:
        if rule.weight <= 0:
            raise InputError("A vote must weigh more than 0. Switch the rule off instead.")
    elif rule.weight != round(rule.weight) or abs(rule.weight) > MOST_POINTS:
        raise InputError(f"Points are whole numbers from -{MOST_POINTS} to {MOST_POINTS}.")
    elif rule.weight and (rule.weight > 0) != rule.predicts_bad:
        raise InputError("A rule's points must count towards the class that it predicts.")


def typed_bounds(column: str, above: str, up_to: str) -> tuple[float, float]:
    """The bounds as typed; an empty one is open."""
    low = typed_number(above, column) if above.strip() else -math.inf
    high = typed_number(up_to, column) if up_to.strip() else math.inf
    if low >= high:
        raise InputError(
            f"No value of {quoted(column)} is above {above} and at most {up_to}. Change a bound."
        )
    return low, high


def _check_condition(condition: Condition) -> None:
    if isinstance(condition, Interval):
        passes_none = not (condition.includes_numbers or condition.also)
        is_open = math.isinf(condition.low) and math.isinf(condition.high)
        passes_all = condition.includes_numbers and is_open and not condition.never
    else:
        passes_none = not condition.labels and not condition.negated
        passes_all = not condition.labels and condition.negated
    name = quoted(condition.column)
    if passes_none and not condition.includes_missing:
        raise InputError(f"Nothing passes the condition on {name}. Tick at least one value.")
    if passes_all and condition.includes_missing:
        raise InputError(f"Everything passes the condition on {name}. Narrow it, or remove it.")
