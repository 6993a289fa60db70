"""What a recalibration would do, with its effect on approvals first."""

from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS
from rulegrove.services.policy.monitoring.recalibration import Recalibration
from rulegrove.services.presenting.fields import Field, Fields, interval
from rulegrove.services.runtime.phrases import counted, percent, whole

WHAT_STAYS = (
    "The ranking and the rules stay, and the cut-offs and grades keep their probabilities. "
    "Monitoring will expect the new level."
)


def describe_approvals(found: Recalibration) -> str:
    if not found.edit.points:
        return "The probabilities meet the live outcomes already, so nothing would change."
    effect = found.effects[0]
    before, after = map(percent, effect.approval_rates)
    return (
        f"Recalibrated, the policy would approve {after} of the {effect.part.noun}, against "
        f"{before} now."
    )


def describe_recalibration(found: Recalibration) -> str:
    before, after = map(percent, found.predicted)
    text = (
        f"Of {counted(found.edit.cases, 'mature live case')}, {percent(found.bad_rate)} went bad "
        f"(95%: {interval(found.bad_rate_interval)}), where {before} was predicted."
    )
    if not (points := found.edit.points):
        return text
    chance = "That is beyond chance." if found.is_clear else "Chance could explain that."
    then, now = map(percent, found.approved_bad_rates)
    return (
        f"{text} {chance} Everyone would get {found.units.points(points):+g} points, or "
        f"{2 ** (points / POINTS_TO_DOUBLE_ODDS):.2f} times the odds of bad, which predicts "
        f"{after}. The approved among them would have had a bad rate of {now}, against {then}."
    )


def effect_fields(found: Recalibration) -> Fields:
    effects = found.effects
    regraded = Field("Change\ngrade", [effect.regraded or 0 for effect in effects], whole)
    return [
        Field("On", [effect.part.phrase.capitalize() for effect in effects]),
        Field("Rows", [effect.rows for effect in effects], whole),
        Field("Approved\nnow", [effect.approval_rates[0] for effect in effects], percent),
        Field("Approved\nthen", [effect.approval_rates[1] for effect in effects], percent),
        Field("No longer\napproved", [effect.no_longer_approved for effect in effects], whole),
        Field("Newly\napproved", [effect.newly_approved for effect in effects], whole),
        *[regraded] * (effects[0].regraded is not None),
    ]
