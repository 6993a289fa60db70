"""Run a rule set on rows."""

from dataclasses import dataclass
from typing import assert_never

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet


@dataclass(frozen=True, eq=False)
class Scores:
    matches: Mask  # rules x rows, switched-off rules included
    score: Numbers  # Higher is riskier. Or the predicted number, or the predicted class's position.
    flagged: Mask  # Nobody, unless the rules tell bad from good.


def score_rows(rule_set: RuleSet, frame: pd.DataFrame) -> Scores:
    matches = np.empty((len(rule_set.rules), len(frame)), dtype=bool)
    for position, rule in enumerate(rule_set.rules):
        matches[position] = rule.covers(frame)
    score = combine(rule_set, matches)
    for term in rule_set.linear_terms:
        values = np.nan_to_num(frame[term.column].to_numpy(), nan=term.fill)
        score += term.slope * values.clip(term.low, term.high)
    return Scores(matches, score, (score > rule_set.cutoff) & rule_set.decides)


def combine(rule_set: RuleSet, matches: Mask) -> Numbers:
    """The score that the active rules give, from which of them match."""
    match rule_set.combination:
        case Combination.POINTS:
            return _total_points(rule_set, matches)
        case Combination.VOTE:
            return vote_score(*count_votes(rule_set, matches))
        case Combination.FIRST_MATCH:
            return _first_match(rule_set, matches)
        case Combination.AMOUNTS:
            totals = _total_points(rule_set, matches).round(amount_decimals(rule_set))
            return totals.clip(*rule_set.bounds) + 0.0
        case Combination.CLASS_POINTS:
            return np.asarray(class_totals(rule_set, matches).argmax(axis=1), dtype=float)
        case unknown:
            assert_never(unknown)


def _total_points(rule_set: RuleSet, matches: Mask) -> Numbers:
    score = np.full(matches.shape[1], float(rule_set.base))
    for rule, matched in reversed(list(zip(rule_set.rules, matches, strict=True))):
        if rule.enabled:
            score += rule.weight * matched
    return score


def amount_decimals(rule_set: RuleSet) -> int:
    amounts = (rule_set.base, *(rule.weight for rule in rule_set.rules))
    return max(len(np.format_float_positional(amount).partition(".")[2]) for amount in amounts)


def class_totals(rule_set: RuleSet, matches: Mask) -> Numbers:
    """Rows x classes."""
    totals = np.tile(np.array(rule_set.class_bases), (matches.shape[1], 1))
    for rule, matched in zip(rule_set.rules, matches, strict=True):
        totals[matched & rule.enabled] += rule.class_points
    return totals


def class_probabilities(totals: Numbers) -> Numbers:
    """Along the last axis. 20 points more make one class twice as likely as another."""
    odds = np.exp2((totals - totals.max(axis=-1, keepdims=True)) / POINTS_TO_DOUBLE_ODDS)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def rule_outputs(rule_set: RuleSet, scores: Scores) -> Numbers:
    """Rows x classes, or rows x 1 for a number, as a model has them."""
    if rule_set.classes:
        return class_probabilities(class_totals(rule_set, scores.matches))
    return scores.score[:, None]


def _first_match(rule_set: RuleSet, matches: Mask) -> Numbers:
    score = np.full(matches.shape[1], float(rule_set.base))
    for rule, matched in reversed(list(zip(rule_set.rules, matches, strict=True))):
        if rule.enabled:
            score[matched] = rule.predicts_bad  # In reverse, so the first match is written last.
    return score


def count_votes(rule_set: RuleSet, matches: Mask) -> tuple[Numbers, Numbers]:
    """Per row, the votes for bad and the votes for good."""
    votes = np.zeros((2, matches.shape[1]))
    for rule, matched in zip(rule_set.rules, matches, strict=True):
        if rule.enabled:
            votes[int(rule.predicts_bad)] += rule.weight * matched
    return votes[1], votes[0]


def vote_score(bad_votes: Numbers, good_votes: Numbers) -> Numbers:
    return (bad_votes + 0.5) / (bad_votes + good_votes + 1)


def probability(points: Numbers) -> Numbers:
    """The probability of bad at a total of points. Only Points has one."""
    return 1 / (1 + np.exp2(np.clip(-points / POINTS_TO_DOUBLE_ODDS, -500, 500)))


def covered_rows(rule_set: RuleSet, matches: Mask) -> Mask:
    """The rows that at least one active rule matches."""
    enabled = np.array([rule.enabled for rule in rule_set.rules], dtype=bool)
    return np.asarray(matches[enabled].any(axis=0))


def verdicts(rule_set: RuleSet, scores: Scores) -> pd.Categorical:
    """Per row "bad" or "good", or for a vote that decides nothing, why not."""
    codes = scores.flagged.astype(np.int8)
    if rule_set.combination is Combination.VOTE:
        codes[(scores.score == 0.5) & ~scores.flagged] = 2
        codes[~covered_rows(rule_set, scores.matches) & ~scores.flagged] = 3
    return pd.Categorical.from_codes(codes, ["good", "bad", "tied", "no rule applies"])
