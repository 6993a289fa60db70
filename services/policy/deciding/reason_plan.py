"""Adverse action reasons as whole numbers, which the scorer and every export add up alike.

A reason weighs the points that its columns lose against the average of a reference group.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rulegrove.models.dictionary import RAW_NAMES, Dictionary
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.policy.deciding.applicants import best_applicant
from rulegrove.services.policy.deciding.knock_outs import formula_of, in_force, results_read
from rulegrove.services.policy.deciding.shapley import (
    PER_POINT,
    Shares,
    Term,
    count_terms,
    loss_terms,
    points_against,
)

MAX_REASONS = 4
MIN_POINTS_LOST, MIN_VOTES_LOST = PER_POINT, PER_POINT // 10  # Less is trivial.
MIN_SHORTFALL = PER_POINT // 20  # Less may be the rounding of terms.
MAX_TERMS = 5_000  # Beyond it an export would be unwieldy, so long rules get fewer orders.


@dataclass(frozen=True, slots=True)
class Trigger:
    """A knock-out's claim on a reason. Its weight is above any sum of terms."""

    formula: Formula
    weight: int
    knock_out: KnockOut
    column: str  # Empty if it tests only results. It then has its own wording.


@dataclass(frozen=True, slots=True)
class Reason:
    """Its weight is that of its first true trigger, or else the sum of the terms that hold."""

    code: str
    terms: tuple[Term, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    shortfall: tuple[Term, ...] = ()  # Like `terms`, but against the best values.


@dataclass(frozen=True, slots=True)
class ReasonPlan:
    """Reasons that weigh at least `min_loss` are given, the heaviest first and ties in this order.

    A strict cut-off also stops applicants who have none. They are told their largest shortfalls.
    """

    reasons: tuple[Reason, ...]
    min_loss: int

    @property
    def has_shortfalls(self) -> bool:
        return any(reason.shortfall for reason in self.reasons)


def reason_plan(
    rule_set: RuleSet,
    shares: Shares,
    cutoff: float,
    knock_outs: Iterable[KnockOut] = (),
    dictionary: Dictionary = RAW_NAMES,
) -> ReasonPlan:
    """Those who score above `cutoff` need reasons, as do all whom a knock-out stops."""
    knock_outs = in_force(knock_outs)
    if results_read(knock_outs):  # It may stop any score, and name no column.
        cutoff = -math.inf
    min_loss = MIN_POINTS_LOST if rule_set.combination is Combination.POINTS else MIN_VOTES_LOST
    losses = loss_terms(rule_set, shares, is_brief=count_terms(rule_set.active) > MAX_TERMS)
    terms = _by_code(losses, dictionary)
    # The losses add up to at least the margin, so with a wide one some loss is not trivial.
    is_sure = PER_POINT * _margin(rule_set, shares, cutoff) >= len(terms) * min_loss + len(losses)
    behind = [] if is_sure else loss_terms(rule_set, best_applicant(rule_set), is_brief=True)
    shortfalls = _by_code(behind, dictionary)
    causes = [(k, *cause) for k in knock_outs for cause in _causes(k)]
    heaviest = len(causes) + min_loss + sum(abs(term.amount) for term in losses)
    triggers: dict[str, list[Trigger]] = defaultdict(list)
    for position, (knock_out, column, formula) in enumerate(causes):
        code = _knock_out_code(knock_out) or dictionary.code(column)
        triggers[code].append(Trigger(formula, heaviest - position, knock_out, column))
    reasons = (
        Reason(code, tuple(terms[code]), tuple(triggers[code]), tuple(shortfalls[code]))
        for code in sorted({*terms, *triggers, *shortfalls})
    )
    return ReasonPlan(tuple(reasons), min_loss)


def _by_code(terms: Iterable[Term], dictionary: Dictionary) -> dict[str, list[Term]]:
    found = defaultdict(list)
    for term in terms:
        found[dictionary.code(term.column)].append(term)
    return found


def _margin(rule_set: RuleSet, shares: Shares, cutoff: float) -> float:
    """The points by which anyone above the cut-off exceeds the group's average, at the least."""
    average = sum(
        points_against(rule, rule_set) * shares(rule.conditions, rule.conditions)
        for rule in rule_set.active
    )
    if rule_set.combination is Combination.POINTS:
        return cutoff - rule_set.base - average
    return -average if cutoff >= 0.5 else -math.inf


def _knock_out_code(knock_out: KnockOut) -> str:
    """One sentence about several columns is one reason, which no column's code would describe."""
    is_one_sentence = bool(knock_out.reason) and len(knock_out.columns) != 1
    return knock_out.code or (knock_out.id if is_one_sentence else "")


def _causes(knock_out: KnockOut) -> list[tuple[str, Formula]]:
    """Each column, with the condition under which it is why the knock-out fires.

    A low score or grade is no reason in itself. The points that were lost explain it.
    """
    formula = formula_of(knock_out)
    if knock_out.reason or (len(formula.columns) == 1 and not formula.results):
        return [(next(iter(formula.columns), ""), formula)]
    causes = [
        (column, Formula(formula.text, _all_of(guards)))
        for part, guards in _comparisons(formula.tree, [formula.tree])
        for column in Formula("", part).columns
    ]
    return [cause for cause in causes if cause[0] not in knock_out.segment_columns] or causes


def _comparisons(
    node: exp.Expr, guards: list[exp.Expr], is_negated: bool = False
) -> Iterator[tuple[exp.Expr, list[exp.Expr]]]:
    """Of the two sides of an OR, only one that holds is a cause. NOT turns AND into OR."""
    if isinstance(node, exp.Not):
        yield from _comparisons(node.this, guards, not is_negated)
    elif isinstance(node, exp.Connector):
        is_either = isinstance(node, exp.Or) != is_negated
        for side in (node.left, node.right):
            holding = _condition(exp.Not(this=side.copy())) if is_negated else side
            yield from _comparisons(side, [*guards, holding] if is_either else guards, is_negated)
    else:
        yield node, guards


def _all_of(conditions: Sequence[exp.Expr]) -> exp.Expr:
    tree = conditions[0].copy()
    for condition in conditions[1:]:
        tree = _condition(exp.And(this=tree, expression=condition.copy()))
    return tree


def _condition(node: exp.Expr) -> exp.Expr:
    node.meta["kind"] = "condition"
    return node
