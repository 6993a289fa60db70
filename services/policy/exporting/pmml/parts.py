"""A two-valued calculation's tests and values as PMML elements."""

import re
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element

from sqlglot import exp

from rulegrove.models.table import number_label
from rulegrove.services.policy.exporting.calculation.two_valued import (
    branches,
    compared_columns,
    otherwise,
)

COMPARISONS = {"eq": "equal", "neq": "notEqual", "lt": "lessThan", "lte": "lessOrEqual"}
COMPARISONS |= {"gt": "greaterThan", "gte": "greaterOrEqual"}
FUNCTIONS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "greatest": "max", "round": "rint"}
FUNCTIONS |= {name: name for name in ("abs", "exp", "floor", "sum")}


class Parts:
    def __init__(self, fields: Mapping[str, str]) -> None:
        self._fields = fields  # The field for each name in the calculation.

    def value(self, node: exp.Expr, is_text: bool = False) -> Element:
        match node:
            case exp.Column():
                return field(self._fields[node.name])
            case exp.Literal():
                return text(node.name) if node.is_string else number(float(node.name))
            case exp.Null():
                return apply("if", never(), text("-") if is_text else number(0))
            case exp.Neg():
                return apply("*", number(-1), self.value(node.this))
            case exp.Case():
                return self._choice(branches(node), otherwise(node), is_text)
            case exp.Sum() if not node.expressions:
                return self.value(node.this)
        return apply(FUNCTIONS[node.key], *map(self.value, node.iter_expressions()))

    def predicate(self, node: exp.Expr) -> Element:
        """For a rule's test, which compares a field with written values only."""
        if isinstance(node, exp.Connector):
            return _compound(node.key, [self.predicate(side) for side in node.flatten()])
        if not (names := list(compared_columns(node))):
            return tag("False")  # A condition that nothing passes.
        name = self._fields[names[0]]
        present = tag("SimplePredicate", field=name, operator="isNotMissing")
        if node.find(exp.Is):
            absent = tag("SimplePredicate", field=name, operator="isMissing")
            return present if isinstance(node, exp.Not) else absent
        joiner, operator, values = _comparisons(node)
        tests = [
            tag("SimplePredicate", field=name, operator=operator, value=_plain(v)) for v in values
        ]
        return _compound("and", [present, _compound(joiner, tests)])

    def _choice(
        self, pairs: Sequence[tuple[exp.Expr, exp.Expr]], last: exp.Expr, is_text: bool
    ) -> Element:
        """An `if` that has no third argument gives a missing value."""
        rest = [] if isinstance(last, exp.Null) else [self.value(last, is_text)]
        for test, value in reversed(pairs):
            if not isinstance(value, exp.Null):
                rest = [apply("if", self._truth(test), self.value(value, is_text), *rest)]
            elif rest:
                rest = [apply("if", apply("not", self._truth(test)), *rest)]
        return rest[0] if rest else self.value(last, is_text)

    def _truth(self, node: exp.Expr) -> Element:
        if isinstance(node, exp.Connector):
            return apply(node.key, *map(self._truth, node.flatten()))
        subject = node.this.this if isinstance(node, exp.Not) else node.this
        if node.find(exp.Is):
            function = "isNotMissing" if isinstance(node, exp.Not) else "isMissing"
            return apply(function, self.value(subject))
        joiner, operator, values = _comparisons(node)
        tests = [apply(operator, self.value(subject), self.value(value)) for value in values]
        written = apply(joiner, *tests) if len(tests) > 1 else tests[0]
        for name in compared_columns(node):
            is_present = apply("isNotMissing", field(self._fields[name]))
            written = apply("if", is_present, written, never())
        return written


def _comparisons(node: exp.Expr) -> tuple[str, str, list[exp.Expr]]:
    """How to join them, their operator, and the value of each."""
    if isinstance(node, exp.Not):
        return "and", "notEqual", node.this.expressions
    if isinstance(node, exp.In):
        return "or", "equal", node.expressions
    return "or", COMPARISONS[node.key], [node.expression]


def _plain(literal: exp.Expr) -> str:
    return literal.name if literal.is_string else number_label(float(literal.name))


def _compound(operator: str, predicates: Sequence[Element]) -> Element:
    if len(predicates) == 1:
        return predicates[0]
    return tag("CompoundPredicate", *predicates, booleanOperator=operator)


def any_of(words: Iterable[str]) -> str:
    """A pattern with every sign as an escape."""
    escaped = (re.sub(r"\W", lambda sign: f"\\x{{{ord(sign[0]):x}}}", word) for word in words)
    return f"(?:{'|'.join(escaped)})"


def apply(function: str, *arguments: Element) -> Element:
    return tag("Apply", *arguments, function=function)


def field(name: str) -> Element:
    return tag("FieldRef", field=name)


def number(value: float) -> Element:
    return _constant(number_label(value), "double")


def text(value: str) -> Element:
    if re.search(r"[<>&\]]", value):  # pypmml cuts a constant short at these, but no attribute.
        return tag("Apply", never(), text("-"), function="if", defaultValue=value)
    return _constant(value, "string")


def never() -> Element:
    return _constant("false", "boolean")


def _constant(value: str, kind: str) -> Element:
    constant = tag("Constant", dataType=kind)
    constant.text = value
    return constant


def tag(tag: str, /, *children: Element, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.extend(children)
    return element
