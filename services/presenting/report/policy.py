"""The sections on the policy itself: what it tests, whom it approves, and what it tells them."""

import math
from collections.abc import Iterator

from rulegrove.services.data.derived import formulas_needed
from rulegrove.services.policy.adjusting.curves import approval_curve, decision_groups
from rulegrove.services.policy.adjusting.reasons_given import reasons_given
from rulegrove.services.policy.adjusting.summary import describe_profit
from rulegrove.services.policy.adjusting.swaps import LEAST_ROWS_TO_SET_THE_MARK, GroupApproval
from rulegrove.services.policy.adjusting.waterfall import WaterfallStep, knock_out_waterfall
from rulegrove.services.policy.deciding.decisions import APPROVE
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.score_units import describe_economics
from rulegrove.services.policy.deciding.wording import UNSEEN_VALUES
from rulegrove.services.presenting.report.blocks import (
    Block,
    Charts,
    Grid,
    Text,
    small,
    subheading,
)
from rulegrove.services.presenting.report.cells import bad_cells, record_cells
from rulegrove.services.presenting.report.charts import (
    BLUE,
    FULL_WIDTH,
    ORANGE,
    Axis,
    Series,
    plot,
)
from rulegrove.services.presenting.report.evidence import NO_ROWS, Evidence
from rulegrove.services.rules.evidence import (
    WEAK,
    WEAK_TIP,
    describe_frequency,
    describe_interval,
    evidence_for,
)
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import figure, percent, whole


def rules(evidence: Evidence) -> Iterator[Block]:
    policy, parts = evidence.policy, evidence.metrics
    yield Text(policy.units.describe_score())
    headers = ["Rule", "If", "Points" if policy.is_points else "Vote"]
    for part in parts:
        headers += [f"{title}\n{part.phrase}" for title in ("Coverage", "Bad rate")]
    rows, support = [], evidence_for(evidence.front, policy.rule_set)
    for position, rule in enumerate(policy.rule_set.rules):
        points = f"{policy.units.points(rule.weight):+.4g}"
        effect = points if policy.is_points else policy.units.describe_effect(rule)
        words = describe_rule(rule, policy.dictionary)
        words += f"\nReason given: {rule.reason}" if rule.reason else ""
        records = [cell for p in parts.values() for cell in record_cells(rule, p.records[position])]
        name, own = rule.id, support[position] if support else None
        if own:
            name += f"\n{WEAK}" * own.is_weak
            effect += f"\n{describe_interval(own, policy.units.points(1))}"
        rows.append([name, words, effect + ("" if rule.enabled else "\nswitched off"), *records])
        rows[-1] += [percent(own.frequency, 0) if own else ""] * bool(support)
    headers += ["Selection\nfrequency"] * bool(support)
    yield Grid(headers, rows, (0, 1))
    yield small(
        "Coverage is the share of rows that a rule matches, with their number below. The bad rate "
        f"is that of those rows, with its 95% interval below. {UNSEEN_VALUES}"
    )
    if support:
        yield small(
            "Below the points is their 95% interval. A rule that was edited has none. "
            f"{describe_frequency(evidence.front)} {WEAK_TIP}"
        )
    if formulas := formulas_needed(evidence.project.table, policy.columns):
        yield subheading("Derived columns that the policy uses")
        rows = [[policy.dictionary.name(name), formula.text] for name, formula in formulas.items()]
        yield Grid(["Column", "Formula"], rows, (0, 1))
        yield small("A missing value, or a division by zero, gives a missing value.")


def decisions(evidence: Evidence) -> Iterator[Block]:
    policy, sample, counts = evidence.policy, evidence.sample, evidence.counts
    yield Text(policy.units.describe_cutoffs(policy.cutoffs))
    if sample is None or counts is None:
        return
    groups, curve = decision_groups(counts, policy.cutoffs), approval_curve(counts)
    has_amounts = not math.isnan(counts.amounts[0])
    headers = [
        "Decision",
        sample.part.phrase.capitalize(),
        "Share",
        "Bad",
        "Bad rate",
        "95% interval",
    ]
    headers += ["Share of amount bad"] * has_amounts
    rows = [
        [g.name, whole(g.rows), percent(g.share), *bad_cells(g), percent(g.loss_rate)]
        for g in groups
    ]
    yield Grid(headers, [row[: len(headers)] for row in rows])
    if policy.knock_outs:
        yield subheading("Whom each knock-out and cut-off stops")
        headers = [
            "Step",
            "Decision",
            "Matches",
            "Stops",
            "Share",
            "Bad",
            "Bad rate",
            "95% interval",
        ]
        steps = knock_out_waterfall(policy, sample)
        yield Grid(headers, [_step_cells(step, evidence) for step in steps], (0, 1))
        yield small("A step stops the rows that it matches and that no step above has stopped.")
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


def _step_cells(step: WaterfallStep, evidence: Evidence) -> list[str]:
    name = "All others" if step.decision == APPROVE else "Score cut-off"
    if knock_out := step.knock_out:
        name = f"{knock_out.id}: {describe_knock_out(knock_out, evidence.policy.dictionary)}"
    stopped = step.stopped
    counts = [whole(step.matched.rows), whole(stopped.rows), percent(stopped.share)]
    return [name, step.decision, *counts, *bad_cells(stopped)]


def reasons(evidence: Evidence) -> Iterator[Block]:
    policy, sample = evidence.policy, evidence.sample
    yield Text(
        "An applicant who is not approved gets up to four reasons: first any knock-outs, then the "
        "columns in which they lose most against the average approved applicant."
    )
    headers = ["Column", "Reason code", "Wording"]
    headers += [f"First reason\n{sample.part.phrase}"] if sample else []
    rows = [
        [policy.dictionary.name(name), policy.dictionary.code(name), " / ".join(given.sentences)]
        + [whole(given.main_reason_for)] * bool(sample)
        for name, given in reasons_given(policy, sample).items()
    ]
    yield Grid(headers, rows, (0, 1, 2))


def groups(evidence: Evidence) -> Iterator[Block]:
    if evidence.sample is None:
        yield NO_ROWS
        return
    if not evidence.groups:
        yield Text("No column is marked as protected, so approval rates by group are not shown.")
        return
    headers = [
        "Group",
        evidence.sample.part.phrase.capitalize(),
        "Approved",
        "Ratio to the highest",
        "",
    ]
    for column, found in evidence.groups.items():
        yield subheading(evidence.policy.dictionary.name(column))
        rows = [[g.name, whole(g.rows), percent(g.approved.share), *_ratio_cells(g)] for g in found]
        yield Grid(headers, rows, (0, 4))
    yield small(
        f"Only groups of {LEAST_ROWS_TO_SET_THE_MARK} rows or more are compared. A ratio below "
        "four fifths is a reason to look closer, and no proof of unfair treatment."
    )


def _ratio_cells(group: GroupApproval) -> list[str]:
    if group.is_tiny:
        return ["too few rows", ""]
    return [figure(group.ratio), "below four fifths" if group.is_below else ""]
