"""The parts from which a calculation is built: sqlglot's nodes, with SQL's meaning."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

from rulegrove.models.rules import CategorySet, Condition, Interval
from rulegrove.models.table import category_key, number_label
from rulegrove.services.policy.exporting.calculation.categories import listed_keys

EXACT_DIGITS = 15  # Some engines read a longer literal as a decimal, and then round it twice.
NAME_BYTES = 30  # The shortest limit among the engines.


@dataclass(frozen=True, eq=False)
class Step:
    """One named value, computed from inputs and earlier steps."""

    name: str
    tree: exp.Expr
    is_text: bool = False

    @property
    def needs(self) -> set[str]:
        return {column.name for column in self.tree.find_all(exp.Column)}


def working_name(stem: str, words: str) -> str:
    """A name that needs no quotes in any engine. The stem keeps it apart from all others."""
    return "_".join([stem, *re.findall(r"[a-z0-9]+", category_key(words))])[:NAME_BYTES]


def number(value: float) -> exp.Expr:
    digits = number_label(abs(value))
    if len(digits) > EXACT_DIGITS:
        digits = f"{abs(value):.17e}"
    literal = exp.Literal(this=digits, is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def as_double(value: exp.Expr) -> exp.Expr:
    return exp.cast(value, exp.DataType.Type.DOUBLE)


def divided(above: exp.Expr, below: exp.Expr) -> exp.Expr:
    above, below = (exp.paren(x) if isinstance(x, exp.Binary) else x for x in (above, below))
    return exp.Div(this=above, expression=below, typed=True)


def choice(branches: Iterable[tuple[exp.Expr, exp.Expr]], otherwise: exp.Expr) -> exp.Expr:
    """The value of the first branch whose test is true."""
    ifs = [exp.If(this=test, true=value) for test, value in branches]
    return exp.Case(ifs=ifs, default=otherwise) if ifs else otherwise


def counted_if(test: exp.Expr, amount: float) -> exp.Expr:
    return choice([(test, number(amount))], number(0))


def total(start: exp.Expr, terms: Iterable[exp.Expr]) -> exp.Expr:
    """The start plus each term in turn. A term comes from `counted_if`, or is a product."""
    return exp.Sum(this=start, expressions=list(terms))


def condition_test(value: exp.Column, condition: Condition) -> exp.Expr:
    """A comparison with NULL is never true, so a missing value passes only when asked for."""
    if isinstance(condition, Interval):
        ways = _interval_tests(value, condition)
    else:
        ways = _category_tests(value, condition)
    if condition.includes_missing:
        ways.append(value.is_(exp.null()))
    return exp.or_(*ways, copy=False) if ways else number(1).eq(0)


def _interval_tests(value: exp.Column, interval: Interval) -> list[exp.Expr]:
    ways: list[exp.Expr] = []
    if interval.includes_numbers:
        tests: list[exp.Expr] = []
        if math.isfinite(interval.low):
            tests.append(value > number(interval.low))
        if math.isfinite(interval.high):
            tests.append(value <= number(interval.high))
        tests += [value.neq(number(code)) for code in interval.never]
        ways.append(exp.and_(*tests, copy=False) if tests else _is_present(value))
    return ways + [value.eq(number(code)) for code in interval.also if code not in interval.never]


def _category_tests(value: exp.Column, categories: CategorySet) -> list[exp.Expr]:
    if not categories.labels:
        return [_is_present(value)] if categories.negated else []
    listed = value.isin(*map(exp.Literal.string, listed_keys(categories)))
    return [exp.not_(listed) if categories.negated else listed]


def _is_present(value: exp.Column) -> exp.Expr:
    return exp.not_(value.is_(exp.null()))
