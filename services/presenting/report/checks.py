"""The sections on what was checked and changed afterwards."""

from collections.abc import Iterator

from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.teachers.explanations import Origin
from rulegrove.services.policy.adjusting.edit_wording import describe_change
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.report.blocks import (
    Block,
    Charts,
    Grid,
    Text,
    small,
    subheading,
    warning,
)
from rulegrove.services.presenting.report.charts import (
    Axis,
    bars,
)
from rulegrove.services.presenting.report.evidence import NO_ROWS, Evidence
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.summary import failure_text
from rulegrove.services.research.experiments.tables import file_caption, mean_with_spread
from rulegrove.services.rules.evidence import describe_frequency, describe_weak_rules, evidence_for
from rulegrove.services.rules.wording import describe_rule, describe_size
from rulegrove.services.runtime.phrases import counted, percent
from rulegrove.services.teachers.explaining.importance import HARM_NAMES, permutation_importance
from rulegrove.services.teachers.explaining.wording import describe_importance
from rulegrove.services.validation.stability import describe_stability

MOST_BARS = 20
MOST_EXPERIMENT_METRICS = 5
WHEN = "%Y-%m-%d %H:%M %z"


def importance(evidence: Evidence) -> Iterator[Block]:
    forest, found = evidence.front.model, evidence.project.explanations.importance
    if forest.kind is TeacherKind.SCORES:
        yield Text("A model that is known only by its scores has no importance of columns.")
        return
    if found is None or found.origin != Origin.of(forest):
        if evidence.sample is None:
            yield NO_ROWS
            return
        found = permutation_importance(forest, evidence.progress, table=evidence.project.table)
    yield Text(describe_importance(found))
    shown = [(column.column, column.mean, column.spread) for column in found.columns[:MOST_BARS]]
    title = f"The {len(shown)} most important of {counted(len(found.columns), 'column')}"
    axis = Axis(f"{HARM_NAMES[found.loss]}, with its standard deviation over the shuffles")
    yield Charts([bars(title if len(found.columns) > MOST_BARS else "All columns", axis, shown)])


def stability(evidence: Evidence) -> Iterator[Block]:
    found = evidence.project.stability
    support = list(filter(None, evidence_for(evidence.front, evidence.policy.rule_set)))
    if found is None and support:
        mean = percent(sum(own.frequency for own in support) / len(support), 0)
        yield Text(
            f"{describe_frequency(evidence.front)} It stands beside each rule, and is {mean} on "
            f"average. {describe_weak_rules(support)}"
        )
        return
    if found is None:
        yield Text("Stability has not been measured. Measure it on the Rules page.")
        return
    yield Text(describe_stability(found))
    if {r.conditions for r in found.rule_set.rules} != {
        r.conditions for r in evidence.policy.rules
    }:
        yield warning("This was measured on the rules below, which differ from those in force.")
    rules = zip(found.rule_set.rules, found.shares, found.mean_overlaps, strict=True)
    rows = [
        [r.id, describe_rule(r, evidence.policy.dictionary), percent(back, 0), percent(same, 0)]
        for r, back, same in rules
    ]
    yield Grid(["Rule", "If", "Selection frequency", "Mean overlap"], rows, (0, 1))


def experiments(evidence: Evidence) -> Iterator[Block]:
    if not evidence.project.experiments:
        yield Text("No experiment has been run in this project.")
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
    names = [name for name in experiment.metrics if name in ranked[:MOST_EXPERIMENT_METRICS]]
    for file in result.files:
        yield Text(file_caption(result, file))
        rows = [[m.method, *(mean_with_spread(m, name) for name in names)] for m in file.methods]
        yield Grid(["Method", *(METRICS[name].title for name in names)], rows)
        failures = [f"{m.method}: {failure_text(m)}" for m in file.methods if any(m.failures)]
        yield from map(small, [*failures, *file.notes])
    yield from map(small, experiment.notes)


def change_log(evidence: Evidence) -> Iterator[Block]:
    policy = evidence.project.policy
    if policy is None or not policy.log:
        yield Text("No change has been logged.")
        return
    guided = {id(change) for change in policy.edits_with_test_visible}
    rows = [
        [
            str(number),
            f"{change.time:%Y-%m-%d}\n{change.time:%H:%M %z}",
            change.user,
            describe_change(change) + "\nTest figures were on screen." * (id(change) in guided),
            change.reason,
        ]
        for number, change in enumerate(policy.log, start=1)
    ]
    yield Grid(["No.", "When", "User", "Change", "Reason"], rows, (1, 2, 3, 4))
    if policy.versions:
        yield subheading("Named versions")
        rows = [
            [
                v.name,
                describe_size(v.rule_set),
                ScoreUnits.of(v).describe_cutoffs(v.cutoffs),
                str(v.change + 1),
            ]
            for v in policy.versions
        ]
        yield Grid(["Version", "Size", "Cut-offs", "Change no."], rows, (0, 1, 2))
