"""The figures beside a verdict: the score, what the model says, and what happened."""

import pandas as pd

from rulegrove.gui.widgets.cards import Card
from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.policy.policy import Policy
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.preparing.overview import PART_NAMES
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.rules.cases import predicted_classes
from rulegrove.services.rules.scoring import (
    count_votes,
    covered_rows,
    probability,
    score_rows,
    verdicts,
)
from rulegrove.services.runtime.phrases import figure, percent
from rulegrove.services.teachers.predicting import predict_outputs

VERDICTS = {"bad": "predicted bad", "good": "predicted good"}


def verdict_cards(
    case: pd.DataFrame,
    before: pd.DataFrame | None,
    row: int | None,
    dataset: Dataset,
    rule_set: RuleSet | None,
    forest: Model | None,
) -> list[Card]:
    """`before` is the case as it was, if the user has changed it."""
    cards = []
    if rule_set:
        verdict, detail = _by_rules(rule_set, case)
        was = "" if before is None else f"\nwas {_by_rules(rule_set, before)[1]}"
        cards.append(Card("The rules", verdict, detail + was))
    if forest:
        verdict, detail = _by_forest(forest, case)
        earlier = None if before is None else _by_forest(forest, before)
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


def describe_output(output: Numbers, dataset: Dataset) -> str:
    """A forest's or a node's output in a few words."""
    if not dataset.classes:
        return _number(output[0])
    shown = 1 if dataset.settings.bad else int(output.argmax())
    return f"{percent(output[shown])} {dataset.classes[shown]}"


def _number(value: float) -> str:
    return figure(value, 0 if abs(value) >= 1000 else 3)


def _by_rules(rule_set: RuleSet, case: pd.DataFrame) -> tuple[str, str]:
    scores = score_rows(rule_set, case)
    verdict = str(verdicts(rule_set, scores)[0])
    is_covered = covered_rows(rule_set, scores.matches)[0]
    detail = "by the first rule that applies" if is_covered else "as no rule applies"
    if rule_set.combination is Combination.POINTS:
        detail = f"{scores.score[0]:.4g} points, {percent(probability(scores.score)[0])} bad"
    elif rule_set.combination is Combination.VOTE:
        bad, good = count_votes(rule_set, scores.matches)
        detail = f"{bad[0]:.3g} for bad, {good[0]:.3g} for good"
    return VERDICTS.get(verdict, verdict).capitalize(), detail


def _by_forest(forest: Model, case: pd.DataFrame) -> tuple[str, str]:
    outputs, dataset = predict_outputs(forest, case), forest.dataset
    if pd.isna(outputs).any():
        return "No probability", "a value is missing or not accepted"
    if not dataset.classes:
        return describe_output(outputs[0], dataset), f"predicted {dataset.settings.target}"
    if forest.has_two_classes:  # No second verdict: the model does not decide.
        return percent(outputs[0, 1]), "probability of bad"
    return dataset.classes[predicted_classes(forest, outputs)[0]], describe_output(
        outputs[0], dataset
    )
