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
    score: Numbers  # Higher is riskier.
    flagged: Mask


def score_rows(rule_set: RuleSet, frame: pd.DataFrame) -> Scores:
    matches = np.empty((len(rule_set.rules), len(frame)), dtype=bool)
    for position, rule in enumerate(rule_set.rules):
        matches[position] = rule.covers(frame)
    score = combine(rule_set, matches)
    for term in rule_set.linear_terms:
        values = np.nan_to_num(frame[term.column].to_numpy(), nan=term.fill)
        score += term.slope * values.clip(term.low, term.high)
    return Scores(matches, score, score > rule_set.cutoff)


def combine(rule_set: RuleSet, matches: Mask) -> Numbers:
    """The score that the active rules give, from which of them match."""
    match rule_set.combination:
        case Combination.POINTS:
            return _total_points(rule_set, matches)
        case Combination.VOTE:
            return vote_score(*count_votes(rule_set, matches))
        case Combination.FIRST_MATCH:
            return _first_match(rule_set, matches)
        case unknown:
            assert_never(unknown)


def _total_points(rule_set: RuleSet, matches: Mask) -> Numbers:
    score = np.full(matches.shape[1], float(rule_set.base))
    for rule, matched in reversed(list(zip(rule_set.rules, matches, strict=True))):
        if rule.enabled:
            score += rule.weight * matched
    return score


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
    match rule_set.combination:
        case Combination.VOTE:
            codes[(scores.score == 0.5) & ~scores.flagged] = 2
            codes[~covered_rows(rule_set, scores.matches) & ~scores.flagged] = 3
        case Combination.POINTS | Combination.FIRST_MATCH:
            pass
        case unknown:
            assert_never(unknown)
    return pd.Categorical.from_codes(codes, ["good", "bad", "tied", "no rule applies"])
