"""The report on rules for a number or many classes, as far as it differs from a policy's."""

from collections.abc import Iterator

from rulegrove.models.metrics import Rows
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.presenting.fields import only, without
from rulegrove.services.presenting.model import describe_model, measure_fields, model_notes
from rulegrove.services.presenting.model_part import describe_model_part
from rulegrove.services.presenting.predictions import (
    UNSEEN_VALUES,
    conclude_on_predictions,
    confusion_fields,
    describe_prediction_fidelity,
    prediction_cards,
    prediction_metric_fields,
    prediction_table,
)
from rulegrove.services.presenting.report import checks, origin, rules
from rulegrove.services.presenting.report.blocks import (
    Block,
    Bullets,
    Charts,
    Facts,
    Form,
    Headlines,
    Text,
    small,
    subheading,
)
from rulegrove.services.presenting.report.charts import BLUE, FULL_WIDTH, GREY, Axis, Series, plot
from rulegrove.services.presenting.report.evidence import Evidence, Section
from rulegrove.services.presenting.report.vintages import describe_split
from rulegrove.services.presenting.rules import brief_table, describe_weak_rules, evidence_table
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.predictions import predicted_against_actual
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_combination
from rulegrove.services.teachers.forest.performance import forest_metrics

SIGNERS = ("Prepared by", "Model validation", "Model owner")
NO_DECISIONS = "These rules only predict. They make no decisions, and are not monitored here."
NOT_TESTED = "There are no test rows, so the figures of the rules flatter them."
NOT_CAUSES = (
    "A rule says what goes with the outcome beside the other rules, and not what causes it."
)


def opening(evidence: Evidence) -> Iterator[Block]:
    policy, front, parts = evidence.policy, evidence.front, evidence.predictions
    yield subheading("The rules")
    yield Bullets([describe_combination(policy.rule_set), NO_DECISIONS])
    fingerprint = ("Fingerprint, as in exports", stamp_of(policy).fingerprint)
    yield Facts([fingerprint, ("Test rows", describe_split(evidence))])
    yield subheading("The verdict")
    yield Text(conclude_on_predictions(policy.rule_set, parts, front), "neutral")
    yield Headlines(prediction_cards(policy.context, parts))
    concerns = [*front.notes, *[NOT_TESTED] * (Rows.TEST not in parts)]
    if any(found and found.is_weak for found in evidence_for(front, policy.rule_set)):
        concerns.append(describe_weak_rules(evidence_for(front, policy.rule_set)))
    if concerns:
        yield subheading("Points for attention")
        yield Bullets(concerns, "warning")
    yield subheading("Sign-off")
    yield Form(("Role", "Name", "Decision", "Date", "Signature"), SIGNERS)


def sheet(evidence: Evidence) -> Iterator[Block]:
    yield from rules.sheet(evidence)
    yield small(NOT_CAUSES)


def fit(evidence: Evidence) -> Iterator[Block]:
    rule_set, table = evidence.policy.rule_set, evidence.project.table
    if not evidence.predictions:
        return
    yield prediction_metric_fields(rule_set, evidence.predictions)
    yield Text(describe_prediction_fidelity(evidence.predictions))
    part, metrics = [*evidence.predictions.items()][-1]
    if rule_set.classes:
        yield subheading(f"Confusion matrix, {part.phrase}")
        yield confusion_fields(rule_set.classes, metrics.confusion)
    elif len(table):
        scores = score_rows(rule_set, table.frame)
        actual, predicted = predicted_against_actual(evidence.front.dataset, scores)
        ends = [actual.min(), actual.max()]
        series = [
            Series("Rows", actual, predicted, BLUE, "dots"),
            Series("Perfect", ends, ends, GREY, "dashed"),
        ]
        title = f"Predicted against actual, {part.phrase}"
        yield Charts([plot(title, Axis("Actual"), Axis("Predicted"), series, FULL_WIDTH)])


def rule_table(evidence: Evidence) -> Iterator[Block]:
    policy = evidence.policy
    table = prediction_table(
        policy.rule_set, policy.dictionary, evidence.predictions, evidence.front
    )
    yield Text(describe_combination(policy.rule_set))
    yield evidence_table(table) + [field for field in brief_table(table) if field.part]
    explained = only(table, "precision", "mean")[-1:] + only(table, "frequency", "rule")
    yield small(" ".join([*(field.tip for field in explained), UNSEEN_VALUES]))


def model(evidence: Evidence) -> Iterator[Block]:
    trained, taken = evidence.front.model, evidence.policy.rule_set
    yield Text(f"{describe_model(trained)} {describe_model_part(evidence.front, taken)}")
    yield from map(Text, model_notes(trained))
    if len(evidence.project.table):
        first, *others = (
            measure_fields(trained, forest_metrics(trained, part is Rows.TEST), part)
            for part in evidence.predictions
        )
        yield first + [field for fields in others for field in without(fields, "metric")]


BODY: dict[str, Section] = {"Rule sheet": sheet, "Fit": fit}
APPENDIX: dict[str, Section] = {
    "Rule table": rule_table,
    "Data and exclusions": origin.data,
    "Settings": origin.settings,
    "Model": model,
    "Front": origin.front,
    "Importance": checks.importance,
    "Stability": checks.stability,
    "Experiments": checks.experiments,
}
