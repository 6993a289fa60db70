"""Development rows made comparable with live cases.

Booked loans lack the riskiest applicants, which alone lowers their Gini, their bad rate and each
rule's edge. Which ones they lack depends on the cut-offs of their time and on overrides, so it is
read from the cases and not from the policy.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.data.metrics import are_counts, share, total
from rulegrove.services.policy.monitoring.scored import ScoredCases, whole_counts

MAX_BANDS, ROWS_PER_BAND = 25, 40
THIN = 0.5  # Scores are outside the range where the cases have under this part of their due.
MIN_CUT_SHARE = 0.02
MIN_KNOCKED_OUT = 0.75  # Of their due. With fewer, they are those that someone chose to let in.
RARE = 0.1


@dataclass(frozen=True, slots=True)
class BookedRange:
    """The applicants who were booked as a rule, and not as exceptions."""

    top_score: float = math.inf
    has_knocked_out: bool = True

    @property
    def is_whole(self) -> bool:
        return self == BookedRange()

    def holds(self, cases: ScoredCases) -> Mask:
        return (cases.scores <= self.top_score) & (self.has_knocked_out | ~cases.is_knocked_out)

    def of(self, cases: ScoredCases) -> ScoredCases:
        return cases if self.is_whole else cases.where(self.holds(cases))


def booked_range(development: ScoredCases, live: ScoredCases) -> BookedRange:
    """It ends where the live cases thin out for good, measured against the approved ones."""
    if not (development.approved.any() and live.approved.any()):
        return BookedRange()
    # In units of live cases: how many there are, and how many each development row stands for.
    present = live.weights / live.weights.mean()
    due = development.weights * total(live.approved, present)
    due = due / total(development.approved, development.weights)
    scores, index = np.unique(np.append(development.scores, live.scores), return_inverse=True)
    is_by_score = ~np.append(development.is_knocked_out, live.is_knocked_out)
    lead = np.cumsum(np.bincount(index, np.append(-THIN * due, present) * is_by_score))
    top = float(scores[lead.argmax()])

    def are_thin(in_development: Mask, in_live: Mask, limit: float) -> bool:
        least = limit * total(in_development, due)
        return total(in_live, present) < least - 2 * math.sqrt(least)

    cut, also_cut = (~c.is_knocked_out & (c.scores > top) for c in (development, live))
    # Where a knock-out's segment has grown, the risky cases have only moved into it.
    are_gone = are_thin(development.scores > top, live.scores > top, THIN)
    if share(cut, due) < MIN_CUT_SHARE or not (are_gone and are_thin(cut, also_cut, THIN)):
        top = math.inf
    stopped, also_stopped = (c.is_knocked_out & (c.scores <= top) for c in (development, live))
    return BookedRange(top, not are_thin(stopped, also_stopped, MIN_KNOCKED_OUT))


def has_refusals(development: ScoredCases, live: ScoredCases) -> bool:
    """Whether the cases hold applicants who were turned away, and so have no outcome."""
    due = (1 - development.approval_rate) * live.approval_rate
    if (1 - live.approval_rate) * development.approval_rate <= RARE * due:
        return False
    known = ~np.isnan(live.outcome)
    return not share(known, among=~live.approved) > share(known, among=live.approved) / 2


def reweighted(development: ScoredCases, live: ScoredCases) -> ScoredCases:
    """The development rows, weighted so that their scores are spread as the live cases' are.

    Those whom a knock-out decides are matched apart, as their score does not tell their risk.
    """
    factors = np.zeros(len(development))
    for is_knocked_out in (False, True):
        rows, cases = (
            np.flatnonzero(c.is_knocked_out == is_knocked_out) for c in (development, live)
        )
        if len(cases):  # A band must not reach past the cut-off at which the cases end.
            rows = rows[development.scores[rows] <= live.scores[cases].max()]
        if len(rows) and len(cases):
            tops = _band_tops(development.scores[rows])
            bands = np.searchsorted(tops, development.scores[rows])
            live_bands = np.searchsorted(tops, live.scores[cases])
            wanted = np.bincount(live_bands, live.weights[cases], len(tops) + 1)
            factors[rows] = (wanted / np.bincount(bands, development.weights[rows]))[bands]
    like, factors = development.where(factors > 0), factors[factors > 0]
    if not len(like):
        return like
    weights = like.weights * factors * like.weights.sum() / (like.weights @ factors)
    return replace(like, weights=whole_counts(weights) if are_counts(like.weights) else weights)


def _band_tops(scores: Numbers) -> Numbers:
    """Of all bands but the last. None is empty."""
    n_bands = int(np.clip(len(scores) // ROWS_PER_BAND, 1, MAX_BANDS))
    tops = np.quantile(scores, np.arange(1, n_bands) / n_bands, method="lower")
    return np.unique(tops[tops < scores.max()])
