"""The sections on what was checked and changed afterwards."""

from collections.abc import Iterator

from rulegrove.models.experiments import ExperimentResult
from rulegrove.models.explanations import Origin
from rulegrove.models.monitoring import Monitoring, Period
from rulegrove.models.rules import Rule
from rulegrove.models.teacher_settings import TeacherKind
from rulegrove.services.policy.deciding.wording import describe_cutoffs
from rulegrove.services.policy.monitoring.monitor import PSI_SHIFT, PSI_WATCH, describe_psi
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.summary import failure_text
from rulegrove.services.research.experiments.tables import file_caption, mean_with_spread
from rulegrove.services.rules.wording import describe_rule, describe_size
from rulegrove.services.runtime.phrases import counted, figure, percent, whole
from rulegrove.services.teachers.explaining.importance import HARM_NAMES, permutation_importance
from rulegrove.services.teachers.explaining.wording import describe_importance
from rulegrove.services.validation.reporting.blocks import (
    Block,
    Charts,
    Grid,
    Text,
    small,
    subheading,
    warning,
)
from rulegrove.services.validation.reporting.charts import (
    BLUE,
    GREY,
    ORANGE,
    Axis,
    Series,
    bars,
    plot,
)
from rulegrove.services.validation.reporting.evidence import NO_ROWS, Evidence
from rulegrove.services.validation.reporting.performance import record_cells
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
    if found is None:
        yield Text("Stability has not been measured. Measure it on the Rules page.")
        return
    yield Text(describe_stability(found))
    if {r.conditions for r in found.rule_set.rules} != {
        r.conditions for r in evidence.policy.rules
    }:
        yield warning("This was measured on the rules below, which differ from those in force.")
    rules = zip(found.rule_set.rules, found.shares, found.mean_overlaps, strict=True)
    rows = [[r.id, describe_rule(r), percent(back, 0), percent(same, 0)] for r, back, same in rules]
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


def monitoring(evidence: Evidence) -> Iterator[Block]:
    live, policy = evidence.monitoring, evidence.project.policy
    if live is None:
        was_stripped = evidence.sample is None and policy and policy.live.counted
        yield NO_ROWS if was_stripped else Text("No real outcomes have been fed back yet.")
        return
    yield Text(
        f"{counted(live.total.cases, 'live case')}, of which {live.total.known:,} have a known "
        "outcome, scored by the rules as they stand now. " + " ".join(live.notes)
    )
    headers = ["Month" if live.by_month else "Batch", "Cases", "Known", "Bad rate", "AUC", "PSI"]
    rows = [_period_cells(period) for period in (*live.periods, live.total)]
    yield Grid([*headers, "Score mix"], [[*_period_cells(live.training)[:5], "", ""], *rows])
    yield small(
        f"PSI compares the scores with those of the training rows: above {PSI_WATCH} is worth "
        f"watching, and above {PSI_SHIFT} the population has shifted."
    )
    if len(live.periods) > 1:
        yield _trends(live)
    yield subheading("Each rule's live record")
    headers = [f"{t}\n{part}" for part in ("training", "live") for t in ("Coverage", "Bad rate")]
    records = zip(live.rules, live.training.records, live.total.records, strict=True)
    rows = [
        [rule.id, _with_state(rule, live.decayed.get(rule.id))]
        + [cell for record in both for cell in record_cells(rule, record)]
        for rule, *both in records
    ]
    yield Grid(["Rule", "If", *headers], rows, (0, 1))


def _with_state(rule: Rule, decay: str | None) -> str:
    remarks = ["Switched off."] * (not rule.enabled) + [f"DECAYED. {decay}"] * bool(decay)
    return "\n".join([describe_rule(rule), *remarks])


def _period_cells(period: Period) -> list[str]:
    counts = [whole(period.cases), whole(period.known), percent(period.bad_rate)]
    mix = describe_psi(period.psi, period.cases)
    return [period.name, *counts, figure(period.auc), figure(period.psi), mix]


def _trends(live: Monitoring) -> Charts:
    axis = Axis("Month" if live.by_month else "Batch", names=[p.name for p in live.periods])
    x = list(range(len(live.periods)))
    auc = [
        Series("Live", x, [period.auc for period in live.periods], BLUE, "dotted line"),
        Series("Training rows", [0, x[-1]], [live.training.auc] * 2, GREY, "dashed"),
    ]
    psi = [
        Series("Live", x, [period.psi for period in live.periods], BLUE, "dotted line"),
        Series("Watch above", [0, x[-1]], [PSI_WATCH] * 2, ORANGE, "dashed"),
    ]
    return Charts([plot("Ranking", axis, Axis("AUC"), auc), plot("Drift", axis, Axis("PSI"), psi)])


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
            change.text + "\nTest figures were on screen." * (id(change) in guided),
            change.reason,
        ]
        for number, change in enumerate(policy.log, start=1)
    ]
    yield Grid(["No.", "When", "User", "Change", "Reason"], rows, (1, 2, 3, 4))
    if policy.versions:
        yield subheading("Named versions")
        rows = [
            [v.name, describe_size(v.rule_set), describe_cutoffs(v.cutoffs), str(v.change + 1)]
            for v in policy.versions
        ]
        yield Grid(["Version", "Size", "Cut-offs", "Change no."], rows, (0, 1, 2))
