"""What stands beside the approval curve: calibration and expected profit."""

import math

from rulegrove.gui.theme import ACCENT, DECISION_COLOURS, GOOD, NEUTRAL
from rulegrove.gui.widgets.plot import Plot
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.scale import Economics
from rulegrove.services.policy.adjusting.curves import ApprovalCurve, Band
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.decisions import describe_band
from rulegrove.services.presenting.fields import interval
from rulegrove.services.presenting.policy import describe_profit
from rulegrove.services.runtime.phrases import percent


def draw_calibration(plot: Plot, bands: list[Band], units: ScoreUnits, rows: str) -> None:
    bands = [band for band in bands if band.group.known and not band.is_knocked_out]
    plot.clear()
    if units.is_points:
        plot.title.setText(f"Predicted against observed, {rows}")
        plot.set_labels("Predicted bad rate (%)", "Observed bad rate (%)")
    else:
        plot.title.setText(f"Bad rate by vote share, {rows}")
        plot.set_labels("Vote share", "Observed bad rate (%)")
    across = [100 * band.predicted if units.is_points else band.mean_score for band in bands]
    if units.is_points and bands:
        reach = [0, 1.05 * max(across)]
        plot.line(reach, reach, NEUTRAL, "Perfect", dashed=True, width=1)
    for x, band in zip(across, bands, strict=True):
        plot.line([x, x], [100 * end for end in band.group.bad_rate_interval], GOOD, width=1)
    tips = [
        f"Scores {describe_band(band, units)}: {band.group.known:,} rows\nBad rate "
        f"{percent(band.group.bad_rate)} ({interval(band.group.bad_rate_interval)})"
        for band in bands
    ]
    observed = [100 * band.group.bad_rate for band in bands]
    plot.points(across, observed, GOOD, "Score band, 95% interval", tips=tips)


def draw_profit(
    plot: Plot, curve: ApprovalCurve, cutoffs: Cutoffs, economics: Economics, units: ScoreUnits
) -> None:
    profits, rates = curve.profit(economics), 100 * curve.approval_rate
    has_amounts, best = not math.isnan(curve.loss_rate[-1]), int(profits.argmax())
    now = curve.profit_at(cutoffs, economics)
    plot.clear()
    plot.title.setText(
        f"Expected profit {describe_profit(now, has_amounts)}. The highest is "
        f"{describe_profit(profits[best], has_amounts)}, with {rates[best]:.1f}% approved."
    )
    plot.set_labels("Approval rate (%)", "Profit" if has_amounts else "Profit per 100 applied for")
    tips = [
        f"Cut-off {units.text(score)}\nApproved: {rate:.1f}%\n"
        f"{describe_profit(profit, has_amounts)}"
        for score, rate, profit in zip(curve.scores, rates, profits, strict=True)
    ]
    plot.line(rates, profits, ACCENT, "Expected profit", tips=tips)
    plot.points([rates[best]], [profits[best]], ACCENT, "Highest", size=11, tips=[tips[best]])
    approved = 100 * curve.rate_at(cutoffs.refer_above)
    plot.level(approved, DECISION_COLOURS["approve"], "Approved now", upright=True)
    plot.item.setXRange(0, 100, padding=0.02)
