"""What several sections of the report draw on, worked out once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows, RuleSetMetrics
from rulegrove.models.policy.monitoring import Grouping, Monitoring
from rulegrove.models.project import Project
from rulegrove.models.search.comparison import Comparison
from rulegrove.models.search.front import Front
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Kind
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.leakage import find_leaks
from rulegrove.services.policy.adjusting.curves import ScoreCounts, amount_column, policy_counts
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.swaps import (
    GroupApproval,
    approval_by_group,
    protected_columns,
)
from rulegrove.services.policy.deciding.deployed import Deployed, deployable
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.scored import ScoredCases, scored_cases
from rulegrove.services.presenting.report.blocks import Block
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.predictions import Predictions, assess_predictions
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing.comparison import compare_candidates
from rulegrove.services.validation.comparing.entrants import has_comparison


@dataclass(frozen=True, eq=False)
class Evidence:
    policy: Deployed
    front: Front
    metrics: dict[Rows, RuleSetMetrics]  # The training rows first.
    sample: Sample | None  # The test rows, else the training rows; None without customer data.
    counts: ScoreCounts | None  # Of that sample.
    monitoring: Monitoring | None
    progress: Progress
    samples: dict[Rows, Sample] = field(default_factory=dict)  # The training and the test rows.
    predictions: Predictions = field(default_factory=dict)  # In place of all those figures.

    @property
    def project(self) -> Project:
        return self.policy.project

    @property
    def is_recalibrated(self) -> bool:
        return bool(self.project.policy and self.project.policy.drift)

    @cached_property
    def scored(self) -> dict[Rows, ScoredCases]:
        scored: dict[Rows, ScoredCases] = {}
        for name, sample in self.samples.items():
            scored[name] = scored_cases(self.policy, sample, scored.get(Rows.TRAINING))
        return scored

    @cached_property
    def groups(self) -> dict[str, list[GroupApproval]]:
        """By protected column."""
        if (sample := self.sample) is None:
            return {}
        decided, columns = sample.decisions(self.policy), protected_columns(self.project)
        return {name: approval_by_group(decided, sample, name) for name in columns}

    @cached_property
    def comparison(self) -> Comparison | InputError | None:
        """An error says why what the user set up cannot be compared."""
        if not has_comparison(self.project):
            return None
        try:
            return compare_candidates(self.project, self.progress).comparison
        except InputError as error:
            return error

    @cached_property
    def leaks(self) -> dict[str, str]:
        """Why a column is suspected, be it an input, in a knock-out, or left out by the user."""
        table, settings = self.project.table, self.front.dataset.settings
        if self.sample is None:
            return settings.leak_reasons
        chosen = select(table, settings)
        ignored = [
            column.name
            for column in table.columns
            if settings.roles.get(column.name) is Role.IGNORED and column.kind is not Kind.TEXT
        ]
        examined = tuple(dict.fromkeys([*chosen.inputs, *self.policy.all_columns, *ignored]))
        found = find_leaks(table, settings, self.progress, replace(chosen, inputs=examined))
        return {name: leak.reason for name, leak in found.items()} | settings.leak_reasons


Section = Callable[[Evidence], Iterator[Block]]


def gather(project: Project, progress: Progress) -> Evidence:
    policy = deployable(project)
    project = policy.project
    front = project.policy.front if project.policy else project.front
    assert front is not None
    progress.report("Measuring the rules")
    if project.only_predicts:
        predictions = assess_predictions(project, policy.context)
        return Evidence(policy, front, {}, None, None, None, progress, predictions=predictions)
    assessment = assess_in(project, policy.context)
    metrics = assessment.parts if assessment else {}
    if not len(project.table):
        return Evidence(policy, front, metrics, None, None, None, progress)
    progress.raise_if_cancelled()
    samples = project_samples(project.table, front.dataset)
    sample = samples.get(Rows.TEST, samples[Rows.TRAINING])
    counts = policy_counts(policy, sample, amount_column(project))
    live = monitor(project, grouping=Grouping.AUTOMATIC)
    del samples[Rows.ALL]
    return Evidence(policy, front, metrics, sample, counts, live, progress, samples)
