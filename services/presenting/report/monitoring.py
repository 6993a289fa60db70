"""The section on live cases."""

from collections.abc import Iterator

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import Monitoring, State, Topic, Verdict
from rulegrove.models.rules import Rule
from rulegrove.services.policy.monitoring.drift import PSI_SHIFT, PSI_WATCH
from rulegrove.services.policy.monitoring.periods import first_of
from rulegrove.services.policy.monitoring.tables import decision_table, drift_table, period_table
from rulegrove.services.policy.monitoring.wording import (
    PERIOD_TITLES,
    STATE_NAMES,
    TOPIC_NAMES,
    finding_values,
    judged_gini,
    judged_psi,
)
from rulegrove.services.presenting.report.blocks import (
    Block,
    Charts,
    Grid,
    Text,
    small,
    subheading,
    warning,
)
from rulegrove.services.presenting.report.cells import record_cells
from rulegrove.services.presenting.report.charts import BLUE, GREY, ORANGE, Axis, Series, plot
from rulegrove.services.presenting.report.evidence import NO_ROWS, Evidence
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import counted

STATE_STYLES = {
    State.OK: "good",
    State.UNKNOWN: "neutral",
    State.WATCH: "warning",
    State.ACT: "alert",
}


def live_verdict(verdict: Verdict) -> Text:
    return Text(
        f"On live cases ({STATE_NAMES[verdict.state]}): {verdict.headline}",
        STATE_STYLES[verdict.state],
    )


def monitoring(evidence: Evidence) -> Iterator[Block]:
    live, policy, dictionary = (
        evidence.monitoring,
        evidence.project.policy,
        evidence.policy.dictionary,
    )
    if live is None or (verdict := live.verdict) is None:
        was_stripped = evidence.sample is None and policy and policy.live.counted
        yield NO_ROWS if was_stripped else Text("No real outcomes have been imported yet.")
        return
    yield live_verdict(verdict)
    yield Text(
        f"{counted(live.total.cases, 'live case')}, of which {live.total.known:,} have a known "
        "outcome, decided by the policy as it stands now. " + " ".join(live.notes)
    )
    yield from map(warning, verdict.warnings)
    rows = [
        [STATE_NAMES[f.state], TOPIC_NAMES[f.topic], *finding_values(f), f.text]
        for f in verdict.findings
    ]
    styles = [STATE_STYLES[finding.state] for finding in verdict.findings]
    yield Grid(["State", "Check", "Expected", "Live", "Finding"], rows, (0, 1, 4), styles)
    yield subheading("Actual against expected, by decision")
    yield Grid(*decision_table(verdict))
    yield subheading("Over time")
    yield Grid(*period_table(live))
    yield small(
        f"PSI compares with the training rows: above {PSI_WATCH} is worth watching, and above "
        f"{PSI_SHIFT} the population has shifted."
    )
    if len(live.periods) > 1:
        yield _trends(live, verdict)
    yield subheading("Drift by column")
    yield Grid(*drift_table(verdict, dictionary), (0, 2, 3))
    yield subheading("Each rule's live record")
    headers = [f"{t}\n{part}" for part in ("training", "live") for t in ("Coverage", "Bad rate")]
    records = zip(live.rules, live.training.records, live.total.records, strict=True)
    rows = [
        [rule.id, _with_state(rule, live.decayed.get(rule.id), dictionary)]
        + [cell for record in both for cell in record_cells(rule, record)]
        for rule, *both in records
    ]
    yield Grid(["Rule", "If", *headers], rows, (0, 1))


def _with_state(rule: Rule, decay: str | None, dictionary: Dictionary) -> str:
    remarks = ["Switched off."] * (not rule.enabled) + [f"DECAYED. {decay}"] * bool(decay)
    return "\n".join([describe_rule(rule, dictionary), *remarks])


def _trends(live: Monitoring, verdict: Verdict) -> Charts:
    names = [first_of(p.name) if live.by_month else p.name for p in live.periods]
    axis, x = Axis(PERIOD_TITLES[live.grouping], names=names), list(range(len(names)))
    gini = [
        Series("Live", x, [*map(judged_gini, live.periods)], BLUE, "dotted line"),
        Series(
            "Development", [0, x[-1]], [verdict.finding(Topic.GINI).expected] * 2, GREY, "dashed"
        ),
        Series("Chance", [0, x[-1]], [0, 0], GREY),
    ]
    psi = [
        Series("Live", x, [*map(judged_psi, live.periods)], BLUE, "dotted line"),
        Series("Watch above", [0, x[-1]], [PSI_WATCH] * 2, ORANGE, "dashed"),
    ]
    return Charts(
        [plot("Ranking", axis, Axis("Gini"), gini), plot("Drift", axis, Axis("PSI"), psi)]
    )
