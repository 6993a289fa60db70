"""A comparison in sentences, and the cells of its table."""

import math

from rulegrove.models.search.comparison import Comparison, EntrantMetrics
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, figure, percent, quoted

METHOD = (
    "Intervals are DeLong's at 95%. That of a difference is paired row by row, and allows for one "
    "comparison, not for picking the best of many. Rows tied at the cut-off are approved in "
    "proportion for the bad rate, and by lot for the swap set."
)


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


def describe_bounds(interval: tuple[float, float, float], sign: str = "") -> str:
    _, low, high = interval
    return "" if math.isnan(low) or low == high else f"{low:{sign}.3f} to {high:{sign}.3f}"


def describe_entrant_size(entrant: EntrantMetrics) -> str:
    if entrant.size is None:
        return NO_FIGURE
    rules, conditions, _ = entrant.size
    return f"{counted(rules, 'rule')}, {counted(conditions, 'condition')}"


def comparison_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """Headers and rows, for the terminal and the report."""
    against = f"Gini minus {comparison.reference.name}"
    at_share = f"Bad rate at {100 * comparison.approve_share:.4g}% approved"
    rows = [
        [
            own.name,
            describe_entrant_size(own),
            figure(own.gini[0]),
            describe_bounds(own.gini),
            NO_FIGURE if own.key == comparison.reference.key else f"{own.gini_difference[0]:+.3f}",
            describe_bounds(own.gini_difference, "+"),
            figure(own.ks),
            percent(own.bad_rate),
        ]
        for own in comparison.entrants
    ]
    return ["Model", "Size", "Gini", "95% interval", against, "95% interval", "KS", at_share], rows


def swap_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            group.name,
            f"{group.rows:,}",
            percent(group.share),
            percent(group.bad_rate),
            " to ".join(map(percent, group.bad_rate_interval)),
        ]
        for group in comparison.swaps
    ]
    return ["Group", "Rows", "Share", "Bad rate", "95% interval"], rows
