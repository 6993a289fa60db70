"""Cases as the policy scores and decides them, to compare live ones with development rows."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import cast

import numpy as np

from rulegrove.models.arrays import Codes, Integers, Mask, Numbers
from rulegrove.models.policy.policy import Decider
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination
from rulegrove.services.data.metrics import Z_95, are_counts, auc_interval, share
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import DECISIONS, are_knocked_out
from rulegrove.services.rules.scoring import probability

MIN_OF_A_CLASS = 20  # Bad cases, and good ones, below which no outcome is judged.


@dataclass(frozen=True, eq=False)
class ScoredCases:
    """Every array has one entry per case."""

    positions: Integers  # In the sample.
    scores: Numbers
    decisions: Codes  # Positions in DECISIONS.
    is_knocked_out: Mask
    outcome: Numbers
    weights: Numbers
    expected: Numbers  # The probability of bad.

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, chosen: Mask) -> "ScoredCases":
        return ScoredCases(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def followed_by(self, others: "ScoredCases") -> "ScoredCases":
        pairs = ((getattr(self, f.name), getattr(others, f.name)) for f in fields(self))
        return ScoredCases(*map(np.concatenate, pairs))

    @property
    def is_weighted(self) -> bool:
        return bool(np.any(self.weights != 1))

    @cached_property
    def known(self) -> "ScoredCases":
        return self.where(~np.isnan(self.outcome))

    @property
    def bad(self) -> Mask:
        return np.asarray(self.outcome == 1)

    @property
    def approved(self) -> Mask:
        return np.asarray(self.decisions == 0)

    @property
    def approval_rate(self) -> float:
        return share(self.approved, self.weights)

    @property
    def bad_rate(self) -> float:
        return share(self.known.bad, self.known.weights)

    @property
    def expected_bad_rate(self) -> float:
        known = self.known
        expected = np.sort(known.expected * known.weights).sum()  # The same in any order of cases.
        return float(expected / known.weights.sum()) if len(known) else math.nan

    @property
    def has_enough_outcomes(self) -> bool:
        n_bad = int(self.bad.sum())
        return min(n_bad, len(self.known) - n_bad) >= MIN_OF_A_CLASS

    def gini(self) -> tuple[float, float]:
        """With its standard error."""
        known = self.known
        area, low, high = auc_interval(known.bad, known.scores, weights=known.weights)
        return 2 * area - 1, 2 * max(area - low, high - area) / Z_95


def scored_cases(
    policy: Decider, sample: Sample, development: ScoredCases | None = None
) -> ScoredCases:
    """Where the score gives no probability, or a knock-out decides, a case is expected to do
    as the development rows with its decision did."""
    scores = sample.scores(policy.rule_set)
    decisions = sample.decisions(policy).codes.astype(np.uint8)
    knocked_out = are_knocked_out(scores, policy.cutoffs, sample.forced(policy))
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    has_probability = policy.rule_set.combination is Combination.POINTS
    expected = probability(scores) if has_probability else np.full(len(sample), np.nan)
    positions = np.arange(len(sample))
    cases = ScoredCases(
        positions, scores, decisions, knocked_out, sample.outcome, weights, expected
    )
    past, expected = development or cases, expected.copy()
    for code in range(len(DECISIONS)):
        for by_knock_out in (True,) if has_probability else (True, False):
            alike = past.where((past.decisions == code) & (past.is_knocked_out == by_knock_out))
            if len(alike) or not has_probability:
                rate = (alike or past).bad_rate
                expected[(decisions == code) & (knocked_out == by_knock_out)] = rate
    return replace(cases, expected=expected)


def drifted(cases: ScoredCases, points: float) -> ScoredCases:
    """Weighted so that, at every score, the odds of bad are higher by so many points."""
    if not points:
        return cases
    weights = cases.weights * np.where(cases.bad, 2 ** (points / POINTS_TO_DOUBLE_ODDS), 1)
    weights *= cases.weights.sum() / weights.sum()
    return replace(cases, weights=whole_counts(weights) if are_counts(cases.weights) else weights)


def whole_counts(counts: Numbers) -> Numbers:
    """Counts stay integers, by which the metrics know how much evidence they are."""
    return cast(Numbers, np.diff(np.cumsum(counts).round(), prepend=0).astype(np.int64))


def as_predicted(cases: ScoredCases, drift: float) -> ScoredCases:
    """For rows without a real outcome: each once as bad and once as good, by its probability."""
    risks, ones = probability(cases.scores - drift), np.ones(len(cases))
    bad = replace(cases, outcome=ones, weights=cases.weights * risks)
    return bad.followed_by(replace(cases, outcome=0 * ones, weights=cases.weights * (1 - risks)))
