"""The sections on the policy itself: whom it approves, and what it tells them."""

import math
from collections.abc import Iterator

from rulegrove.services.policy.adjusting.curves import approval_curve, decision_groups
from rulegrove.services.policy.adjusting.reasons_given import reasons_given
from rulegrove.services.policy.adjusting.waterfall import knock_out_waterfall
from rulegrove.services.policy.deciding.readiness import reason_cautions
from rulegrove.services.policy.deciding.score_units import describe_economics
from rulegrove.services.presenting.decisions import (
    GROUPS_NOTE,
    WATERFALL_NOTE,
    approval_fields,
    decision_field,
    describe_reason_method,
    group_fields,
    knock_out_fields,
    reason_fields,
    waterfall_fields,
)
from rulegrove.services.presenting.fields import changed, without
from rulegrove.services.presenting.policy import describe_profit
from rulegrove.services.presenting.report.blocks import (
    Block,
    Charts,
    Text,
    small,
    subheading,
    warning,
)
from rulegrove.services.presenting.report.charts import BLUE, FULL_WIDTH, ORANGE, Axis, Series, plot
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.report.terms import fairer


def decisions(evidence: Evidence) -> Iterator[Block]:
    policy, sample, counts = evidence.policy, evidence.sample, evidence.counts
    if sample is None or counts is None:
        return
    yield Text(policy.units.describe_cutoffs(policy.cutoffs))
    groups, curve = decision_groups(counts, policy.cutoffs), approval_curve(counts)
    has_amounts = not math.isnan(counts.amounts[0])
    yield [
        decision_field(f"Decision\n({sample.part.phrase})", [group.name for group in groups]),
        *group_fields(groups),
    ]
    if policy.knock_outs:
        yield subheading(f"Whom each knock-out and cut-off stops, {sample.part.phrase}")
        yield knock_out_fields(policy.knock_outs, policy.dictionary)
        yield waterfall_fields(knock_out_waterfall(policy, sample))
        yield small(WATERFALL_NOTE)
    series = [
        Series("Any cut-off", curve.approval_rate, curve.bad_rate, BLUE),
        Series("This policy", [groups[0].share], [groups[0].bad_rate], ORANGE, "ring"),
    ]
    approved = Axis("Approval rate", True)
    risk = (
        f"Approvals against risk, {sample.part.phrase}",
        approved,
        Axis("Bad rate of the approved", True),
    )
    economics = evidence.project.policy and evidence.project.policy.economics
    if not economics:
        yield Charts([plot(*risk, series, FULL_WIDTH)])
        return
    profit = curve.profit_at(policy.cutoffs, economics)
    is_large = abs(curve.profit(economics)).max() >= 100_000  # Its ticks would not fit.
    unit, title = (1000, "Profit, in thousands") if is_large else (1, "Profit")
    profits = [
        Series("Any cut-off", curve.approval_rate, curve.profit(economics) / unit, BLUE),
        Series("This policy", [groups[0].share], [profit / unit], ORANGE, "ring"),
    ]
    yield Charts([plot(*risk, series), plot("Expected profit", approved, Axis(title), profits)])
    yield Text(
        f"{describe_economics(economics)} On the {sample.part.phrase} the expected profit is "
        f"{describe_profit(profit, has_amounts)}."
    )


def reasons(evidence: Evidence) -> Iterator[Block]:
    policy, sample = evidence.policy, evidence.sample
    yield Text(describe_reason_method(policy.reference))
    yield from map(warning, reason_cautions(policy))
    given = reasons_given(policy, sample)
    fields = reason_fields(list(given), given, policy.dictionary)
    yield changed(fields, "count", part=sample.part) if sample else without(fields, "count")


def groups(evidence: Evidence) -> Iterator[Block]:
    if evidence.sample is None or not evidence.groups:
        return
    for column, found in evidence.groups.items():
        yield subheading(
            f"{evidence.policy.dictionary.name(column)}, {evidence.sample.part.phrase}"
        )
        yield approval_fields(found)
    yield small(GROUPS_NOTE)
    yield from fairer(evidence)
