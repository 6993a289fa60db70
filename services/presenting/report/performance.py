"""The sections on how well the score ranks, and how well it is calibrated."""

from collections.abc import Iterator

import numpy as np

from rulegrove.services.data.metrics import counts_by_score, roc_curve
from rulegrove.services.policy.adjusting.curves import score_bands
from rulegrove.services.presenting.decisions import band_fields
from rulegrove.services.presenting.fields import changed, without
from rulegrove.services.presenting.grades import RECALIBRATED
from rulegrove.services.presenting.report.blocks import Block, Charts, Text, small
from rulegrove.services.presenting.report.charts import (
    BLUE,
    FULL_WIDTH,
    GREY,
    ORANGE,
    TEAL,
    Axis,
    Series,
    plot,
)
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.rules import describe_test_auc, metric_fields
from rulegrove.services.runtime.phrases import percent


def discrimination(evidence: Evidence) -> Iterator[Block]:
    parts = evidence.metrics
    if parts:
        yield without(metric_fields(parts), "accuracy", "agreement")
    if sentence := describe_test_auc(parts):
        yield Text(sentence)
    sample, units = evidence.sample, evidence.policy.units
    if sample is None:
        return
    forest = evidence.front.teacher.held_out[sample.rows]
    scores, weights = sample.scores(evidence.policy.rule_set), sample.weights
    roc = [
        Series("Rules", *roc_curve(sample.bad, scores, weights), TEAL),
        Series("Model", *roc_curve(sample.bad, forest, weights), ORANGE, "dashed"),
        Series("Chance", [0, 1], [0, 1], GREY, "dashed"),
    ]
    shown, *counts = counts_by_score(sample.bad, units.value(scores), weights)
    goods, bads = (np.cumsum(n) / (n.sum() or 1) for n in counts)
    widest = int(np.abs(goods - bads).argmax())
    ks = [
        Series("Good", shown, goods, BLUE),
        Series("Bad", shown, bads, ORANGE),
        Series("KS", [shown[widest]] * 2, [goods[widest], bads[widest]], GREY, "dashed"),
    ]
    flagged = Axis("Good rows declined", True), Axis("Bad rows declined", True)
    reached = Axis("Score"), Axis("Rows up to this score", True)
    titles = f"ROC curve, {sample.part.phrase}", f"Score distributions, {sample.part.phrase}"
    yield Charts([plot(titles[0], *flagged, roc), plot(titles[1], *reached, ks)])
    yield small(
        "AUC is the chance that a bad row ranks riskier than a good one, and Gini is 2 × AUC − 1. "
        "KS is the widest gap between the two distributions. "
        "The model is held out, if trained here."
    )


def calibration(evidence: Evidence) -> Iterator[Block]:
    policy, sample, counts = evidence.policy, evidence.sample, evidence.counts
    if sample is None or counts is None:
        return
    bands = score_bands(policy.rule_set, policy.cutoffs, counts)
    scored = [band for band in bands if not band.is_knocked_out] or bands
    x = [band.predicted if policy.is_points else band.mean_score for band in scored]
    rates = [band.group.bad_rate for band in scored]
    bounds = [band.group.bad_rate_interval for band in scored]
    series = [Series("Score bands, with 95% intervals", x, rates, TEAL, "dots", bounds)]
    if policy.is_points:
        expected = sum(band.predicted * band.group.share for band in bands)
        yield Text(
            f"On the {len(sample):,} {sample.part.phrase} the rules predict a bad rate of "
            f"{percent(expected)}; the real one is {percent(counts.bad_rate)}."
            + f" {RECALIBRATED}"
            * evidence.is_recalibrated
        )
        series.append(Series("Perfect calibration", [0, max(x)], [0, max(x)], GREY, "dashed"))
    else:
        yield Text("A vote share only ranks. Read the risk at a score from the observed bad rates.")
    across = Axis("Predicted bad rate", True) if policy.is_points else Axis("Vote share")
    title = f"Bad rate by score band, {sample.part.phrase}"
    yield Charts([plot(title, across, Axis("Observed bad rate", True), series, FULL_WIDTH)])
    yield changed(band_fields(bands, policy.units), "rows", part=sample.part)
