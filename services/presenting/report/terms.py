"""The sections on grades and outputs, and on fairer alternatives."""

from collections.abc import Iterator
from dataclasses import replace

from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.fairer import fairer_alternatives
from rulegrove.services.policy.adjusting.grading import grade_records
from rulegrove.services.presenting import fairness
from rulegrove.services.presenting.fields import changed, without
from rulegrove.services.presenting.grades import (
    RECALIBRATED,
    TEST_NOTE,
    bound_fields,
    describe_grade_tests,
    grade_fields,
    output_fields,
)
from rulegrove.services.presenting.report.blocks import Block, Text, small, subheading
from rulegrove.services.presenting.report.evidence import Evidence

MAX_LINES = 5


def grades_and_outputs(evidence: Evidence) -> Iterator[Block]:
    policy, sample = evidence.policy, evidence.sample
    if policy.grades and sample is None:
        yield bound_fields(policy.grades, policy.units)
    elif policy.grades and sample is not None:
        records = grade_records(policy, sample)
        yield Text(f"{describe_grade_tests(records)} {RECALIBRATED * evidence.is_recalibrated}")
        fields = without(grade_fields(records, policy.grades, policy.units), "interval")
        yield changed(fields, "rows", part=sample.part)
        yield small(TEST_NOTE)
    if policy.outputs:
        yield output_fields(policy, sample)


def fairer(evidence: Evidence) -> Iterator[Block]:
    if (sample := evidence.sample) is None:
        return
    policy, dictionary = policy_of(evidence.project), evidence.policy.dictionary
    gaps = (
        fairer_alternatives(policy, sample, name, evidence.progress) for name in evidence.groups
    )
    for gap in filter(None, gaps):
        found = replace(gap, causes=gap.causes[:MAX_LINES])
        yield subheading(
            f"A fairer alternative by {dictionary.name(found.column)}, {sample.part.phrase}"
        )
        yield Text(fairness.describe_gap(found))
        if found.causes:
            yield fairness.cause_fields(found, evidence.policy.units, dictionary)
        if found.alternatives:
            yield fairness.alternative_fields(found, dictionary)
            yield small(fairness.REMOVALS_NOTE)
