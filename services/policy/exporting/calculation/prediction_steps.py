"""The steps from the rules that apply to a predicted number, or to one of many classes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from sqlglot import exp

from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Rule, RuleSet
from rulegrove.services.policy.deciding.scorers import prediction_names
from rulegrove.services.policy.exporting.calculation.expressions import (
    Step,
    as_double,
    choice,
    divided,
    number,
    total,
    working_name,
)

TOTAL = "rg_total"
LOG_ODDS_PER_POINT = math.log(2) / POINTS_TO_DOUBLE_ODDS

Term = Callable[[Rule], exp.Expr]  # A rule's weight where it applies, and else 0.


def prediction_steps(rule_set: RuleSet, term: Term) -> Iterator[Step]:
    return (_class_steps if rule_set.classes else _number_steps)(rule_set, term)


def class_total_names(rule_set: RuleSet) -> list[str]:
    return [working_name(f"rg_points{k}", name) for k, name in enumerate(rule_set.classes, 1)]


def _number_steps(rule_set: RuleSet, term: Term) -> Iterator[Step]:
    """In doubles, since whole amounts could overflow an integer."""
    yield Step(TOTAL, total(as_double(number(rule_set.base)), map(term, rule_set.rules)))
    (low, high), value = rule_set.bounds, exp.column(TOTAL)
    limits: list[tuple[exp.Expr, exp.Expr]] = []
    if math.isfinite(low):
        limits.append((value < number(low), number(low)))
    if math.isfinite(high):
        limits.append((value > number(high), number(high)))
    yield Step(prediction_names(rule_set)[0], choice(limits, value))


def _class_steps(rule_set: RuleSet, term: Term) -> Iterator[Step]:
    """Of classes with equal totals, the first is predicted."""
    totals, column = class_total_names(rule_set), exp.column
    for k, (name, base) in enumerate(zip(totals, rule_set.class_bases, strict=True)):
        giving = (replace(r, weight=r.class_points[k]) for r in rule_set.rules if r.class_points[k])
        yield Step(name, total(number(base), map(term, giving)))
    first, *others = map(column, totals)
    yield Step("rg_highest", exp.Greatest(this=first, expressions=others))
    odds = [f"rg_odds{k}" for k in range(1, len(totals) + 1)]
    for name, points in zip(odds, totals, strict=True):
        behind = as_double(column(points) - column("rg_highest"))
        yield Step(name, exp.Exp(this=behind * number(LOG_ODDS_PER_POINT)))
    yield Step("rg_all_odds", total(column(odds[0]), map(column, odds[1:])))
    prediction, *probabilities = prediction_names(rule_set)
    *labels, last = map(exp.Literal.string, rule_set.classes)
    leads = (column(name) >= column("rg_highest") for name in totals)
    yield Step(prediction, choice(zip(leads, labels, strict=False), last), True)
    for name, share in zip(probabilities, odds, strict=True):
        yield Step(name, divided(column(share), column("rg_all_odds")))
