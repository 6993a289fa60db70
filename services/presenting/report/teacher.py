"""The section on the model that the rules were drawn from, and what to bear in mind about it."""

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
from rulegrove.services.presenting.report.blocks import Block, Text, small
from rulegrove.services.presenting.report.evidence import NO_ROWS, Evidence
from rulegrove.services.teachers.forest.performance import forest_metrics

IMITATED = "The rules were fitted to imitate it, and not to predict the outcome."
GUIDED = (
    "The rules were drawn from it. It and a logistic regression on the same columns are their "
    "baselines."
)


def model(evidence: Evidence) -> Iterator[Block]:
    trained, imitates = evidence.front.model, evidence.front.settings.imitate
    settings = trained.all_settings.teacher
    yield Text(" ".join([describe_model(trained), IMITATED if imitates else GUIDED]))
    yield from map(Text, model_notes(trained))
    if evidence.metrics:
        part, metrics = list(evidence.metrics.items())[-1]
        yield Text(describe_fidelity(metrics, part))
    if evidence.sample is None:
        yield NO_ROWS
    elif not settings.without_outcome:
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
    if evidence.front.settings.imitate:
        yield "These rules imitate a model. Their probabilities are the model's, not bad rates."
