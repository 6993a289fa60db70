"""A formula, checked against the columns of a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from rulegrove.models.derived import LANGUAGE, Language
from rulegrove.models.errors import InputError
from rulegrove.models.table import Table, category_key, number_label
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.data.formulas.checking import (
    RESULT_PREFIX,
    Checker,
    Results,
    ValueKind,
    as_number,
    kind_of_node,
)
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
NO_RESULTS: Results = {}


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    tree: exp.Expr  # Only the nodes that `Checker` builds. Copy it before changing it.

    @property
    def kind(self) -> ValueKind:
        return kind_of_node(self.tree)

    @property
    def columns(self) -> tuple[str, ...]:
        """The data's, in the order written, and in the table's spelling."""
        nodes = self.tree.find_all(exp.Column, bfs=False)
        return tuple(dict.fromkeys(node.name for node in nodes if not node.meta.get("is_result")))

    @property
    def results(self) -> tuple[str, ...]:
        """Those of a policy that it reads."""
        nodes = (n for n in self.tree.find_all(exp.Column, bfs=False) if n.meta.get("is_result"))
        return tuple(dict.fromkeys(node.name.removeprefix(RESULT_PREFIX) for node in nodes))

    @property
    def special_codes(self) -> SpecialCodes:
        """Those that it does not take for numbers, by column."""
        columns = self.tree.find_all(exp.Column, bfs=False)
        return {node.name: missing_codes(node) for node in columns if missing_codes(node)}


def parse_condition(
    text: str,
    table: Table,
    codes: SpecialCodes = NO_CODES,
    language: Language = LANGUAGE,
    results: Results = NO_RESULTS,
) -> Formula:
    """A formula that a row meets or not, for a row filter or a knock-out."""
    tree = Checker(table, language, results).expect(syntax_tree(text), "condition")
    return _finished(Formula(text, tree), codes, language)


def parse_formula(
    text: str,
    table: Table,
    codes: SpecialCodes = NO_CODES,
    language: Language = LANGUAGE,
    results: Results = NO_RESULTS,
) -> Formula:
    """A formula that gives a number or a category. A condition gives 1 or 0."""
    tree = Checker(table, language, results).check(syntax_tree(text))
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
    for column, text in compared_texts(formula) if len(table) else ():
        if not column.meta.get("is_result"):
            known = map(category_key, pd.Categorical(table.frame[column.name]).categories)
            if category_key(text) not in known:
                remarks.append(f"No row has '{text}' in {quoted(column.name)}. Check the spelling.")
    return list(dict.fromkeys(remarks))


def compared_texts(formula: Formula) -> Iterator[tuple[exp.Column, str]]:
    """Each written text, with the column that it is compared with."""
    for test in formula.tree.find_all(exp.EQ, exp.NEQ, exp.In, bfs=False):
        sides = list(test.iter_expressions())
        if column := next((side for side in sides if isinstance(side, exp.Column)), None):
            yield from ((column, side.name) for side in sides if side.is_string)


def code_remarks(formula: Formula) -> list[str]:
    return [
        f"{quoted(name)} has special codes ({listing([*map(number_label, codes)])}), which the "
        f"formula does not take for numbers. To test for one, write {quote_name(name)} = "
        f"{number_label(codes[0])}."
        for name, codes in formula.special_codes.items()
    ]


def _finished(formula: Formula, codes: SpecialCodes, language: Language) -> Formula:
    if not formula.columns and not formula.results:
        raise InputError(
            "The formula uses no column. A name with spaces goes in double quotes, "
            'as in "loan amount".'
        )
    mark_special_codes(formula.tree, codes)
    if language > 1:
        mark_results(formula.tree)
    return formula
