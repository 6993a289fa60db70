"""Read a knock-out's formula, run it on rows, and put it in words."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Codes, Mask
from rulegrove.models.dictionary import RAW_NAMES, Dictionary
from rulegrove.models.errors import InputError
from rulegrove.models.policy.knock_outs import FormulaColumn, KnockOut
from rulegrove.models.policy.outputs import Output
from rulegrove.models.table import Kind, Table, category_key, describe_columns
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.data.formulas.checking import RESULT_PREFIX
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.meaning import SpecialCodes, is_arithmetic
from rulegrove.services.data.formulas.parsing import Formula, parse_condition, parse_formula
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.results import AFTER_DECIDING, BEFORE_DECIDING
from rulegrove.services.rules.label_ranges import describe_labels
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.runtime.phrases import listing, quoted

DTYPES = {Kind.NUMBER: "float64", Kind.CATEGORY: "category", Kind.DATE: "M8[s]", Kind.TEXT: "str"}
SIGNS = {"eq": "=", "neq": "≠", "lt": "<", "lte": "≤", "gt": ">", "gte": "≥"}
SIGNS |= {"add": "+", "sub": "−", "mul": "×", "div": "/", "and": "AND", "or": "OR"}
RESULT_WORDS = {
    "score": "the policy's score",
    "scaled_score": "the scaled score",
    "probability": "the probability of bad",
    "risk_grade": "the risk grade",
}


ByFormula = TypeVar("ByFormula", KnockOut, Output)


def bound(term: ByFormula, table: Table) -> ByFormula:
    """Checked against the table, and with its columns filled in. They keep their special codes."""
    formula = _parsed(term, table, {})
    codes = {category_key(column.name): column.special_codes for column in term.columns}
    kinds = {column.name: column.kind for column in table.columns}
    columns = (
        FormulaColumn(n, kinds[n], table.units.get(n, ""), codes.get(category_key(n), ()))
        for n in formula.columns
    )
    term = replace(term, formula=term.formula.strip(), columns=tuple(columns))
    if formula_of(term).tree != formula.tree:
        raise InputError("Write each category in single quotes, just as the data has it.")
    return term


@lru_cache(maxsize=256)
def formula_of(term: KnockOut | Output) -> Formula:
    frame = pd.DataFrame({c.name: pd.Series(dtype=DTYPES[c.kind]) for c in term.columns})
    units = {column.name: column.unit for column in term.columns}
    table = Table("", frame, describe_columns(frame), units=units)
    return _parsed(term, table, {column.name: column.special_codes for column in term.columns})


def _parsed(term: KnockOut | Output, table: Table, codes: SpecialCodes) -> Formula:
    if isinstance(term, Output):
        return parse_formula(term.formula, table, codes, term.language, AFTER_DECIDING)
    return parse_condition(term.formula, table, codes, term.language, BEFORE_DECIDING)


def results_read(terms: Iterable[KnockOut | Output]) -> set[str]:
    return {name for term in terms for name in formula_of(term).results}


def knock_out_columns(knock_outs: Iterable[KnockOut]) -> tuple[str, ...]:
    """The columns that those which are switched on need."""
    return tuple(dict.fromkeys(c.name for k in knock_outs if k.enabled for c in k.columns))


def fires(knock_out: KnockOut, frame: pd.DataFrame) -> Mask:
    """`with_results` gives the frame any results that it tests."""
    return holds(formula_of(knock_out), frame)


def severity(knock_out: KnockOut) -> int:
    """Its decision's position in DECISIONS."""
    return DECISIONS.index(knock_out.decision)


def in_force(knock_outs: Iterable[KnockOut]) -> list[KnockOut]:
    """Those that are switched on, the declining ones first."""
    return sorted((k for k in knock_outs if k.enabled), key=severity, reverse=True)


def forced_decisions(knock_outs: Iterable[KnockOut], frame: pd.DataFrame) -> Codes:
    """Per row, the mildest decision that the knock-outs leave, as a position in DECISIONS."""
    forced = np.zeros(len(frame), dtype=np.uint8)
    for knock_out in reversed(in_force(knock_outs)):
        forced[fires(knock_out, frame)] = severity(knock_out)
    return forced


def describe_knock_out(knock_out: KnockOut, dictionary: Dictionary = RAW_NAMES) -> str:
    """Its condition in the bank's terms, or as it was typed if it has dates or functions."""
    try:
        return _words(formula_of(knock_out).tree, dictionary)
    except _NoWordsError:
        return knock_out.formula


class _NoWordsError(Exception):
    pass


def _words(node: exp.Expr, dictionary: Dictionary) -> str:
    def side(part: exp.Expr) -> str:
        text = _words(part, dictionary)
        if part.is_number and isinstance(node, exp.Predicate) and isinstance(node.this, exp.Column):
            return format_number(float(part.name), dictionary.entry(node.this.name))
        is_mixed = isinstance(part, exp.Connector) and type(part) is not type(node)
        is_mixed = is_mixed and not _adds_missing(part)
        is_nested = is_arithmetic(part) and not isinstance(node, exp.Predicate)
        return f"({text})" if is_mixed or is_nested else text

    def choices(test: exp.Expr) -> str:
        column, values = test.this, test.expressions
        if isinstance(column, exp.Column) and all(value.is_string for value in values):
            return listing(describe_labels(column.name, [v.name for v in values], dictionary), "or")
        return listing([*map(side, values)], "or")

    match node:
        case exp.Column() if node.meta.get("is_result"):
            return RESULT_WORDS[node.name.removeprefix(RESULT_PREFIX)]
        case exp.Column():
            return dictionary.name(node.name)
        case exp.Literal() if node.is_string:
            return quoted(node.name)
        case exp.Literal():
            return format_number(float(node.name), dictionary.entry(""))
        case exp.Nullif() if isinstance(node.parent, exp.Div) and node.arg_key == "expression":
            return side(node.this)  # Every divisor is guarded against 0.
        case exp.Is():
            return f"{side(node.this)} is missing"
        case exp.Not(this=exp.Is()):
            return f"{side(node.this.this)} has a value"
        case exp.Not(this=exp.In()):
            return f"{side(node.this.this)} is not {choices(node.this)}"
        case exp.Not():
            return f"NOT ({_words(node.this, dictionary)})"
        case exp.Or() if _adds_missing(node):
            return f"{side(node.left)} (or missing)"
        case exp.In():
            return f"{side(node.this)} is {choices(node)}"
        case exp.EQ() if node.right.is_string:
            return f"{side(node.left)} is {side(node.right)}"
        case exp.NEQ() if node.right.is_string:
            return f"{side(node.left)} is not {side(node.right)}"
        case exp.Binary() if node.key in SIGNS:
            return f"{side(node.left)} {SIGNS[node.key]} {side(node.right)}"
    raise _NoWordsError


def _adds_missing(node: exp.Expr) -> bool:
    """Whether it is a test of one column, or else that this column is missing."""
    if not (isinstance(node, exp.Or) and isinstance(node.right, exp.Is)):
        return False
    tested = set(node.left.find_all(exp.Column))
    return tested == {node.right.this} and not isinstance(node.left, exp.Or)
