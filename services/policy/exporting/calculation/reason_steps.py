"""The steps of a calculation that pick the four heaviest reasons."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from sqlglot import exp

from rulegrove.models.rules import Condition
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.policy.deciding.decisions import APPROVE
from rulegrove.services.policy.deciding.reason_plan import MIN_SHORTFALL, Reason, ReasonPlan
from rulegrove.services.policy.deciding.reasons import CODE_COLUMNS
from rulegrove.services.policy.deciding.shapley import Term
from rulegrove.services.policy.exporting.calculation.expressions import (
    Step,
    as_double,
    choice,
    counted_if,
    number,
    total,
    working_name,
)

MAX_FLAGS = 400  # Oracle allows a thousand columns. Further conditions are written out each time.

AllOf = Callable[[Sequence[Condition]], exp.Expr]


def reason_steps(
    plan: ReasonPlan, all_of: AllOf, test_of: Callable[[Formula], exp.Expr]
) -> list[Step]:
    """Each reason gets a key: its weight, and then some digits that break ties in plan order."""
    reasons = plan.reasons or (Reason(""),)
    steps, sums, unit = [], _Sums(reasons, all_of), 10 ** len(str(len(reasons)))

    def named(stem: str, position: int, tree: exp.Expr) -> exp.Column:
        steps.append(Step(working_name(f"rg_{stem}{position}", reasons[position - 1].code), tree))
        return _known(steps[-1].name)

    def keyed(weight: exp.Column, least: int, position: int) -> tuple[exp.Expr, exp.Expr]:
        return weight >= number(least), weight * number(unit) + number(unit - position)

    keys = []
    for place, reason in enumerate(reasons, start=1):
        ways = [
            (test_of(t.formula), number(unit * (t.weight + 1) - place)) for t in reason.triggers
        ]
        ways.append(keyed(named("loss", place, sums.of(reason.terms)), plan.min_loss, place))
        keys.append(named("reason", place, choice(ways, number(0))))
    if plan.has_shortfalls:
        steps.append(Step("rg_heaviest", _next_heaviest(keys, None)))
        for place, reason in enumerate(reasons, start=1):
            behind = named("shortfall", place, sums.of(reason.shortfall))
            ways = [(_known("rg_heaviest") > number(0), keys[place - 1].copy())]
            ways.append(keyed(behind, MIN_SHORTFALL, place))
            keys[place - 1] = named("key", place, choice(ways, number(0)))
    return [*sums.flags.values(), *steps, *_ranking(reasons, keys)]


class _Sums:
    """A condition that is joined with others gets a flag of 0 or 1, so that it is written once."""

    def __init__(self, reasons: Sequence[Reason], all_of: AllOf) -> None:
        terms = (term for reason in reasons for term in (*reason.terms, *reason.shortfall))
        joined = dict.fromkeys(test for term in terms if len(term.when) > 1 for test in term.when)
        self._all_of = all_of
        self.flags = {
            test: Step(f"rg_met{position}", counted_if(all_of([test]), 1))
            for position, test in zip(range(1, MAX_FLAGS + 1), joined, strict=False)
        }

    def of(self, terms: Sequence[Term]) -> exp.Expr:
        start = as_double(number(sum(term.amount for term in terms if not term.when)))
        return total(start, (self._term(term) for term in terms if term.when))

    def _term(self, term: Term) -> exp.Expr:
        flags = [_known(self.flags[test].name) for test in term.when if test in self.flags]
        others = [test for test in term.when if test not in self.flags]
        amount = counted_if(self._all_of(others), term.amount) if others else number(term.amount)
        return reduce(lambda product, flag: exp.Mul(this=product, expression=flag), flags, amount)


def _ranking(reasons: Sequence[Reason], keys: Sequence[exp.Column]) -> Iterator[Step]:
    heaviest = None
    for rank, name in enumerate(CODE_COLUMNS, start=1):
        yield Step(f"rg_rank{rank}", _next_heaviest(keys, heaviest))
        heaviest = _known(f"rg_rank{rank}")
        branches: list[tuple[exp.Expr, exp.Expr]] = [
            (exp.column("decision").eq(APPROVE), exp.null()),
            (heaviest.eq(0), exp.null()),
        ]
        for key, reason in zip(keys, reasons, strict=True):
            branches.append((heaviest.eq(key), exp.Literal.string(reason.code or "-")))
        yield Step(name, choice(branches, exp.null()), is_text=True)


def _next_heaviest(keys: Sequence[exp.Column], above: exp.Column | None) -> exp.Expr:
    left = [choice([(k < above, k.copy())], number(0)) if above else k.copy() for k in keys]
    return exp.Greatest(this=number(0), expressions=left)


def _known(name: str) -> exp.Column:
    column = exp.column(name)
    column.meta["is_never_missing"] = True
    return column
