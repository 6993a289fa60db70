"""The sections on what was checked and changed afterwards."""

from collections.abc import Iterator

from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.teachers.explanations import Origin
from rulegrove.services.presenting.experiments import method_fields
from rulegrove.services.presenting.explanations import describe_importance
from rulegrove.services.presenting.fields import without
from rulegrove.services.presenting.history import WHEN, log_fields, version_fields
from rulegrove.services.presenting.report.blocks import (
    Block,
    Charts,
    Text,
    small,
    subheading,
    warning,
)
from rulegrove.services.presenting.report.charts import Axis, bars
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.rules import (
    describe_stability,
    stability_fields,
)
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.summary import failure_text
from rulegrove.services.research.experiments.tables import file_caption
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.teachers.explaining.importance import HARM_NAMES, permutation_importance

MAX_BARS = 20
MAX_EXPERIMENT_METRICS = 5


def importance(evidence: Evidence) -> Iterator[Block]:
    forest, found = evidence.front.model, evidence.project.explanations.importance
    if forest.kind is TeacherKind.SCORES:
        return
    if found is None or found.origin != Origin.of(forest):
        if not len(evidence.project.table):
            return
        found = permutation_importance(forest, evidence.progress, table=evidence.project.table)
    yield Text(describe_importance(found))
    shown = [(column.column, column.mean, column.spread) for column in found.columns[:MAX_BARS]]
    title = f"The {len(shown)} most important of {counted(len(found.columns), 'column')}"
    axis = Axis(f"{HARM_NAMES[found.loss]}, with its standard deviation over the shuffles")
    yield Charts([bars(title if len(found.columns) > MAX_BARS else "All columns", axis, shown)])


def stability(evidence: Evidence) -> Iterator[Block]:
    found = evidence.project.stability
    if found is None:
        return
    yield Text(describe_stability(found))
    if {r.conditions for r in found.rule_set.rules} != {
        r.conditions for r in evidence.policy.rules
    }:
        yield warning("This was measured on the rules below, which differ from those in force.")
    yield stability_fields(found, evidence.policy.dictionary)


def experiments(evidence: Evidence) -> Iterator[Block]:
    for result in evidence.project.experiments:
        known = EXPERIMENTS.get(result.experiment)
        yield subheading(f"{known.title if known else result.experiment}, {result.started:{WHEN}}")
        if not result.is_current(evidence.project.settings):
            yield warning("The project's settings have changed since this was run.")
        if known:
            yield from _experiment(result)


def _experiment(result: ExperimentResult) -> Iterator[Block]:
    experiment = EXPERIMENTS[result.experiment]
    first = ["auc", "accuracy", "rules", "trees", "fidelity"]
    ranked = sorted(experiment.metrics, key=lambda name: name not in first)
    names = [name for name in experiment.metrics if name in ranked[:MAX_EXPERIMENT_METRICS]]
    for file in result.files:
        yield Text(file_caption(result, file))
        yield method_fields(file.methods, names)
        failures = [f"{m.method}: {failure_text(m)}" for m in file.methods if any(m.failures)]
        yield from map(small, [*failures, *file.notes])
    yield from map(small, experiment.notes)


def change_log(evidence: Evidence) -> Iterator[Block]:
    policy = evidence.project.policy
    if policy is None or not policy.log:
        return
    yield log_fields(policy)
    if policy.versions:
        yield subheading("Named versions")
        yield without(version_fields(policy), "user", "reason")
