"""Read a knock-out's formula, run it on rows, and put it in words."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.arrays import Codes, Mask
from rulegrove.models.dictionary import RAW_NAMES, Dictionary
from rulegrove.models.errors import InputError
from rulegrove.models.policy.knock_outs import FormulaColumn, KnockOut
from rulegrove.models.table import Kind, Table, category_key, describe_columns
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.meaning import ARITHMETIC
from rulegrove.services.data.formulas.parsing import Formula, parse_condition
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.runtime.phrases import listing, quoted

DTYPES = {Kind.NUMBER: "float64", Kind.CATEGORY: "category", Kind.DATE: "M8[s]", Kind.TEXT: "str"}
SIGNS = {"eq": "=", "neq": "≠", "lt": "<", "lte": "≤", "gt": ">", "gte": "≥"}
SIGNS |= {"add": "+", "sub": "−", "mul": "×", "div": "/", "and": "AND", "or": "OR"}


def bound(knock_out: KnockOut, table: Table) -> KnockOut:
    """Checked against the table, and with its columns filled in. They keep their special codes."""
    formula = parse_condition(knock_out.formula, table, language=knock_out.language)
    codes = {category_key(column.name): column.special_codes for column in knock_out.columns}
    kinds = {column.name: column.kind for column in table.columns}
    columns = (
        FormulaColumn(n, kinds[n], table.units.get(n, ""), codes.get(category_key(n), ()))
        for n in formula.columns
    )
    knock_out = replace(knock_out, formula=knock_out.formula.strip(), columns=tuple(columns))
    if formula_of(knock_out).tree != formula.tree:
        raise InputError("Write each category in single quotes, just as the data has it.")
    return knock_out


@lru_cache(maxsize=256)
def formula_of(knock_out: KnockOut) -> Formula:
    columns = knock_out.columns
    frame = pd.DataFrame({c.name: pd.Series(dtype=DTYPES[c.kind]) for c in columns})
    units = {column.name: column.unit for column in columns}
    table = Table("", frame, describe_columns(frame), units=units)
    codes = {column.name: column.special_codes for column in columns}
    return parse_condition(knock_out.formula, table, codes, knock_out.language)


def knock_out_columns(knock_outs: Iterable[KnockOut]) -> tuple[str, ...]:
    """The columns that those which are switched on need."""
    return tuple(dict.fromkeys(c.name for k in knock_outs if k.enabled for c in k.columns))


def fires(knock_out: KnockOut, frame: pd.DataFrame) -> Mask:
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
        is_nested = isinstance(part, ARITHMETIC) and not isinstance(node, exp.Predicate)
        return f"({text})" if is_mixed or is_nested else text

    match node:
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
        case exp.Not():
            return f"NOT ({_words(node.this, dictionary)})"
        case exp.In():
            return f"{side(node.this)} is {listing([*map(side, node.expressions)], 'or')}"
        case exp.EQ() if node.right.is_string:
            return f"{side(node.left)} is {side(node.right)}"
        case exp.NEQ() if node.right.is_string:
            return f"{side(node.left)} is not {side(node.right)}"
        case exp.Binary() if node.key in SIGNS:
            return f"{side(node.left)} {SIGNS[node.key]} {side(node.right)}"
    raise _NoWordsError
