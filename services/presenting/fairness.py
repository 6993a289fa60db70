"""The rules behind a gap in approval rates, and what it would cost to narrow it."""

import math

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Policy
from rulegrove.models.rules import Rule
from rulegrove.services.policy.adjusting.fairer import Alternative, Cause, Fairer, Removal
from rulegrove.services.policy.adjusting.swaps import FOUR_FIFTHS
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field, Fields, Tone, signed, whole_percent
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import figure, listing, percent, quoted, shortened

REMOVALS_NOTE = (
    "Each line approves as many rows as the policy does now, and the other rules keep their "
    "points. These are the best of many tries, so check them on other rows."
)
NO_GAP = "No group falls below four fifths."


def describe_gap(found: Fairer) -> str:
    low, high = found.lowest, found.highest
    text = (
        f"{quoted(low.name)} is approved at {percent(low.approved.share)}, and {quoted(high.name)} "
        f"at {percent(high.approved.share)}: a ratio of {figure(low.ratio)}."
    )
    if not found.alternatives:
        return f"{text} No removal of a rule or a column narrows the gap."
    if enough := [one for one in found.alternatives if _is_enough(one)]:
        best = min(enough, key=lambda one: one.gini_cost[0])
        cost = best.gini_cost[0]
        price = f"a cost of {figure(cost)}" if round(cost, 3) > 0 else "no cost"
        return (
            f"{text} Without {listing(removed_names(best.removal))} it would be "
            f"{figure(best.ratio)}, at {price} in Gini, and the approved would have a bad rate of "
            f"{percent(best.bad_rate)}, against {percent(found.present.bad_rate)} now."
        )
    return f"{text} None of the removals tried reaches four fifths."


def cause_fields(found: Fairer, units: ScoreUnits, dictionary: Dictionary) -> Fields:
    causes, names = found.causes, (found.lowest.name, found.highest.name)
    tip = "How much of the gap between the two groups' mean scores comes from this rule."
    return [
        Field("Rule", [cause.source.id for cause in causes]),
        Field("IF", [_condition(cause.source, dictionary) for cause in causes], wraps=True),
        Field("THEN", [_effect(cause, units) for cause in causes]),
        *(
            Field(
                f"Matches in\n{shortened(name, 16)}",
                [cause.coverage[side] for cause in causes],
                whole_percent,
                f"The share of {quoted(name)} that it applies to.",
            )
            for side, name in enumerate(names)
        ),
        Field(
            f"{'Points' if units.is_points else 'Votes'} of\nthe gap",
            [abs(units.points(cause.points)) for cause in causes],
            lambda points: figure(points, 1 if units.is_points else 2),
            tip,
        ),
    ]


def alternative_fields(found: Fairer, dictionary: Dictionary) -> Fields:
    """The present policy comes first."""
    listed = (found.present, *found.alternatives)
    costs = [(math.nan,) * 3, *(one.gini_cost for one in found.alternatives)]
    spans = [f"{signed(low)} to {signed(high)}" * (low < high) for _, low, high in costs]
    tones = [Tone.GOOD if _is_enough(one) else None for one in listed]
    tip = "The lowest approval rate of any group over the highest, at equal approval."
    cost_tip = "The Gini of the score that is lost. A knock-out is no part of the score."
    return [
        Field(
            "Without",
            [_removed(one.removal, found.policy, dictionary) for one in listed],
            wraps=True,
        ),
        Field("Lowest\nratio", [one.ratio for one in listed], figure, tip, tones=tones),
        Field("Cost in\nGini", [cost[0] for cost in costs], signed, cost_tip),
        Field("95% interval", spans),
        Field("Bad rate of\napproved", [one.bad_rate for one in listed], percent),
    ]


def _removed(removal: Removal, policy: Policy, dictionary: Dictionary) -> str:
    names = listing(removed_names(removal))
    if removal.column:
        return f"the column {dictionary.name(removal.column)} ({names})"
    sources: tuple[Rule | KnockOut, ...] = (*policy.rule_set.rules, *policy.knock_outs)
    if only := next((source for source in sources if source.id == names), None):
        return f"{names}: {_condition(only, dictionary)}"
    return names or "(the policy now)"


def removed_names(removal: Removal) -> list[str]:
    return sorted(removal.rules | removal.knock_outs, key=lambda name: (len(name), name))


def _is_enough(alternative: Alternative) -> bool:
    return alternative.ratio >= FOUR_FIFTHS


def _condition(source: Rule | KnockOut, dictionary: Dictionary) -> str:
    if isinstance(source, KnockOut):
        return describe_knock_out(source, dictionary)
    return describe_rule(source, dictionary)


def _effect(cause: Cause, units: ScoreUnits) -> str:
    source = cause.source
    return source.decision if isinstance(source, KnockOut) else units.describe_effect(source)
