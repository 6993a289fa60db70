"""Release 1.0's reasons, which named rules, for programs that call them. RuleGrove does not."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.services.policy.deciding.edges import exclude_each_other
from rulegrove.services.rules.wording import describe_rule

MOST_REASONS = 4
BETWEEN_REASONS = " | "
BETWEEN_RULES = "; "
NO_POINTS_LOST = "No points lost: the cut-off is below the best score"
NO_VOTE_FOR_BAD = "Too few rules vote good"


def reason_text(rule: Rule) -> str:
    """What an applicant is told. A safe rule counts against those who do not meet it."""
    if rule.reason.strip():
        return rule.reason.strip()
    return describe_rule(rule) if rule.predicts_bad else f"Not met: {describe_rule(rule)}"


class Reasons:
    """Words the match patterns of one rule set. `matches` is rules x rows, as in `Scores`."""

    def __init__(self, rule_set: RuleSet) -> None:
        self._enabled = np.array([rule.enabled for rule in rule_set.rules], dtype=bool)
        rules = rule_set.active
        self._ids = [rule.id for rule in rules]
        is_points = rule_set.combination is Combination.POINTS
        texts = [reason_text(rule) for rule in rules]
        self._texts = [*dict.fromkeys(texts), NO_POINTS_LOST if is_points else NO_VOTE_FOR_BAD]
        self._text_of_rule = [self._texts.index(text) for text in texts]
        if is_points:
            weights = np.array([rule.weight for rule in rules])
            self._if_met, self._if_unmet = np.maximum(weights, 0), np.maximum(-weights, 0)
        else:
            self._if_met = np.array([rule.weight * rule.predicts_bad for rule in rules])
            self._if_unmet = np.zeros(len(rules))
        # Meeting a safe rule would cost the points of the safe rules that exclude it.
        self._given_up = np.zeros((len(rules), len(rules)))
        for one, other in combinations(np.flatnonzero(self._if_unmet), 2):
            if exclude_each_other(rules[one], rules[other]):
                self._given_up[one, other] = self._if_unmet[one]
                self._given_up[other, one] = self._if_unmet[other]

    def rules_met(self, matches: Mask) -> pd.Series:
        patterns, of_row = _distinct(matches[self._enabled])
        texts = _joined(self._ids, np.nonzero(patterns)[1], patterns.sum(axis=1), BETWEEN_RULES)
        return pd.Series(texts.take(of_row), dtype="str")

    def ranked(self, matches: Mask) -> pd.Series:
        """Per row, up to four reasons, the weightiest first."""
        patterns, of_row = _distinct(matches[self._enabled])
        lost = self._lost(patterns)
        order = np.argsort(-lost, axis=1, kind="stable")[:, :MOST_REASONS]
        counts = np.take_along_axis(lost, order, axis=1) > 0
        texts = _joined(self._texts, order[counts], counts.sum(axis=1), BETWEEN_REASONS)
        return pd.Series(texts.take(of_row), dtype="str")

    def _lost(self, patterns: Mask) -> Numbers:
        """Patterns x texts. Rules that the user worded alike add up to one reason."""
        attainable = np.maximum(self._if_unmet - patterns @ self._given_up, 0)
        by_rule = np.where(patterns, self._if_met, attainable)
        lost = np.zeros((len(patterns), len(self._texts)))
        for rule, text in enumerate(self._text_of_rule):
            lost[:, text] += by_rule[:, rule]
        lost[:, -1] = ~lost.any(axis=1)
        return lost


def _distinct(matches: Mask) -> tuple[Mask, Integers]:
    """The distinct patterns, as patterns x rules, and each row's pattern."""
    of_row = np.zeros(matches.shape[1], dtype=np.int64)
    for byte in np.packbits(matches, axis=0):
        of_row = pd.factorize(of_row * 256 + byte)[0]
    example = np.zeros(of_row.max(initial=-1) + 1, dtype=np.int64)
    example[of_row] = np.arange(len(of_row))
    return matches[:, example].T, of_row


def _joined(texts: list[str], picks: Integers, counts: Integers, between: str) -> pa.Array:
    """One string for each run of `counts` picks."""
    offsets = np.concatenate([[0], np.cumsum(counts)])
    lists = pa.LargeListArray.from_arrays(offsets, pa.array(texts, pa.large_string()).take(picks))
    return pc.binary_join(lists, pa.scalar(between, pa.large_string()))
