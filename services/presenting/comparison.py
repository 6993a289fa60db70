"""A comparison in sentences, and its table."""

import math

from rulegrove.models.search.comparison import Comparison, EntrantMetrics
from rulegrove.services.presenting.fields import Field, Fields, signed
from rulegrove.services.runtime.phrases import (
    NO_FIGURE,
    counted,
    figure,
    percent,
    quoted,
    shortened,
)

METHOD = (
    "Intervals are DeLong's at 95%. That of a difference is paired row by row, and allows for one "
    "comparison, not for picking the best of many. Rows tied at the cut-off are approved in "
    "proportion for the bad rate, and by lot for the swap set."
)
GINI_TIP = "How well it ranks bad above good: 0 is chance and 1 is perfect."
DIFFERENCE_TIP = "Its Gini minus the reference's. An interval that includes 0 may be chance."
KS_TIP = "The widest gap between the shares of bad and of good rows above one cut-off."
RATE_TIP = "The bad rate among those approved, if each approves the same share. Lower is better."
MAX_NAME_IN_TITLE = 16


def better_of(comparison: Comparison) -> EntrantMetrics | None:
    """None if the interval of the difference in Gini includes 0."""
    _, low, high = comparison.challenger.gini_difference
    return comparison.challenger if low > 0 else comparison.reference if high < 0 else None


def describe_verdict(comparison: Comparison) -> str:
    one, other = comparison.challenger, comparison.reference
    lead, low, high = one.gini_difference
    first, second = quoted(one.name), quoted(other.name)
    ginis = f"Gini {figure(one.gini[0])} against {figure(other.gini[0])}"
    difference = f"{lead:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    if low == high == 0:
        return f"{first} and {second} rank these rows alike: {ginis}."
    if better_of(comparison) is None:
        return (
            f"The data cannot tell whether {first} or {second} is better: {ginis}, "
            f"a difference of {difference}."
        )
    if lead > 0:
        return f"{first} is better than {second}: {ginis}, a difference of {difference}."
    return f"{first} is worse than {second}: {ginis}, a difference of {difference}."


def describe_equal_approval(comparison: Comparison) -> str:
    one, other = comparison.challenger, comparison.reference
    return (
        f"Approving {100 * comparison.approve_share:.4g}%, the bad rate is "
        f"{percent(one.bad_rate)} with {quoted(one.name)} and {percent(other.bad_rate)} with "
        f"{quoted(other.name)}. Measured on {counted(comparison.rows, 'held-out row')}, "
        f"{comparison.bad_rows:,} of them bad."
    )


def describe_swap(comparison: Comparison) -> str:
    return (
        f"Swap set: from {quoted(comparison.reference.name)} to "
        f"{quoted(comparison.challenger.name)}, both approving "
        f"{100 * comparison.approve_share:.4g}%"
    )


def _bounds(interval: tuple[float, float, float], sign: str = "") -> str:
    _, low, high = interval
    return "" if math.isnan(low) or low == high else f"{low:{sign}.3f} to {high:{sign}.3f}"


def _size(entrant: EntrantMetrics) -> str:
    if entrant.size is None:
        return NO_FIGURE
    rules, conditions, _ = entrant.size
    return f"{counted(rules, 'rule')}, {counted(conditions, 'condition')}"


def comparison_fields(comparison: Comparison) -> Fields:
    entrants, reference = comparison.entrants, comparison.reference
    leads = [math.nan if one.key == reference.key else one.gini_difference[0] for one in entrants]
    spans = [_bounds(one.gini_difference, "+") for one in entrants]
    against = f"Gini minus\n{shortened(reference.name, MAX_NAME_IN_TITLE)}"
    at_share = f"Bad rate at\n{100 * comparison.approve_share:.4g}% approved"
    return [
        Field("Model", [one.name for one in entrants], wraps=True),
        Field("Size", list(map(_size, entrants))),
        Field("Gini", [one.gini[0] for one in entrants], figure, GINI_TIP),
        Field("95% interval", [_bounds(one.gini) for one in entrants], id="gini_interval"),
        Field(against, leads, signed, DIFFERENCE_TIP),
        Field("95% interval of\nthe difference", spans, tip=DIFFERENCE_TIP),
        Field("KS", [one.ks for one in entrants], figure, KS_TIP),
        Field(at_share, [one.bad_rate for one in entrants], percent, RATE_TIP),
    ]
