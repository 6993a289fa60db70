"""Each rule's impact on the policy, quickly enough to follow every click."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.services.data.metrics import auc_of_counts
from rulegrove.services.policy.adjusting.curves import (
    Group,
    decision_groups,
    group_of,
    score_counts,
)
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.rules.assessment import rule_record
from rulegrove.services.rules.scoring import count_votes, probability, vote_score


@dataclass(frozen=True, slots=True)
class RuleImpact:
    rule: Rule
    matched: int  # With or without a known outcome.
    record: RuleRecord  # On the rows whose outcome is known.
    only: int  # Rows that no other active rule for the same class matches.
    closest: str  # The other active rule that it overlaps most.
    overlap: float  # The rows that both match, as a share of those that either matches.
    auc_if_switched: float  # Without the rule; or with it, if it is off.

    @property
    def bad_rate(self) -> float:
        return self.record.precision if self.rule.predicts_bad else 1 - self.record.precision


@dataclass(frozen=True, slots=True)
class PolicyMetrics:
    """A whole policy on one set of rows."""

    auc: float
    bad_rate: float
    predicted: float  # The mean probability of rows with a known outcome; NaN for a vote.
    approved: Group


@dataclass(frozen=True, slots=True)
class RuleTrial:
    """What a new or changed rule would do."""

    matched: Group
    bad_rate: float  # Of all rows.
    is_contrary: bool  # Its rows lie on the other side of that rate than it says.
    auc_before: float
    auc_after: float


def policy_metrics(rule_set: RuleSet, cutoffs: Cutoffs, sample: Sample) -> PolicyMetrics:
    counts = score_counts(sample.scores(rule_set), sample)
    known, bad_rate, predicted = counts.goods + counts.bads, math.nan, math.nan
    if known.any():
        bad_rate = float(counts.bads.sum() / known.sum())
        if rule_set.combination is Combination.POINTS:
            predicted = float(np.average(probability(counts.scores), weights=known))
    area = auc_of_counts(counts.goods, counts.bads)
    return PolicyMetrics(area, bad_rate, predicted, decision_groups(counts, cutoffs)[0])


def try_rule(rule_set: RuleSet, rule: Rule, sample: Sample) -> RuleTrial:
    """The rule takes the place of the one with its name, if there is one."""
    others = tuple(other for other in rule_set.rules if other.id != rule.id)
    before, after = (
        policy_metrics(rules, Cutoffs.of(rules), sample)
        for rules in (rule_set, replace(rule_set, rules=(*others, rule)))
    )
    matched = group_of(rule.id, sample.matched(rule), sample, len(sample))
    excess = (matched.bad_rate - before.bad_rate) * (1 if rule.predicts_bad else -1)
    return RuleTrial(matched, before.bad_rate, excess < 0, before.auc, after.auc)


def rule_impacts(rule_set: RuleSet, sample: Sample) -> list[RuleImpact]:
    rules, matches = rule_set.rules, sample.matches(rule_set)
    by_class = np.zeros((2, len(sample)), dtype=np.int16)
    for rule, matched in zip(rules, matches, strict=True):
        if rule.enabled:
            by_class[int(rule.predicts_bad)] += matched
    bits, enabled = np.packbits(matches, axis=1), np.array([rule.enabled for rule in rules])
    sizes = np.bitwise_count(bits).sum(axis=1, dtype=np.int64)
    aucs = _aucs_if_switched(rule_set, matches, sample)
    known = slice(None) if sample.known.all() else sample.known
    weights = None if sample.weights is None else sample.weights[known]
    impacts = []
    for position, (rule, matched) in enumerate(zip(rules, matches, strict=True)):
        alone = by_class[int(rule.predicts_bad)] == int(rule.enabled)
        both = np.bitwise_count(bits & bits[position]).sum(axis=1, dtype=np.uint32)
        shared = enabled * both / np.maximum(sizes + sizes[position] - both, 1)
        shared[position] = 0
        impacts.append(
            RuleImpact(
                rule,
                int(sizes[position]),
                rule_record(rule, matched[known], sample.bad[known], weights),
                int(np.count_nonzero(matched & alone)),
                rules[int(shared.argmax())].id if shared.any() else "",
                float(shared.max()),
                aucs[position],
            )
        )
    return impacts


def _aucs_if_switched(rule_set: RuleSet, matches: Mask, sample: Sample) -> list[float]:
    """Rows with equal tallies move together, so each AUC sorts tallies and not rows."""
    is_vote = rule_set.combination is Combination.VOTE
    if is_vote:
        for_bad, for_good = count_votes(rule_set, matches)
        good_tallies, good_index = np.unique(for_good, return_inverse=True)
        bad_tallies, bad_index = np.unique(for_bad, return_inverse=True)
        pairs, index = np.unique(bad_index * len(good_tallies) + good_index, return_inverse=True)
        bad_part, good_part = np.divmod(pairs, len(good_tallies))
        tallies = np.array([good_tallies[good_part], bad_tallies[bad_part]])
        scores = vote_score(tallies[1], tallies[0])
    else:
        index, scores = pd.factorize(sample.scores(rule_set), sort=True)
    cells = 3 * index + sample.bad + 2 * ~sample.known
    everyone = _by_outcome(cells, len(scores), sample.weights)
    aucs = []
    for rule, matched in zip(rule_set.rules, matches, strict=True):
        step = -rule.weight if rule.enabled else rule.weight
        if is_vote:
            votes = tallies.copy()
            votes[int(rule.predicts_bad)] = np.maximum(votes[int(rule.predicts_bad)] + step, 0)
            moved = vote_score(votes[1], votes[0])
        else:
            moved = scores + step
        rows = np.flatnonzero(matched)
        weights = None if sample.weights is None else sample.weights.take(rows)
        inside = _by_outcome(cells.take(rows), len(scores), weights)
        counts = np.concatenate([everyone - inside, inside])
        rank = np.unique(np.concatenate([scores, moved]), return_inverse=True)[1]
        goods, bads = (np.bincount(rank, counts[:, side]).astype(float) for side in (0, 1))
        aucs.append(auc_of_counts(goods, bads))
    return aucs


def _by_outcome(cells: Integers, n_tallies: int, weights: Numbers | None) -> Numbers:
    """Tallies x (good, bad, unknown)."""
    return np.bincount(cells, weights, 3 * n_tallies).reshape(n_tallies, 3).astype(float)
