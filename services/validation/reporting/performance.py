"""The sections on the rules and how well they do."""

import math
from collections.abc import Iterator

import numpy as np

from rulegrove.models.metrics import RuleRecord, RuleSetMetrics
from rulegrove.models.rules import Rule
from rulegrove.services.data.metrics import roc_curve, wilson_interval
from rulegrove.services.policy.adjusting.curves import (
    Band,
    Group,
    approval_curve,
    decision_groups,
    score_bands,
)
from rulegrove.services.policy.adjusting.samples import TEST
from rulegrove.services.policy.adjusting.swaps import (
    LEAST_ROWS_TO_SET_THE_MARK,
    GroupApproval,
    approval_by_group,
    protected_columns,
)
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.wording import (
    UNSEEN_VALUES,
    describe_cutoffs,
    describe_score,
)
from rulegrove.services.rules.wording import describe_effect, describe_rule
from rulegrove.services.runtime.phrases import NO_FIGURE, figure, percent, whole
from rulegrove.services.validation.reporting.blocks import (
    Block,
    Charts,
    Grid,
    Text,
    small,
    subheading,
)
from rulegrove.services.validation.reporting.charts import (
    BLUE,
    FULL_WIDTH,
    GREY,
    ORANGE,
    TEAL,
    Axis,
    Series,
    plot,
)
from rulegrove.services.validation.reporting.evidence import NO_ROWS, Evidence


def rules(evidence: Evidence) -> Iterator[Block]:
    policy, parts = evidence.policy, evidence.metrics
    yield Text(describe_score(policy.rule_set))
    headers = ["Rule", "If", "Points" if policy.is_points else "Vote"]
    for part in parts:
        headers += [f"{title}\n{part}" for title in ("Coverage", "Bad rate")]
    rows = []
    for position, rule in enumerate(policy.rule_set.rules):
        effect = describe_effect(rule, policy.rule_set.combination).removesuffix(" points")
        words = describe_rule(rule) + (f"\nReason given: {rule.reason}" if rule.reason else "")
        records = [cell for p in parts.values() for cell in record_cells(rule, p.records[position])]
        rows.append([rule.id, words, effect + ("" if rule.enabled else "\nswitched off"), *records])
    yield Grid(headers, rows, (0, 1))
    yield small(
        "Coverage is the share of rows that a rule matches, with their number below. The bad rate "
        f"is that of those rows, with its 95% interval below. {UNSEEN_VALUES}"
    )


def record_cells(rule: Rule, record: RuleRecord) -> list[str]:
    bad = record.correct if rule.predicts_bad else record.matched - record.correct
    rate = NO_FIGURE
    if record.matched:
        rate = f"{percent(bad / record.matched)}\n{_span(wilson_interval(bad, record.matched))}"
    return [f"{percent(record.coverage)}\n{record.matched:,}", rate]


def discrimination(evidence: Evidence) -> Iterator[Block]:
    parts = evidence.metrics
    if parts:
        columns = [_measures(metrics) for metrics in parts.values()]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        yield Grid(["", *(name.capitalize() for name in parts)], rows)
    if TEST in parts and not math.isnan(parts[TEST].auc_interval[0]):
        (_, low, high), (gap, least, most) = parts[TEST].auc_interval, parts[TEST].auc_over_forest
        yield Text(
            f"On test rows the AUC's 95% interval (DeLong) is {figure(low)} to {figure(high)}. "
            f"It differs from the model's by {gap:+.3f} ({least:+.3f} to {most:+.3f})."
        )
    sample, counts = evidence.sample, evidence.counts
    if sample is None or counts is None:
        yield NO_ROWS
        return
    forest = evidence.front.teacher.held_out[sample.rows]
    roc = [
        Series("Rules", *roc_curve(sample.bad, sample.scores(evidence.policy.rule_set)), TEAL),
        Series("Model", *roc_curve(sample.bad, forest), ORANGE, "dashed"),
        Series("Chance", [0, 1], [0, 1], GREY, "dashed"),
    ]
    goods, bads = (np.cumsum(n) / max(n.sum(), 1) for n in (counts.goods, counts.bads))
    widest = int(np.abs(goods - bads).argmax())
    ks = [
        Series("Good", counts.scores, goods, BLUE),
        Series("Bad", counts.scores, bads, ORANGE),
        Series("KS", [counts.scores[widest]] * 2, [goods[widest], bads[widest]], GREY, "dashed"),
    ]
    flagged = Axis("Good rows flagged", True), Axis("Bad rows flagged", True)
    reached = Axis("Score"), Axis("Rows up to this score", True)
    titles = f"ROC curve, {sample.name}", f"Score distributions, {sample.name}"
    yield Charts([plot(titles[0], *flagged, roc), plot(titles[1], *reached, ks)])
    yield small(
        "AUC is the chance that a bad row scores above a good one, and Gini is 2 × AUC − 1. KS is "
        "the widest gap between the two distributions. The model is held out, if trained here."
    )


def calibration(evidence: Evidence) -> Iterator[Block]:
    policy, sample, counts = evidence.policy, evidence.sample, evidence.counts
    if sample is None or counts is None:
        yield NO_ROWS
        return
    bands = score_bands(policy.rule_set, policy.cutoffs, counts)
    x = [band.predicted if policy.is_points else band.mean_score for band in bands]
    rates = [band.group.bad_rate for band in bands]
    bounds = [band.group.bad_rate_interval for band in bands]
    series = [Series("Score bands, with 95% intervals", x, rates, TEAL, "dots", bounds)]
    if policy.is_points:
        expected = np.average(x, weights=[band.group.known for band in bands])
        yield Text(
            f"On the {len(sample):,} {sample.name} the rules predict a bad rate of "
            f"{percent(expected)}; the real one is {percent(sample.bad.mean())}."
        )
        series.append(Series("Perfect calibration", [0, max(x)], [0, max(x)], GREY, "dashed"))
    else:
        yield Text("A vote share only ranks. Read the risk at a score from the observed bad rates.")
    across = Axis("Predicted bad rate", True) if policy.is_points else Axis("Vote share")
    title = f"Bad rate by score band, {sample.name}"
    yield Charts([plot(title, across, Axis("Observed bad rate", True), series, FULL_WIDTH)])
    headers = ["Scores", "Decision", sample.name.capitalize(), "Bad", "Bad rate", "95% interval"]
    headers += ["Predicted"] * policy.is_points
    yield Grid(headers, [_band_cells(band)[: len(headers)] for band in bands], (0, 1))


def decisions(evidence: Evidence) -> Iterator[Block]:
    policy, sample, counts = evidence.policy, evidence.sample, evidence.counts
    yield Text(describe_cutoffs(policy.cutoffs))
    if sample is None or counts is None:
        return
    groups, curve = decision_groups(counts, policy.cutoffs), approval_curve(counts)
    has_amounts = not math.isnan(counts.amounts[0])
    headers = ["Decision", sample.name.capitalize(), "Share", "Bad", "Bad rate", "95% interval"]
    headers += ["Share of amount bad"] * has_amounts
    rows = [
        [g.name, whole(g.rows), percent(g.share), *_bad_cells(g), percent(g.loss_rate)]
        for g in groups
    ]
    yield Grid(headers, [row[: len(headers)] for row in rows])
    series = [
        Series("Any cut-off", curve.approval_rate, curve.bad_rate, BLUE),
        Series("This policy", [groups[0].share], [groups[0].bad_rate], ORANGE, "ring"),
    ]
    axes = Axis("Approval rate", True), Axis("Bad rate among the approved", True)
    yield Charts([plot(f"Approvals against risk, {sample.name}", *axes, series, FULL_WIDTH)])
    decided = decide(sample.scores(policy.rule_set), policy.cutoffs)
    for column in protected_columns(evidence.project):
        yield subheading(f"Approval by {column}")
        rows = [
            [g.name, whole(g.rows), percent(g.approved.share), _ratio(g)]
            for g in approval_by_group(decided, sample, column)
        ]
        yield Grid(["Group", sample.name.capitalize(), "Approved", "Ratio to the highest"], rows)
        yield small(f"Only groups of {LEAST_ROWS_TO_SET_THE_MARK} rows or more are compared.")
    if not protected_columns(evidence.project):
        yield small("No column is marked as protected, so approval rates by group are not shown.")


def _ratio(group: GroupApproval) -> str:
    return "too few rows" if group.is_tiny else figure(group.ratio, 2)


def _measures(metrics: RuleSetMetrics) -> dict[str, str]:
    found = metrics.classification
    return {
        "Rows": whole(found.confusion.rows),
        "AUC": figure(found.auc),
        "Gini": figure(found.gini),
        "KS": figure(found.ks),
        "AUC of the model": figure(metrics.forest_auc),
        "Rows that a rule matches": percent(metrics.covered),
    }


def _band_cells(band: Band) -> list[str]:
    scores = " to ".join(dict.fromkeys(f"{score:.4g}" for score in (band.low, band.high)))
    group = band.group
    return [scores, group.name, whole(group.rows), *_bad_cells(group), percent(band.predicted)]


def _bad_cells(group: Group) -> list[str]:
    return [whole(group.bad), percent(group.bad_rate), _span(group.bad_rate_interval)]


def _span(interval: tuple[float, float]) -> str:
    low, high = interval
    return NO_FIGURE if math.isnan(low) else f"{100 * low:.1f}–{100 * high:.1f}%"
