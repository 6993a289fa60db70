"""What cut-offs would do: the approval curve, score bands and calibration."""

import math
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings import Role
from rulegrove.models.table import Kind
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import DECISIONS, decide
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

    @property
    def bad_rate(self) -> float:
        return self.bad / self.known if self.known else math.nan

    @property
    def bad_rate_interval(self) -> tuple[float, float]:
        return wilson_interval(self.bad, self.known)

    @property
    def loss_rate(self) -> float:
        """The share of the amount that went to bad loans, with nothing taken as recovered."""
        return self.bad_amount / self.amount if self.amount else math.nan


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """The distinct scores, rising, and what lies at each. Amounts are NaN if there are none."""

    scores: Numbers
    rows: Numbers
    goods: Numbers
    bads: Numbers
    amounts: Numbers
    bad_amounts: Numbers

    def group(self, name: str, chosen: Mask) -> Group:
        rows, goods, bads = (int(n[chosen].sum()) for n in (self.rows, self.goods, self.bads))
        amounts = (float(sums[chosen].sum()) for sums in (self.amounts, self.bad_amounts))
        return Group(name, rows, float(rows / self.rows.sum()), goods + bads, bads, *amounts)


@dataclass(frozen=True, eq=False)
class ApprovalCurve:
    """What follows from approving every score up to each of `scores`."""

    scores: Numbers
    approval_rate: Numbers
    bad_rate: Numbers
    loss_rate: Numbers

    def rate_at(self, cutoff: float) -> float:
        passed = int(np.searchsorted(self.scores, cutoff, side="right"))
        return float(self.approval_rate[passed - 1]) if passed else 0.0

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


def group_of(name: str, chosen: Mask, sample: Sample, whole: int) -> Group:
    masks = (chosen, chosen & sample.known, chosen & sample.bad)
    rows, known, bad = (int(np.count_nonzero(mask)) for mask in masks)
    return Group(name, rows, rows / whole, known, bad)


def amount_column(project: Project) -> str | None:
    roles = project.settings.data.roles
    numbers = (column.name for column in project.table.columns if column.kind is Kind.NUMBER)
    return next((name for name in numbers if roles.get(name) is Role.AMOUNT), None)


def score_counts(scores: Numbers, sample: Sample, amount: str | None = None) -> ScoreCounts:
    distinct, index = np.unique(scores, return_inverse=True)
    parts = (None, sample.good, sample.bad)
    rows, goods, bads = (np.bincount(index, part).astype(float) for part in parts)
    amounts = bad_amounts = np.full(len(distinct), np.nan)
    if amount is not None:
        values = np.nan_to_num(sample.values(amount).to_numpy())
        amounts, bad_amounts = (np.bincount(index, values * m) for m in (sample.known, sample.bad))
    return ScoreCounts(distinct, rows, goods, bads, amounts, bad_amounts)


def decision_groups(counts: ScoreCounts, cutoffs: Cutoffs) -> tuple[Group, ...]:
    """Approved, referred and declined."""
    decisions = decide(counts.scores, cutoffs)
    return tuple(counts.group(name, np.asarray(decisions == name)) for name in DECISIONS)


def moved_cutoff(cutoffs: Cutoffs, which: str, score: float) -> Cutoffs:
    """Move "refer_above" or "decline_above". One that passes the other pushes it along."""
    if which == "refer_above":
        return Cutoffs(score, max(score, cutoffs.decline_above))
    return Cutoffs(min(score, cutoffs.refer_above), score)


def approval_curve(counts: ScoreCounts) -> ApprovalCurve:
    with np.errstate(invalid="ignore", divide="ignore"):
        return ApprovalCurve(
            counts.scores,
            np.cumsum(counts.rows) / counts.rows.sum(),
            np.cumsum(counts.bads) / np.cumsum(counts.goods + counts.bads),
            np.cumsum(counts.bad_amounts) / np.cumsum(counts.amounts),
        )


def band_numbers(rows: Numbers) -> Numbers:
    """For rising scores with these row counts, the tenth in which each one's middle row lies."""
    return np.asarray(np.floor(N_BANDS * (np.cumsum(rows) - rows / 2) / rows.sum()))


def score_bands(rule_set: RuleSet, cutoffs: Cutoffs, counts: ScoreCounts) -> list[Band]:
    """About tenths of the rows, safest first, cut again so that each band has one decision."""
    decisions = decide(counts.scores, cutoffs)
    numbers = band_numbers(counts.rows) * len(DECISIONS) + decisions.codes
    bands = []
    for number in np.unique(numbers):
        chosen = numbers == number
        scores, known = counts.scores[chosen], (counts.goods + counts.bads)[chosen]
        weights = known if known.any() else counts.rows[chosen]
        predicted = math.nan
        if rule_set.combination is Combination.POINTS:
            predicted = float(np.average(probability(scores), weights=weights))
        group = counts.group(str(decisions[chosen][0]), chosen)
        mean = float(np.average(scores, weights=weights))
        bands.append(Band(float(scores[0]), float(scores[-1]), group, mean, predicted))
    return bands
