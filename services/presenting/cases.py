"""One case: its score, the rules that apply, what the model says, and what happened."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.policy import Policy
from rulegrove.models.rules import Combination, Condition, Rule, RuleSet
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.preparing.overview import PART_NAMES
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.cards import Card
from rulegrove.services.presenting.fields import Field, Fields, yes_no
from rulegrove.services.presenting.predictions import prediction_effect_field
from rulegrove.services.presenting.rules import effect_field
from rulegrove.services.rules.cases import predicted_classes
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.rules.scoring import (
    Scores,
    class_probabilities,
    class_totals,
    count_votes,
    covered_rows,
    probability,
    rule_outputs,
    score_rows,
    verdicts,
)
from rulegrove.services.rules.wording import describe_amount, describe_condition, describe_value
from rulegrove.services.runtime.phrases import counted, figure, listing, percent
from rulegrove.services.teachers.predicting import predict_outputs

VERDICTS = {"bad": "predicted bad", "good": "predicted good"}
VOTE_RESULTS = {"bad": "Bad wins", "good": "Good wins", "tied": "A tie counts as good"}
MIN_DECIMALS, MAX_DECIMALS = 4, 17


def verdict_cards(
    case: pd.DataFrame,
    before: pd.DataFrame | None,
    row: int | None,
    dataset: Dataset,
    rule_set: RuleSet | None,
    model: Model | None,
) -> list[Card]:
    """`before` is the case as it was, if the user has changed it."""
    cards = []
    if rule_set:
        verdict, detail = _by_rules(rule_set, case)
        was = "" if before is None else f"\nwas {_by_rules(rule_set, before)[rule_set.decides]}"
        cards.append(Card("The rules", verdict, detail + was))
    if model:
        verdict, detail = _by_model(model, case)
        earlier = None if before is None else _by_model(model, before)
        was = "" if earlier is None else f"\nwas {earlier[0]}"
        tip = "On a training row the model is too sure, as it has learnt from that row."
        cards.append(Card("The model", verdict, detail + was, tip))
    if row is not None:
        part, outcome = f"{PART_NAMES[dataset.parts[row]]} row", dataset.outcome[row]
        is_class = bool(dataset.classes) and not pd.isna(outcome)
        text = dataset.classes[int(outcome)] if is_class else _number(outcome)
        cards.append(Card("What happened", "unknown" if pd.isna(outcome) else text, part))
    return cards


def decision_card(case: pd.DataFrame, before: pd.DataFrame | None, policy: Policy) -> Card:
    """The score on which the policy's cut-offs decide."""
    units, score = ScoreUnits.of(policy), score_rows(policy.rule_set, case).score
    detail = _by_rules(policy.rule_set, case)[1]
    if units.is_points:
        detail = f"{percent(probability(score)[0])} probability of bad"
    if before is not None:
        detail += f"\nwas {units.text(score_rows(policy.rule_set, before).score[0])}"
    return Card(units.title, units.text(score[0]), detail, units.describe_score())


def fired_rules(
    rule_set: RuleSet,
    case: pd.DataFrame,
    units: ScoreUnits | None,
    dictionary: Dictionary,
    with_others: bool,
) -> tuple[str, Fields]:
    """How the rules add up, and each with the case's values. `units` are those of a policy."""
    scores = score_rows(rule_set, case)
    fired = [
        r for r, m in zip(rule_set.rules, scores.matches[:, 0], strict=True) if m and r.enabled
    ]
    others = [rule for rule in rule_set.active if with_others and rule not in fired]
    rules = fired + others
    checks = ["\n".join(_check(test, case, dictionary) for test in r.conditions) for r in rules]
    working = units.describe_total(fired) if units else _describe_working(rule_set, scores, fired)
    return working, [
        Field("Rule", [rule.id for rule in rules]),
        Field("IF all of these hold  [this case's value]", checks, wraps=True),
        effect_field(rules, units or ScoreUnits(rule_set))
        if rule_set.decides
        else prediction_effect_field(rules, rule_set),
        *[Field("Applies", [rule in fired for rule in rules], yes_no)] * bool(others),
    ]


def _describe_working(rule_set: RuleSet, scores: Scores, fired: Sequence[Rule]) -> str:
    """How the points or votes of the rules that fire add up, for the one case in `scores`."""
    if not rule_set.decides:
        return _describe_prediction(rule_set, scores, fired)
    score, is_bad = float(scores.score[0]), bool(scores.flagged[0])
    prediction = VERDICTS["bad" if is_bad else "good"]
    if rule_set.combination is Combination.POINTS:
        terms = [rule.weight for rule in fired]
        linear = [score - rule_set.base - sum(terms)] if rule_set.linear_terms else []
        added = "".join(f" {'−' if term < 0 else '+'} {abs(term):.4g}" for term in terms + linear)
        return (
            f"{rule_set.base:.4g} to start{added}{' from linear terms' * bool(linear)} = "
            f"{score:.4g} points, a probability of bad of {percent(probability(scores.score)[0])}. "
            f"That is {'above' if is_bad else 'not above'} {rule_set.cutoff:.4g}: {prediction}."
        )
    if not fired:
        return f"No rule applies, so the applicant is {prediction}."
    if rule_set.combination is Combination.FIRST_MATCH:
        says = "bad" if fired[0].predicts_bad else "good"
        return f"{fired[0].id} is the first rule that applies, and it says {says}: {prediction}."
    bad, good = (votes[0] for votes in count_votes(rule_set, scores.matches))
    voters = [listing([r.id for r in fired if r.predicts_bad == side]) or "none" for side in (1, 0)]
    result = f"{VOTE_RESULTS[verdicts(rule_set, scores)[0]]}: {prediction}."
    return f"For bad: {bad:.3g} ({voters[0]}). For good: {good:.3g} ({voters[1]}). {result}"


def _describe_prediction(rule_set: RuleSet, scores: Scores, fired: Sequence[Rule]) -> str:
    if rule_set.classes:
        totals = class_totals(rule_set, scores.matches)[0]
        shares, ranked = class_probabilities(totals), np.argsort(-totals, kind="stable")
        each = [f"{rule_set.classes[k]} {totals[k]:g} ({percent(shares[k], 0)})" for k in ranked]
        return f"With their bases, the classes' totals are: {listing(each, most=5)}."
    added = "".join(f" {'−+'[r.weight > 0]} {describe_amount(abs(r.weight))}" for r in fired)
    total = rule_set.base + sum(rule.weight for rule in fired)
    sign = "=" if rule_set.bounds[0] <= round(total, 12) <= rule_set.bounds[1] else "is held at"
    base, prediction = map(describe_amount, (rule_set.base, scores.score[0]))
    return f"{base} to start{added} {sign} {prediction}"


def _check(condition: Condition, case: pd.DataFrame, dictionary: Dictionary) -> str:
    values = case[condition.column]
    holds, value = condition.covers(values)[0], values.iloc[0]
    if isinstance(value, float) and not np.isnan(value):
        # Rounding must not carry a value across the threshold beside it.
        short = rounded(float(value), lambda near: condition.covers(pd.Series([near]))[0] == holds)
        shown = format_number(short, dictionary.entry(condition.column))
    else:
        shown = describe_value(value)
    return f"{'✓' if holds else '✗'} {describe_condition(condition, dictionary)}  [{shown}]"


def rounded(value: float, is_faithful: Callable[[float], bool] = lambda _: True) -> float:
    """Four decimals, and four digits of a small number. More, until `is_faithful` accepts it."""
    if not value or not math.isfinite(value):
        return value
    leading_zeros = max(-math.floor(math.log10(abs(value))) - 1, 0)
    tries = (round(value, leading_zeros + digits) for digits in range(MIN_DECIMALS, MAX_DECIMALS))
    return next(filter(is_faithful, tries), value)


def describe_rounded(value: object) -> str:
    return describe_value(rounded(value) if isinstance(value, float) else value)


def describe_output(output: Numbers, dataset: Dataset) -> str:
    """A model's or a node's output in a few words."""
    if not dataset.classes:
        return _number(output[0])
    shown = 1 if dataset.settings.bad else int(output.argmax())
    return f"{percent(output[shown])} {dataset.classes[shown]}"


def _number(value: float) -> str:
    return figure(value, 0 if abs(value) >= 1000 else 3)


def _by_rules(rule_set: RuleSet, case: pd.DataFrame) -> tuple[str, str]:
    scores = score_rows(rule_set, case)
    if rule_set.classes:
        shares = rule_outputs(rule_set, scores)[0]
        return rule_set.classes[shares.argmax()], f"with a probability of {percent(shares.max())}"
    if not rule_set.decides:
        return describe_amount(scores.score[0]), f"by {counted(int(scores.matches.sum()), 'rule')}"
    verdict = str(verdicts(rule_set, scores)[0])
    is_covered = covered_rows(rule_set, scores.matches)[0]
    detail = "by the first rule that applies" if is_covered else "as no rule applies"
    if rule_set.combination is Combination.POINTS:
        detail = f"{scores.score[0]:.4g} points, {percent(probability(scores.score)[0])} bad"
    elif rule_set.combination is Combination.VOTE:
        bad, good = count_votes(rule_set, scores.matches)
        detail = f"{bad[0]:.3g} for bad, {good[0]:.3g} for good"
    return VERDICTS.get(verdict, verdict).capitalize(), detail


def _by_model(model: Model, case: pd.DataFrame) -> tuple[str, str]:
    outputs, dataset = predict_outputs(model, case), model.dataset
    if pd.isna(outputs).any():
        return "No probability", "a value is missing or not accepted"
    if not dataset.classes:
        return describe_output(outputs[0], dataset), f"predicted {dataset.settings.target}"
    if model.has_two_classes:  # No second verdict: the model does not decide.
        return percent(outputs[0, 1]), "probability of bad"
    return dataset.classes[predicted_classes(model, outputs)[0]], describe_output(
        outputs[0], dataset
    )
