"""The steps of a calculation that pick the four heaviest reasons."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from rulegrove.models.rules import Condition
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.policy.deciding.decisions import APPROVE
from rulegrove.services.policy.deciding.reason_plan import Reason, ReasonPlan
from rulegrove.services.policy.deciding.reasons import CODE_COLUMNS
from rulegrove.services.policy.exporting.calculation.expressions import (
    Step,
    as_double,
    choice,
    counted_if,
    number,
    total,
    working_name,
)


def reason_steps(
    plan: ReasonPlan,
    all_of: Callable[[Sequence[Condition]], exp.Expr],
    test_of: Callable[[Formula], exp.Expr],
) -> list[Step]:
    """Each reason gets a key: its weight, and then some digits that break ties in plan order."""
    reasons = plan.reasons or (Reason(plan.fallback_code),)
    unit = 10 ** len(str(len(reasons)))
    keys = []
    for position, reason in enumerate(reasons, start=1):
        tie = unit - position
        start = tie + unit * sum(term.hundredths for term in reason.terms if not term.when)
        terms = [counted_if(all_of(t.when), unit * t.hundredths) for t in reason.terms if t.when]
        fired = [(test_of(t.formula), number(unit * t.weight + tie)) for t in reason.triggers]
        key = choice(fired, total(as_double(number(start)), terms))
        keys.append(Step(working_name(f"rg_reason{position}", reason.code), key))
    ranks: list[Step] = []
    codes: list[Step] = []
    for name in CODE_COLUMNS:
        ranks.append(_next_heaviest(keys, ranks))
        heaviest = _key(ranks[-1])
        branches: list[tuple[exp.Expr, exp.Expr]] = [
            (exp.column("decision").eq(APPROVE), exp.null())
        ]
        instead = exp.null() if codes else exp.Literal.string(plan.fallback_code)
        branches += [(heaviest < number(unit), instead)]
        for key_step, reason in zip(keys, reasons, strict=True):
            branches += [(heaviest.eq(_key(key_step)), exp.Literal.string(reason.code))]
        codes.append(Step(name, choice(branches, exp.null()), is_text=True))
    return [*keys, *ranks, *codes]


def _next_heaviest(keys: Sequence[Step], ranks: Sequence[Step]) -> Step:
    left: list[exp.Expr] = [_key(key) for key in keys]
    if ranks:
        left = [choice([(key < _key(ranks[-1]), key)], number(0)) for key in left]
    return Step(f"rg_rank{len(ranks) + 1}", exp.Greatest(this=number(0), expressions=left))


def _key(step: Step) -> exp.Column:
    column = exp.column(step.name)
    column.meta["is_never_missing"] = True
    return column
