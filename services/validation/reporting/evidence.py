"""What several sections of the report draw on, worked out once."""

from dataclasses import dataclass

from rulegrove.models.front import Front
from rulegrove.models.metrics import RuleSetMetrics
from rulegrove.models.monitoring import Monitoring
from rulegrove.models.project import Project
from rulegrove.services.policy.adjusting.curves import ScoreCounts, amount_column, score_counts
from rulegrove.services.policy.adjusting.samples import TEST, TRAINING, Sample, project_samples
from rulegrove.services.policy.deciding.deployed import Deployed, deployed
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.reporting.blocks import Text

NO_ROWS = Text("The project was saved without customer data, so this cannot be worked out.")


@dataclass(frozen=True, eq=False)
class Evidence:
    policy: Deployed
    front: Front
    metrics: dict[str, RuleSetMetrics]  # By the name of their rows, the training rows first.
    sample: Sample | None  # The test rows, else the training rows; None without customer data.
    counts: ScoreCounts | None  # Of that sample.
    monitoring: Monitoring | None
    progress: Progress

    @property
    def project(self) -> Project:
        return self.policy.project


def gather(project: Project, progress: Progress) -> Evidence:
    policy = deployed(project)
    front = project.policy.front if project.policy else project.front
    assert front is not None
    progress.report("Measuring the rules")
    metrics = {}
    if assessment := assess_in(project, policy.context):
        parts = {TRAINING: assessment.training, TEST: assessment.test}
        metrics = {name: part for name, part in parts.items() if part}
    if not len(project.table):
        return Evidence(policy, front, metrics, None, None, None, progress)
    progress.raise_if_cancelled()
    samples = project_samples(project.table, front.dataset)
    sample = samples.get(TEST, samples[TRAINING])
    counts = score_counts(sample.scores(policy.rule_set), sample, amount_column(project))
    return Evidence(policy, front, metrics, sample, counts, monitor(project), progress)
