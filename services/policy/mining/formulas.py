"""A rule's conditions in the formula language, so that it can be a knock-out."""

import math

from rulegrove.models.rules import CategorySet, Condition, Interval, Rule
from rulegrove.models.table import number_label
from rulegrove.services.data.formulas.parsing import quote_name
from rulegrove.services.policy.adjusting.knock_out_checks import quote_text


def formula_for(rule: Rule, scope: str = "") -> str:
    parts = [[scope]] * bool(scope) + [_alternatives(condition) for condition in rule.conditions]
    needs_brackets = len(parts) > 1
    return " AND ".join(
        f"({' OR '.join(own)})" if needs_brackets and len(own) > 1 else " OR ".join(own)
        for own in parts
    )


def _alternatives(condition: Condition) -> list[str]:
    name = quote_name(condition.column)
    found = _of_numbers(condition) if isinstance(condition, Interval) else _of_labels(condition)
    if found is None:  # Every value passes.
        return [f"{name} IS NOT NULL"]
    return found + [f"{name} IS NULL"] * condition.includes_missing


def _of_labels(condition: CategorySet) -> list[str] | None:
    if not condition.labels:
        return None if condition.negated else []
    return [_listed(condition.column, list(map(quote_text, condition.labels)), condition.negated)]


def _of_numbers(condition: Interval) -> list[str] | None:
    name, sides = quote_name(condition.column), {">": condition.low, "<=": condition.high}
    bounds = {sign: bound for sign, bound in sides.items() if math.isfinite(bound)}
    tests = [f"{name} {sign} {number_label(bound)}" for sign, bound in bounds.items()]
    # A formula takes a special code for no number, unless it compares with one or with the like.
    sees_codes = any(bound < 0 or bound in condition.never for bound in bounds.values())
    if condition.never and (sees_codes or not tests):
        tests.append(_listed(condition.column, list(map(number_label, condition.never)), True))
    if condition.includes_numbers and not tests:
        return None
    found = [" AND ".join(tests)] * condition.includes_numbers
    if condition.also:
        found.append(_listed(condition.column, list(map(number_label, condition.also)), False))
    return found


def _listed(column: str, values: list[str], negated: bool) -> str:
    if len(values) == 1:
        return f"{quote_name(column)} {'<>' if negated else '='} {values[0]}"
    return f"{quote_name(column)} {'NOT IN' if negated else 'IN'} ({', '.join(values)})"
