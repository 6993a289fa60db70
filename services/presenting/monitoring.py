"""The live record: findings, decisions, drift, periods and each rule."""

import math
from collections.abc import Mapping, Sequence

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.monitoring import (
    ColumnDrift,
    DecisionRecord,
    Finding,
    Grouping,
    Monitoring,
    Period,
    State,
    Topic,
    Verdict,
)
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.policy.monitoring.decay import MIN_HITS
from rulegrove.services.policy.monitoring.drift import PSI_SHIFT, PSI_WATCH, describe_psi
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS
from rulegrove.services.presenting.decisions import decision_field
from rulegrove.services.presenting.fields import (
    Field,
    Fields,
    Tone,
    interval,
    whole_percent,
    yes_no,
)
from rulegrove.services.presenting.rules import LIFT_TIP, PRECISION_TIP
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, figure, percent, whole

STATE_NAMES = {State.OK: "OK", State.UNKNOWN: "Cannot tell", State.WATCH: "Watch", State.ACT: "Act"}
RULE_STATES = {State.OK: "no decay", State.UNKNOWN: "cannot tell", State.ACT: "decayed"}
DRIFT_NAMES = STATE_NAMES | {State.OK: "Stable", State.ACT: "Shifted"}
STATE_TONES = {
    State.OK: Tone.GOOD,
    State.UNKNOWN: Tone.NEUTRAL,
    State.WATCH: Tone.WARNING,
    State.ACT: Tone.ALERT,
}
TOPIC_NAMES = {
    Topic.GINI: "Gini",
    Topic.BAD_RATE: "Bad rate of the approved",
    Topic.OVERALL_BAD_RATE: "Bad rate of all loans",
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
STATE_TIP = "Watch or Act is given for a large change. Act also needs it to be beyond chance."
PSI_TIP = (
    f"PSI, the population stability index, compares with the training rows: above {PSI_WATCH} is "
    f"worth watching, and above {PSI_SHIFT} is a shift."
)
LIKE_FOR_LIKE = (
    "Expected is what the development rows give, once they are weighted to have the same scores as "
    "the live cases."
)
PREDICTED_TIP = (
    "The mean probability that the points give these cases. For a vote or a knock-out: the bad "
    "rate of such training rows."
)
DECAY_TIP = (
    "Decayed: it surely parts bad from good less than half as well as on like development rows, "
    "over all mature cases or in the latest period. No decay: it surely does better than that. "
    f"Either takes {MIN_HITS} hits. Nothing is switched off for you."
)


def describe_cases(record: Monitoring) -> str:
    return f"{counted(record.total.cases, 'live case')}, {record.total.known:,} with an outcome."


def finding_fields(findings: Sequence[Finding]) -> Fields:
    """The weightiest first."""
    findings = sorted(findings, key=lambda finding: finding.weight, reverse=True)
    expected, live = zip(*map(_finding_values, findings), strict=True)
    return [
        _state_field([finding.state for finding in findings]),
        Field("Check", [TOPIC_NAMES[finding.topic] for finding in findings]),
        Field("Expected", expected, tip=f"{LIKE_FOR_LIKE} For a PSI: the usual limit."),
        Field("Live", live),
        Field("Finding", [finding.text for finding in findings], wraps=True),
    ]


def live_decision_fields(records: Sequence[DecisionRecord]) -> Fields:
    return [
        _state_field([record.state for record in records]),
        decision_field("Decision", [record.decision for record in records]),
        Field("Cases", [record.cases for record in records], whole),
        Field("Share", [r.development_share for r in records], percent, part=Rows.TRAINING),
        Field("Share", [record.share for record in records], percent, part=Rows.LIVE),
        Field("Outcomes\njudged", [record.known for record in records], whole),
        Field("Bad", [record.bad for record in records], whole),
        Field(
            "Bad rate,\npredicted", [r.expected_bad_rate for r in records], percent, PREDICTED_TIP
        ),
        Field(
            "Bad rate,\nexpected", [r.development_bad_rate for r in records], percent, LIKE_FOR_LIKE
        ),
        Field("Bad rate,\nactual", [record.bad_rate for record in records], percent),
        Field("95% interval", [interval(record.bad_rate_interval) for record in records]),
    ]


def drift_fields(columns: Sequence[ColumnDrift], dictionary: Dictionary) -> Fields:
    tip = "Only the policy's own columns count for the verdict."
    return [
        _state_field([column.state for column in columns], DRIFT_NAMES),
        Field("Column", [dictionary.name(column.column) for column in columns]),
        Field("In the policy", [yes_no(column.is_in_policy) for column in columns], tip=tip),
        Field("PSI", [column.psi for column in columns], figure, PSI_TIP),
        Field("Largest move", [column.largest_move for column in columns], wraps=True),
        Field("Its share", [c.development_share for c in columns], percent, part=Rows.TRAINING),
        Field("Its share", [column.live_share for column in columns], percent, part=Rows.LIVE),
    ]


def notable_columns(verdict: Verdict) -> list[ColumnDrift]:
    """The policy's columns, and any other that has drifted."""
    return [c for c in verdict.columns if c.is_in_policy or c.state >= State.WATCH]


def period_fields(record: Monitoring, position: int | None = None) -> Fields:
    """With the `position` of a rule, its own record too."""
    live = (*record.periods, record.total)
    periods = (record.training, *live)
    gini_tip = f"Given from {MIN_OF_A_CLASS} bad and {MIN_OF_A_CLASS} good loans."
    psi_tip = f"{PSI_TIP} Given from {MIN_CASES} cases."
    mature_tip = "The share of its cases whose outcomes are old enough for the verdict."
    mature = Field("Mature", [p.mature_share for p in periods], whole_percent, mature_tip)
    fields = [
        Field(PERIOD_TITLES[record.grouping], [period.name for period in periods]),
        Field("Cases", [period.cases for period in periods], whole),
        Field("Approved", [period.approval_rate for period in periods], percent),
        Field("With\noutcome", [period.known for period in periods], whole),
        *[mature] * (record.total.mature_share < 1),
        Field(
            "Bad rate,\npredicted", [p.expected_bad_rate for p in periods], percent, PREDICTED_TIP
        ),
        Field("Bad rate,\nactual", [period.bad_rate for period in periods], percent),
        Field("Gini", list(map(judged_gini, periods)), figure, gini_tip),
        Field("Score PSI", [math.nan, *map(judged_psi, live)], figure, psi_tip),
        Field("Scores are", ["", *(describe_psi(period.psi, period.cases) for period in live)]),
    ]
    if position is not None:
        name = record.rules[position].id
        fields += [
            Field(f"{name}\nprecision", [p.records[position].precision for p in periods], percent),
            Field(f"{name}\ncoverage", [period.coverage[position] for period in periods], percent),
        ]
    return fields


def live_rule_fields(record: Monitoring) -> Fields:
    """To stand beside the `rule_fields` of the record's rules."""
    trained, live, tip = (
        record.training.records,
        record.total.records,
        f"{PRECISION_TIP} {LIFT_TIP}",
    )
    has_decayed = [rule.id in record.decayed for rule in record.rules]
    states = [RULE_STATES[record.state_of(rule.id)] for rule in record.rules]
    spans = Field("Interval", [interval(wilson_interval(*one.trials)) for one in live])
    return [
        Field("Coverage", record.training.coverage, percent, part=Rows.TRAINING),
        Field("Coverage", record.total.coverage, percent, "Of all live cases.", part=Rows.LIVE),
        Field("Hits", [r.matched for r in live], whole, "With a known outcome.", part=Rows.LIVE),
        Field("Precision", [r.precision for r in trained], percent, tip, part=Rows.TRAINING),
        Field("Precision", [r.precision for r in live], percent, tip, part=Rows.LIVE, below=spans),
        Field("State", states, tip=DECAY_TIP, tones=[Tone.BAD if d else None for d in has_decayed]),
    ]


def describe_decay(record: Monitoring) -> dict[str, str]:
    """By the id of each rule that has decayed."""
    return {rule: f"{rule} has decayed. {why}" for rule, why in record.decayed.items()}


def _state_field(states: Sequence[State], names: Mapping[State, str] = STATE_NAMES) -> Field:
    tones = [STATE_TONES[state] for state in states]
    return Field("State", [names[state] for state in states], tip=STATE_TIP, tones=tones)


def _finding_values(finding: Finding) -> tuple[str, str]:
    """The expected and the live value."""
    if finding.topic in (Topic.BAD_RATE, Topic.OVERALL_BAD_RATE, Topic.APPROVAL_RATE):
        return percent(finding.expected), percent(finding.live)
    live = NO_FIGURE if finding.state is State.UNKNOWN else figure(finding.live, 2)
    return f"{'' if finding.topic is Topic.GINI else '≤ '}{figure(finding.expected, 2)}", live


def judged_psi(period: Period) -> float:
    """NaN where so few cases would give a high value by chance."""
    return period.psi if period.cases >= MIN_CASES else math.nan


def judged_gini(period: Period) -> float:
    return period.gini if min(period.bad, period.known - period.bad) >= MIN_OF_A_CLASS else math.nan
