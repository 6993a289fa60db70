"""What the rules of a line do together: points, votes or a verdict."""

from collections.abc import Sequence

from rulegrove.models.rules import Combination
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field, Tone, scaled_bars
from rulegrove.services.rules.bands import Rules


def risk_of(rules: Rules, units: ScoreUnits) -> float:
    """Higher is riskier, whatever the scale."""
    if units.is_points:
        return sum(rule.weight for rule in rules)
    return sum(rule.weight if rule.predicts_bad else -rule.weight for rule in rules)


def describe_total(rules: Rules, units: ScoreUnits) -> str:
    if units.is_points:
        return signed_points(units.points(risk_of(rules, units)))
    if units.rule_set.combination is Combination.FIRST_MATCH:
        return units.describe_effect(rules[0])
    sides = {"bad": True, "good": False}
    votes = {name: sum(r.weight for r in rules if r.predicts_bad == s) for name, s in sides.items()}
    return ", ".join(f"{count:.3g} {name}" for name, count in votes.items() if count) or "no vote"


def signed_points(points: float) -> str:
    return f"{points:+,.6g}" if round(points, 9) else "0"


def total_field(totals: Sequence[Rules], units: ScoreUnits) -> Field:
    risks = [risk_of(rules, units) for rules in totals]
    bars = scaled_bars(risks, [Tone.BAD if risk > 0 else Tone.GOOD for risk in risks])
    if units.is_points:
        tip = f"All that a row in this line gets for it. {units.describe_direction()}"
        points = [units.points(risk) for risk in risks]
        return Field("Points", points, signed_points, tip, id="effect", bars=bars)
    texts = [describe_total(rules, units) for rules in totals]
    if units.rule_set.combination is Combination.FIRST_MATCH:
        return Field("THEN", texts, id="effect")
    return Field("Votes", texts, tip="Those that a row in this line gets.", id="effect", bars=bars)


def describe_use(units: ScoreUnits, has_bands: bool, has_rules: bool) -> str:
    """How to score a row with the sheet."""
    sources = ["of one band in each column"] * has_bands + ["of each IF that holds"] * has_rules
    if not sources or units.rule_set.combination is Combination.FIRST_MATCH:
        return units.describe_combination()
    added = ", and ".join(sources)
    if units.is_points:
        start = units.text(units.rule_set.base)
        return f"Start at {start}. Add the points {added}. {units.describe_direction()}"
    return f"Count the votes {added}. The score is (votes for bad + 0.5) / (all votes + 1)."
