"""A formula, checked against the columns of a table."""

from dataclasses import dataclass

import pandas as pd
from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.models.table import Table, category_key
from rulegrove.services.data.formulas.checking import Checker, ValueKind, as_number, kind_of_node
from rulegrove.services.data.formulas.syntax import quote_name, syntax_tree
from rulegrove.services.runtime.phrases import quoted

__all__ = ["Formula", "parse_condition", "parse_formula", "quote_name", "unseen_categories"]


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    tree: exp.Expr  # Only the nodes that `Checker` builds. Copy it before changing it.

    @property
    def kind(self) -> ValueKind:
        return kind_of_node(self.tree)

    @property
    def columns(self) -> tuple[str, ...]:
        """In the order written, and in the table's spelling."""
        return tuple(dict.fromkeys(node.name for node in self.tree.find_all(exp.Column, bfs=False)))


def parse_condition(text: str, table: Table) -> Formula:
    """A formula that a row meets or not, for a row filter or a knock-out."""
    return _using_columns(Formula(text, Checker(table).expect(syntax_tree(text), "condition")))


def parse_formula(text: str, table: Table) -> Formula:
    """A formula that gives a number or a category. A condition gives 1 or 0."""
    tree = Checker(table).check(syntax_tree(text))
    if kind_of_node(tree) == "date":
        raise InputError(
            "A formula must give a number or a category, not a date. "
            "Use MONTHS_BETWEEN(later, earlier)."
        )
    is_condition = kind_of_node(tree) == "condition"
    return _using_columns(Formula(text, as_number(tree) if is_condition else tree))


def unseen_categories(formula: Formula, table: Table) -> list[str]:
    """A remark for each category that the formula looks for and no row has: likely a slip."""
    remarks = []
    for test in formula.tree.find_all(exp.EQ, exp.NEQ, exp.In, bfs=False):
        sides = list(test.iter_expressions())
        column = next((side.name for side in sides if isinstance(side, exp.Column)), None)
        if column is None or kind_of_node(sides[0]) != "text" or not len(table):
            continue
        known = set(map(category_key, pd.Categorical(table.frame[column]).categories))
        remarks += [
            f"No row has '{side.name}' in {quoted(column)}. Check the spelling."
            for side in sides
            if isinstance(side, exp.Literal) and category_key(side.name) not in known
        ]
    return list(dict.fromkeys(remarks))


def _using_columns(formula: Formula) -> Formula:
    if not formula.columns:
        raise InputError(
            "The formula uses no column. A name with spaces goes in double quotes, "
            'as in "loan amount".'
        )
    return formula
