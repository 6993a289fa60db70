"""A formula's values on the rows of a frame, with SQL's treatment of missing values."""

from __future__ import annotations

from functools import reduce

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.table import category_key
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.data.formulas.checking import kind_of_node
from rulegrove.services.data.formulas.meaning import missing_codes, snapped
from rulegrove.services.data.formulas.parsing import Formula

ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
COMPARISONS = {
    "eq": np.equal,
    "neq": np.not_equal,
    "lt": np.less,
    "lte": np.less_equal,
    "gt": np.greater,
    "gte": np.greater_equal,
}


def holds(formula: Formula, frame: pd.DataFrame) -> Mask:
    """The rows that meet a condition. One that is unknown for a missing value is not met."""
    return np.asarray(_Evaluator(frame).all_rows(formula.tree) == 1)


def evaluate(formula: Formula, frame: pd.DataFrame) -> pd.Series:
    """Numbers or categories, under the frame's own index."""
    evaluator = _Evaluator(frame)
    values = evaluator.all_rows(formula.tree)
    if formula.kind != "text":
        return pd.Series(values, frame.index)
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    found = pd.Categorical.from_codes(codes, pd.Index(evaluator.spellings, dtype="str"))
    found = found.remove_unused_categories()
    return pd.Series(found.reorder_categories(found.categories.sort_values()), frame.index)


class _Evaluator:
    """Every value is a float, NaN if missing. A condition is 1 or 0; text is a category's code."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._codes: dict[str, int] = {}
        self.spellings: list[str] = []

    def all_rows(self, tree: exp.Expr) -> Numbers:
        with np.errstate(all="ignore"):
            return self._values(tree) + np.zeros(len(self._frame))

    def _values(self, node: exp.Expr) -> Numbers:
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Literal():
                return np.array(self._code(node.name) if node.is_string else node.name, float)
            case exp.Null():
                return np.array(np.nan)
            case exp.Year() | exp.Month() | exp.Day():
                return np.asarray(getattr(self._frame[node.this.name].dt, node.key), float)
            case exp.Case():
                default = node.args.get("default") or exp.Null()
                result = self._values(default)
                for branch in reversed(node.args["ifs"]):
                    chosen = self._values(branch.this) == 1
                    result = np.where(chosen, self._values(branch.args["true"]), result)
                return result
        first = self._values(node.this)
        others = [self._values(value) for value in node.expressions]
        match node:
            case exp.Neg():
                return -first
            case exp.Abs():
                return np.abs(first)
            case exp.Not():
                return 1 - first
            case exp.Is():
                return np.isnan(first).astype(float)
            case exp.In():
                return np.where(np.isnan(first), np.nan, np.isin(first, others))
            case exp.Coalesce():
                return reduce(lambda a, b: np.where(np.isnan(a), b, a), others, first)
        result = _binary(node.key, first, self._values(node.expression))
        return snapped(result) if node.meta.get("is_snapped") else result

    def _column(self, node: exp.Column) -> Numbers:
        values = self._frame[node.name]
        if kind_of_node(node) == "number":
            numbers, codes = np.asarray(values, float), missing_codes(node)
            return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
        if kind_of_node(node) == "date":  # Reached only by IS NULL.
            return np.where(values.isna(), np.nan, 0.0)
        found = pd.Categorical(values)
        return np.array([*map(self._code, found.categories), np.nan])[found.codes]

    def _code(self, text: str) -> int:
        code = self._codes.setdefault(category_key(text), len(self._codes))
        if code == len(self.spellings):
            self.spellings.append(text.strip())
        return code


def _binary(operator: str, left: Numbers, right: Numbers) -> Numbers:
    if operator in ARITHMETIC:
        return np.asarray(ARITHMETIC[operator](left, right))
    if operator in COMPARISONS:
        unknown = np.isnan(left) | np.isnan(right)
        return np.where(unknown, np.nan, COMPARISONS[operator](left, right))
    if operator == "nullif":
        return np.where(left == right, np.nan, left)
    decisive = {"and": 0.0, "or": 1.0}[operator]  # Settles the result even beside an unknown.
    return np.where((left == decisive) | (right == decisive), decisive, left * right)
