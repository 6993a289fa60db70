"""The section on the model behind the rules, and what to bear in mind about it."""

from collections.abc import Iterator

from rulegrove.models.metrics import Rows
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.services.presenting.fields import without
from rulegrove.services.presenting.model import (
    MAY_FLATTER,
    NO_OUTCOME,
    describe_fidelity,
    describe_model,
    measure_fields,
    model_notes,
    renamed_inputs,
)
from rulegrove.services.presenting.model_part import below_model, describe_model_part
from rulegrove.services.presenting.report.blocks import Block, Text, small
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.teachers.forest.performance import forest_metrics


def model(evidence: Evidence) -> Iterator[Block]:
    trained, taken = evidence.front.model, evidence.project.adopted_rules
    settings = trained.all_settings.teacher
    yield Text(f"{describe_model(trained)} {describe_model_part(evidence.front, taken)}")
    yield from map(Text, model_notes(trained))
    if evidence.metrics:
        part, metrics = list(evidence.metrics.items())[-1]
        yield Text(describe_fidelity(metrics, part))
    if evidence.sample is not None and not settings.without_outcome:
        first, *others = (
            measure_fields(trained, forest_metrics(trained, part is Rows.TEST), part)
            for part in evidence.metrics
        )
        yield first + [field for fields in others for field in without(fields, "metric")]
    if inputs := renamed_inputs(trained):
        yield inputs
    if trained.kind is TeacherKind.IMPORTED:
        yield small(f"SHA-256 of the model's file: {settings.model_checksum}")


def concerns(evidence: Evidence) -> Iterator[str]:
    """For the report's first page."""
    trained = evidence.front.model
    if trained.all_settings.teacher.without_outcome:
        yield NO_OUTCOME
    elif trained.may_have_seen_test_rows:
        yield MAY_FLATTER
    if below := below_model(evidence.front, evidence.policy.rule_set, evidence.metrics):
        yield below
    if evidence.front.settings.imitate:
        yield "These rules imitate a model. Their probabilities are the model's, not bad rates."
