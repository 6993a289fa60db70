"""The policy as an Excel workbook, for people to read and sign off.

Programs read it too, so its sheets and headings keep their names.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from typing import assert_never

import xlsxwriter

from rulegrove.models.arrays import Mask
from rulegrove.models.metrics import Rows
from rulegrove.models.rules import Combination, Condition, Interval
from rulegrove.models.table import number_label
from rulegrove.services.data.derived import formulas_needed, sources_of
from rulegrove.services.data.reading.values.cells import MISSING_WORDS
from rulegrove.services.policy.adjusting.curves import group_of
from rulegrove.services.policy.adjusting.grading import grade_records
from rulegrove.services.policy.adjusting.reasons_given import reasons_given
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.readiness import reason_cautions
from rulegrove.services.policy.deciding.wording import UNSEEN_VALUES
from rulegrove.services.policy.exporting.calculation.combination import exportable
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.presenting.decisions import (
    describe_reason_method,
    group_fields,
    knock_out_fields,
    reason_fields,
)
from rulegrove.services.presenting.fields import (
    Field,
    Fields,
    count_rows,
    only,
    row_fields,
    unstacked,
    without,
    yes_no,
)
from rulegrove.services.presenting.grades import bound_fields, grade_fields, output_fields
from rulegrove.services.presenting.rules import record_fields
from rulegrove.services.presenting.sheet.table import rule_sheet
from rulegrove.services.presenting.workbook.rule_sheet import add_rule_sheet
from rulegrove.services.presenting.workbook.sheets import add_sheet, add_sign_off
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.wording import describe_condition, describe_rule
from rulegrove.services.runtime.phrases import listing, quoted

KNOCK_OUTS = "They decline or refer whatever the cut-offs. The severest decision stands."

Row = Sequence[str | float | None]


def policy_workbook(policy: Deployed) -> bytes:
    content, stamp, samples = BytesIO(), stamp_of(policy), _samples(policy)
    sheets = {
        "Rules": _rules(policy),
        "Conditions": condition_fields(policy),
        "Policy": _terms(policy),
        "Knock-outs": _knock_outs(policy, samples),
        "Decisions": _decisions(policy, samples),
        "Columns": _columns(policy),
        "Grades": _grades(policy, samples),
        "Outputs": output_fields(policy, None),
    }
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        dataset = policy.context.dataset
        sheet = rule_sheet(policy.units, policy.dictionary, dataset, list(samples.values()))
        add_rule_sheet(book, sheet, sheet.among_terms(policy.project), stamp)
        for name, fields in sheets.items():
            if count_rows(fields):
                add_sheet(book, name, fields, stamp)
        add_sign_off(book, stamp)
    return content.getvalue()


def _samples(policy: Deployed) -> dict[Rows, Sample]:
    """The training and the test rows; none in a project saved without customer data."""
    table = policy.project.table
    found = project_samples(table, policy.context.dataset) if len(table) else {}
    return {part: sample for part, sample in found.items() if part is not Rows.ALL}


def _method(policy: Deployed) -> tuple[str, str]:
    """Its name, and that of a rule's weight."""
    match exportable(policy.rule_set):
        case Combination.POINTS:
            return "Points", "Points"
        case Combination.VOTE:
            return "Vote", "Votes"
        case unknown:
            assert_never(unknown)


def _rules(policy: Deployed) -> Fields:
    rules, assessment = policy.rule_set.rules, assess_in(policy.project, policy.context)
    classes = [rule.predicts_bad for rule in rules]
    parts = assessment.parts if assessment else {}
    records = [unstacked(record_fields(p, classes, found.records)) for p, found in parts.items()]
    return [
        Field("Rule", [rule.id for rule in rules]),
        Field("On", [yes_no(rule.enabled) for rule in rules]),
        Field("If", [describe_rule(rule, policy.dictionary) for rule in rules]),
        Field("Predicts", ["bad" if predicts_bad else "good" for predicts_bad in classes]),
        Field(_method(policy)[1], [policy.units.points(rule.weight) for rule in rules]),
        Field("Own wording", [rule.reason for rule in rules]),
        *(f for part in records for f in only(part, "rows", "coverage", "precision", "lift")),
        *(field for part in records for field in only(part, "bad_rate")),
    ]


def condition_fields(policy: Deployed) -> Fields:
    titles = ["Rule", "Column", "In words", "Above", "At most", "Passes", "Fails"]
    rows: list[Row] = [
        [rule.id, test.column, describe_condition(test, policy.dictionary), *_parts(test)]
        for rule in policy.rule_set.rules
        for test in rule.conditions
    ]
    return row_fields([*titles, "Missing passes", "Unseen category passes"], rows)


def _parts(condition: Condition) -> Row:
    missing = yes_no(condition.includes_missing)
    if isinstance(condition, Interval):
        codes = ["\n".join(map(number_label, each)) for each in (condition.also, condition.never)]
        return [condition.low, condition.high, *codes, missing, None]
    labels = "\n".join(condition.labels)
    lists = [None, labels] if condition.negated else [labels, None]
    return [None, None, *lists, missing, yes_no(condition.negated)]


def _terms(policy: Deployed) -> Fields:
    blanks = listing([quoted(word) for word in sorted(MISSING_WORDS) if word], "or")
    rows: list[Row] = [
        ["Data", policy.project.table.name],
        ["Method", _method(policy)[0]],
        ["Score", policy.units.describe_score()],
        *_start_and_cutoffs(policy),
        ["Decision", policy.units.describe_cutoffs(policy.cutoffs)],
        *[["Knock-outs", KNOCK_OUTS]] * bool(policy.knock_outs),
        ["Reasons", " ".join([describe_reason_method(policy.reference), *reason_cautions(policy)])],
        ["Categories", "Categories compare without regard to letter case or outer spaces."],
        ["Missing", f"A cell is missing if it is blank or reads {blanks}."],
        ["Never seen in training", UNSEEN_VALUES],
        *stamp_of(policy).facts.items(),
    ]
    return row_fields(["Item", "Value"], rows)


def _start_and_cutoffs(policy: Deployed) -> Iterator[Row]:
    scale, cutoffs, base = policy.scale, policy.cutoffs, policy.rule_set.base
    if scale:
        yield ["Starting points", round(scale.offset - scale.factor * base, 6)]
        yield [
            "Rounding",
            f"The total is rounded to the nearest {10**-scale.decimals:g}, halves up.",
        ]
        yield ["Approve from", policy.units.cutoff_value(cutoffs.refer_above)]
        yield ["Decline below", policy.units.cutoff_value(cutoffs.decline_above)]
        return
    if policy.is_points:
        yield ["Starting points", base]
    yield ["Refer above", cutoffs.refer_above]
    yield ["Decline above", cutoffs.decline_above]


def _knock_outs(policy: Deployed, samples: dict[Rows, Sample]) -> Fields:
    knock_outs = policy.knock_outs
    name, conditions, decision = knock_out_fields(knock_outs, policy.dictionary)
    fields = [
        name,
        replace(conditions, title="If", below=None),
        replace(decision, title="Then"),
        Field("Formula", [knock_out.formula for knock_out in knock_outs]),
        Field("Own code", [knock_out.code for knock_out in knock_outs]),
        Field("Own wording", [knock_out.reason for knock_out in knock_outs]),
    ]
    for sample in samples.values():
        fields += _rates([sample.fired(knock_out, policy) for knock_out in knock_outs], sample)
    return fields


def _decisions(policy: Deployed, samples: dict[Rows, Sample]) -> Fields:
    decided = [(sample, sample.decisions(policy)) for sample in samples.values()]
    given = {name: [name] for name in DECISIONS if any(name in found for _, found in decided)}
    given |= {"all": list(DECISIONS)} if given else {}
    fields = [Field("Decision", list(given))]
    for sample, found in decided:
        fields += _rates([found.isin(names) for names in given.values()], sample)
    return fields


def _grades(policy: Deployed, samples: dict[Rows, Sample]) -> Fields:
    if (grades := policy.grades) is None:
        return []
    fields = bound_fields(grades, policy.units)
    for part, sample in samples.items():
        found = grade_fields(grade_records(policy, sample), grades, policy.units)
        fields += [replace(f, part=part) for f in without(found, "grade", "bound", "score")]
    return fields


def _rates(chosen: list[Mask], sample: Sample) -> Fields:
    groups = [group_of("", rows, sample, len(sample)) for rows in chosen]
    return only(group_fields(groups, sample.part), "rows", "share", "bad_rate")


def _columns(policy: Deployed) -> Fields:
    table, dictionary = policy.project.table, policy.dictionary
    formulas = formulas_needed(table, policy.all_columns)
    names = list(dict.fromkeys([*policy.all_columns, *sources_of(table, policy.all_columns)]))
    reasons = reason_fields(names, reasons_given(policy, None), dictionary)
    return [
        Field("Column", names),
        Field("Business name", list(map(dictionary.name, names))),
        Field("Unit", [dictionary.entry(name).unit for name in names]),
        Field("Derived as", [formulas[name].text if name in formulas else None for name in names]),
        *only(unstacked(reasons), "code", "told"),
    ]
