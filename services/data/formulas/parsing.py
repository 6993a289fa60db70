"""A formula, checked against the columns of a table."""

from dataclasses import dataclass

import pandas as pd
from sqlglot import exp

from rulegrove.models.derived import LANGUAGE, Language
from rulegrove.models.errors import InputError
from rulegrove.models.table import Table, category_key, number_label
from rulegrove.services.data.formulas.checking import Checker, ValueKind, as_number, kind_of_node
from rulegrove.services.data.formulas.meaning import (
    SpecialCodes,
    mark_results,
    mark_special_codes,
    missing_codes,
)
from rulegrove.services.data.formulas.syntax import quote_name, syntax_tree
from rulegrove.services.runtime.phrases import listing, quoted

__all__ = ["Formula", "parse_condition", "parse_formula", "quote_name", "unseen_categories"]
NO_CODES: SpecialCodes = {}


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

    @property
    def special_codes(self) -> SpecialCodes:
        """Those that it does not take for numbers, by column."""
        columns = self.tree.find_all(exp.Column, bfs=False)
        return {node.name: missing_codes(node) for node in columns if missing_codes(node)}


def parse_condition(
    text: str, table: Table, codes: SpecialCodes = NO_CODES, language: Language = LANGUAGE
) -> Formula:
    """A formula that a row meets or not, for a row filter or a knock-out."""
    tree = Checker(table, language).expect(syntax_tree(text), "condition")
    return _finished(Formula(text, tree), codes, language)


def parse_formula(
    text: str, table: Table, codes: SpecialCodes = NO_CODES, language: Language = LANGUAGE
) -> Formula:
    """A formula that gives a number or a category. A condition gives 1 or 0."""
    tree = Checker(table, language).check(syntax_tree(text))
    if kind_of_node(tree) == "date":
        raise InputError(
            "A formula must give a number or a category, not a date. "
            "Use MONTHS_BETWEEN(later, earlier)."
        )
    is_condition = kind_of_node(tree) == "condition"
    return _finished(Formula(text, as_number(tree) if is_condition else tree), codes, language)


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


def code_remarks(formula: Formula) -> list[str]:
    return [
        f"{quoted(name)} has special codes ({listing([*map(number_label, codes)])}), which the "
        f"formula does not take for numbers. To test for one, write {quote_name(name)} = "
        f"{number_label(codes[0])}."
        for name, codes in formula.special_codes.items()
    ]


def _finished(formula: Formula, codes: SpecialCodes, language: Language) -> Formula:
    if not formula.columns:
        raise InputError(
            "The formula uses no column. A name with spaces goes in double quotes, "
            'as in "loan amount".'
        )
    mark_special_codes(formula.tree, codes)
    if language > 1:
        mark_results(formula.tree)
    return formula
