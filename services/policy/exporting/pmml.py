"""The policy as PMML 4.4: a scorecard for Points, and for Vote a chain that counts votes."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import assert_never
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rulegrove.models.errors import InputError
from rulegrove.models.rules import (
    POINTS_TO_DOUBLE_ODDS,
    CategorySet,
    Combination,
    Condition,
    Interval,
    Rule,
)
from rulegrove.models.table import number_label
from rulegrove.services.data.result_names import names_beside
from rulegrove.services.policy.deciding.decisions import APPROVE, DECLINE, REFER
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.categories import OUTER_SPACES, listed_keys, spellings
from rulegrove.services.policy.exporting.combination import exportable
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.version import VERSION

NAMESPACE = "http://www.dmg.org/PMML-4_4"
NUMBER = {"optype": "continuous", "dataType": "double"}
LABEL = {"optype": "categorical", "dataType": "string"}
MISSING_KEY = "MISSING"  # No label's key is in capitals.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def policy_pmml(policy: Deployed) -> str:
    document = _Document(policy).build()
    ElementTree.indent(document)
    text = ElementTree.tostring(document, encoding="unicode")
    if found := NOT_XML.search(text):
        raise InputError(
            f"A column name or label holds the control character {ord(found[0])}, which PMML "
            f"cannot: {quoted(NOT_XML.sub('?', text[max(found.start() - 20, 0) : found.end()]))}. "
            "Export SQL instead."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class _Document:
    def __init__(self, policy: Deployed) -> None:
        self._policy = policy
        self._columns = list(policy.conditions)
        self._labelled = [
            c for c in self._columns if isinstance(policy.conditions[c][0], CategorySet)
        ]
        # Inputs must keep their names, so here it is a result that gives way.
        own = ["score", "probability", "decision", "bad_votes", "good_votes", "vote_share", "risk"]
        own += [f"{column} ({step})" for column in self._labelled for step in ("lower", "key")]
        self._own = dict(zip(own, names_beside(own, self._columns, "rulegrove_"), strict=True))

    def build(self) -> Element:
        fields = [
            _tag("DataField", name=name, **(LABEL if name in self._labelled else NUMBER))
            for name in self._columns
        ]
        fields.append(_tag("DataField", name=self._own["risk"], **NUMBER))
        application = _tag("Application", name="RuleGrove", version=VERSION)
        return _tag(
            "PMML",
            _tag("Header", application, description="Credit rules. A higher score is riskier."),
            _tag("DataDictionary", *fields, numberOfFields=str(len(fields))),
            _tag("TransformationDictionary", *chain(*map(self._category_key, self._labelled))),
            self._model(),
            xmlns=NAMESPACE,
            version="4.4",
        )

    def _category_key(self, column: str) -> list[Element]:
        """Engines take an empty constant for a missing value, so none is used."""
        spaces = f"{_any_of(OUTER_SPACES)}*"
        inner = _apply("replace", _field(column), _text(f"^{spaces}(.*?){spaces}$"), _text("$1"))
        lower, known = self._own[f"{column} (lower)"], spellings(self._policy, column)
        key = _field(lower)
        for form, code in known.stand_ins.items():
            key = _apply("if", _apply("equal", _field(lower), _text(form)), _text(code), key)
        for is_missing in (
            _apply("matches", _field(lower), _text(f"^{_any_of(known.missing_values)}$")),
            _apply("isMissing", _field(lower)),
        ):
            key = _apply("if", is_missing, _text(MISSING_KEY), key)
        return [
            _tag("DerivedField", _apply("lowercase", inner), name=lower, **LABEL),
            _tag("DerivedField", key, name=self._own[f"{column} (key)"], **LABEL),
        ]

    def _model(self) -> Element:
        match exportable(self._policy.rule_set):
            case Combination.POINTS:
                return self._points()
            case Combination.VOTE:
                return self._vote()
            case unknown:
                assert_never(unknown)

    def _points(self) -> Element:
        doublings = _apply("/", _field(self._own["score"]), _number(-POINTS_TO_DOUBLE_ODDS))
        odds_of_good = _apply("pow", _number(2), doublings)
        probability = _apply("/", _number(1), _apply("+", _number(1), odds_of_good))
        outputs = [self._result("score"), self._derived("probability", probability, NUMBER)]
        return self._scorecard(
            self._policy.rules,
            self._policy.rule_set.base,
            self._schema(self._columns, with_target=True),
            _tag("Output", *outputs, self._decision()),
        )

    def _vote(self) -> Element:
        counters = [
            self._scorecard(
                [rule for rule in self._policy.rules if rule.predicts_bad == for_bad],
                0,
                self._schema(self._columns),
                _tag("Output", self._result(name)),
            )
            for for_bad, name in ((True, "bad_votes"), (False, "good_votes"))
        ]
        bad, good, share = (self._own[name] for name in ("bad_votes", "good_votes", "vote_share"))
        all_votes = _apply("+", _apply("+", _field(bad), _field(good)), _number(1))
        formula = _apply("/", _apply("+", _field(bad), _number(0.5)), all_votes)
        last = _tag(
            "RegressionModel",
            self._schema([bad, good], with_target=True),
            _tag("LocalTransformations", _tag("DerivedField", formula, name=share, **NUMBER)),
            _tag(
                "RegressionTable",
                _tag("NumericPredictor", name=share, coefficient="1"),
                intercept="0",
            ),
            functionName="regression",
        )
        segments = [_tag("Segment", _tag("True"), model) for model in (*counters, last)]
        return _tag(
            "MiningModel",
            self._schema(self._columns, with_target=True),
            _tag("Output", self._result("score"), self._decision()),
            _tag("Segmentation", *segments, multipleModelMethod="modelChain"),
            functionName="regression",
        )

    def _scorecard(
        self, rules: Sequence[Rule], base: float, schema: Element, output: Element
    ) -> Element:
        characteristics = [
            _tag(
                "Characteristic",
                _tag("Extension", name="rule", value=describe_rule(rule)),
                _tag("Attribute", self._rule(rule), partialScore=number_label(rule.weight)),
                _tag("Attribute", _tag("True"), partialScore="0"),
                name=rule.id,
            )
            for rule in rules
        ]
        # A scorecard must have a characteristic.
        nothing = _tag("Characteristic", _tag("Attribute", _tag("True"), partialScore="0"))
        return _tag(
            "Scorecard",
            schema,
            output,
            _tag("Characteristics", *(characteristics or [nothing])),
            functionName="regression",
            initialScore=number_label(base),
            useReasonCodes="false",
        )

    def _schema(self, inputs: Sequence[str], with_target: bool = False) -> Element:
        fields = [_tag("MiningField", name=name) for name in inputs]
        if with_target:
            fields.append(_tag("MiningField", name=self._own["risk"], usageType="target"))
        return _tag("MiningSchema", *fields)

    def _result(self, name: str) -> Element:
        return _tag("OutputField", name=self._own[name], feature="predictedValue", **NUMBER)

    def _derived(self, name: str, formula: Element, kind: dict[str, str]) -> Element:
        return _tag(
            "OutputField", formula, name=self._own[name], feature="transformedValue", **kind
        )

    def _decision(self) -> Element:
        cutoffs, formula = self._policy.cutoffs, _text(APPROVE)
        for cutoff, decision in ((cutoffs.refer_above, REFER), (cutoffs.decline_above, DECLINE)):
            above = _apply("greaterThan", _field(self._own["score"]), _number(cutoff))
            formula = _apply("if", above, _text(decision), formula)
        return self._derived("decision", formula, LABEL)

    def _rule(self, rule: Rule) -> Element:
        return _compound("and", [self._condition(condition) for condition in rule.conditions])

    def _condition(self, condition: Condition) -> Element:
        if isinstance(condition, Interval):
            return _interval(condition)
        keys = listed_keys(condition)
        if condition.includes_missing != condition.negated:
            keys.append(MISSING_KEY)
        field = self._own[f"{condition.column} (key)"]
        if condition.negated:
            return _compound("and", [_test(field, "notEqual", key) for key in keys])
        return _compound("or", [_test(field, "equal", key) for key in keys])


def _any_of(words: Iterable[str]) -> str:
    """A pattern with every sign as an escape: pypmml cuts a constant short at ] or <."""
    escaped = (re.sub(r"\W", lambda sign: f"\\x{{{ord(sign[0]):x}}}", word) for word in words)
    return f"(?:{'|'.join(escaped)})"


def _interval(interval: Interval) -> Element:
    name = interval.column
    limits = [("greaterThan", interval.low), ("lessOrEqual", interval.high)]
    limits += [("notEqual", code) for code in interval.never]
    tests = [_test(name, how, number_label(at)) for how, at in limits if math.isfinite(at)]
    ways = [_compound("and", tests)] if interval.includes_numbers else []
    codes = [code for code in interval.also if code not in interval.never]
    number_passes = _compound("or", ways + [_test(name, "equal", number_label(c)) for c in codes])
    if interval.includes_missing:
        return _compound(
            "or", [_tag("SimplePredicate", field=name, operator="isMissing"), number_passes]
        )
    return _compound(
        "and", [_tag("SimplePredicate", field=name, operator="isNotMissing"), number_passes]
    )


def _compound(operator: str, predicates: Sequence[Element]) -> Element:
    if len(predicates) > 1:
        return _tag("CompoundPredicate", *predicates, booleanOperator=operator)
    return predicates[0] if predicates else _tag("True" if operator == "and" else "False")


def _test(field: str, operator: str, value: str) -> Element:
    return _tag("SimplePredicate", field=field, operator=operator, value=value)


def _apply(function: str, *arguments: Element) -> Element:
    return _tag("Apply", *arguments, function=function)


def _field(name: str) -> Element:
    return _tag("FieldRef", field=name)


def _number(value: float) -> Element:
    return _constant(number_label(value), "double")


def _text(value: str) -> Element:
    return _constant(value, "string")


def _constant(value: str, kind: str) -> Element:
    constant = _tag("Constant", dataType=kind)
    constant.text = value
    return constant


def _tag(tag: str, /, *children: Element, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.extend(children)
    return element
