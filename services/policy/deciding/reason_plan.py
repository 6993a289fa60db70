"""Adverse action reasons as whole numbers, which the scorer and every export add up alike.

The points that an applicant loses in a column are those that would go if this column alone held
the value of the average approved applicant (US Regulation B, comment 9(b)(2)-5).
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.dictionary import RAW_NAMES, Dictionary
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.reasons import ApprovedShare
from rulegrove.models.rules import Combination, Condition, RuleSet
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.knock_outs import formula_of, in_force

MAX_REASONS = 4

Context = tuple[Condition, ...]  # A rule's conditions on the other columns.
Steps = list[tuple[Condition, float]]  # Conditions on one column, each with its rule's points.


@dataclass(frozen=True, slots=True)
class Term:
    """Hundredths of a point that count against a column where all of `when` hold."""

    column: str
    when: tuple[Condition, ...]  # Empty: always.
    hundredths: int


@dataclass(frozen=True, slots=True)
class Trigger:
    """A knock-out's claim on a reason. Its weight is above any sum of terms."""

    formula: Formula
    weight: int
    knock_out: KnockOut
    column: str


@dataclass(frozen=True, slots=True)
class Reason:
    """Its weight is that of its first true trigger, or else the sum of the terms that hold."""

    code: str
    terms: tuple[Term, ...] = ()
    triggers: tuple[Trigger, ...] = ()


@dataclass(frozen=True, slots=True)
class ReasonPlan:
    """Reasons with a weight above 0 are given, the heaviest first and ties in this order."""

    reasons: tuple[Reason, ...]
    fallback_code: str = "score"  # For an applicant who is not approved and has no such reason.


def approved_shares(
    rule_set: RuleSet, frame: pd.DataFrame, approved: Mask, weights: Numbers | None = None
) -> tuple[ApprovedShare, ...]:
    """For every condition, those of switched-off rules too."""
    counted = approved * (1.0 if weights is None else weights)
    if not counted.any():
        return ()
    shares = []
    for condition in dict.fromkeys(c for rule in rule_set.rules for c in rule.conditions):
        values = frame[condition.column]
        met, filled = condition.covers(values), counted * values.notna().to_numpy()
        of_filled = float(filled[met].sum() / filled.sum()) if filled.any() else None
        shares.append(
            ApprovedShare(condition, float(counted[met].sum() / counted.sum()), of_filled)
        )
    return tuple(shares)


def reason_plan(
    rule_set: RuleSet,
    shares: Iterable[ApprovedShare] = (),
    knock_outs: Iterable[KnockOut] = (),
    dictionary: Dictionary = RAW_NAMES,
) -> ReasonPlan:
    known = {share.condition: share for share in shares}
    terms: dict[str, list[Term]] = defaultdict(list)
    for column, by_context in steps_by_column(rule_set).items():
        for context, steps in by_context.items():
            # Rounded up, so that rounding alone never makes a reason.
            reference = math.ceil(round(100 * _reference(steps, known), 6))
            found = [Term(column, (*context, test), round(100 * points)) for test, points in steps]
            found.append(Term(column, context, -reference))
            terms[dictionary.code(column)] += [term for term in found if term.hundredths]
    causes = [(k, *cause) for k in in_force(knock_outs) for cause in _causes(k)]
    heaviest = len(causes) + sum(abs(term.hundredths) for own in terms.values() for term in own)
    triggers: dict[str, list[Trigger]] = defaultdict(list)
    for position, (knock_out, column, formula) in enumerate(causes):
        code = _own_code(knock_out) or dictionary.code(column)
        triggers[code].append(Trigger(formula, heaviest - position, knock_out, column))
    codes = sorted({*terms, *triggers})
    return ReasonPlan(tuple(Reason(c, tuple(terms[c]), tuple(triggers[c])) for c in codes))


def steps_by_column(rule_set: RuleSet) -> dict[str, dict[Context, Steps]]:
    """A rule counts for each of its columns, where its other conditions hold."""
    found: dict[str, dict[Context, Steps]] = defaultdict(lambda: defaultdict(list))
    for rule in rule_set.active:
        is_against = rule_set.combination is Combination.POINTS or rule.predicts_bad
        points = rule.weight if is_against else -rule.weight
        for condition in rule.conditions if points else ():
            context = tuple(other for other in rule.conditions if other is not condition)
            found[condition.column][context].append((condition, points))
    return found


def step_points(steps: Steps, values: pd.Series) -> Numbers:
    return np.asarray(sum(points * condition.covers(values) for condition, points in steps))


def _reference(steps: Steps, known: dict[Condition, ApprovedShare]) -> float:
    """The points of the average approved applicant, or if those are unknown of the best value.

    Blanks enter the average only if they raise it, so that a filled-in value is never a reason
    merely because a blank would score better.
    """
    shares = [(known.get(condition), points) for condition, points in steps]
    of_all = of_filled = 0.0
    for share, points in shares:
        if share is None or share.of_filled is None:
            filled = edge_values([condition for condition, _ in steps]).dropna()
            return float(step_points(steps, filled).min())
        of_all += points * share.of_all
        of_filled += points * share.of_filled
    return max(of_all, of_filled)


def _own_code(knock_out: KnockOut) -> str:
    """One sentence about several columns is one reason, which no column's code would describe."""
    is_one_sentence = bool(knock_out.reason) and len(knock_out.columns) > 1
    return knock_out.code or (knock_out.id if is_one_sentence else "")


def _causes(knock_out: KnockOut) -> list[tuple[str, Formula]]:
    """Each column, with the condition under which it is why the knock-out fires."""
    formula = formula_of(knock_out)
    if len(knock_out.columns) == 1 or knock_out.code or knock_out.reason:
        return [(knock_out.columns[0].name, formula)]
    return [
        (column, Formula(formula.text, _all_of(guards)))
        for part, guards in _comparisons(formula.tree, [formula.tree])
        for column in Formula("", part).columns
    ]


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
