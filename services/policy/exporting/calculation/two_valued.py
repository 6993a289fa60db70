"""A calculation for SAS and PMML, which lack SQL's third truth value, "unknown".

NOT moves inwards until it stands only before IS NULL or IN. From then on, a test of a missing value
may simply count as false. What is compared gets a step of its own, so that it can be checked for
being missing without being written twice. NULLIF and COALESCE become CASE.
"""

from collections.abc import Iterable
from itertools import count

from sqlglot import exp

from rulegrove.services.policy.exporting.calculation.expressions import Step, choice
from rulegrove.services.policy.exporting.calculation.steps import Calculation

OPPOSITES: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.EQ: exp.NEQ,
    exp.LT: exp.GTE,
    exp.LTE: exp.GT,
    exp.And: exp.Or,
}
OPPOSITES |= {opposite: own for own, opposite in OPPOSITES.items()}


class TwoValued:
    def __init__(self, calculation: Calculation) -> None:
        self.steps: list[Step] = []
        self._texts = {given.name for given in calculation.inputs if given.is_text}
        self._parts = count(1)
        for step in calculation.steps:
            self._add(step.name, self._value(step.tree), step.is_text)

    def test(self, node: exp.Expr, is_negated: bool = False) -> exp.Expr:
        """True exactly where SQL finds the node true or, if negated, false."""
        node = node.unnest()
        if isinstance(node, exp.Not):
            return self.test(node.this, not is_negated)
        if isinstance(node, exp.Is | exp.In):
            listed = [self._value(value) for value in node.expressions]
            plain = type(node)(this=self._named(node.this), expressions=listed)
            return exp.Not(this=plain) if is_negated else plain
        operator = OPPOSITES[type(node)] if is_negated else type(node)
        sides = (node.this, node.expression)
        if isinstance(node, exp.Connector):
            left, right = (self.test(side, is_negated) for side in sides)
        else:
            left, right = map(self._named, sides)
        return operator(this=left, expression=right)

    def is_text(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Case):
            return any(
                map(self.is_text, [*(value for _, value in branches(node)), otherwise(node)])
            )
        return node.is_string or (isinstance(node, exp.Column) and node.name in self._texts)

    def _value(self, node: exp.Expr) -> exp.Expr:
        match node:
            case exp.Paren() | exp.Cast():
                return self._value(node.this)
            case exp.Neg(this=exp.Literal() as digits):
                return exp.Literal(this=f"-{digits.name}", is_string=False)
            case exp.Column() | exp.Literal() | exp.Null():
                return node.copy()
            case exp.Case():
                pairs = [(self.test(test), self._value(value)) for test, value in branches(node)]
                plain = choice(pairs, self._value(otherwise(node)))
                plain.meta.update(node.meta)
                return plain
            case exp.Nullif():
                value = self._named(node.this)
                is_equal = exp.EQ(this=value.copy(), expression=self._named(node.expression))
                return choice([(is_equal, exp.null())], value)
            case exp.Abs():  # JPMML refuses the absolute value of a missing one.
                value = self._named(node.this)
                return choice([(_is_present(value), exp.Abs(this=value))], exp.null())
            case exp.Coalesce():
                *first, last = map(self._named, [node.this, *node.expressions])
                return choice([(_is_present(v), v) for v in first], last)
        plain = type(node)(this=self._value(node.this))
        if isinstance(node, exp.Binary):
            plain.set("expression", self._value(node.expression))
        plain.set("expressions", [self._value(value) for value in node.expressions])
        return plain

    def _named(self, node: exp.Expr) -> exp.Expr:
        value = self._value(node)
        if isinstance(value, exp.Column | exp.Literal):
            return value
        self._add(name := f"rg_part{next(self._parts)}", value, self.is_text(value))
        return exp.column(name)

    def _add(self, name: str, tree: exp.Expr, is_text: bool) -> None:
        self.steps.append(Step(name, tree, is_text))
        if is_text:
            self._texts.add(name)


def _is_present(value: exp.Expr) -> exp.Expr:
    return exp.Not(this=exp.Is(this=value.copy()))


def branches(case: exp.Expr) -> list[tuple[exp.Expr, exp.Expr]]:
    return [(branch.this, branch.args["true"]) for branch in case.args["ifs"]]


def otherwise(case: exp.Expr) -> exp.Expr:
    return case.args.get("default") or exp.null()


def compared_columns(test: exp.Expr) -> Iterable[str]:
    """Those whose being missing makes this comparison false."""
    columns = test.find_all(exp.Column, bfs=False)
    return dict.fromkeys(c.name for c in columns if not c.meta.get("is_never_missing"))
