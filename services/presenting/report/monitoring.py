"""The section on live cases."""

from collections.abc import Iterator

from rulegrove.models.policy.monitoring import Monitoring, State, Topic, Verdict
from rulegrove.services.policy.monitoring.drift import PSI_WATCH
from rulegrove.services.policy.monitoring.periods import first_of
from rulegrove.services.presenting.grades import describe_grade_tests, live_grade_fields
from rulegrove.services.presenting.monitoring import (
    DECAY_TIP,
    LIKE_FOR_LIKE,
    PERIOD_TITLES,
    PSI_TIP,
    STATE_NAMES,
    STATE_TONES,
    describe_cases,
    describe_decay,
    drift_fields,
    finding_fields,
    judged_gini,
    judged_psi,
    live_decision_fields,
    live_rule_fields,
    notable_columns,
    period_fields,
)
from rulegrove.services.presenting.report.blocks import (
    Block,
    Charts,
    Text,
    small,
    subheading,
    warning,
)
from rulegrove.services.presenting.report.charts import BLUE, GREY, ORANGE, Axis, Series, plot
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.rivals import EXPECTED_TIP, describe_rivals, rival_fields
from rulegrove.services.presenting.rules import condition_field, name_field
from rulegrove.services.runtime.phrases import listing


def live_verdict(verdict: Verdict) -> Text:
    return Text(
        f"On live cases ({STATE_NAMES[verdict.state]}): {verdict.headline}",
        STATE_TONES[verdict.state],
    )


def live_concerns(evidence: Evidence) -> Iterator[str]:
    """For the first page, the weightiest first."""
    if (live := evidence.monitoring) is None:
        return
    for finding in sorted(live.verdict.findings, key=lambda found: found.weight, reverse=True):
        if finding.state >= State.WATCH:
            yield f"On live cases: {finding.text}"
    if any(rival.is_better for rival in live.rivals):
        yield describe_rivals(live.rivals)
    if any(grade.differs for grade in live.grades):
        yield f"On live cases: {describe_grade_tests(live.grades)}"
    if decayed := [rule.id for rule in live.rules if rule.enabled and rule.id in live.decayed]:
        yield f"Decayed on live cases, but still switched on: {listing(decayed)}."
    yield from live.verdict.warnings


def monitoring(evidence: Evidence) -> Iterator[Block]:
    live, dictionary = evidence.monitoring, evidence.policy.dictionary
    if live is None:
        return
    yield live_verdict(verdict := live.verdict)
    basis = "They are decided by the policy as it stands now."
    yield Text(" ".join([describe_cases(live), basis, *live.notes]))
    yield from map(warning, verdict.warnings)
    yield finding_fields(verdict.findings)
    yield small(LIKE_FOR_LIKE)
    if live.rivals:
        yield subheading("Beside other scores")
        yield Text(describe_rivals(live.rivals))
        yield rival_fields(live.rivals)
        yield small(f"Lead in development: {EXPECTED_TIP}")
    yield subheading("Actual against expected, by decision")
    yield live_decision_fields(verdict.decisions)
    if live.grades:
        yield subheading("By grade")
        yield Text(describe_grade_tests(live.grades))
        yield live_grade_fields(live.training_grades, live.grades)
    yield subheading("Over time")
    yield period_fields(live)
    yield small(PSI_TIP)
    if len(live.periods) > 1:
        yield _trends(live, verdict)
    yield subheading("Drift by column")
    yield drift_fields(notable_columns(verdict), dictionary)
    yield subheading("Each rule's live record")
    yield [name_field(live.rules), condition_field(live.rules, dictionary), *live_rule_fields(live)]
    yield from map(small, [DECAY_TIP, *describe_decay(live).values()])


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
