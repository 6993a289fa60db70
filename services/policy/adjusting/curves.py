"""What cut-offs would do: the approval curve, score bands and calibration."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Codes, Mask, Numbers
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.policy import Decider
from rulegrove.models.policy.scale import Economics
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Kind
from rulegrove.services.data.metrics import are_counts, wilson_interval
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import DECISIONS, are_knocked_out, decide
from rulegrove.services.rules.scoring import probability

N_BANDS = 10


@dataclass(frozen=True, slots=True)
class Group:
    """Some rows of a sample. Only those with a known outcome enter its bad rate and loss."""

    name: str
    rows: int
    share: float  # Of all the sample's rows.
    known: int
    bad: int
    amount: float = math.nan
    bad_amount: float = math.nan
    weighted_bad_rate: float | None = None  # With weights, the share is weighted too; rows never.
    loans: float = 0.0  # With an outcome, where each row counts many.

    @property
    def bad_rate(self) -> float:
        if self.weighted_bad_rate is not None:
            return self.weighted_bad_rate
        return self.bad / self.known if self.known else math.nan

    @property
    def bad_rate_interval(self) -> tuple[float, float]:
        rate, good = self.weighted_bad_rate, self.known - self.bad
        if self.loans:
            return wilson_interval(self.bad_rate * self.loans, self.loans)
        if rate is None or not 0 < rate < 1:
            return wilson_interval(self.bad, self.known)
        # As many unweighted rows as give the log-odds the variance 1 / bad + 1 / good.
        rows = 1 / (rate * (1 - rate) * (1 / self.bad + 1 / good))
        return wilson_interval(rate * rows, rows)

    @property
    def loss_rate(self) -> float:
        """The share of the amount that went to bad loans, with nothing taken as recovered."""
        return self.bad_amount / self.amount if self.amount else math.nan


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """The distinct scores, rising, and what lies at each. Amounts are NaN if there are none.

    With knock-outs a score occurs once for each decision that they force on its rows.
    """

    scores: Numbers
    rows: Numbers
    goods: Numbers
    bads: Numbers
    amounts: Numbers
    bad_amounts: Numbers
    forced: Codes | None = None
    unweighted: "ScoreCounts | None" = None  # The plain counts, if the ones above are weighted.

    @property
    def bad_rate(self) -> float:
        return self.group("", np.ones(len(self.scores), dtype=bool)).bad_rate

    def group(self, name: str, chosen: Mask) -> Group:
        plain = self.unweighted or self
        rows, goods, bads = (int(n[chosen].sum()) for n in (plain.rows, plain.goods, plain.bads))
        amount, lost = (float(sums[chosen].sum()) for sums in (self.amounts, self.bad_amounts))
        share, bad_rate = float(self.rows[chosen].sum() / self.rows.sum()), None
        if self.unweighted and (known := (self.goods + self.bads)[chosen].sum()):
            bad_rate = float(self.bads[chosen].sum() / known)
        return Group(name, rows, share, goods + bads, bads, amount, lost, bad_rate)


@dataclass(frozen=True, eq=False)
class ApprovalCurve:
    """What follows from approving every score up to each of `scores`, after the knock-outs."""

    scores: Numbers
    approval_rate: Numbers
    bad_rate: Numbers
    loss_rate: Numbers
    # The amounts lent to good and to bad loans. Without amounts: of every 100 applied for.
    lent: tuple[Numbers, Numbers] = (np.zeros(0), np.zeros(0))

    def place_of(self, cutoff: float) -> int:
        """That of the last score to pass, or -1."""
        return int(np.searchsorted(self.scores, cutoff, side="right")) - 1

    def rate_at(self, cutoff: float) -> float:
        return float(np.append(self.approval_rate, 0)[self.place_of(cutoff)])

    def profit(self, economics: Economics) -> Numbers:
        """From the rows with a known outcome. Referred applicants count as not approved."""
        return economics.margin * self.lent[0] - economics.loss_given_default * self.lent[1]

    def profit_at(self, cutoffs: Cutoffs, economics: Economics) -> float:
        return float(np.append(self.profit(economics), 0)[self.place_of(cutoffs.refer_above)])

    def cutoff_near(self, approval_rate: float) -> float:
        """Rows with the same score stay together, so only some rates can be had."""
        nearest = int(np.argmin(np.abs(self.approval_rate - approval_rate)))
        score, above = np.append(self.scores, np.inf)[nearest : nearest + 2].tolist()
        # A short decimal before the next score, so that the cut-off runs as it is printed.
        short = (math.ceil(score * 10**digits) / 10**digits for digits in range(5))
        return float(next((value for value in short if score <= value < above), score))


@dataclass(frozen=True, slots=True)
class Band:
    low: float  # The lowest and highest score that occur in it.
    high: float
    group: Group  # Named by its decision.
    mean_score: float
    predicted: float  # The mean probability of bad; NaN for a vote, which has none.
    is_knocked_out: bool = False  # It gathers the rows, of any score, that a knock-out decides.


def group_of(name: str, chosen: Mask, sample: Sample, whole: float) -> Group:
    masks = (chosen, chosen & sample.known, chosen & sample.bad)
    rows, known, bad = (int(np.count_nonzero(mask)) for mask in masks)
    if sample.weights is None:
        return Group(name, rows, rows / whole, known, bad)
    weight, known_weight, bad_weight = (float(sample.weights[mask].sum()) for mask in masks)
    bad_rate = bad_weight / known_weight if known_weight else None
    loans = known_weight * are_counts(sample.weights)
    return Group(name, rows, weight / whole, known, bad, weighted_bad_rate=bad_rate, loans=loans)


def amount_column(project: Project) -> str | None:
    roles = project.settings.data.roles
    numbers = (column.name for column in project.table.columns if column.kind is Kind.NUMBER)
    return next((name for name in numbers if roles.get(name) is Role.AMOUNT), None)


def score_counts(
    scores: Numbers, sample: Sample, amount: str | None = None, forced: Codes | None = None
) -> ScoreCounts:
    index, distinct = pd.factorize(scores, sort=True)
    if forced is not None:
        index, cells = pd.factorize(index * len(DECISIONS) + forced, sort=True)
        distinct, forced = distinct[cells // len(DECISIONS)], (cells % len(DECISIONS)).astype("u1")

    def counts(weights: Numbers | float, unweighted: ScoreCounts | None) -> ScoreCounts:
        parts = (np.ones(len(index)), sample.good, sample.bad)
        rows, goods, bads = (np.bincount(index, weights * part).astype(float) for part in parts)
        lent = lost = np.full(len(distinct), np.nan)
        if amount is not None:
            values = np.nan_to_num(sample.values(amount).to_numpy(), posinf=0, neginf=0)
            values = values * weights * sample.loans_per_weight
            lent, lost = (np.bincount(index, values * m) for m in (sample.known, sample.bad))
        return ScoreCounts(distinct, rows, goods, bads, lent, lost, forced, unweighted)

    plain = counts(1.0, None)
    return plain if sample.weights is None else counts(sample.weights, plain)


def policy_counts(policy: Decider, sample: Sample, amount: str | None = None) -> ScoreCounts:
    forced = sample.forced(policy) if policy.knock_outs else None
    return score_counts(sample.scores(policy.rule_set), sample, amount, forced)


def decision_groups(counts: ScoreCounts, cutoffs: Cutoffs) -> tuple[Group, ...]:
    """Approved, referred and declined."""
    decisions = decide(counts.scores, cutoffs, counts.forced)
    return tuple(counts.group(name, np.asarray(decisions == name)) for name in DECISIONS)


def moved_cutoff(cutoffs: Cutoffs, which: str, score: float) -> Cutoffs:
    """Move "refer_above" or "decline_above". One that passes the other pushes it along."""
    if which == "refer_above":
        return Cutoffs(score, max(score, cutoffs.decline_above))
    return Cutoffs(min(score, cutoffs.refer_above), score)


def approval_curve(counts: ScoreCounts) -> ApprovalCurve:
    scores, index = np.unique(counts.scores, return_inverse=True)
    passes = True if counts.forced is None else counts.forced == 0
    rows, goods, bads, lent, lost = (
        np.cumsum(np.bincount(index, sums * passes))
        for sums in (counts.rows, counts.goods, counts.bads, counts.amounts, counts.bad_amounts)
    )
    each = 100 / ((counts.goods + counts.bads).sum() or 1)
    amounts: tuple[np.ndarray, np.ndarray] = (
        (each * goods, each * bads) if np.isnan(lent[-1]) else (lent - lost, lost)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        bad_rate, loss_rate = bads / (goods + bads), lost / lent
    return ApprovalCurve(scores, rows / counts.rows.sum(), bad_rate, loss_rate, amounts)


def band_numbers(rows: Numbers) -> Numbers:
    """For rising scores with these row counts, the tenth in which each one's middle row lies."""
    return np.asarray(np.floor(N_BANDS * (np.cumsum(rows) - rows / 2) / rows.sum()))


def score_bands(rule_set: RuleSet, cutoffs: Cutoffs, counts: ScoreCounts) -> list[Band]:
    """About tenths of the rows, safest first, cut again so that each band has one decision."""
    decisions = decide(counts.scores, cutoffs, counts.forced)
    forced = np.zeros(len(counts.scores), np.uint8) if counts.forced is None else counts.forced
    is_knocked_out = are_knocked_out(counts.scores, cutoffs, forced)
    of_score = np.unique(counts.scores, return_inverse=True)[1]
    tenths = band_numbers(np.bincount(of_score, counts.rows).astype(float))[of_score]
    tenths[is_knocked_out] = N_BANDS + 1
    numbers = tenths * len(DECISIONS) + decisions.codes
    bands = []
    for number in np.unique(numbers):
        chosen = numbers == number
        scores, known = counts.scores[chosen], (counts.goods + counts.bads)[chosen]
        weights = known if known.any() else (counts.unweighted or counts).rows[chosen]
        predicted = math.nan
        if rule_set.combination is Combination.POINTS:
            predicted = float(np.average(probability(scores), weights=weights))
        group = counts.group(str(decisions[chosen][0]), chosen)
        mean = float(np.average(scores, weights=weights))
        low, high = float(scores[0]), float(scores[-1])
        bands.append(Band(low, high, group, mean, predicted, bool(is_knocked_out[chosen][0])))
    return bands
