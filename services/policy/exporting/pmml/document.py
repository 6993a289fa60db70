"""The policy as PMML 4.4: a scorecard for Points, and for Vote a chain that counts votes.

What needs no score is a derived field. The results, and what follows from them, are output fields.
"""

import re
from collections.abc import Iterator, Sequence
from typing import assert_never
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rulegrove.models.errors import InputError
from rulegrove.models.release import VERSION
from rulegrove.models.rules import Combination, Rule
from rulegrove.models.table import Kind, number_label
from rulegrove.services.data.result_names import names_beside
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.calculation.categories import (
    OUTER_SPACES,
    decimal_form,
    spellings,
)
from rulegrove.services.policy.exporting.calculation.combination import exportable
from rulegrove.services.policy.exporting.calculation.expressions import Step
from rulegrove.services.policy.exporting.calculation.prediction_steps import (
    LOG_ODDS_PER_POINT,
    TOTAL,
    class_total_names,
)
from rulegrove.services.policy.exporting.calculation.steps import (
    VOTES,
    Calculation,
    Input,
    voting,
)
from rulegrove.services.policy.exporting.calculation.two_valued import TwoValued
from rulegrove.services.policy.exporting.input_notes import input_notes
from rulegrove.services.policy.exporting.pmml.parts import (
    Parts,
    any_of,
    apply,
    field,
    tag,
    text,
)
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import quoted

NAMESPACE = "http://www.dmg.org/PMML-4_4"
NUMBER = {"optype": "continuous", "dataType": "double"}
LABEL = {"optype": "categorical", "dataType": "string"}
ISO_DATE = r"^(\d{4})-(\d\d)-(\d\d).*$"
DATE_GROUPS = {"year": "$1", "month": "$2", "day": "$3"}
BY_MODELS = ("score", TOTAL, *VOTES.values())
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def policy_pmml(policy: Deployed) -> str:
    document = _Document(policy).build()
    ElementTree.indent(document)
    written = ElementTree.tostring(document, encoding="unicode")
    if found := NOT_XML.search(written):
        place = NOT_XML.sub("?", written[max(found.start() - 20, 0) : found.end()])
        raise InputError(
            f"A column name or category holds the control character {ord(found[0])}, which PMML "
            f"cannot: {quoted(place)}. Export SQL instead."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{written}\n'


class _Document:
    def __init__(self, policy: Deployed) -> None:
        self._policy, self._calculation = policy, Calculation(policy)
        self._plain, self._columns = TwoValued(self._calculation), self._calculation.columns
        self._steps = {step.name: step for step in self._plain.steps}
        inputs = self._calculation.inputs
        self._target = "risk" if policy.rule_set.decides else "outcome"
        own = [*self._steps, "vote_share", self._target]
        own += [given.name + ending for given in inputs for ending in ("", "_lower")]
        # Inputs must keep their names, so here it is a result that gives way.
        self._own = dict(zip(own, names_beside(own, self._columns, "rulegrove_"), strict=True))
        self._own |= {given.name: given.column for given in inputs if given.kind is Kind.NUMBER}
        self._parts = Parts(self._own)
        self._after_scoring = {*self._calculation.results, TOTAL}
        for step in self._plain.steps:
            if step.needs & self._after_scoring:
                self._after_scoring.add(step.name)

    def build(self) -> Element:
        inputs = self._calculation.inputs
        kinds = {given.column: NUMBER if given.kind is Kind.NUMBER else LABEL for given in inputs}
        fields = [tag("DataField", name=name, **kind) for name, kind in kinds.items()]
        classes = [tag("Value", value=name) for name in self._policy.rule_set.classes]
        kind = LABEL if classes else NUMBER
        fields.append(tag("DataField", *classes, name=self._own[self._target], **kind))
        derived = [element for given in inputs for element in self._reading(given)]
        derived += [
            self._field("DerivedField", s)
            for s in self._plain.steps
            if s.name not in self._after_scoring
        ]
        return tag(
            "PMML",
            self._header(),
            tag("DataDictionary", *fields, numberOfFields=str(len(fields))),
            tag("TransformationDictionary", *derived),
            self._model(),
            xmlns=NAMESPACE,
            version="4.4",
        )

    def _header(self) -> Element:
        stamp = stamp_of(self._policy)
        lines = [*stamp.lines, *input_notes(self._policy)]
        notes = [tag("Annotation") for _ in lines] + [tag("Timestamp")]
        for note, line in zip(notes, [*lines, str(stamp.exported)], strict=True):
            note.text = line
        return tag(
            "Header",
            tag("Extension", name="fingerprint", value=stamp.fingerprint),
            tag("Application", name="RuleGrove", version=VERSION),
            *notes,
            description="Credit rules. A higher score is riskier."
            if self._policy.rule_set.decides
            else "Rules that predict the outcome.",
            **({"modelVersion": stamp.version} if stamp.version else {}),
        )

    def _reading(self, given: Input) -> Iterator[Element]:
        """JPMML fails if a function of text gets a missing value, so each call is guarded."""
        column, name = field(given.column), self._own[given.name]
        if given.kind is Kind.DATE:
            digits = apply("replace", column, text(ISO_DATE), text(DATE_GROUPS[given.part]))
            is_date = apply("matches", column, text(ISO_DATE))
            part = apply("if", apply("isNotMissing", column), apply("if", is_date, digits))
            yield tag("DerivedField", part, name=name, **NUMBER)
        elif given.is_text:
            lower, known = self._own[f"{given.name}_lower"], spellings(self._policy, given.column)
            spaces = f"{any_of(OUTER_SPACES)}*"
            # Engines take an empty constant for a missing value, so none is used.
            inner = apply("replace", column, text(f"(?s)^{spaces}(.*?){spaces}$"), text("$1"))
            cleaned = apply("if", apply("isNotMissing", column), apply("lowercase", inner))
            yield tag("DerivedField", cleaned, name=lower, **LABEL)
            key = field(lower)
            for form, code in known.stand_ins.items():
                key = apply("if", apply("equal", field(lower), text(form)), text(code), key)
            for plain, code in known.decimals.items():
                is_padded = text(f"^{any_of([decimal_form(plain, 0)])}0*$")
                key = apply("if", apply("matches", field(lower), is_padded), text(code), key)
            is_blank = apply("matches", field(lower), text(f"^{any_of(known.missing_values)}$"))
            key = apply("if", apply("not", is_blank), key)
            key = apply("if", apply("isNotMissing", field(lower)), key)
            yield tag("DerivedField", key, name=name, **LABEL)

    def _model(self) -> Element:
        outputs = [
            self._field("OutputField", step, feature="transformedValue", **self._if_working(step))
            for step in self._plain.steps
            if step.name in self._after_scoring and step.name not in BY_MODELS
        ]
        rule_set, schema = self._policy.rule_set, self._schema(self._columns, with_target=True)
        if rule_set.classes:
            return self._softmax(schema, tag("Output", *outputs))
        if not rule_set.decides:
            output = tag("Output", self._predicted(TOTAL, isFinalResult="false"), *outputs)
            return self._scorecard(rule_set.rules, rule_set.base, schema, output)
        output = tag("Output", self._predicted("score"), *outputs)
        match exportable(self._policy.rule_set):
            case Combination.POINTS:
                return self._scorecard(
                    self._policy.rules, self._policy.rule_set.base, schema, output
                )
            case Combination.VOTE:
                segments = [tag("Segment", tag("True"), m) for m in self._vote_chain(output)]
                chain = tag("Segmentation", *segments, multipleModelMethod="modelChain")
                return tag("MiningModel", schema, chain, functionName="regression")
            case unknown:
                assert_never(unknown)

    def _softmax(self, schema: Element, output: Element) -> Element:
        """The results do not rest on it, since engines break a tie in different ways."""
        rule_set, slope = self._policy.rule_set, repr(LOG_ODDS_PER_POINT)
        tables = [
            tag(
                "RegressionTable",
                tag("NumericPredictor", name=self._own[points], coefficient=slope),
                intercept="0",
                targetCategory=name,
            )
            for name, points in zip(rule_set.classes, class_total_names(rule_set), strict=True)
        ]
        kind = {"functionName": "classification", "normalizationMethod": "softmax"}
        return tag("RegressionModel", schema, output, *tables, **kind)

    def _if_working(self, step: Step) -> dict[str, str]:
        return {} if step.name in self._calculation.results else {"isFinalResult": "false"}

    def _vote_chain(self, results: Element) -> Iterator[Element]:
        """The last model gives the results: pypmml fails on derived fields in the chain's own."""
        for for_bad, name in VOTES.items():
            rules, output = voting(self._policy, for_bad), tag("Output", self._predicted(name))
            yield self._scorecard(rules, 0, self._schema(self._columns), output)
        votes = [self._own[name] for name in VOTES.values()]
        share = Step("vote_share", self._steps["score"].tree)
        predictor = tag("NumericPredictor", name=self._own[share.name], coefficient="1")
        yield tag(
            "RegressionModel",
            self._schema([*self._columns, *votes], with_target=True),
            results,
            tag("LocalTransformations", self._field("DerivedField", share)),
            tag("RegressionTable", predictor, intercept="0"),
            functionName="regression",
        )

    def _scorecard(
        self, rules: Sequence[Rule], base: float, schema: Element, output: Element
    ) -> Element:
        otherwise = tag("Attribute", tag("True"), partialScore="0")
        characteristics = [
            tag(
                "Characteristic",
                tag("Extension", name="rule", value=describe_rule(rule)),
                tag("Attribute", self._predicate(rule), partialScore=number_label(rule.weight)),
                tag("Attribute", tag("True"), partialScore="0"),
                name=rule.id,
            )
            for rule in rules
        ]
        # A scorecard must have a characteristic.
        return tag(
            "Scorecard",
            schema,
            output,
            tag("Characteristics", *(characteristics or [tag("Characteristic", otherwise)])),
            functionName="regression",
            initialScore=number_label(base),
            useReasonCodes="false",
        )

    def _predicate(self, rule: Rule) -> Element:
        return self._parts.predicate(self._plain.test(self._calculation.all_of(rule.conditions)))

    def _schema(self, inputs: Sequence[str], with_target: bool = False) -> Element:
        fields = [tag("MiningField", name=name) for name in inputs]
        if with_target:
            fields.append(tag("MiningField", name=self._own[self._target], usageType="target"))
        return tag("MiningSchema", *fields)

    def _predicted(self, name: str, **more: str) -> Element:
        return tag("OutputField", name=self._own[name], feature="predictedValue", **NUMBER, **more)

    def _field(self, kind: str, step: Step, **more: str) -> Element:
        value = self._parts.value(step.tree, step.is_text)
        return tag(
            kind, value, name=self._own[step.name], **(LABEL if step.is_text else NUMBER), **more
        )
