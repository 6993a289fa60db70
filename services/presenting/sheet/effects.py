"""What the rules of a line do together: points, votes, a verdict or an amount."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field, Tone, scaled_bars
from rulegrove.services.rules.bands import Rules
from rulegrove.services.rules.scoring import amount_decimals
from rulegrove.services.rules.wording import describe_amount, describe_class_points


def totals_of(rules: Rules, rule_set: RuleSet) -> Numbers:
    """One for each of many classes. Otherwise just one: higher is riskier, or a larger number."""
    match rule_set.combination:
        case Combination.CLASS_POINTS:
            points = np.array([rule.class_points for rule in rules], dtype=float)
            return np.asarray(points.reshape(-1, len(rule_set.classes)).sum(axis=0))
        case Combination.AMOUNTS:
            total = round(sum(rule.weight for rule in rules), amount_decimals(rule_set))
        case Combination.POINTS:
            total = sum(rule.weight for rule in rules)
        case Combination.VOTE | Combination.FIRST_MATCH:
            total = sum(rule.weight if rule.predicts_bad else -rule.weight for rule in rules)
    return np.array([total], dtype=float)


def net_effect(rules: Rules, rule_set: RuleSet) -> float:
    """Of the totals, the largest in size."""
    return float(max(totals_of(rules, rule_set), key=abs))


def describe_total(rules: Rules, units: ScoreUnits) -> str:
    rule_set = units.rule_set
    match rule_set.combination:
        case Combination.POINTS:
            return _signed_points(units.points(net_effect(rules, rule_set)))
        case Combination.AMOUNTS:
            return _signed_amount(net_effect(rules, rule_set))
        case Combination.CLASS_POINTS:
            points = totals_of(rules, rule_set).tolist()
            return ", ".join(describe_class_points(points, rule_set.classes)) or "0"
        case Combination.FIRST_MATCH:
            return units.describe_effect(rules[0])
        case Combination.VOTE:
            sides = (("bad", True), ("good", False))
            votes = {n: sum(r.weight for r in rules if r.predicts_bad == s) for n, s in sides}
            return ", ".join(f"{n:.3g} {side}" for side, n in votes.items() if n) or "no vote"


def _signed_points(points: float) -> str:
    return f"{points:+,.6g}" if round(points, 9) else "0"


def _signed_amount(amount: float) -> str:
    return describe_amount(amount, signed=bool(amount))


def total_field(lines: Sequence[Rules], units: ScoreUnits) -> Field:
    effects = [net_effect(rules, units.rule_set) for rules in lines]
    bars = scaled_bars(effects, [Tone.BAD if effect > 0 else Tone.GOOD for effect in effects])
    texts = [describe_total(rules, units) for rules in lines]
    field = partial(Field, tip="All that a row gets for being in this line.", id="effect")
    match units.rule_set.combination:
        case Combination.POINTS:
            return field("Points", list(map(units.points, effects)), _signed_points, bars=bars)
        case Combination.AMOUNTS:
            return field("Amount", effects, _signed_amount, bars=bars)
        case Combination.CLASS_POINTS:
            return field("Points", texts, wraps=True)
        case Combination.FIRST_MATCH:
            return field("THEN", texts)
        case Combination.VOTE:
            return field("Votes", texts, bars=bars)


def describe_use(units: ScoreUnits, has_bands: bool, has_rules: bool) -> str:
    """How to score a row with the sheet."""
    sources = ["of one band in each column"] * has_bands + ["of each IF that holds"] * has_rules
    added, combination = ", and ".join(sources), units.rule_set.combination
    if sources and combination is Combination.POINTS:
        start = units.text(units.rule_set.base)
        return f"Start at {start}. Add the points {added}. {units.describe_direction()}"
    if sources and combination is Combination.VOTE:
        return f"Count the votes {added}. The score is (votes for bad + 0.5) / (all votes + 1)."
    by_rules = units.describe_combination()
    return by_rules.replace("of every rule that applies", added) if sources else by_rules
