"""The policy as one SELECT.

From the inside out it cleans the inputs, adds up the rules, and decides.
"""

import math
import re
from collections.abc import Sequence
from functools import reduce
from typing import assert_never

from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.models.rules import (
    POINTS_TO_DOUBLE_ODDS,
    CategorySet,
    Combination,
    Condition,
    Interval,
    Rule,
)
from rulegrove.models.settings import Role
from rulegrove.models.table import category_key
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.data.result_names import names_beside
from rulegrove.services.policy.deciding.decisions import APPROVE, DECLINE, REFER
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.categories import listed_keys, spellings
from rulegrove.services.policy.exporting.combination import exportable
from rulegrove.services.policy.exporting.options import USUAL, ExportOptions
from rulegrove.services.policy.exporting.sql_inputs import (
    as_double,
    label_input,
    number,
    number_input,
    text,
)
from rulegrove.services.policy.exporting.sql_layout import laid_out
from rulegrove.services.runtime.phrases import quoted

TERMS_PER_BRACKET = 40  # Engines limit how deep a chain of additions may go.
NAME_BYTES = 30  # The shortest limit among the engines.
VOTES = {True: "bad_votes", False: "good_votes"}
RESULTS = ("score", "probability", "decision", *VOTES.values())


def policy_sql(policy: Deployed, options: ExportOptions = USUAL) -> str:
    return laid_out(_Query(policy, options).build(), options.dialect)


def source_columns(policy: Deployed) -> list[str]:
    """The columns that the query hands on by name. Normally none: it hands on all, as `*`.

    But if the data has a column named like a result, `*` would give two of that name.
    """
    project = policy.project
    if not any(project.table.find_column(name) for name in RESULTS):
        return []
    identifiers = columns_with_role(project.table, project.settings.data, Role.IDENTIFIER)
    return list(dict.fromkeys([*identifiers, *policy.conditions]))


class _Query:
    def __init__(self, policy: Deployed, options: ExportOptions) -> None:
        self._policy, self._options, self._dialect = policy, options, options.dialect
        self._cleaned = {
            column: _cleaned_name(position, column)
            for position, column in enumerate(policy.conditions, start=1)
        }

    def build(self) -> exp.Select:
        policy, score = self._policy, exp.column("score")
        query = self._inputs()
        outputs = [self._decision(score).as_("decision")]
        match exportable(policy.rule_set):
            case Combination.POINTS:
                query = _around(query, "cleaned", self._points().as_("score"))
                outputs.append(_probability(score).as_("probability"))
            case Combination.VOTE:
                totals = [self._votes(for_bad).as_(name) for for_bad, name in VOTES.items()]
                bad, good = (exp.column(name) for name in VOTES.values())
                share = _divided(as_double(bad) + as_double(number(0.5)), bad + good + 1)
                query = _around(_around(query, "cleaned", *totals), "counted", share.as_("score"))
            case unknown:
                assert_never(unknown)
        return _around(query, "scored", *outputs)

    def _inputs(self) -> exp.Select:
        cleaned = []
        for name, conditions in self._policy.conditions.items():
            column = self._source_column(name)
            if isinstance(conditions[0], Interval):
                value = number_input(column, self._dialect)
            else:
                value = label_input(column, spellings(self._policy, name), self._dialect)
            cleaned.append(value.as_(self._cleaned[name]))
        return exp.select(*cleaned, *self._echoed()).from_(self._table().as_("a"))

    def _echoed(self) -> list[exp.Expr]:
        names = source_columns(self._policy)
        return [
            self._source_column(name).as_(self._identifier(alias))
            for name, alias in zip(names, names_beside(names, RESULTS), strict=True)
        ] or [exp.column(exp.Star(), table="a")]

    def _source_column(self, name: str) -> exp.Column:
        # Without the table's name, SQLite would take a column that is absent for a text.
        return exp.column(self._identifier(name), table="a")

    def _table(self) -> exp.Table:
        parts = [part.strip() for part in self._options.table.split(".")]
        if len(parts) > 3 or not all(parts):
            raise InputError(
                f"{quoted(self._options.table)} is no table name. "
                "Write it like applications or risk.applications."
            )
        names = map(self._identifier, reversed(parts))
        return exp.Table(**dict(zip(("this", "db", "catalog"), names, strict=False)))

    def _identifier(self, name: str) -> exp.Identifier:
        if self._dialect == "oracle" and re.fullmatch(r"[a-z][a-z0-9_]*", name):
            name = name.upper()  # As Oracle stores a name that was created without quotes.
        return exp.to_identifier(name, quoted=True)

    def _points(self) -> exp.Expr:
        base, rules = self._policy.rule_set.base, self._policy.rules
        if all(float(value).is_integer() for value in (base, *(rule.weight for rule in rules))):
            return _bracketed_sum([number(base), *map(self._term, rules)])
        # Fractions round, so add them as doubles and in the order that RuleGrove does.
        return _sum([as_double(number(base)), *map(self._term, reversed(rules))])

    def _votes(self, for_bad: bool) -> exp.Expr:
        rules = [rule for rule in self._policy.rules if rule.predicts_bad == for_bad]
        if all(float(rule.weight).is_integer() for rule in rules):
            return _bracketed_sum([number(0), *map(self._term, rules)])
        return _sum([as_double(number(0)), *map(self._term, rules)])

    def _term(self, rule: Rule) -> exp.Expr:
        holds = exp.and_(*map(self._condition, rule.conditions), copy=False)
        term = exp.case().when(holds, number(rule.weight), copy=False).else_(number(0), copy=False)
        term.add_comments([re.sub(r"[^\w -]", "_", rule.id)])
        return term

    def _condition(self, condition: Condition) -> exp.Expr:
        value = exp.column(self._cleaned[condition.column])
        if isinstance(condition, Interval):
            ways = _interval_tests(value, condition)
        else:
            ways = self._category_tests(value, condition)
        if condition.includes_missing:
            ways.append(value.is_(exp.null()))
        return exp.or_(*ways, copy=False) if ways else number(1).eq(0)

    def _category_tests(self, value: exp.Column, labels: CategorySet) -> list[exp.Expr]:
        if not labels.labels:
            return [_is_present(value)] if labels.negated else []
        listed = value.isin(*(text(key, self._dialect) for key in listed_keys(labels)))
        return [exp.not_(listed) if labels.negated else listed]

    def _decision(self, score: exp.Column) -> exp.Expr:
        cutoffs = self._policy.cutoffs
        case = exp.case().when(score > number(cutoffs.decline_above), text(DECLINE, self._dialect))
        if cutoffs.refer_above < cutoffs.decline_above:
            case = case.when(score > number(cutoffs.refer_above), text(REFER, self._dialect))
        return case.else_(text(APPROVE, self._dialect))


def _interval_tests(value: exp.Column, interval: Interval) -> list[exp.Expr]:
    """Alternatives. A comparison with NULL is never true, so a missing value passes none."""
    ways: list[exp.Expr] = []
    if interval.includes_numbers:
        tests: list[exp.Expr] = []
        if math.isfinite(interval.low):
            tests.append(value > number(interval.low))
        if math.isfinite(interval.high):
            tests.append(value <= number(interval.high))
        tests += [value.neq(number(code)) for code in interval.never]
        ways.append(exp.and_(*tests) if tests else _is_present(value))
    return ways + [value.eq(number(code)) for code in interval.also if code not in interval.never]


def _is_present(value: exp.Column) -> exp.Expr:
    return exp.not_(value.is_(exp.null()))


def _probability(score: exp.Column) -> exp.Expr:
    doublings = _divided(-as_double(score), number(POINTS_TO_DOUBLE_ODDS))
    # EXP, as SQL Server's POWER would round to the type of its base.
    return _divided(number(1), 1 + exp.Exp(this=doublings * number(math.log(2))))


def _divided(above: exp.Expr, below: exp.Expr) -> exp.Expr:
    above, below = (exp.paren(x) if isinstance(x, exp.Binary) else x for x in (above, below))
    return exp.Div(this=above, expression=below, typed=True)


def _sum(terms: Sequence[exp.Expr]) -> exp.Expr:
    return reduce(lambda total, term: exp.Add(this=total, expression=term), terms)


def _bracketed_sum(terms: Sequence[exp.Expr]) -> exp.Expr:
    if len(terms) <= TERMS_PER_BRACKET:
        return _sum(terms)
    starts = range(0, len(terms), TERMS_PER_BRACKET)
    return _sum([exp.Paren(this=_sum(terms[i : i + TERMS_PER_BRACKET])) for i in starts])


def _around(inner: exp.Select, name: str, *added: exp.Expr) -> exp.Select:
    """New columns come first: where a table has one of the same name, SQLite takes the first."""
    everything = exp.column(exp.Star(), table=name)
    outer = exp.select(*added, everything, copy=False)
    return outer.from_(inner.subquery(name, copy=False), copy=False)


def _cleaned_name(position: int, column: str) -> str:
    words = re.findall(r"[a-z0-9]+", category_key(column))
    return "_".join([f"rg{position}", *words])[:NAME_BYTES]
