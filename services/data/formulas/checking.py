"""Rebuild a parsed formula from a short list of nodes, each with its kind of value.

Whatever is not listed here is refused. BETWEEN, simple CASE and everything about dates become
plainer nodes, so that evaluation and each export need to know only those.
"""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

import pandas as pd

from rulegrove.models.derived import Language
from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, Table, category_key, number_label
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.data.formulas.syntax import NO_SEPARATORS, TOO_INTRICATE
from rulegrove.services.runtime.phrases import quoted

ValueKind = Literal["number", "text", "date", "condition", "missing"]

Results = Mapping[str, Kind]  # What a policy works out, and a formula may read beside the data.

RESULT_PREFIX = "policy."
MAX_NUMBER = 1e18
MAX_NODES = 1_500
COLUMN_KINDS: dict[Kind, ValueKind] = {
    Kind.NUMBER: "number",
    Kind.CATEGORY: "text",
    Kind.TEXT: "text",
    Kind.DATE: "date",
}
EXPECTED = {
    "number": "{} is not a number. For the time between two dates, use MONTHS_BETWEEN.",
    "text": "{} is not text. Text goes in single quotes, as in 'rent'.",
    "date": "{} is not a date. Use a date column, or a date such as '2024-01-31'.",
    "condition": "{} is not a condition. Compare it with something, as in x > 5 or x IS NULL.",
}


def kind_of_node(node: exp.Expr) -> ValueKind:
    kind: ValueKind = node.meta["kind"]
    return kind


def with_parentheses(tree: exp.Expr) -> exp.Expr:
    """A copy that prints as SQL of the same meaning."""
    tree = tree.copy()
    operators = (exp.Binary, exp.Unary, exp.In)
    for node in list(tree.find_all(*operators, exp.Literal)):
        is_plain = isinstance(node, exp.Literal) and not node.name.startswith("-")
        if isinstance(node.parent, operators) and not is_plain:
            node.replace(exp.Paren()).set("this", node)
    return tree


def as_number(condition: exp.Expr) -> exp.Expr:
    """1 where it holds, 0 where it fails, and missing where it compares a missing value."""
    fails = _typed(exp.Not(this=condition.copy()), "condition")
    ifs = [exp.If(this=condition, true=_number(1)), exp.If(this=fails, true=_number(0))]
    return _typed(exp.Case(ifs=ifs), "number")


class Checker:
    def __init__(self, table: Table, language: Language, results: Results) -> None:
        self._table, self._language, self._results = table, language, results
        self._nodes = 0

    def check(self, node: exp.Expr) -> exp.Expr:
        self._nodes += 1  # BETWEEN and a simple CASE repeat their subject, so nesting multiplies.
        if self._nodes > MAX_NODES:
            raise InputError(TOO_INTRICATE)
        built = self._build(node)
        built.meta.setdefault("written", _shown(node))
        return built

    def expect(self, node: exp.Expr, kind: ValueKind) -> exp.Expr:
        return self._converted(self.check(node), kind)

    def _build(self, node: exp.Expr) -> exp.Expr:
        match node:
            case exp.Paren():
                return self.check(node.this)
            case exp.Column() if not node.table:
                return self._column(node.name)
            case exp.Literal():
                return _text(node.name) if node.is_string else _number(_written_number(node.name))
            case exp.Boolean():
                return _text("true" if node.this else "false")
            case exp.Null():
                return _typed(exp.Null(), "missing")
            case exp.Neg() | exp.Abs():
                value = self.expect(node.this, "number")
                if isinstance(node, exp.Neg) and isinstance(value, exp.Literal):
                    return _number(-float(value.name))
                return _typed(type(node)(this=value), "number")
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.Nullif():
                left, right = (self.expect(side, "number") for side in (node.this, node.expression))
                if isinstance(node, exp.Div):
                    right = _pair(exp.Nullif, right, _number(0))
                result = _pair(type(node), left, right)
                result.meta["is_typed"] = True
                return result
            case exp.And() | exp.Or():
                left, right = (self.expect(side, "condition") for side in (node.left, node.right))
                return _pair(type(node), left, right)
            case exp.Not():
                return _typed(exp.Not(this=self.expect(node.this, "condition")), "condition")
            case exp.EQ() | exp.NEQ() | exp.LT() | exp.LTE() | exp.GT() | exp.GTE():
                return self._comparison(type(node), node.left, node.right)
            case exp.Between():
                low = self._comparison(exp.GTE, node.this, node.args["low"])
                return _pair(exp.And, low, self._comparison(exp.LTE, node.this, node.args["high"]))
            case exp.In() if node.expressions:
                return self._membership(node)
            case exp.Is() if isinstance(node.expression, exp.Null):
                value = _value(self.check(node.this))
                if kind_of_node(value) == "date" and not isinstance(value, exp.Column):
                    value = _date_part(value, exp.Year)
                return _pair(exp.Is, value, _typed(exp.Null(), "missing"))
            case exp.Coalesce() if node.expressions:
                first, *others = self._alike([node.this, *node.expressions])
                return _typed(exp.Coalesce(this=first, expressions=others), kind_of_node(first))
            case exp.Case():
                return self._case(node)
            case exp.Year() | exp.Month():
                return _date_part(self.expect(node.this, "date"), type(node))
            case exp.MonthsBetween() if not node.args.get("roundoff"):
                return _months(self.expect(node.this, "date"), self.expect(node.expression, "date"))
            case exp.Alias():
                raise InputError(
                    f"An operator is missing before {quoted(node.alias)}. A name with spaces goes "
                    'in double quotes, as in "loan amount", and text in single quotes.'
                )
            case exp.Tuple():
                raise InputError(NO_SEPARATORS)
        raise InputError(f"{_shown(node)} cannot be used in a formula.")

    def _column(self, name: str) -> exp.Expr:
        """A name means the data's column if there is one. A result can always take its prefix."""
        if column := self._table.find_column(name):
            return _typed(exp.column(column.name, quoted=True), COLUMN_KINDS[column.kind])
        result = category_key(name).removeprefix(RESULT_PREFIX)
        if result in self._results and not self._table.find_column(RESULT_PREFIX + result):
            node = exp.column(RESULT_PREFIX + result, quoted=True)
            node.meta.update(is_result=True, written=quoted(result))
            return _typed(node, COLUMN_KINDS[self._results[result]])
        names = [*(column.name for column in self._table.columns), *self._results]
        if close := difflib.get_close_matches(name, names, 1, 0.7):
            raise InputError(f"There is no column {quoted(name)}. Did you mean {quoted(close[0])}?")
        raise InputError(
            f"There is no column {quoted(name)}. If it is text, write it in single quotes."
        )

    def _comparison(self, operator: type[exp.Expr], *sides: exp.Expr) -> exp.Expr:
        left, right = self._comparable(sides)
        if kind_of_node(left) == "text" and operator not in (exp.EQ, exp.NEQ):
            raise InputError(
                f"{left.meta['written']} is text, which has no order. List the values instead, "
                "as in grade IN ('F', 'G')."
            )
        return _pair(operator, left, right)

    def _membership(self, node: exp.In) -> exp.Expr:
        value, *listed = self._comparable([node.this, *node.expressions])
        if not all(isinstance(item, exp.Literal) for item in listed):
            raise InputError("The list after IN can hold only numbers, or text in single quotes.")
        return _typed(exp.In(this=value, expressions=listed), "condition")

    def _comparable(self, nodes: Sequence[exp.Expr]) -> list[exp.Expr]:
        if any(isinstance(node.unnest(), exp.Null) for node in nodes):
            raise InputError("Nothing equals NULL. Write IS NULL or IS NOT NULL.")
        if any(isinstance(node, exp.Predicate) for node in nodes):
            raise InputError("Comparisons cannot be chained. Write x > 1 AND x < 5.")
        values = self._alike(nodes)
        if kind_of_node(values[0]) == "date":
            are_months = {"is_month" in v.meta for v in values if isinstance(v, exp.Literal)}
            if self._language == 1 or True not in are_months:
                return [_day_number(value) for value in values]
            if False in are_months:
                raise InputError("A list can hold either months or days, but not both.")
            return [_month_number(value) for value in values]
        if kind_of_node(values[0]) == "number":
            for node in nodes:
                digits = node.name if node.is_number else ""
                if len(digits) == 3 and digits.isdigit() and digits.startswith("0"):
                    raise InputError(NO_SEPARATORS)
        return values

    def _case(self, node: exp.Case) -> exp.Expr:
        branches, default = node.args["ifs"], node.args.get("default")
        tests = [
            self._comparison(exp.EQ, node.this, branch.this)
            if node.this
            else self.expect(branch.this, "condition")
            for branch in branches
        ]
        results = self._alike([b.args["true"] for b in branches] + ([default] if default else []))
        if kind_of_node(results[0]) == "date":
            raise InputError("CASE can give numbers or text, but not dates.")
        ifs = [exp.If(this=test, true=result) for test, result in zip(tests, results, strict=False)]
        case = exp.Case(ifs=ifs, default=results[-1] if default else None)
        return _typed(case, kind_of_node(results[0]))

    def _alike(self, nodes: Sequence[exp.Expr]) -> list[exp.Expr]:
        """All of one kind. A column decides it, and a written value is read to suit."""
        values = [_value(self.check(node)) for node in nodes]
        present = [value for value in values if not isinstance(value, exp.Null)]
        if not present:
            raise InputError("A formula needs a value other than NULL.")
        leading = min(present, key=lambda value: isinstance(value, exp.Literal))
        kind = kind_of_node(leading)
        if any(isinstance(value, exp.Null) for value in values) and kind == "date":
            raise InputError(EXPECTED["date"].format("NULL"))
        return [
            _typed(value, kind)
            if isinstance(value, exp.Null)
            else self._converted(value, kind, leading)
            for value in values
        ]

    def _converted(self, node: exp.Expr, kind: ValueKind, peer: exp.Expr | None = None) -> exp.Expr:
        if kind == "number":
            node = _value(node)
        if kind_of_node(node) == kind:
            return node
        column = peer.name if isinstance(peer, exp.Column) else None
        if isinstance(node, exp.Literal):
            if kind == "date":
                return _written_date(node.name if node.is_string else node.meta["written"])
            if kind == "number" and column:
                return _number(self._number_in_text(node.name, column))
            if kind == "text" and column:
                return _text(self._category_of_number(node, column))
        raise InputError(EXPECTED[kind].format(node.meta["written"]))

    def _number_in_text(self, text: str, column: str) -> float:
        """'36 months' or '10.5%' is how the file showed a number of this column."""
        key, unit = category_key(text), category_key(self._table.units.get(column, ""))
        digits = {"true": "1", "false": "0"}.get(key, key.removesuffix(unit).removeprefix(unit))
        try:
            return _written_number(digits)
        except InputError:
            raise InputError(f"{quoted(column)} holds numbers, and '{text}' is none.") from None

    def _category_of_number(self, number: exp.Literal, column: str) -> str:
        known = pd.Categorical(self._table.frame.get(column, ())).categories
        if len(known) and pd.to_numeric(known, errors="coerce").isna().all():
            raise InputError(
                f"{quoted(column)} holds categories, not numbers. Write them in single quotes, "
                f"as in '{known[0]}'."
            )
        written: str = number.meta["written"]
        return written if written.isdigit() else number_label(float(number.name))  # Keeps 007.


def _typed(node: exp.Expr, kind: ValueKind) -> exp.Expr:
    node.meta["kind"] = kind
    return node


def _number(value: float) -> exp.Expr:
    return _typed(exp.Literal(this=repr(float(value) + 0.0), is_string=False), "number")


def _text(value: str) -> exp.Expr:
    if not value.strip():
        raise InputError("An empty cell is a missing value. Write NULL, as in x IS NULL.")
    return _typed(exp.Literal.string(value), "text")


def _pair(operator: type[exp.Expr], left: exp.Expr, right: exp.Expr) -> exp.Expr:
    is_condition = issubclass(operator, exp.Predicate | exp.Connector)
    return _typed(operator(this=left, expression=right), "condition" if is_condition else "number")


def _value(node: exp.Expr) -> exp.Expr:
    if kind_of_node(node) == "condition":
        raise InputError(
            f"{node.meta['written']} is a condition, and a value is needed here. "
            "Write CASE WHEN … THEN 1 ELSE 0 END."
        )
    return node


def _shown(node: exp.Expr) -> str:
    """How a message points at a part of the formula."""
    if isinstance(node, exp.Literal):
        return f"'{node.name}'" if node.is_string else node.name
    if isinstance(node, exp.Column):
        return quoted(node.name)
    first = node.find(exp.Column, exp.Literal, bfs=False)
    return f"The part with {_shown(first)}" if first else quoted(node.key.upper())


def _written_number(digits: str) -> float:
    try:
        value = float(digits)
    except ValueError:
        value = math.nan
    if not abs(value) <= MAX_NUMBER:
        raise InputError(f"{quoted(digits)} is not a number that a formula can use.")
    return value


def _written_date(text: str) -> exp.Expr:
    """Year first, since 03/04/2024 means one day in London and another in New York."""
    month = re.fullmatch(r"(\d{4})-?(\d\d)", text.strip())
    try:
        day = date.fromisoformat(f"{month[1]}-{month[2]}-01" if month else text.strip())
    except ValueError:
        raise InputError(EXPECTED["date"].format(f"'{text}'")) from None
    literal = _typed(exp.Literal.string(day.isoformat()), "date")
    if month:
        literal.meta["is_month"] = True
    return literal


def _date_part(node: exp.Expr, part: type[exp.Func]) -> exp.Expr:
    if isinstance(node, exp.Literal):
        return _number(getattr(date.fromisoformat(node.name), part.key))
    if isinstance(node, exp.Coalesce):
        first, *others = (_date_part(value, part) for value in (node.this, *node.expressions))
        return _typed(exp.Coalesce(this=first, expressions=others), "number")
    return _typed(part(this=node.copy()), "number")


def _day_number(node: exp.Expr) -> exp.Expr:
    """Such as 20240131, which sorts as dates do and leaves out the time of day."""
    if isinstance(node, exp.Literal):
        return _number(float(node.name.replace("-", "")))
    months = _pair(exp.Mul, _date_part(node, exp.Month), _number(100))
    years = _pair(exp.Mul, _date_part(node, exp.Year), _number(10_000))
    return _pair(exp.Add, _pair(exp.Add, years, months), _date_part(node, exp.Day))


def _month_number(node: exp.Expr) -> exp.Expr:
    """Such as 202401, so that a month that is compared with stands for all its days."""
    if isinstance(node, exp.Literal):
        return _number(float(node.name[:7].replace("-", "")))
    years = _pair(exp.Mul, _date_part(node, exp.Year), _number(100))
    return _pair(exp.Add, years, _date_part(node, exp.Month))


def _months(later: exp.Expr, earlier: exp.Expr) -> exp.Expr:
    """Completed months, as an age is counted."""

    def across(operator: type[exp.Expr], part: type[exp.Func]) -> exp.Expr:
        return _pair(operator, _date_part(later, part), _date_part(earlier, part))

    years = _pair(exp.Mul, across(exp.Sub, exp.Year), _number(12))
    months = _pair(exp.Add, years, across(exp.Sub, exp.Month))
    unfinished = exp.If(this=across(exp.LT, exp.Day), true=_number(1))
    return _pair(exp.Sub, months, _typed(exp.Case(ifs=[unfinished], default=_number(0)), "number"))
