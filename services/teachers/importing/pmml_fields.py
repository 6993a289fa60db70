"""The fields of a PMML file, and its predicates as tests on the model's inputs."""

import math
import operator
import shlex
from dataclasses import dataclass, replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from rulegrove.models.arrays import require
from rulegrove.models.teachers.tree_ensemble import ModelInput
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.teachers.importing.assembling import UnsupportedError

COMPARISONS = {
    "lessOrEqual": operator.le,
    "lessThan": operator.lt,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
    "equal": operator.eq,
    "notEqual": operator.ne,
}
INVALID: dict[str, Any] = {
    "returnInvalid": "no_probability",
    "asIs": "as_is",
    "asMissing": "missing",
}
MAX_DERIVATIONS = 20
MISSING, UNLISTED = -1, -2  # Beside the positions of an input's categories.


@dataclass(frozen=True, slots=True)
class Test:
    """A split that sends the values that meet a predicate to one side."""

    input: int
    passes_left: bool
    threshold: float = 0.0
    is_strict: bool = False
    categories: tuple[int, ...] | None = None
    missing_passes: bool | None = None  # None: the predicate is unknown for a missing value.


def child(element: Element, path: str) -> Element:
    found = element.find(path)
    if found is None:
        raise ValueError(f"expected {path} in {element.tag}")
    return found


class Fields:
    """Gathers an input for each way in which the trees use a field."""

    def __init__(self, root: Element, model: Element) -> None:
        self.inputs: list[ModelInput] = []
        self._data = {field.attrib["name"]: field for field in root.iter("DataField")}
        self._derived = {field.attrib["name"]: field for field in root.iter("DerivedField")}
        if len(self._derived) < len(root.findall(".//DerivedField")):
            raise UnsupportedError("it derives two fields of the same name")
        self._mining = {f.attrib["name"]: f for f in model.findall("MiningSchema/MiningField")}
        outer = set(self._mining.values())
        for field in model.iter("MiningField"):
            changed = {"missingValueReplacement", "invalidValueReplacement"} & set(field.attrib)
            if field.get("outliers", "asIs") != "asIs" or (changed and field not in outer):
                name = quoted(field.attrib["name"])
                raise UnsupportedError(f"it replaces outliers or values of {name} on the way")
        self._positions: dict[tuple[str, bool, bool], int] = {}
        self._codes: dict[int, dict[str, int]] = {}

    def test(self, predicate: Element) -> Test:
        if predicate.tag not in ("SimplePredicate", "SimpleSetPredicate"):
            raise UnsupportedError(f"its trees use {predicate.tag}")
        field = predicate.attrib["field"]
        name, is_float32, indicator = self._resolved(field)
        if predicate.tag == "SimpleSetPredicate":
            require(indicator is None, "a set of categories")
            words = shlex.shlex(child(predicate, "Array").text or "", posix=True)
            words.whitespace_split, words.quotes, words.commenters = True, '"', ""
            is_in = {"isIn": True, "isNotIn": False}[predicate.attrib["booleanOperator"]]
            return self._category_test(name, list(words), is_in)
        sign = predicate.attrib["operator"]
        if sign in ("isMissing", "isNotMissing"):
            require(indicator is None, "a plain field")
            wants_missing = sign == "isMissing"
            if self._data[name].get("optype") == "continuous":
                test = Test(self._input(name, False, is_float32), not wants_missing, math.inf)
            else:
                test = self._category_test(name, [], wants_missing)
            return replace(test, missing_passes=wants_missing)
        compare, value = COMPARISONS[sign], predicate.attrib["value"]
        if indicator is not None:
            at_0, at_1 = (compare(bit, float(value)) for bit in (0, 1))
            test = self._category_test(name, [indicator.attrib["value"]] * (at_0 != at_1), not at_0)
            stand_in = indicator.get("mapMissingTo")
            known = None if stand_in is None else compare(float(stand_in), float(value))
            return replace(test, missing_passes=known)
        if sign in ("equal", "notEqual"):
            return self._category_test(name, [value], sign == "equal")
        is_float = self._field(field).get("dataType") == "float"
        threshold = float(np.float32(value)) if is_float else float(value)
        position = self._input(name, False, is_float32)
        is_strict = sign in ("lessThan", "greaterOrEqual")
        return Test(position, sign.startswith("less"), threshold, is_strict)

    def require_value(self, position: int) -> None:
        if not self.inputs[position].needs_value:
            self.inputs[position] = replace(self.inputs[position], needs_value=True)

    def require_listed(self, position: int) -> None:
        if self.inputs[position].invalid == "as_is":
            self.inputs[position] = replace(self.inputs[position], invalid="no_probability")

    def may_be_missing(self, position: int) -> bool:
        return self.inputs[position].fill is None

    def missing_test(self, position: int) -> Test:
        """Only a missing value passes it."""
        if self.inputs[position].is_category:
            return Test(position, True, categories=(), missing_passes=True)
        return Test(position, False, math.inf, missing_passes=True)

    def parted_categories(self, test: Test) -> tuple[set[int], set[int]]:
        """Those that pass a test, and those that fail it. Numbers have only MISSING."""
        left = set(test.categories or ())
        right = (
            {*self._codes[test.input].values(), UNLISTED} - left
            if test.categories is not None
            else set()
        )
        passes, fails = (left, right) if test.passes_left else (right, left)
        (passes if test.missing_passes else fails).add(MISSING)
        return passes, fails

    def finish(self) -> None:
        """Name the categories, all of which are known once the trees are read."""
        for position, codes in self._codes.items():
            self.inputs[position] = replace(self.inputs[position], categories=tuple(codes))

    def _field(self, name: str) -> Element:
        return self._derived[name] if name in self._derived else self._data[name]

    def _resolved(self, name: str) -> tuple[str, bool, Element | None]:
        """The data field behind it, whether it passes through float32, and its one-hot step."""
        is_float32, indicator = False, None
        for _ in range(MAX_DERIVATIONS):
            field = self._field(name)
            is_float32 |= field.get("dataType") == "float"
            if name not in self._derived:
                return name, is_float32, indicator
            step = next(part for part in field if part.tag not in ("Extension", "Value"))
            is_cast = step.tag == "FieldRef" and "mapMissingTo" not in step.attrib
            if step.tag == "NormDiscrete" and indicator is None:
                indicator = step
            elif not is_cast or field.get("dataType") not in ("float", "double"):
                raise UnsupportedError(f"it computes {quoted(name)} with {step.tag}")
            name = step.attrib["field"]
        raise ValueError("expected derived fields without cycles")

    def _category_test(self, name: str, values: list[str], passes_listed: bool) -> Test:
        position = self._input(name, True, False)
        codes = self._codes[position]
        if self.inputs[position].invalid != "as_is":  # Only the declared categories are valid.
            values = [value for value in values if self._spelt(name, value) in codes]
        listed = {codes.setdefault(self._spelt(name, value), len(codes)) for value in values}
        return Test(position, passes_listed, categories=tuple(sorted(listed)))

    def _spelt(self, name: str, value: str) -> str:
        """1 and 1.0 are one category of a number field."""
        is_number = self._data[name].get("dataType") in ("integer", "float", "double")
        return np.format_float_positional(float(value), trim="-") if is_number else value

    def _input(self, name: str, is_category: bool, is_float32: bool) -> int:
        key = (name, is_category, is_float32)
        if key in self._positions:
            return self._positions[key]
        data, mining = self._data[name], self._mining[name]
        values, intervals = data.findall("Value"), data.findall("Interval")
        treatment = mining.get("invalidValueTreatment", "returnInvalid")
        marked = [v for v in values if v.get("property", "valid") != "valid"]
        if treatment not in INVALID or any(v.get("value") not in ("NaN", "") for v in marked):
            raise UnsupportedError(f"it declares special values of {quoted(name)}")
        if len(intervals) > 1 or any(i.get("closure") != "closedClosed" for i in intervals):
            raise UnsupportedError(f"it limits {quoted(name)} to an open range or to several")
        position = self._positions[key] = len(self.inputs)
        stand_in, invalid = mining.get("missingValueReplacement"), INVALID[treatment]
        found = ModelInput(name, is_category, is_float32=is_float32, invalid=invalid)
        if is_category:
            valid = dict.fromkeys(
                self._spelt(name, v.attrib["value"]) for v in values if v not in marked
            )
            codes = self._codes[position] = {value: code for code, value in enumerate(valid)}
            found = replace(found, invalid=invalid if codes else "as_is")
            if stand_in is not None:
                code = codes.setdefault(self._spelt(name, stand_in), len(codes))
                found = replace(found, fill=float(code))
        else:
            ends = intervals[0].attrib if intervals else {}
            low, high = float(ends.get("leftMargin", "-inf")), float(ends.get("rightMargin", "inf"))
            fill = None if stand_in is None else float(stand_in)
            found = replace(found, fill=fill, valid_range=(low, high))
        self.inputs.append(found)
        return position
