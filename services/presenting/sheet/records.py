"""What the rows in each line of a rule sheet show: their share, and their outcome."""

import math
from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.rules import RuleSet
from rulegrove.services.data.metrics import share
from rulegrove.services.policy.adjusting.curves import group_of
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.presenting.explanations import rounded
from rulegrove.services.presenting.fields import Field, Tone, interval, scaled_bars, small_percent
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, percent

MIN_ROWS_FOR_BAR = 20  # The outcome of fewer is mostly chance, and would dwarf the other bars.
NO_BAR = f"Fewer than {MIN_ROWS_FOR_BAR} rows get no bar."


def share_field(lines: Sequence[Mask], sample: Sample) -> Field:
    shares = [share(rows, sample.weights) for rows in lines]
    return Field(
        "Share",
        shares,
        small_percent,
        f"Of the {sample.part.phrase}, those that are in this line.",
        id="share",
        part=sample.part,
        cell_tips=[counted(int(rows.sum()), "row") for rows in lines],
        bars=[(length, Tone.NEUTRAL) for length in shares],
    )


def outcome_field(lines: Sequence[Mask], sample: Sample, rule_set: RuleSet) -> Field:
    if rule_set.classes:
        return _commonest_classes(lines, sample, rule_set.classes)
    return _bad_rates(lines, sample) if rule_set.decides else _means(lines, sample)


def _bad_rates(lines: Sequence[Mask], sample: Sample) -> Field:
    groups = [group_of("", rows, sample, len(sample)) for rows in lines]
    overall = percent(share(sample.bad, sample.weights, sample.known))
    rates = [group.bad_rate for group in groups]
    return Field(
        "Bad rate",
        rates,
        percent,
        f"Of the rows in this line, those that are bad; of all, {overall} are. {NO_BAR}",
        id="bad_rate",
        part=sample.part,
        cell_tips=[
            f"{g.bad:,} bad of {g.known:,}. 95% interval: {interval(g.bad_rate_interval) or 'none'}"
            for g in groups
        ],
        bars=_bars(rates, [group.known for group in groups]),
    )


def _means(lines: Sequence[Mask], sample: Sample) -> Field:
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    means = [
        float(np.average(sample.outcome[rows], weights=weights[rows])) if rows.any() else math.nan
        for rows in lines
    ]
    typical = float(np.average(np.abs(sample.outcome), weights=weights))

    def text(mean: float) -> str:
        return NO_FIGURE if math.isnan(mean) else rounded(mean, scale=typical)

    overall = text(float(np.average(sample.outcome, weights=weights)))
    tip = f"The mean outcome of the rows in this line. That of all is {overall}. {NO_BAR}"
    bars = _bars(means, [int(rows.sum()) for rows in lines])
    return Field("Mean", means, text, tip, id="mean", part=sample.part, bars=bars)


def _commonest_classes(lines: Sequence[Mask], sample: Sample, classes: Sequence[str]) -> Field:
    texts, tips = [], []
    for rows in lines:
        shares = {
            name: share(sample.outcome == k, sample.weights, rows) for k, name in enumerate(classes)
        }
        ranked = [
            f"{name} {percent(shares[name], 0)}"
            for name in sorted(shares, key=lambda n: -shares[n])
        ]
        texts.append(ranked[0] if rows.any() else NO_FIGURE)
        tips.append("\n".join(ranked) if rows.any() else "")
    tip = "The commonest class among the rows in this line, with its share of them."
    return Field(
        "Commonest", texts, tip=tip, id="class", part=sample.part, cell_tips=tips, wraps=True
    )


def _bars(values: Sequence[float], counts: Sequence[int]) -> list[tuple[float, Tone]]:
    firm = [v if n >= MIN_ROWS_FOR_BAR else math.nan for v, n in zip(values, counts, strict=True)]
    return scaled_bars(firm, [Tone.HIGHLIGHT] * len(firm))
