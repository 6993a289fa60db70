"""How the window, the command line and the report word the live record."""

import math

from rulegrove.models.policy.monitoring import Finding, Grouping, Period, State, Topic
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS
from rulegrove.services.runtime.phrases import NO_FIGURE, figure, percent

STATE_NAMES = {State.OK: "OK", State.UNKNOWN: "Cannot tell", State.WATCH: "Watch", State.ACT: "Act"}
DRIFT_NAMES = STATE_NAMES | {State.OK: "Stable", State.ACT: "Shifted"}
TOPIC_NAMES = {
    Topic.GINI: "Gini",
    Topic.BAD_RATE: "Bad rate of the approved",
    Topic.APPROVAL_RATE: "Approval rate",
    Topic.SCORE_PSI: "Score PSI",
    Topic.COLUMN_DRIFT: "Largest column PSI",
}
PERIOD_TITLES = {
    Grouping.MONTH: "Month",
    Grouping.QUARTER: "Quarter",
    Grouping.HALF_YEAR: "Half-year",
    Grouping.YEAR: "Year",
    Grouping.BATCH: "Batch",
}


def finding_values(finding: Finding) -> tuple[str, str]:
    """The expected and the live value."""
    if finding.topic in (Topic.BAD_RATE, Topic.APPROVAL_RATE):
        return percent(finding.expected), percent(finding.live)
    live = NO_FIGURE if finding.state is State.UNKNOWN else figure(finding.live, 2)
    return f"{'' if finding.topic is Topic.GINI else '≤ '}{figure(finding.expected, 2)}", live


def judged_psi(period: Period) -> float:
    """NaN where so few cases would give a high value by chance."""
    return period.psi if period.cases >= MIN_CASES else math.nan


def judged_gini(period: Period) -> float:
    return period.gini if min(period.bad, period.known - period.bad) >= MIN_OF_A_CLASS else math.nan
